"""Rows, JSON and addresses, as a footprint spells them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from reticle._origins import origin_of
from reticle.host.answers.base import parse_body
from reticle.host.engine.row_report import is_bookkeeping, shown_value, table_name
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.lines import counted, line, listed_rows
from reticle.host.footprints.masks import SECRET, Masks, digest, masked
from reticle.host.footprints.model import Line
from reticle.host.protocol.rows import Change
from reticle.host.redaction import MASK
from reticle.host.timeline.story import Changed, Story

_MAX_CELLS = 40
_MAX_DEPTH = 4
_MAX_KEYS = 20
_TIMES = ('"<time>"', '"<date>"', "<time>")


def _key(name: str, masks: Masks) -> str:
    return re.sub(r'[\s,{}:"\\]', "_", masked(masks.text(name))) or "_"


def _leaves(path: str, name: str, value: Any, masks: Masks) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value[:1] in "{[" and isinstance(parsed := parse_body(value), dict | list):
        value = parsed  # SQLite keeps JSON as text.
    if not isinstance(value, dict | list) or masks.redactor.is_sensitive(name):
        yield path, masks.value(name, value)
    elif not value or path.count(".") + path.count("[") > 2 * _MAX_DEPTH:
        yield path, "…" if value else "{}" if isinstance(value, dict) else "[]"
    elif isinstance(value, dict):
        for key in sorted(value):
            yield from _leaves(f"{path}.{_key(key, masks)}".lstrip("."), key, value[key], masks)
    else:
        for index, item in enumerate(value):
            yield from _leaves(f"{path}[{index}]", name, item, masks)


def _braced(cells: list[str]) -> str:
    rest = cells[_MAX_CELLS:]
    return "{" + ", ".join(cells[:_MAX_CELLS] + [f"and {len(rest)} more #{digest(''.join(rest))}"] * bool(rest)) + "}"


def values_of(data: Any, masks: Masks) -> str:
    return _braced([f"{path}: {value}" for path, value in _leaves("", "", data, masks)])


def shape_of(value: Any, masks: Masks, depth: int = 0, *, is_whole: bool = True) -> str:
    """Names, types and lengths. `is_whole`: its lists were not shortened on the way."""
    if isinstance(value, dict):
        if depth >= _MAX_DEPTH or len(value) > 4 * _MAX_KEYS:
            return "{…}"
        members = {
            f"{_key(key, masks)}: {shape_of(each, masks, depth + 1, is_whole=is_whole)}" for key, each in value.items()
        }
        return _braced(sorted(members))
    if isinstance(value, list):
        shapes = sorted({shape_of(each, masks, depth + 1, is_whole=is_whole) for each in value[:200]})
        length = f"{len(value)} of " * bool(is_whole and value)
        return f"[{length}{' | '.join(shapes[:3])}{' | …' * (len(shapes) > 3)}]" if depth < _MAX_DEPTH else "[…]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else "boolean"
    return "text" if isinstance(value, str) else "number"


def address(url: str, origin: str, masks: Masks) -> str:
    """With no space in it. The order of a query's names does not count."""
    with suppress(ValueError):
        parts = urlsplit(url)
        query = "&".join(f"{name}={value}" for name, value in sorted(parse_qsl(parts.query, keep_blank_values=True)))
        is_own = parts.netloc and origin_of(url) == origin
        base = parts._replace(query="", fragment="", **({"scheme": "", "netloc": ""} if is_own else {})).geturl()
        url = unquote(base) + f"?{query}" * bool(query) + f"#{parts.fragment}" * parts.fragment.startswith(("/", "!"))
    return masks.text(url[:600], is_data=True).replace(" ", "+")


def _cells(table: str, row: dict[str, Any], columns: list[str], masks: Masks) -> dict[str, str]:
    cells: dict[str, str] = {}
    for column in columns:
        shown = shown_value(table, column, row, masks.redactor)
        if shown == MASK and not masks.redactor.is_sensitive(column):
            cells[column] = SECRET
        elif shown.startswith("<"):
            cells[column] = shown
        else:
            cells.update(_leaves(_key(column, masks), column, row.get(column), masks))
    return cells


def _are_times(was: str, now: str, masks: Masks) -> bool:
    """Whether a recent time has changed depends on the clock."""
    return (was in _TIMES and now in _TIMES) or (masks.keeps_dates and was == now and "<time>" in now)


def _look_alike(was: str, now: str) -> bool:
    return masked(was) == masked(now)


def _row(group: Changed, change: Change, masks: Masks) -> Line | None:
    table, key = group.table.table, group.table.key
    if change.old is None or change.new is None:
        # A new row's number depends on how many came before it.
        columns = [each for each in change.row if change.old or key != [each] or not isinstance(change.row[each], int)]
        cells = _cells(table, change.row, sorted(columns), masks)
        listed = _braced([f"{path}: {value}" for path, value in cells.items()])
        return line(f"row {table_name(table)} {'deleted' if change.old else 'added'} {listed}", group.source)
    old, new = (_cells(table, each, sorted(change.changed), masks) for each in (change.old, change.new))
    pairs = {path: (old.get(path, "null"), new.get(path, "null")) for path in sorted(old | new)}
    cells_changed = {
        path: f"{path}: {was} -> {now}"
        for path, (was, now) in pairs.items()
        if (was != now or path in change.changed) and not _are_times(masked(was), masked(now), masks)
    }
    which = "".join(f"{name}={value} " for name, value in _cells(table, change.row, key, masks).items())
    if not cells_changed:
        return None
    # Where a new token falls among the others of a list, as in a set's, is chance.
    steady = [cell for path, cell in cells_changed.items() if not (path.endswith("]") and _look_alike(*pairs[path]))]
    whole, shown = (
        line(f"row {table_name(table)} {which}{_braced(cells)}", group.source)
        for cells in (list(cells_changed.values()), steady or list(cells_changed.values()))
    )
    return whole if shown.text == whole.text else replace(shown, alias=re.escape(whole.text))


def row_lines(story: Story, masks: Masks, ignoring: Ignoring) -> Iterator[Line]:
    groups = (each for each in story.rows.changed if not is_bookkeeping(each.table.table))
    for group in sorted(groups, key=lambda each: (each.table.table, each.op)):
        rows = filter(None, (_row(group, change, masks) for change in group.own + group.unsure))
        lines = ignoring.apply(list(rows))
        lead = f"row {table_name(group.table.table)}"
        if group.unlisted and lines:  # Which of them are listed is chance.
            yield line(f"{lead} {len(lines) + group.unlisted} {group.op}s", group.source)
        else:
            yield from listed_rows(counted(lines), lead)
