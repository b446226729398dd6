"""WSGI and ASGI frameworks and servers. The outermost follows a request, and the others stand aside."""

from functools import cache, partial, wraps
from typing import Any

from reticle.inject._agent.patching import Guard, Original, after, wrap
from reticle.inject._site import Site

quietly = Guard("requests")
site = cache(Site)


def _as_wsgi(call: Original, app: Any, environ: Any, start_response: Any) -> Any:
    from reticle.inject.wsgi import _serve

    return _serve(site(), partial(call, app), environ, start_response)


def _follow_asgi(kind: Any) -> None:
    call = kind.__call__

    # With its own signature: uvicorn takes whatever can be called with no argument for a factory.
    @wraps(call)
    async def followed(self: Any, scope: Any, receive: Any, send: Any) -> Any:
        from reticle.inject.asgi import _serve

        return await _serve(site(), partial(call, self), scope, receive, send)

    kind.__call__ = followed


def install_django_wsgi(module: Any) -> None:
    wrap(module.WSGIHandler, "__call__", _as_wsgi)


def install_django_asgi(module: Any) -> None:
    _follow_asgi(module.ASGIHandler)


def install_flask(module: Any) -> None:
    wrap(module.Flask, "__call__", _as_wsgi)


def install_starlette(module: Any) -> None:
    _follow_asgi(module.Starlette)


@quietly
def _wrap_asgi(attribute: str, _result: None, owner: Any) -> None:
    from reticle.inject.asgi import ReticleMiddleware

    setattr(owner, attribute, ReticleMiddleware(getattr(owner, attribute)))


@quietly
def _wrap_wsgi(_result: None, worker: Any) -> None:
    from reticle.inject.wsgi import ReticleMiddleware

    # The workers of uvicorn, aiohttp and Tornado keep another kind of app under the same name.
    kinds = {each.__name__ for each in type(worker).__mro__}
    if kinds & {"SyncWorker", "ThreadWorker", "AsyncWorker"}:
        worker.wsgi = ReticleMiddleware(worker.wsgi)


def install_uvicorn(module: Any) -> None:
    after(module.Config, "load", partial(_wrap_asgi, "loaded_app"))


def install_gunicorn(module: Any) -> None:
    after(module.Worker, "load_wsgi", _wrap_wsgi)


def install_gunicorn_asgi(module: Any) -> None:
    after(module.ASGIWorker, "load_wsgi", partial(_wrap_asgi, "asgi"))
