"""Reads the services of a project's compose file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

_FILES = ("compose", "docker-compose")
_VARIANTS = ("", ".override", ".dev", ".local")
_REFERENCE = re.compile(r"\$\{(\w+)(?::?([-?])([^}]*))?\}|\$(\w+)")
_KINDS = {"postgres": (r"postgres|postgis|pgvector|timescale", 5432), "redis": (r"redis|valkey", 6379)}


@dataclass(frozen=True)
class Service:
    name: str
    kind: str
    """`postgres`, `redis`, `app` for one that is built from the project, or empty."""
    port: int | None
    """On this machine, if it is published."""
    environment: dict[str, str]
    """A variable of `.env` stays a reference, since it may be a secret."""


def _resolved(text: object, dotenv: Mapping[str, str], *, keeps_references: bool) -> str:
    def value(found: re.Match[str]) -> str:
        if dotenv.get(name := found[1] or found[4]):
            return f"${{{name}}}" if keeps_references else dotenv[name]
        return found[3] if found[2] == "-" else ""

    parts = str(text).split("$$")
    return "$".join(_REFERENCE.sub(value, each) for each in parts)


def _published(ports: object, inner: int, dotenv: Mapping[str, str]) -> int | None:
    for each in ports if isinstance(ports, list) else ():
        pair = f"{each.get('published')}:{each.get('target')}" if isinstance(each, dict) else each
        if found := re.search(rf"(\d+):{inner}(/tcp)?$", _resolved(pair, dotenv, keeps_references=False)):
            return int(found[1])
    return None


def _environment(service: Mapping[str, Any]) -> dict[str, object]:
    given = service.get("environment")
    if isinstance(given, list):
        return {name: value for name, mark, value in (str(each).partition("=") for each in given) if mark}
    pairs = given.items() if isinstance(given, dict) else ()
    return {str(name): str(value).lower() if isinstance(value, bool) else value for name, value in pairs}


class _Loader(yaml.SafeLoader):
    """Compose has tags of its own, such as `!override`."""


_Loader.add_multi_constructor(
    "!", lambda loader, _tag, node: loader.construct_sequence(node, deep=True) if node.id == "sequence" else None
)


def _read(folder: Path) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    names = (f"{file}{variant}.{ending}" for variant in _VARIANTS for file in _FILES for ending in ("yaml", "yml"))
    for path in (folder / name for name in names if (folder / name).is_file()):
        try:
            services = dict(yaml.load(path.read_bytes(), _Loader)["services"])
        except (yaml.YAMLError, OSError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path.name} could not be read, so its services were not looked at.") from error
        for name, service in ((str(name), each) for name, each in services.items() if isinstance(each, dict)):
            earlier = merged.get(name, {})
            merged[name] = earlier | service | {"environment": _environment(earlier) | _environment(service)}
    return merged


def services_in(folder: Path, dotenv: Mapping[str, str]) -> list[Service]:
    """Raises ValueError."""
    found = []
    for name, service in _read(folder).items():
        image = str(service.get("image", "")).rpartition("/")[2]
        kinds = (
            (kind, port)
            for kind, (sign, port) in _KINDS.items()
            if re.match(rf"({sign})(db|ql)?(-stack.*)?([:@]|$)", image)
        )
        kind, inner = next(kinds, ("app" if "build" in service else "", 0))
        environment = {
            key: _resolved(value, dotenv, keeps_references=True)
            for key, value in service["environment"].items()
            if value is not None
        }
        found.append(Service(name, kind, _published(service.get("ports"), inner, dotenv), environment))
    return found
