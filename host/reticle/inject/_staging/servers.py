"""Opens the stage's copy of each PostgreSQL database. One of MySQL's has none."""

import getpass
import os
import sys
from typing import Any

from reticle.inject._agent.patching import Original, before, wrap
from reticle.inject._agent.protocol import Database, Opening
from reticle.inject._staging.door import ask, reach

_copies: dict[tuple[Any, ...], str] = {}


def _copy_of(host: str, port: Any, name: str, user: str, password: Any) -> str:
    if (key := (host, port, name)) not in _copies:
        database = Database(dialect="postgres", name=name, host=host, port=int(port), user=user)
        database["password"] = password if isinstance(password, str) else ""
        _copies[key] = ask(Opening(kind="opening", database=database)) or name
    return _copies[key]


def _as_libpq_reads(options: dict[str, Any]) -> str:
    def given(key: str, variable: str = "") -> str:
        return str(options.get(key) or os.environ.get(variable or f"PG{key.upper()}", ""))

    if given("service") or "," in given("host") + given("port"):
        reach("hook", "a PostgreSQL address with a service or several hosts")
    user = given("user") or getpass.getuser()
    name = given("dbname", "PGDATABASE") or user
    return _copy_of(given("host") or given("hostaddr"), given("port") or 5432, name, user, given("password"))


def install_psycopg(psycopg: Any) -> None:
    def redirected(options: dict[str, Any]) -> dict[str, Any]:
        return {**options, "dbname": _as_libpq_reads(options)}

    plain, awaited = (each._get_connection_params.__func__ for each in (psycopg.Connection, psycopg.AsyncConnection))

    async def read_async(*args: Any, **kwargs: Any) -> Any:
        return redirected(await awaited(*args, **kwargs))

    psycopg.Connection._get_connection_params = classmethod(lambda *args, **kwargs: redirected(plain(*args, **kwargs)))
    psycopg.AsyncConnection._get_connection_params = classmethod(read_async)


def _connect_psycopg2(connect: Original, dsn: str, /, *args: Any, **kwargs: Any) -> Any:
    extensions = sys.modules["psycopg2.extensions"]
    return connect(extensions.make_dsn(dsn, dbname=_as_libpq_reads(extensions.parse_dsn(dsn))), *args, **kwargs)


def install_psycopg2(psycopg2: Any) -> None:
    wrap(psycopg2, "_connect", _connect_psycopg2)


def _connect_asyncpg(connect: Original, /, *, addr: Any, params: Any, **more: Any) -> Any:
    host, port = addr.split("/.s.PGSQL.") if isinstance(addr, str) else addr
    name = _copy_of(host, port, params.database, params.user, params.password)
    return connect(addr=addr, params=params._replace(database=name), **more)


def install_asyncpg(asyncpg: Any) -> None:
    wrap(asyncpg.connect_utils, "_connect_addr", _connect_asyncpg)


def install_mysql(connections: Any) -> None:
    before(
        connections.Connection,
        "__init__",
        lambda *_args, **_kwargs: reach("driver", connections.__name__.partition(".")[0]),
    )
