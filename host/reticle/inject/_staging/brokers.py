"""A job must not reach a worker of the developer's own, which would run it on the developer's data."""

from typing import Any

from reticle.inject._agent.patching import Original, before, wrap
from reticle.inject._agent.protocol import OnRedis
from reticle.inject._staging.door import ask, reach

# What the workers of Celery, RQ, Huey and Dramatiq last ran while they wait.
_TAKING = ("brpop", "blpop", "blmove", "brpoplpush", "bzpopmin", "blmpop", "evalsha")
# SQL is redirected, and Redis is looked at.
_SAFE_TRANSPORTS = ("redis", "memory", "sql")


def _said(connection: Any, *command: str) -> str:
    connection.send_command(*command, check_health=False)
    answer = connection.read_response()
    return answer.decode(errors="replace") if isinstance(answer, bytes) else str(answer)


def _on_connect(greet: Original, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = greet(connection, *args, **kwargs)
    place = getattr(connection, "path", None) or f"{connection.host}:{connection.port}"
    try:
        own, listed = _said(connection, "CLIENT", "ID"), _said(connection, "CLIENT", "LIST")
    except Exception:
        reach("broker", f"redis://{place}")
        return result
    clients = [dict(each.partition("=")[::2] for each in line.split()) for line in listed.splitlines()]
    takers = [
        each["id"] for each in clients if each.get("db") == str(connection.db or 0) and each.get("cmd") in _TAKING
    ]
    try:
        ask(OnRedis(kind="redis", address=f"redis://{place}/{connection.db or 0}", own=own, takers=takers))
    except Exception:
        connection.disconnect()
        raise
    return result


def install_redis(module: Any) -> None:
    kind = getattr(module, "AbstractConnection", module.Connection)
    wrap(kind, "on_connect_check_health" if hasattr(kind, "on_connect_check_health") else "on_connect", _on_connect)


def _establishing(connection: Any) -> None:
    if not str(connection.transport_cls).lower().startswith(_SAFE_TRANSPORTS):
        reach("broker", connection.as_uri())


def install_kombu(module: Any) -> None:
    before(module.Connection, "_establish_connection", _establishing)


def install_pika(pika: Any) -> None:
    before(pika.BlockingConnection, "__init__", lambda *_args, **_kwargs: reach("broker", "RabbitMQ"))
