"""A database's address, as a URL and as the agent gives it."""

import os
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from reticle._origins import is_loopback
from reticle.host.protocol.server import Database

_POSTGRES_PORT = 5432
_SOCKET_FOLDERS = ("/run/postgresql", "/var/run/postgresql", "/tmp")


def parse_url(url: str, root: Path) -> Database:
    """As SQLAlchemy and dj-database-url read one. Raises ValueError."""
    scheme, mark, rest = url.strip().partition("://")
    kind = scheme.lower().partition("+")[0]
    if mark and kind in ("sqlite", "sqlite3") and (path := unquote(rest.partition("?")[0])[1:]) and rest[0] == "/":
        if path == ":memory:":
            raise ValueError("a database in memory cannot be read from another process; give it a file")
        return Database(dialect="sqlite", name=str((root / Path(path).expanduser()).resolve()))
    if mark and kind in ("postgres", "postgresql", "postgis"):
        parts = urlsplit(f"postgresql://{rest}")
        more, name = dict(parse_qsl(parts.query)), unquote(parts.path[1:])
        if not name:
            raise ValueError("it names no database; end it with /NAME")
        return Database(
            dialect="postgres",
            name=name,
            host=more.get("host") or unquote(parts.hostname or ""),
            port=int(more.get("port") or parts.port or os.environ.get("PGPORT") or _POSTGRES_PORT),
            user=more.get("user") or unquote(parts.username or ""),
            password=more.get("password") or unquote(parts.password or ""),
        )
    raise ValueError(
        "it is a URL such as 'sqlite:///db.sqlite3' or 'postgresql://localhost/shop'; other databases are not read"
    )


def as_url(database: Database, scheme: str = "") -> str:
    if database.dialect == "sqlite":
        return f"{scheme or 'sqlite'}:///{database.name}"
    login = quote(database.user, safe="") + f":{quote(database.password, safe='')}" * bool(database.password)
    start, name = f"{scheme or 'postgresql'}://{login}{'@' * bool(login)}", quote(database.name, safe="")
    if database.host[:1] in ("", "/"):
        return f"{start}/{name}?port={database.port}" + f"&host={quote(database.host)}" * bool(database.host)
    return f"{start}{f'[{database.host}]' if ':' in database.host else database.host}:{database.port}/{name}"


def is_local(database: Database) -> bool:
    return database.host[:1] in ("", "/") or is_loopback(database.host)


def server_address(database: Database) -> tuple[str, int]:
    """Of a PostgreSQL server: a host and a port, or a socket's path and 0."""
    port, host = database.port or _POSTGRES_PORT, database.host or os.environ.get("PGHOST", "")
    sockets = (Path(folder, f".s.PGSQL.{port}") for folder in ([host] if host else _SOCKET_FOLDERS))
    if host.startswith("/"):
        return str(next(sockets)), 0
    if not host and (found := next((each for each in sockets if each.exists()), None)):
        return str(found), 0
    return "localhost" if host in ("", "127.0.0.1", "::1") else host, port


def identity_of(database: Database) -> tuple[str, str, int, str]:
    """The same, however a local server is reached and whoever logs in."""
    return database.dialect, "" if is_local(database) else database.host.lower(), database.port, database.name


def words_for(database: Database) -> str:
    return Path(database.name).name if database.dialect == "sqlite" else database.name
