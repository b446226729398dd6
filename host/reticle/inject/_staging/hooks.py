"""Every library that is redirected on a stage. One that cannot be is refused when the app imports it."""

import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType

from reticle.inject._agent import lines, process
from reticle.inject._agent.imports import Watcher
from reticle.inject._agent.link import link_to
from reticle.inject._agent.protocol import Greeting
from reticle.inject._agent.record import current
from reticle.inject._agent.unwatched import LIBRARIES
from reticle.inject._agent.variables import LINES_VARIABLE
from reticle.inject._staging import files
from reticle.inject._staging.door import ask, reach

_REDIRECTS = {
    "sqlite3": "sqlite:install",
    "psycopg": "servers:install_psycopg",
    "psycopg2": "servers:install_psycopg2",
    "asyncpg": "servers:install_asyncpg",
    "pymysql.connections": "servers:install_mysql",
    "MySQLdb.connections": "servers:install_mysql",
    "smtplib": "mail:install_smtplib",
    "aiosmtplib": "mail:install_aiosmtplib",
    "django.core.mail.backends.base": "mail:install_django",
    "http.client": "calls:install_http_client",
    "urllib3": "calls:install_urllib3",
    "httpx": "calls:install_httpx",
    "httpx2": "calls:install_httpx",
    "aiohttp.client": "calls:install_aiohttp",
    "redis.connection": "brokers:install_redis",
    "kombu.connection": "brokers:install_kombu",
    "pika": "brokers:install_pika",
}


def _install(installer: str, module: ModuleType) -> None:
    ours, _, function = installer.partition(":")
    try:
        getattr(import_module(f"reticle.inject._staging.{ours}"), function)(module)
    except Exception:
        reach("hook", module.__name__)


def _own_lines() -> lines.Ran | None:
    record = current()
    return record.lines if record else None


def start() -> None:
    ask(Greeting(kind="greeting", pid=os.getpid()))
    wanted = {name: partial(_install, installer) for name, installer in _REDIRECTS.items()}
    wanted |= {name: partial(lambda name, _module: reach("driver", name), name) for name in LIBRARIES["sql"].split()}
    # It goes behind the taps' own, so that its hooks lie under theirs and they see what the app meant to do.
    place = max(index for index, each in enumerate(sys.meta_path) if isinstance(each, Watcher)) + 1
    sys.meta_path.insert(place, Watcher(dict(wanted)))
    for name in wanted.keys() & sys.modules.keys():
        wanted[name](sys.modules[name])
    sys.addaudithook(files.audit)
    if os.environ.get(LINES_VARIABLE) != "off":
        with suppress(Exception):  # Its units then say that they have no lines.
            lines.start(process.project().root, _own_lines, lambda: link_to(process.project()).flush())
