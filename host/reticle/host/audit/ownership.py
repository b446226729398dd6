"""Whose a row is, by the foreign keys that lead from it to the table of users."""

from dataclasses import dataclass, field

from reticle.host.audit.schema import Schema, TableSchema
from reticle.host.errors import Json

_MOST_HOPS = 4


@dataclass
class Ownership:
    """It reads each table once, so it holds for one state of the data."""

    schema: Schema
    _rows: dict[str, list[Json]] = field(default_factory=dict)
    _indexes: dict[tuple[str, str], dict[str, Json]] = field(default_factory=dict)

    async def rows_of(self, table: TableSchema) -> list[Json]:
        if table.name not in self._rows:
            self._rows[table.name] = await table.rows()
        return self._rows[table.name]

    async def parents(self, table: TableSchema, row: Json) -> list[tuple[TableSchema, Json]]:
        found = []
        for parent, column, value in self.schema.parents_of(table, row):
            if (parent.name, column) not in self._indexes:
                self._indexes[parent.name, column] = {
                    str(each.get(column)): each for each in await self.rows_of(parent)
                }
            if named := self._indexes[parent.name, column].get(str(value)):
                found.append((parent, named))
        return found

    async def lineage(self, table: TableSchema, row: Json) -> list[tuple[TableSchema, Json]]:
        """The row, and all that it belongs to, the nearest first. What a user's row names is not the user's owner."""
        found, newest = [(table, row)], [(table, row)]
        for _ in range(_MOST_HOPS):
            children = [each for each in newest if each[0] is not self.schema.users]
            newest = [parent for each in children for parent in await self.parents(*each) if parent not in found]
            found += newest
        return found

    async def owners(self, table: TableSchema, row: Json) -> set[str]:
        """The keys of those users."""
        users = self.schema.users
        return {key_of(users, each) for own, each in await self.lineage(table, row) if users and own is users}


def key_of(table: TableSchema, row: Json) -> str:
    return ", ".join(str(row.get(column)) for column in table.key or list(row)[:1])
