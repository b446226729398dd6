"""The routes of a Django, Flask or Starlette app, for the crawl. None of the app's views is called."""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticle.inject._agent.places import handler_of, project_file
from reticle.inject._agent.protocol import Route, Routes

_MAX_ROUTES = 1000
_PARAMETER = re.compile(r"\(\?P<\w+>((?:[^()]|\([^()]*\))*)\)|<(?:(\w+)(?:\(.*?\))?:)?\w+>|\{\w+(?::(\w+))?\}")
Found = Iterator[tuple[str, Any, bool]]

apps: dict[int, Any] = {}
"""The Flask and Starlette apps that have served a request."""


def _parameter(match: "re.Match[str]") -> str:
    kind = match[1] or match[2] or match[3] or ""
    return (
        "<int>"
        if re.fullmatch(r"int|(\\d|\[0-9\])\S*", kind)
        else "<path>"
        if kind in ("path", ".*", ".+")
        else "<text>"
    )


def _of_django(patterns: Any, prefix: str) -> Found:
    for each in patterns:
        path = prefix + str(each.pattern).removeprefix("^").removesuffix("$")
        if hasattr(each, "url_patterns"):
            yield from _of_django(each.url_patterns, path)
        else:
            view = getattr(each.callback, "view_class", None)
            yield path, each.callback, view is None or hasattr(view, "get")


def _of_starlette(routes: Any, prefix: str) -> Found:
    for each in routes:
        path = prefix + getattr(each, "path", "")
        if endpoint := getattr(each, "endpoint", None):
            numbers = [name for name, kind in getattr(endpoint, "__annotations__", {}).items() if kind in (int, "int")]
            path = re.sub(r"\{(\w+)\}", lambda name: "{n:int}" if name[1] in numbers else name[0], path)  # noqa: B023
            yield path, endpoint, "GET" in (getattr(each, "methods", ()) or ())
        else:
            yield from _of_starlette(getattr(each, "routes", ()), path)


def _found() -> Found:
    if "django.core.handlers.base" in sys.modules:
        yield from _of_django(sys.modules["django.urls"].get_resolver().url_patterns, "/")
    for app in list(apps.values()):
        if hasattr(app, "url_map"):
            yield from (
                (each.rule, app.view_functions[each.endpoint], "GET" in each.methods)
                for each in app.url_map.iter_rules()
            )
        else:
            yield from _of_starlette(app.routes, "")


def routes(root: Path) -> Routes:
    listed: list[Route] = []
    with suppress(Exception):
        for path, view, takes_get in _found():
            handler, owner = (
                handler_of(root, view, "get" if takes_get else "post")[0],
                getattr(view, "view_class", None),
            )
            # A class of the project's may inherit all of its methods.
            if owner and "file" not in handler and (file := project_file(root, inspect.getfile(owner))):
                handler = {"name": owner.__name__, "file": file, "line": 1}
            listed.append(Route(path=_PARAMETER.sub(_parameter, path), handler=handler, takesGet=takes_get))
    return Routes(kind="routes", routes=listed[:_MAX_ROUTES])
