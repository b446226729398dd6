"""Changed rows, in a few words."""

import json
import re
from collections.abc import Iterable
from typing import Any

from reticle.host.protocol.rows import Change
from reticle.host.redaction import MASK, Redactor
from reticle.host.timeline.story import Changed, Story

_SHOWN = 8
_EACH_ROW_UP_TO = 3
_COLUMNS = 10
_MAX_VALUE_CHARS = 60
_BOOKKEEPING = re.compile(r"django_(session|admin_log|celery_\w+|tasks_\w+)|celery_taskmeta")
# Where a key is the secret itself, its column's name does not say so.
_KEEPS_SECRETS = re.compile(r"session|token|secret|otp|api_?key|credential", re.IGNORECASE)
_OPAQUE = re.compile(r"[\w:.+/=$-]{16,}")
_SETTING_NAME = re.compile(r"(\w*_)?(name|key|setting|option|variable|param(eter)?|slug)", re.IGNORECASE)
_SETTING_VALUE = re.compile(r"\w*(val(ue)?|data|content)(_\w+)?", re.IGNORECASE)
_BLOB = re.compile(r"\\x([0-9a-f]{2})*")


def table_name(qualified: str) -> str:
    return qualified.removeprefix("public.")


def _is_secret_setting(column: str, row: dict[str, Any], redactor: Redactor) -> bool:
    names = (value for each, value in row.items() if _SETTING_NAME.fullmatch(each))
    return bool(_SETTING_VALUE.fullmatch(column)) and any(map(redactor.names_secret, names))


def is_secret_cell(table: str, column: str, row: dict[str, Any], redactor: Redactor) -> bool:
    """Although its column's name does not say so."""
    value = row.get(column)
    if value not in (None, "") and _is_secret_setting(column, row, redactor):
        return True
    return isinstance(value, str) and bool(_KEEPS_SECRETS.search(table) and _OPAQUE.fullmatch(value))


def shown_value(table: str, column: str, row: dict[str, Any], redactor: Redactor, limit: int = _MAX_VALUE_CHARS) -> str:
    value = row.get(column)
    if is_secret_cell(table, column, row, redactor):
        return MASK
    if isinstance(value, str) and _BLOB.fullmatch(value) and not redactor.is_sensitive(column):
        return f"<{len(value) // 2 - 1} bytes>"
    return redactor.quote(value, key=column, limit=limit)


def _limited(parts: list[str]) -> str:
    return ", ".join(parts[:_COLUMNS] + ["…"] * (len(parts) > _COLUMNS))


def row_words(group: Changed, change: Change, redactor: Redactor, first: Iterable[str] = ()) -> str:
    """`first` are columns that must not be left out."""
    table, row, wanted = group.table, change.row, list(first)

    def shown(column: str, of: dict[str, Any] = row) -> str:
        value = shown_value(table.table, column, of, redactor)
        return value.replace("<", "<over ", 1) if column in change.cut and value.startswith("<") else value

    if change.old is None or change.new is None:
        telling = [
            each for each in row if each not in table.key or not isinstance(row[each], int) or change.new is None
        ]
        cells = [f"{each}: {shown(each)}" for each in dict.fromkeys([*wanted, *(telling or row)])]
        return f"{table_name(table.table)} {'+' if change.old is None else '-'}1 {{{_limited(cells)}}}"
    cells = [
        f"{each} {shown(each, change.old)} -> {shown(each)}"
        if each in change.changed
        else f"{each} stayed {shown(each)}"
        for each in dict.fromkeys([*wanted, *change.changed])
    ]
    return " ".join([table_name(table.table), *(f"{each}={shown(each)}" for each in table.key), _limited(cells)])


def _lines(group: Changed, redactor: Redactor) -> list[str]:
    total = len(group.own) + group.unlisted * bool(group.own)
    if total > _EACH_ROW_UP_TO:
        return [
            row_words(group, group.own[0], redactor),
            f"{table_name(group.table.table)}: {total - 1} more {group.op}s",
        ]
    unsure = [f"{row_words(group, each, redactor)} (perhaps another's)" for each in group.unsure[:_EACH_ROW_UP_TO]]
    return [row_words(group, each, redactor) for each in group.own] + unsure


def is_bookkeeping(table: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(table.rpartition(".")[2]))


def rows_summary(story: Story) -> list[str]:
    groups = (each for each in story.rows.changed if not is_bookkeeping(each.table.table))
    lines = [line for group in groups for line in _lines(group, story.redactor)]
    tables = (table for reading in story.rows.readings for table in reading.tables)
    lines += dict.fromkeys(f"{table_name(each.table)} was not read: {each.unread}" for each in tables if each.unread)
    return lines[:_SHOWN] + [f"and {len(lines) - _SHOWN} more"] * (len(lines) > _SHOWN)


def pattern_words(patterns: dict[str, Any], redactor: Redactor) -> str:
    return json.dumps(redactor.scrub(patterns), ensure_ascii=False)
