"""Connections that no hook follows. The other end may store, mail or queue anything. A stage refuses them instead."""

import socket
import sys
from types import FrameType
from typing import Any

from reticle.inject._agent import control, process
from reticle.inject._agent.patching import Guard, before
from reticle.inject._agent.places import calling_line, is_projects
from reticle.inject._agent.record import Record, current
from reticle.inject._agent.unwatched import LIBRARIES

_FOLLOWED = """http urllib3 httpcore httpcore2 httpx httpx2 aiohttp aiohappyeyeballs smtplib aiosmtplib pymysql asyncpg
    psycopg celery kombu rq huey dramatiq django sqlalchemy multiprocessing"""
# Caches, locks, look-ups and telemetry. A push onto a list in Redis is noted by `handovers`.
_NO_WORK = """redis valkey fakeredis memcache pymemcache bmemcached aiomcache logging sentry_sdk statsd datadog ddtrace
    opentelemetry dns debugpy pydevd"""
_KNOWN = {name.partition(".")[0] for names in (_FOLLOWED, _NO_WORK, *LIBRARIES.values()) for name in names.split()}
_PLUMBING = {"reticle", "socket", "ssl", "asyncio", "anyio", "trio", "gevent", "contextlib", "functools"}


def _packages_below_the_app(record: Record) -> list[str]:
    """The innermost first."""
    packages = []
    frame: FrameType | None = sys._getframe()
    while frame and not is_projects(record.project.root, frame):
        packages.append(str(frame.f_globals.get("__name__", "")).partition(".")[0])
        frame = frame.f_back
    return [each for each in packages if each not in _PLUMBING]


@Guard("calls")
def _note(line: socket.socket, *_address: Any) -> None:
    if not (record := current()) or line.type != socket.SOCK_STREAM:
        return
    packages, place = _packages_below_the_app(record), calling_line(record.project.root)
    if not place or not _KNOWN.isdisjoint(packages):
        return
    what = f"{packages[-1] if packages else 'the app'} opened a connection at {place} that Reticle does not watch"
    record.blind_to(what)
    if packages:  # A library may keep it for later requests.
        process.blind_to(what, "any")


def install() -> None:
    if not control.setup:
        before(socket.socket, "connect", _note)
