"""Reads a statement with sqlglot: which tables it reads or writes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from reticle.host.protocol.server import Dialect

Operation = Literal["select", "insert", "update", "delete"]
_CHANGES_NO_ROW = re.compile(
    r"(create|alter|drop|comment|grant|revoke|reindex|refresh|explain(?! \(?analyze)|prepare|declare|attach|detach"
    r"|begin|start|commit|end|rollback|savepoint|release|set|reset|pragma|show|close|unlisten|lock)\b",
    re.IGNORECASE,
)
_PLAIN_SPELLINGS = (
    (re.compile(r"^replace\b", re.IGNORECASE), "INSERT OR REPLACE"),
    (re.compile(r"^update or \w+", re.IGNORECASE), "UPDATE"),
    (re.compile(r"^(update|delete)(?: (?:ignore|low_priority|quick))+", re.IGNORECASE), r"\1"),
    (re.compile(r"^truncate (?!table )", re.IGNORECASE), "TRUNCATE TABLE "),
    (re.compile(r"^(copy [^(].*? from) .*", re.IGNORECASE), r"\1 STDIN"),
)
# Those that sqlglot has no class for.
_BUILT_IN = re.compile(
    r"(pg|jsonb?|array|regexp|ts|st|uuid|inet6?|current|txid|has|make|date|time|utc|unix|to)_\w+"
    r"|\w+_(to_\w+|timestamp|lock|similarity|description)|(next|curr|last|set)val|set_config|setweight|similarity"
    r"|unaccent|now|age|timezone|version|database|last_insert_id|found_rows|row_count|format_type|cardinality|row"
    r"|field|find_in_set|weekday|adddate|subdate|addtime|timediff|sysdate|octet_length|btrim|hashtext|quote_\w+",
    re.IGNORECASE,
)
_UNREADABLE = (SqlglotError, RecursionError, AttributeError, ValueError, KeyError)
_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_OPS: dict[type, Operation] = {exp.Insert: "insert", exp.Update: "update", exp.Delete: "delete"}


@dataclass(frozen=True)
class Effect:
    op: Operation | None
    tables: tuple[str, ...] = ()
    is_counted: bool = True
    """Whether the driver's count of rows is its own."""
    is_part: bool = False
    """Whether it has a share of that count."""
    listed_rows: int | None = None
    always_writes: bool = False
    is_in_script: bool = False
    is_undone: bool = False


def _name(table: Any) -> str:
    table = table.this if isinstance(table, exp.Schema) else table
    return ".".join(part for part in (table.db, table.name) if part)


def _targets(write: Any) -> list[str]:
    """MySQL and SQL Server name a joined table by its alias."""
    named = write.args.get("tables") or [write.this]
    if isinstance(write, exp.Update) and write.this.args.get("joins"):
        named = [exp.to_table(each.this.table or write.this.alias_or_name) for each in write.expressions]
    aliases = {table.alias: _name(table) for table in write.find_all(exp.Table) if table.alias}
    return list(dict.fromkeys(aliases.get(_name(each), _name(each)) for each in named))


def _of_insert(insert: Any) -> list[Effect]:
    table, conflict = (_name(insert.this),), insert.args.get("conflict")
    alternative = str(insert.args.get("alternative") or "").lower()
    may_skip = conflict or insert.args.get("ignore") or alternative == "ignore"
    updates = bool(conflict and conflict.expressions)
    values = insert.expression.expressions if isinstance(insert.expression, exp.Values) else []
    is_sure = bool(values or insert.args.get("default")) and not may_skip
    # The agent shortens a long list of rows to two.
    listed = len(values) if is_sure and len(values) not in (0, 2) else None
    own = Effect("insert", table, listed_rows=listed, always_writes=is_sure)
    return [own, *[Effect("update", table, is_counted=False, is_part=True)] * updates]


def _of_merge(merge: Any) -> list[Effect]:
    steps = [when.args["then"] for when in merge.find_all(exp.When)]
    named = (_OPS.get(type(step)) or ("delete" if step.name.lower() == "delete" else None) for step in steps)
    ops: list[Any] = list(dict.fromkeys(filter(None, named)))
    return [Effect(op, (_name(merge.this),), is_counted=len(ops) == 1, is_part=True) for op in ops]


def _of_write(write: Any) -> list[Effect]:
    if isinstance(write, exp.Insert):
        return _of_insert(write)
    if isinstance(write, exp.Merge):
        return _of_merge(write)
    tables = _targets(write)
    return [Effect(_OPS[type(write)], (each,), is_counted=len(tables) == 1, is_part=True) for each in tables]


def _passes_on_each_row(tree: Any, alias: str) -> bool:
    """Whether the statement has as many rows as that CTE returned."""
    select = tree.expression if isinstance(tree, exp.Insert) and not tree.args.get("conflict") else tree
    if not isinstance(select, exp.Select) or not (source := select.args.get("from_") or select.args.get("from")):
        return False
    narrows = any(select.args.get(each) for each in ("where", "joins", "group", "distinct", "limit", "offset"))
    return source.name == alias and not narrows and not any(each.find(exp.Func) for each in select.expressions)


def _of_query(tree: Any) -> Iterator[Effect]:
    ctes = list(tree.find_all(exp.CTE))
    writing = [cte for cte in ctes if isinstance(cte.this, _WRITES)]
    for cte in writing:
        is_shared = _passes_on_each_row(tree, cte.alias)
        for effect in _of_write(cte.this):
            yield replace(effect, is_counted=effect.is_counted and is_shared, is_part=effect.is_part and is_shared)
    if isinstance(tree, _WRITES):
        yield from _of_write(tree)
    elif isinstance(tree, exp.Select) and isinstance(into := tree.args.get("into"), exp.Into) and into.this.name:
        yield Effect("insert", (_name(into.this),))
    elif not writing:
        own = {cte.alias for cte in ctes}
        tables = (_name(each) for each in tree.find_all(exp.Table) if each.name and (each.db or each.name not in own))
        yield Effect("select", tuple(dict.fromkeys(tables)))


def _of_tree(tree: Any) -> list[Effect]:
    if isinstance(tree, exp.TruncateTable):
        return [Effect("delete", (_name(each),), is_counted=False, always_writes=True) for each in tree.expressions]
    if isinstance(tree, exp.Copy):
        is_table = isinstance(tree.this, exp.Table | exp.Schema)
        op: Operation = "insert" if tree.args.get("kind") else "select"
        return [Effect(op, (_name(tree.this),))] if is_table else list(_of_query(tree.this.unnest()))
    return list(_of_query(tree)) if isinstance(tree, (*_WRITES, exp.Query, exp.Values)) else [Effect(None)]


def _spellings(sql: str) -> Iterator[str]:
    """The values were taken out, and some places take only a text, others only a number."""
    for text in (sql.replace("?", "'1'"), sql.replace("?", "1"), sql.replace("?", "(1)"), sql):
        yield text.replace("%%", "%")


def _of_one(sql: str, dialect: Dialect) -> list[Effect]:
    if _CHANGES_NO_ROW.match(sql):
        return []
    for spelling, plain in _PLAIN_SPELLINGS:
        sql = spelling.sub(plain, sql)
    for text in _spellings(sql):
        with suppress(*_UNREADABLE):
            return _of_tree(sqlglot.parse_one(text, read=None if dialect == "other" else dialect))
    return [Effect(None)]


@lru_cache(maxsize=4096)
def stored_function_in(sql: str, dialect: Dialect) -> str | None:
    """One that it calls, and that is not known as the database's own. It may write to any table."""
    if "(" not in sql or _CHANGES_NO_ROW.match(sql):
        return None
    for text in _spellings(sql):
        with suppress(*_UNREADABLE):
            tree = sqlglot.parse_one(text, read=None if dialect == "other" else dialect)
            return next(
                (each.name for each in tree.find_all(exp.Anonymous) if not _BUILT_IN.fullmatch(each.name)), None
            )
    called = re.match(r"select (?:\* from )?(?:\w+\.)?(\w+)\(", sql, re.IGNORECASE)
    return called[1] if called and not _BUILT_IN.fullmatch(called[1]) else None


@lru_cache(maxsize=4096)
def effects_of(sql: str, dialect: Dialect) -> list[Effect]:
    """Its texts and comments are gone, so each semicolon ends a statement."""
    parts = [each.strip() for each in sql.split(";") if each.strip()]
    if len(parts) == 1 or re.match(r"create (\w+ ){0,3}(trigger|function|procedure)\b", sql, re.IGNORECASE):
        return _of_one(parts[0], dialect)
    effects: list[Effect] = []
    kept = 0
    for part in parts:
        word = part.partition(" ")[0].lower()
        if word == "rollback":
            effects[kept:] = [replace(each, is_undone=True) for each in effects[kept:]]
        kept = len(effects) if word in ("begin", "start", "commit", "end", "savepoint") else kept
        effects += [
            replace(each, is_counted=False, is_part=False, is_in_script=True) for each in _of_one(part, dialect)
        ]
    return effects
