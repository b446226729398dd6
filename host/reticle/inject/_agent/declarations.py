"""Notes when Django or Flask itself uses a route, a model or a setting. It is on only where lines are recorded."""

from collections.abc import Callable
from types import FrameType
from typing import Any

from reticle.inject._agent import lines, uses
from reticle.inject._agent.patching import Guard, after
from reticle.inject._agent.places import asker
from reticle.inject._agent.record import current

quietly = Guard("django")


@quietly
def _note_place(_result: None, route: Any, *_args: Any, **_kwargs: Any) -> None:
    if (frame := asker("django.urls.", "django.conf.urls")) and (file := lines.name_of(frame.f_code.co_filename)):
        route._reticle_place = f"{file}:{frame.f_lineno}"


@quietly
def _note_route(match: Any, *_args: Any) -> None:
    """The last that was tried is the one that matched, with each `include` on the way to it."""
    if (record := current()) and match.tried:
        record.used.update(filter(None, (vars(each).get("_reticle_place") for each in match.tried[-1])))


def install_routes(resolvers: Any) -> None:
    if lines.is_on:
        after(resolvers.URLPattern, "__init__", _note_place)
        after(resolvers.URLResolver, "__init__", _note_place)


def install_requests(handlers: Any) -> None:
    if lines.is_on:
        after(handlers.BaseHandler, "resolve_request", _note_route)


@quietly
def _note_model(_result: None, compiler: Any, *_args: Any, **_kwargs: Any) -> None:
    if (record := current()) and compiler.query.model:
        record.used.update(uses.of_class(compiler.query.model))


def install_models(compiler: Any) -> None:
    if lines.is_on:
        after(compiler.SQLCompiler, "__init__", _note_model)


def _is_checking(frame: FrameType | None) -> bool:
    while frame and not frame.f_globals.get("__name__", "").startswith("django.core.checks"):
        frame = frame.f_back
    return frame is not None


@quietly
def _note_setting(name: str) -> None:
    """At start-up a library builds the app from it, whereas Django's checks and the project's modules only look."""
    frame = asker("django.utils.functional")
    if lines.is_in_unit() or not (frame is None or lines.is_projects(frame.f_code.co_filename) or _is_checking(frame)):
        uses.settings.add(name)


def install_settings(conf: Any) -> None:
    read = conf.LazySettings.__getattr__

    def __getattr__(settings: Any, name: str) -> Any:
        value = read(settings, name)
        if name.isupper():
            _note_setting(name)
            if name not in uses.settings:
                vars(settings).pop(name, None)  # Django would answer the next read from there, without us.
        return value

    if lines.is_on:
        conf.LazySettings.__getattr__ = __getattr__


def _noting(read: Callable[..., Any]) -> Callable[..., Any]:
    def noted(config: Any, name: Any, /, *default: Any) -> Any:
        if type(name) is str and name not in uses.settings:
            _note_setting(name)
        return read(config, name, *default)

    return noted


def install_config(config: Any) -> None:
    if lines.is_on:
        config.Config.__getitem__, config.Config.get = _noting(dict.__getitem__), _noting(dict.get)
