"""Finds the Flask, FastAPI or Starlette app that the developer runs."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from reticle.host.cli.detect.python_code import Found, PythonCode, assigned
from reticle.host.env_files import read_env_file

_ENTRY_FILES = ("wsgi", "asgi", "app", "main", "server", "run", "application", "autoapp")
_FLASK_FINDS = ("app", "application")
_FLASK_CALLS = ("create_app", "make_app")


@dataclass(frozen=True)
class Server:
    home: Path
    """The folder that it runs in."""
    imports_from: Path
    arguments: str
    """Of Python, with `{port}`."""
    usual_port: int


def _rank(found: Found) -> tuple[bool, int, bool]:
    stem = found.file.parent.name if found.file.stem == "__init__" else found.file.stem
    depth = len(found.file.parts) - (found.file.stem == "__init__")
    return stem not in _ENTRY_FILES, depth, found.name not in _FLASK_FINDS


def _app_of(code: PythonCode, classes: str) -> Found | None:
    """A module that calls the factory may choose its settings, so it comes before the factory itself."""
    classes = code.with_subclasses(classes)
    factories = code.factories(classes)
    makers = "|".join([classes, *(each.name for each in factories)])
    objects = sorted(code.objects(rf"(?:{makers})\("), key=_rank)
    # The module of a worker or a script makes an app too.
    served = [each for each in objects if not re.search(r"celery|worker|task|seed|script", each.file.stem)]
    return next(iter([*served, *factories, *objects]), None)


def _flask_run_finds(code: PythonCode, home: Path) -> str | None:
    """What a bare `flask run` would start there."""
    variables = read_env_file(home / ".flaskenv") | read_env_file(home / ".env")
    if named := variables.get("FLASK_APP"):
        return named
    for name in ("wsgi", "app"):
        text = code.texts.get(home / f"{name}.py", "")
        names = "|".join((*_FLASK_FINDS, *_FLASK_CALLS))
        if set(assigned(text, "")) & set(_FLASK_FINDS) or re.search(
            rf"^(def |from \S+ import .*\b)({names})\b", text, re.MULTILINE
        ):
            return name
    return None


def _flask(code: PythonCode, found: Found) -> Server:
    folder, module = code.module_of(found.file)
    home = code.home_of(folder)
    is_found = found.name in (_FLASK_CALLS if found.is_factory else _FLASK_FINDS)
    target = module if is_found else f"{module}:{found.name}{'()' if found.is_factory else ''}"
    for each in (home, *(each for each in home.parents if each.is_relative_to(code.root))):
        if named := _flask_run_finds(code, each):
            home, target, folder = each, named, folder if folder.name == "src" and folder.parent == each else each
            break
    # The stage restarts the app itself.
    is_debug = any("FLASK_DEBUG" in read_env_file(home / name) for name in (".flaskenv", ".env"))
    arguments = f"-m flask --app {shlex.quote(target)} run --port {{port}}{' --no-reload' if is_debug else ''}"
    return Server(home, folder, arguments, 5000)


def _asgi(code: PythonCode, found: Found) -> Server:
    folder, module = code.module_of(found.file)
    target = f"{module}:{found.name}{' --factory' if found.is_factory else ''}"
    return Server(code.home_of(folder), folder, f"-m uvicorn {target} --port {{port}}", 8000)


def find_server(code: PythonCode) -> Server | None:
    asgi, flask = _app_of(code, "FastAPI|Starlette"), _app_of(code, "Flask|APIFlask")
    if flask and not (asgi and _rank(asgi) <= _rank(flask)):
        return _flask(code, flask)
    return _asgi(code, asgi) if asgi else None
