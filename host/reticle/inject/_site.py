"""Whom the middleware serves, and its own routes."""

import json
import logging
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from reticle._config import read_settings
from reticle._connecting import host_address
from reticle._origins import is_loopback, origin_of
from reticle._project import Project
from reticle._scripts import ROUTE, bootstrap, script
from reticle.inject._agent import control
from reticle.inject._agent.variables import is_disabled
from reticle.inject._http import Answer, Request, origin_at

ORIGINS_VARIABLE = "RETICLE_ORIGINS"
"""From `reticle run`, for a Python that cannot read the settings."""
_FORWARDED = re.compile(r"""\b(for|host)="?([^;,"]*)""", re.IGNORECASE)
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
            try:
                self._origins[1].extend(map(origin_of, read_settings(self.project).get("origins", [])))
            except ImportError:
                self._origins[1].extend(os.environ.get(ORIGINS_VARIABLE, "").split())
            except (ValueError, OSError, TypeError, AttributeError):
                pass  # The host says what is wrong with them.
        return self._origins[1]

    def allows(self, origin: str) -> bool:
        return bool(origin) and (is_loopback(urlsplit(origin).hostname) or origin in self._configured_origins())

    def serves(self, request: Request) -> bool:
        """Whether it may have the probe."""
        return not request.is_forwarded and self.follows(request)

    def follows(self, request: Request) -> bool:
        """Whether its work is reported. That holds behind a dev server's proxy too, if all that it names is local."""
        if not is_loopback(request.client) or is_disabled() or not self.allows(request.origin):
            return False
        if not request.is_forwarded:
            return True
        headers = request.headers
        named = [(key.lower(), value) for key, value in _FORWARDED.findall(headers.get("forwarded", ""))]
        for key, name in (("for", "x-forwarded-for"), ("for", "x-real-ip"), ("host", "x-forwarded-host")):
            named += [(key, each.strip()) for each in headers.get(name, "").split(",") if each.strip()]
        return bool(named) and all(
            (key == "for" and is_loopback(value)) or self.allows(origin_at(request.scheme, value))
            for key, value in named
        )

    def _config(self) -> Answer:
        self.project = Project.find(self._started_in)
        if not control.setup:  # A stage has its host, and may not write there.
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
        if not route or request.is_forwarded:
            return None
        answer = self._own_route(request, prefix + route, name)
        return answer._replace(body=b"") if request.method == "HEAD" else answer
