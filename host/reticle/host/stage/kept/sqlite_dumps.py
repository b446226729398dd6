"""Turns a SQLite file into a dump, and back."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from reticle.host.rows.sqlite import quoted
from reticle.host.stage.kept.dumps import Part, Rows, Statement

_ROWS_AT_ONCE = 2000


def _rows(connection: sqlite3.Connection, table: str, sql: str) -> Iterator[Rows]:
    about = connection.execute("select name, type, pk from pragma_table_xinfo(?) where not hidden", [table]).fetchall()
    columns, keys = [name for name, _, _ in about], [kind.lower() for _, kind, key in about if key]
    if keys != ["integer"] and "rowid" not in sql.lower().rpartition(")")[2] and table != "sqlite_sequence":
        columns.insert(0, "_rowid_")  # An index for full-text search may refer to it.
    cursor = connection.execute(f"select {', '.join(map(quoted, columns))} from {quoted(table)} not indexed")
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        yield Rows(table, columns, list(map(list, rows)))


def dump_of(file: Path) -> Iterator[Part]:
    """Nothing may be writing to the file. Raises sqlite3.Error."""
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        things = connection.execute("select type, name, sql, rootpage from sqlite_master where sql not null").fetchall()
        for pragma in ("user_version", "application_id"):
            if value := connection.execute(f"pragma {pragma}").fetchone()[0]:
                yield Statement(f"pragma {pragma} = {value}")
        own = [each for each in things if not each[1].startswith("sqlite_")]
        for _, name, sql, _ in (each for each in own if each[0] == "table" and each[3]):
            yield Statement(sql)
            yield from _rows(connection, name, sql)
        if any(name == "sqlite_sequence" for _, name, _, _ in things) and any(
            "autoincrement" in sql.lower() for _, _, sql, _ in own
        ):
            yield Statement("delete from sqlite_sequence")
            yield from _rows(connection, "sqlite_sequence", "")
        # A virtual table is only entered in the schema, since the tables that hold its data are there already.
        for _, name, sql, _ in (each for each in own if each[0] == "table" and not each[3]):
            values = connection.execute("select quote(?1) || ', ' || quote(?1) || ', 0, ' || quote(?2)", [name, sql])
            yield Statement("pragma writable_schema = on")
            yield Statement(f"insert into sqlite_master values ('table', {values.fetchone()[0]})")
            yield Statement("pragma writable_schema = reset")
        yield from (Statement(sql) for kind, _, sql, _ in own if kind != "table")


def _stays_in_file(action: int, *_details: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def load(parts: Iterable[Part], file: Path) -> None:
    """Raises sqlite3.Error."""
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.executescript("pragma synchronous = off; pragma ignore_check_constraints = on; begin")
        connection.set_authorizer(_stays_in_file)
        for part in parts:
            if isinstance(part, Statement):
                connection.execute(part.sql)
            else:
                columns, marks = ", ".join(map(quoted, part.columns)), ", ".join("?" * len(part.columns))
                connection.executemany(f"insert into {quoted(part.table)} ({columns}) values ({marks})", part.rows)
        connection.commit()
