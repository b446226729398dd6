"""The project's settings, from `.reticle/config.toml` or `[tool.reticle]` in `pyproject.toml`."""

import re

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from reticle._config import read_settings, settings_file
from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.protocol.model import describe_mistake

_DANGER_WORDS = """delete, remove, destroy, erase, drop, terminate, revoke, reset, close account, cancel subscription,
    purchase, buy, pay, payment, place order, confirm order, send money, send funds, transfer, withdraw, refund"""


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


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    origins: list[str] = []
    ignore: list[str] = []
    danger_words: list[str] = [word.strip() for word in _DANGER_WORDS.split(",")]
    confirm_dangerous: list[str] = []
    reset: str | None = None
    probe_plugins: list[str] = []
    redact: Redact = Redact()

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
