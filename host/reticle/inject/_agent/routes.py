"""The routes of a Django, Flask or Starlette app, for the crawl. None of the app's views is called."""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticle.inject._agent.places import handler_of, project_file
from reticle.inject._agent.protocol import Handler, Parameter, Route, Routes

_MAX_ROUTES = 1000
_PARAMETER = re.compile(
    r"\(\?P<(?P<group>\w+)>(?P<pattern>(?:[^()]|\([^()]*\))*)\)"
    r"|<(?:(?P<converter>\w+)(?:\(.*?\))?:)?(?P<name>\w+)>|\{(?P<braced>\w+)(?::(?P<kind>\w+))?\}"
)
_PATTERNS = {"int": r"\d+", "path": ".+", "uuid": "[0-9a-fA-F-]{36}", "slug": r"[-\w]+"}
Found = Iterator[tuple[str, Any, bool]]

apps: dict[int, Any] = {}
"""The Flask and Starlette apps that have served a request."""


def _parameter(match: "re.Match[str]") -> Parameter:
    pattern = match["pattern"] or _PATTERNS.get(match["converter"] or match["kind"], "[^/]+")
    return Parameter(name=match["group"] or match["name"] or match["braced"], pattern=pattern)


def _spelt(path: str) -> str:
    """Without what a regular expression adds to its plain parts."""
    named = _PARAMETER.sub(lambda match: f"<{_parameter(match)['name']}>", path)
    return re.sub(r"\\Z|(?<=/)\?|\\(?=\W)", "", named)


def _table_of(owner: Any) -> str | None:
    model = getattr(owner, "model", None) or getattr(inspect.getattr_static(owner, "queryset", None), "model", None)
    return getattr(getattr(model, "_meta", None), "db_table", None)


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
            path = re.sub(r"\{(\w+)\}", lambda name: f"{{{name[1]}:int}}" if name[1] in numbers else name[0], path)  # noqa: B023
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


def _route(root: Path, path: str, view: Any, takes_get: bool) -> Route:
    handler = handler_of(root, view, "get" if takes_get else "post")[0]
    parameters = list(map(_parameter, _PARAMETER.finditer(path)))
    route = Route(path=_spelt(path), handler=handler, takesGet=takes_get, parameters=parameters)
    # A class of the project's may inherit all of its methods.
    owner = getattr(view, "view_class", None) or getattr(view, "cls", None)
    if owner and (file := project_file(root, inspect.getfile(owner))):
        route["owner"] = Handler(name=owner.__qualname__, file=file)
        if table := _table_of(owner):
            route["table"] = table
    return route


def routes(root: Path) -> Routes:
    listed: list[Route] = []
    with suppress(Exception):
        for path, view, takes_get in _found():
            with suppress(Exception):
                listed.append(_route(root, path, view, takes_get))
    # Those of libraries, such as Django's admin, can be the greater part.
    listed.sort(key=lambda each: "file" not in each["handler"] and "owner" not in each)
    return Routes(kind="routes", routes=listed[:_MAX_ROUTES])
