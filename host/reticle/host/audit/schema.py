"""The tables of a stage's databases, with their keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from reticle.host.engine.row_report import is_bookkeeping
from reticle.host.errors import Json
from reticle.host.protocol.server import Database
from reticle.host.rows.sqlite import quoted
from reticle.host.stage.accounts import PEOPLE
from reticle.host.stage.querying import Querier, opened

MOST_ROWS = 5000
OWN_TABLE = "_reticle_writes"
"""Counts writes in SQLite, while one of them is to fail."""
_SESSIONS = re.compile(r"((user|auth|flask|app|login)_?)?sessions?", re.IGNORECASE)
_NAMES_A_USER = re.compile(r"(user|owner|author|creator|created_?by)_?id", re.IGNORECASE)
_COLUMNS = "array(select attname::text from pg_attribute where attrelid = {0} and attnum = any({1}) order by attnum)"
_OWN = "n.nspname <> 'information_schema' and n.nspname !~ '^pg_'"
_POSTGRES_TABLES = f"""select c.relname as name, format('%I.%I', n.nspname, c.relname) as quoted,
        array(select attname::text from pg_attribute where attrelid = c.oid and attgenerated <> '') as generated
    from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.relkind in ('r', 'p') and {_OWN}"""
_POSTGRES_KEYS = f"""select c.relname as name, i.indisprimary as is_primary,
        {_COLUMNS.format("c.oid", "i.indkey")} as own
    from pg_index i join pg_class c on c.oid = i.indrelid join pg_namespace n on n.oid = c.relnamespace
    where i.indisunique and {_OWN}"""
_POSTGRES_REFERENCES = f"""select c.relname as name, p.relname as parent,
        {_COLUMNS.format("conrelid", "conkey")} as own, {_COLUMNS.format("confrelid", "confkey")} as theirs
    from pg_constraint join pg_class c on c.oid = conrelid join pg_class p on p.oid = confrelid where contype = 'f'"""


def is_incidental(table: str) -> bool:
    name = table.rpartition(".")[2]
    return is_bookkeeping(name) or name in (OWN_TABLE, "sqlite_sequence") or bool(_SESSIONS.fullmatch(name))


@dataclass
class TableSchema:
    name: str
    quoted: str
    database: Database
    key: list[str] = field(default_factory=list)
    unique: set[str] = field(default_factory=set)
    """The columns that are part of any unique index."""
    generated: set[str] = field(default_factory=set)
    references: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By column, the table and the column that it names. An empty column stands for that table's key."""

    async def rows(self) -> list[Json]:
        async with opened(self.database) as query:
            return await query(f"select * from {self.quoted} limit {MOST_ROWS}")


async def _of_sqlite(database: Database, query: Querier) -> list[TableSchema]:
    tables = []
    for found in await query("select name from sqlite_master where type = 'table' and name not like 'sqlite_%'"):
        tables.append(table := TableSchema(name := found["name"], quoted(name), database))
        columns = await query("select name, pk, hidden from pragma_table_xinfo($1) order by pk", name)
        table.key = [each["name"] for each in columns if each["pk"]]
        table.generated = {each["name"] for each in columns if each["hidden"]}
        indexed = 'select i.name from pragma_index_list($1) l, pragma_index_info(l.name) i where l."unique"'
        table.unique = {each["name"] for each in await query(indexed, name)} | set(table.key)
        for each in await query("select * from pragma_foreign_key_list($1)", name):
            table.references[each["from"]] = each["table"].lower(), each["to"] or ""
    return tables


async def _of_postgres(database: Database, query: Querier) -> list[TableSchema]:
    tables = {
        each["name"]: TableSchema(each["name"], each["quoted"], database, generated=set(each["generated"]))
        for each in await query(_POSTGRES_TABLES)
    }
    for each in (each for each in await query(_POSTGRES_KEYS) if each["name"] in tables):
        tables[each["name"]].unique.update(each["own"])
        tables[each["name"]].key += each["own"] if each["is_primary"] else []
    for each in (each for each in await query(_POSTGRES_REFERENCES) if each["name"] in tables and not each["own"][1:]):
        tables[each["name"]].references[each["own"][0]] = each["parent"].lower(), each["theirs"][0]
    return list(tables.values())


class Schema:
    def __init__(self, tables: Iterable[TableSchema]) -> None:
        self._tables = {each.name.lower(): each for each in tables}
        named = [parent for each in self._tables.values() for parent, _ in each.references.values()]
        people = [name for name in self._tables if PEOPLE.search(name)]
        users = max(people, key=lambda name: (named.count(name), -len(name)), default="")
        self.users = self._tables.get(users)

    @classmethod
    async def read(cls, databases: list[Database]) -> "Schema":
        tables: list[TableSchema] = []
        for database in databases:
            async with opened(database) as query:
                tables += await (_of_sqlite if database.dialect == "sqlite" else _of_postgres)(database, query)
        return cls(tables)

    def get(self, name: str) -> TableSchema | None:
        """With or without its schema."""
        return self._tables.get(name.rpartition(".")[2].strip('"').lower())

    def parents_of(self, table: TableSchema, row: Json) -> list[tuple[TableSchema, str, object]]:
        """Each with the column and the value that name it. A column's name may stand for a foreign key."""
        named = {each: (self.users.name, "") for each in row if self.users and _NAMES_A_USER.fullmatch(each)}
        return [
            (parent, column or parent.key[0], row[own])
            for own, (name, column) in (named | table.references).items()
            if (parent := self.get(name)) and row.get(own) is not None and (column or parent.key)
        ]
