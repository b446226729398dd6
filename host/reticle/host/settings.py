"""The project's settings, from `.reticle/config.toml` or `[tool.reticle]` in `pyproject.toml`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from reticle._config import read_settings, settings_file
from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.env_files import read_env_file
from reticle.host.errors import ToolError
from reticle.host.protocol.model import describe_mistake
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import parse_url

PLACEHOLDERS = ("port", "port2", "slot", "database")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_DANGER_WORDS = """delete, remove, destroy, erase, drop, terminate, revoke, reset, close account, cancel subscription,
    purchase, buy, pay, payment, place order, confirm order, send money, send funds, transfer, withdraw, refund"""


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """A `${NAME}` that is not set stays as it is."""
    return _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), text)


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


class Redact(BaseModel):
    model_config = ConfigDict(extra="forbid")

    keys: list[str] = []
    allow: list[str] = []

    @field_validator("keys")
    @classmethod
    def _patterns_compile(cls, keys: list[str]) -> list[str]:
        for key in keys:
            try:
                re.compile(f"(?:{key})")
            except re.error as error:
                raise ValueError(f"{key!r} is not a valid pattern ({error})") from error
        return keys


class App(BaseModel):
    """How to start the app on a stage."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    start: str | None = Field(None, min_length=1)
    workers: list[str] = []
    seed: str | None = None
    database: list[str] = []
    env: dict[str, str] = {}
    env_file: list[str] = []
    usual_ports: list[Annotated[int, Field(ge=1, le=65535)]] = Field([], max_length=2)
    trust: list[str] = []
    data: list[str] = []
    clock: bool = True

    _may_be_one = field_validator("workers", "database", "trust", "data", "env_file", mode="before")(_as_list)

    @field_validator("database")
    @classmethod
    def _are_urls(cls, urls: list[str]) -> list[str]:
        for url in (each for each in urls if not _VARIABLE.search(each)):
            parse_url(url, Path())
        return urls

    @field_validator("data")
    @classmethod
    def _are_in_project(cls, paths: list[str]) -> list[str]:
        for path in map(Path, paths):
            if path.anchor or not path.parts or ".." in path.parts:
                raise ValueError(f"{str(path)!r} is not a file or folder within the project, such as 'notes.json'")
        return paths

    @model_validator(mode="after")
    def _has_its_placeholders(self) -> Self:
        for name in (name for text in self.texts for name in _PLACEHOLDER.findall(text)):
            if name.lower() in PLACEHOLDERS and name not in PLACEHOLDERS:
                raise ValueError(f"write {{{name}}} in lower case")
        if self.start and not self.uses("port"):
            raise ValueError("`start` must listen on {port}, so put that into it or into `env`")
        if self.uses("database") and not self.database:
            raise ValueError("{database} is the copy of `database`, so name that")
        return self

    @property
    def commands(self) -> list[str]:
        return [each for each in (self.seed, self.start, *self.workers) if each]

    @property
    def texts(self) -> list[str]:
        return [*self.commands, *self.env.values()]

    def uses(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in each for each in self.texts)

    def file_variables(self, root: Path) -> dict[str, str]:
        """For the app. Reticle's own may be in those files too."""
        given = {name: value for each in self.env_file for name, value in read_env_file(root / each).items()}
        return {name: value for name, value in given.items() if not name.startswith("RETICLE_")}

    def known_variables(self, root: Path, env: Mapping[str, str]) -> dict[str, str]:
        """What `${NAME}` can read. Some clients pass an MCP server hardly any variable, so `.env` counts too."""
        return {**read_env_file(root / ".env"), **self.file_variables(root), **os.environ, **env}

    def urls(self, root: Path, env: Mapping[str, str]) -> list[str]:
        """Raises ValueError for a variable that is not set."""
        known = self.known_variables(root, env) if any(map(_VARIABLE.search, self.database)) else {}

        def value(found: re.Match[str]) -> str:
            if (name := found[1]) not in known:
                raise ValueError(f"it needs the variable {name}, which is not set, nor in .env")
            return known[name]

        return [_VARIABLE.sub(value, each) for each in self.database]

    def databases(self, root: Path, env: Mapping[str, str]) -> list[Database]:
        return [parse_url(each, root) for each in self.urls(root, env)]


class Ignores(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    ignore: list[Annotated[str, Field(min_length=1)]] = []

    _may_be_one = field_validator("ignore", mode="before")(_as_list)


def _as_path_start(text: str) -> str:
    if not (start := text.strip().removesuffix("*").lstrip("/")) or "://" in start:
        raise ValueError(f"{text!r} is not the beginning of a path, such as '/admin/'")
    return f"/{start}"


PathStart = Annotated[str, AfterValidator(_as_path_start)]


class CrawlSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    exclude: list[PathStart] = []

    _may_be_one = field_validator("exclude", mode="before")(_as_list)


class AuditSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    accept: list[Annotated[str, Field(min_length=1)]] = []
    in_gate: bool = True

    _may_be_one = field_validator("accept", mode="before")(_as_list)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    origins: list[str] = []
    ignore: list[str] = []
    danger_words: list[str] = [word.strip() for word in _DANGER_WORDS.split(",")]
    confirm_dangerous: list[str] = []
    reset: str | None = None
    probe_plugins: list[str] = []
    redact: Redact = Redact()
    app: App | None = None
    footprint: Ignores = Ignores()
    gate: Ignores = Ignores()
    crawl: CrawlSettings = CrawlSettings()
    audit: AuditSettings = AuditSettings()

    @field_validator("ignore")
    @classmethod
    def _name_something(cls, parts: list[str]) -> list[str]:
        if not all(part.strip() for part in parts):
            raise ValueError("a blank entry would excuse every request; give part of an address, such as '/metrics'")
        return parts

    @field_validator("origins")
    @classmethod
    def _are_origins(cls, urls: list[str]) -> list[str]:
        for url in urls:
            if not origin_of(url):
                raise ValueError(f"{url!r} is not an origin such as 'http://app.test:8000'")
        return [origin_of(url) for url in urls]


def load_settings(project: Project) -> Settings:
    file = settings_file(project)
    try:
        return Settings.model_validate(read_settings(project))
    except ValidationError as error:
        problem = describe_mistake(error, Settings)
    except UnicodeDecodeError:
        problem = "it is not saved as UTF-8"
    except (ValueError, OSError, TypeError) as error:
        problem = str(error)
    raise ToolError("settings_invalid", f"{file}: {problem}.", "Correct the file and try again.")
