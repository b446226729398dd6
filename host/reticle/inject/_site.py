"""Whom the middleware serves, and its own routes."""

import json
import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from reticle._config import read_settings
from reticle._connecting import host_address
from reticle._origins import is_loopback, origin_of
from reticle._project import Project
from reticle._scripts import ROUTE, bootstrap, script
from reticle.inject._http import Answer, Request

_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")
_ACCESS_LOGS = ("django.server", "werkzeug", "uvicorn.access", "gunicorn.access")
# A policy of its own keeps the app's from being stamped on the worker, which would hang it.
_WORKER_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' http://127.0.0.1:*; "
        "connect-src 'self' http://127.0.0.1:* ws://127.0.0.1:*",
    ),
    ("Cross-Origin-Embedder-Policy", "credentialless"),
]
_SETTINGS_SECONDS = 2


def _is_not_ours(record: logging.LogRecord) -> bool:
    """An open tab asks for a host every second, which would fill the dev server's log."""
    return ROUTE not in str(record.args)


def _answer(status: int, kind: str, body: str, *more: tuple[str, str], cache: str = "no-store") -> Answer:
    data = body.encode()
    headers = [("Content-Type", f"{kind}; charset=utf-8"), ("Content-Length", str(len(data))), ("Cache-Control", cache)]
    return Answer(status, [*headers, ("X-Content-Type-Options", "nosniff"), *more], data)


def is_disabled() -> bool:
    return os.environ.get("RETICLE_DISABLE", "").strip().lower() not in ("", "0", "false", "no")


class Site:
    def __init__(self) -> None:
        self._started_in = Path.cwd()
        self.project = Project.find(self._started_in)
        self._origins: tuple[float, list[str]] = (-_SETTINGS_SECONDS, [])
        for name in _ACCESS_LOGS:
            logging.getLogger(name).addFilter(_is_not_ours)

    def _configured_origins(self) -> list[str]:
        if time.monotonic() - self._origins[0] > _SETTINGS_SECONDS:
            self._origins = (time.monotonic(), [])
            with suppress(ValueError, OSError, TypeError, AttributeError):  # The host says what is wrong with them.
                self._origins[1].extend(map(origin_of, read_settings(self.project).get("origins", [])))
        return self._origins[1]

    def allows(self, origin: str) -> bool:
        return bool(origin) and (is_loopback(urlsplit(origin).hostname) or origin in self._configured_origins())

    def serves(self, request: Request) -> bool:
        is_direct = is_loopback(request.client) and not any(name in request.headers for name in _FORWARDING)
        return is_direct and not is_disabled() and self.allows(request.origin)

    @property
    def has_host(self) -> bool:
        return self.project.host_file.exists()

    def _config(self) -> Answer:
        self.project = Project.find(self._started_in)
        with suppress(OSError):
            self.project.prepare()
            self.project.waiting_file.touch()
        return _answer(200, "application/json", json.dumps(host_address(self.project).get("page", {})))

    def _own_route(self, request: Request, base: str, name: str) -> Answer:
        foreign = request.headers.get("origin", request.origin) != request.origin
        if foreign or request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return _answer(403, "text/plain", "Only the app's own pages may ask.\n")
        if request.method not in ("GET", "HEAD"):
            return _answer(405, "text/plain", "Only GET is answered.\n", ("Allow", "GET, HEAD"))
        if name == "config":
            return self._config()
        if name == "bootstrap.js":
            code = bootstrap(via="middleware", origins=[request.origin], base=base)
            return _answer(200, "text/javascript", code, cache="private, max-age=3600")
        if name == "worker.js":
            return _answer(200, "text/javascript", script(name), *_WORKER_HEADERS)
        return _answer(404, "text/plain", "Reticle has no such file.\n")

    def answer(self, request: Request) -> Answer | None:
        """None for a request that is the app's."""
        prefix, route, name = request.path.rpartition(ROUTE)
        if not route:
            return None
        answer = self._own_route(request, prefix + route, name)
        return answer._replace(body=b"") if request.method == "HEAD" else answer
