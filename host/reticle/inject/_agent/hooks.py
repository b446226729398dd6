"""Every library that the agent follows. A hook is installed when the app imports that library, and never sooner."""

import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType

from reticle.inject._agent import control, installed
from reticle.inject._agent.imports import Watcher
from reticle.inject._agent.installed import Hook
from reticle.inject._agent.variables import UNIT_VARIABLE, is_disabled

_LIBRARIES = {
    "django.template.base": Hook("django_templates:install", "templates", ""),
    "jinja2": Hook("jinja_templates:install", "templates", ""),
    "django.core.handlers.base": Hook("django_hooks:install", "django", "django"),
    "django.urls.resolvers": Hook("declarations:install_routes", "django", ""),
    "django.db.models.sql.compiler": Hook("declarations:install_models", "django", ""),
    "django.conf": Hook("declarations:install_settings", "django", ""),
    "django.contrib.admin.options": Hook("django_admin:install", "django", ""),
    "flask.config": Hook("declarations:install_config", "flask", ""),
    "flask": Hook("flask_hooks:install", "flask", "flask"),
    "limits.storage.memory": Hook("rate_limits:install", "background", ""),
    "limits.aio.storage.memory": Hook("rate_limits:install", "background", ""),
    "gradio.queueing": Hook("ui_frameworks:install_gradio", "background", "gradio"),
    "streamlit.error_util": Hook("ui_frameworks:install_streamlit", "sockets", "streamlit"),
    "asgiref.sync": Hook("background:install_asgiref", "background", ""),
    "gevent": Hook("background:install_gevent", "background", ""),
    "asyncio": Hook("handovers:install_asyncio", "background", ""),
    "queue": Hook("handovers:install_queue", "background", ""),
    "redis.commands.core": Hook("handovers:install_redis", "background", ""),
    "subprocess": Hook("children:install_subprocess", "background", ""),
    "multiprocessing.process": Hook("children:install_multiprocessing", "background", ""),
    "multiprocessing.pool": Hook("handovers:install_pool", "background", ""),
    "concurrent.futures.process": Hook("handovers:install_executor", "background", ""),
    "sqlite3": Hook("sql.sqlite:install", "sql", "sqlite3"),
    "aiosqlite.core": Hook("sql.sqlite:install_async", "sql", "aiosqlite"),
    "psycopg": Hook("sql.psycopg:install", "sql", "psycopg"),
    "psycopg2": Hook("sql.psycopg2:install", "sql", "psycopg2"),
    "asyncpg": Hook("sql.asyncpg:install", "sql", "asyncpg"),
    "pymysql": Hook("sql.mysql:install", "sql", "pymysql"),
    "MySQLdb.connections": Hook("sql.mysql:install", "sql", "mysqlclient"),
    "django.db.backends.base.base": Hook("sql.django_orm:install", "sql", ""),
    "sqlalchemy": Hook("sql.sqlalchemy_orm:install", "sql", ""),
    "celery.signals": Hook("queues.celery:install", "jobs", "celery"),
    "celery.app.task": Hook("queues.celery:install_faults", "jobs", ""),
    "rq": Hook("queues.rq:install", "jobs", "rq"),
    "huey.api": Hook("queues.huey:install", "jobs", "huey"),
    "huey.consumer": Hook("queues.huey:install_consumer", "jobs", ""),
    "dramatiq": Hook("queues.dramatiq:install", "jobs", "dramatiq"),
    "django.tasks.signals": Hook("queues.django_tasks:install", "jobs", "django.tasks"),
    "django_tasks.signals": Hook("queues.django_tasks:install", "jobs", "django.tasks"),
    "django.tasks.base": Hook("queues.django_tasks:install_faults", "jobs", ""),
    "django_tasks.base": Hook("queues.django_tasks:install_faults", "jobs", ""),
    "django_tasks_db.management.commands.db_worker": Hook("queues.django_tasks:install_worker", "jobs", ""),
    "http.client": Hook("calls.http_client:install", "calls", "http.client"),
    "urllib3": Hook("calls.urllib3:install", "calls", "urllib3"),
    "httpx": Hook("calls.httpx:install", "calls", "httpx"),
    "httpx2": Hook("calls.httpx:install", "calls", "httpx2"),
    "aiohttp.client": Hook("calls.aiohttp:install", "calls", "aiohttp"),
    "smtplib": Hook("mail:install_smtplib", "mail", "smtplib"),
    "aiosmtplib": Hook("mail:install_aiosmtplib", "mail", "aiosmtplib"),
    "django.core.mail.backends.base": Hook("mail:install_django", "mail", "django mail"),
}
# What a line of middleware would do.
_SERVERS = {
    "django.core.handlers.wsgi": Hook("frameworks:install_django_wsgi", "requests", ""),
    "django.core.handlers.asgi": Hook("frameworks:install_django_asgi", "requests", ""),
    "flask.app": Hook("frameworks:install_flask", "requests", ""),
    "starlette.applications": Hook("frameworks:install_starlette", "requests", "starlette"),
    "uvicorn.config": Hook("frameworks:install_uvicorn", "requests", ""),
    "gunicorn.workers.base": Hook("frameworks:install_gunicorn", "requests", ""),
    "gunicorn.workers.gasgi": Hook("frameworks:install_gunicorn_asgi", "requests", ""),
    "tornado.web": Hook("tornado:install", "requests", "tornado"),
    "tornado.websocket": Hook("tornado:install_sockets", "sockets", ""),
    "aiohttp.web": Hook("aiohttp:install", "requests", ""),
}
_ON_STAGE = {
    "socket": Hook("stage.network:install_socket", "calls", ""),
    "ssl": Hook("stage.network:install_ssl", "calls", ""),
    "os": Hook("children:install_os", "background", ""),
    "multiprocessing.util": Hook("children:install_spawning", "background", ""),
    "dbm.gnu": Hook("stage.dbm:install", "background", ""),
    "dbm.ndbm": Hook("stage.dbm:install", "background", ""),
}
_FOR_UNITS = (
    Hook("logs:install", "logs", ""),
    Hook("background:install", "background", ""),
    Hook("caught:install", "logs", ""),
    Hook("connections:install", "calls", ""),
    Hook("lapses:install", "background", ""),
)

_tried: set[object] = set()


def _install(package: str, hook: Hook, *module: ModuleType) -> None:
    if (key := (hook, *module)) in _tried:
        return
    _tried.add(key)
    ours, _, function = hook.installer.partition(":")
    try:
        getattr(import_module(f"reticle.inject.{package}.{ours}"), function)(*module)
    except Exception:  # A version that we cannot follow must not break the app.
        installed.failed.append(hook)
        if control.setup and control.setup["fence"] == "none" and (hook.tap == "sql" or hook in _ON_STAGE.values()):
            control.ask({"kind": "running", "sort": "library", "name": f"this version of {module[0].__name__}"})
    else:
        installed.working.append(hook)


def _watch(package: str, hooks: dict[str, Hook]) -> None:
    if package not in _tried:
        _tried.add(package)
        there = [name for name in hooks if name in sys.modules]
        installed.came_late.extend(there)
        sys.meta_path.insert(0, Watcher({name: partial(_install, package, hook) for name, hook in hooks.items()}))
        for name in there:
            _install(package, hooks[name], sys.modules[name])


def start() -> None:
    if not is_disabled() and "_agent" not in _tried:
        installed.deferred.extend(partial(_install, "_agent", hook) for hook in _FOR_UNITS)
        _watch("_agent", _LIBRARIES | _ON_STAGE if control.setup else _LIBRARIES)


def start_with_process() -> None:
    if is_disabled():
        return
    start()
    _watch("_servers", _SERVERS)
    if key := os.environ.pop(UNIT_VARIABLE, None):
        import_module("reticle.inject._agent.children").run_as_job(key)
