"""Which tool keeps a Node app's database up to date, by the files of its package."""

import re
from collections.abc import Collection
from dataclasses import dataclass

# A tool that pushes a schema keeps no list of what it has applied, so the schema itself stands for one.
_COLUMNS = (
    "(select table_name, column_name, data_type, is_nullable from information_schema.columns"
    " where table_schema not in ('pg_catalog', 'information_schema')) listed"
)


@dataclass(frozen=True)
class SchemaTool:
    command: str
    sqlite_table: str = "sqlite_master"
    postgres_table: str = _COLUMNS


def schema_tool_in(files: Collection[str]) -> SchemaTool | None:
    """`files` are named from the package's folder."""

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in files if not name.startswith("node_modules/"))

    if has(r"prisma/migrations/[^/]+/migration\.sql"):
        return SchemaTool("prisma migrate deploy", "_prisma_migrations", "_prisma_migrations")
    if has(r"prisma/(schema|[^/]+\.prisma)(/.*)?"):
        return SchemaTool("prisma db push --accept-data-loss")
    if has(r"drizzle\.config\.\w+") and has(r".*/meta/_journal\.json"):
        return SchemaTool("drizzle-kit migrate", "__drizzle_migrations", "drizzle.__drizzle_migrations")
    if has(r"drizzle\.config\.\w+"):
        return SchemaTool("drizzle-kit push --force")
    if has(r"knexfile\.\w+"):
        return SchemaTool("knex migrate:latest", "knex_migrations", "knex_migrations")
    return None
