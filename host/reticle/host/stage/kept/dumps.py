"""A database as lines of JSON: statements, and after each table's head its rows. It can be read in a review."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticle.host.stage.kept.store import damaged

SUFFIX = ".jsonl"
_ROWS_AT_ONCE = 2000
Cell = str | bytes | int | float | None


@dataclass(frozen=True)
class Statement:
    sql: str
    is_optional: bool = False
    """It names a role, which another machine may not have."""


@dataclass(frozen=True)
class Rows:
    """Some of one table's."""

    table: str
    columns: list[str]
    rows: list[list[Cell]]
    schema: str = ""


Part = Statement | Rows
Dump = Callable[[], Iterator[Part]]


def _line(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, default=lambda blob: {"hex": blob.hex()})
    return text.encode(errors="backslashreplace") + b"\n"


def lines_of(part: Part) -> Iterator[bytes]:
    if isinstance(part, Statement):
        yield _line({"sql": part.sql} | ({"optional": True} if part.is_optional else {}))
    elif part.rows:
        yield _line(({"schema": part.schema} if part.schema else {}) | {"table": part.table, "columns": part.columns})
        yield from map(_line, part.rows)


def write_dump(file: Path, parts: Iterable[Part]) -> None:
    with file.open("wb") as output:
        for part in parts:
            output.writelines(lines_of(part))


def _cell(value: Any) -> Cell:
    match value:
        case {"hex": str(digits)}:
            return bytes.fromhex(digits)
        case str() | int() | float() | None:
            return value
    raise ValueError("a value is neither a text, a number nor null")


def _parts(lines: Iterable[Any]) -> Iterator[Part]:
    rows: Rows | None = None
    for line in lines:
        if rows and (not isinstance(line, list) or len(rows.rows) == _ROWS_AT_ONCE):
            yield rows
            rows = Rows(rows.table, rows.columns, [], rows.schema) if isinstance(line, list) else None
        match line:
            case list() if rows and len(line) == len(rows.columns):
                rows.rows.append(list(map(_cell, line)))
            case {"table": str(table), "columns": list(columns)}:
                rows = Rows(table, list(map(str, columns)), [], str(line.get("schema", "")))
            case {"sql": str(sql)}:
                yield Statement(sql, bool(line.get("optional")))
            case _:
                raise ValueError("it is neither a statement, a table's head, nor a row that fits that head")
    if rows:
        yield rows


def read_dump(file: Path) -> Iterator[Part]:
    number = 0

    def lines() -> Iterator[Any]:
        nonlocal number
        with file.open("rb") as reading:
            for line in reading:
                number += 1
                if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
                    raise ValueError("it is left from a merge conflict")
                if text := line.decode("utf-8-sig").strip():
                    yield json.loads(text)

    try:
        yield from _parts(lines())
    except (UnicodeError, OSError) as error:
        raise damaged(file, error) from error
    except ValueError as error:
        why = "it is not JSON" if isinstance(error, json.JSONDecodeError) else error
        raise damaged(file, f"line {number}: {why}") from error
