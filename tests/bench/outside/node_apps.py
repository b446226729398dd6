"""Node apps with PostgreSQL, as their generators write them."""

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple
from unittest.mock import patch

from tests.bench.outside.install import edit, run
from tests.support.servers import APPS


class NodeApp(NamedTuple):
    name: str
    fetch: Callable
    schema: str
    server_files: str
    """A pattern for those to mutate."""
    env_file: str = ".env"
    variables: str = ""


def _move_up(folder):
    for each in (folder / "made").iterdir():
        each.rename(folder / each.name)


def t3_with_prisma(folder):
    """Prisma's own engines are downloaded from its site, so it is set to use none."""
    options = ["--CI", "--trpc", "--prisma", "--dbProvider", "postgres", "--appRouter", "--noGit", "--noInstall"]
    run(folder, "npx", "-y", "create-t3-app@7.40.0", "made", *options, "--tailwind", "false")
    _move_up(folder)
    edit(folder / "prisma/schema.prisma", r"(output +=[^\n]*)", r'\1\n    engineType = "client"')
    adapter = r"\1\n    adapter: new PrismaPg({ connectionString: env.DATABASE_URL }),"
    edit(
        folder / "src/server/db.ts",
        r"\A(.*new PrismaClient\(\{)",
        f'import {{ PrismaPg }} from "@prisma/adapter-pg";\n{adapter}',
    )
    run(folder, "npm", "install", "--silent", "--ignore-scripts", "@prisma/adapter-pg@6")
    with patch.dict(
        os.environ, dict.fromkeys(("PRISMA_SCHEMA_ENGINE_BINARY", "PRISMA_QUERY_ENGINE_LIBRARY"), shutil.which("true"))
    ):
        run(folder, "npx", "prisma", "generate")


def next_notes(folder):
    shutil.copytree(APPS / "next_notes", folder, dirs_exist_ok=True)
    run(folder, "npm", "install", "--silent")


def express_workspace(folder):
    """Express, tRPC and Drizzle behind a Vite front end, in a workspace of pnpm's."""
    chosen = {
        "frontend": "tanstack-router", "backend": "express", "runtime": "node", "api": "trpc", "database": "postgres",
        "orm": "drizzle", "examples": "todo", "package-manager": "pnpm",
    } | dict.fromkeys(("auth", "payments", "addons", "db-setup", "web-deploy", "server-deploy"), "none")  # fmt: skip
    options = [word for name, value in chosen.items() for word in (f"--{name}", value)]
    generator = ["npx", "-y", "-p", "pnpm@10", "-p", "create-better-t-stack@3.44.1", "create-better-t-stack"]
    run(folder, *generator, "made", *options, "--no-git", "--no-install", "--disable-analytics")
    _move_up(folder)
    run(folder, "npx", "-y", "pnpm@10", "install")


T3 = NodeApp(
    "t3-prisma",
    t3_with_prisma,
    'create table "Post" (id serial primary key, name text not null, "createdAt" timestamp(3) not null default now(), "updatedAt" timestamp(3) not null)',
    r"^src/server/api/routers/|^src/app/page",
)
NODE_APPS = [
    T3,
    NodeApp("next-notes", next_notes, (APPS / "next_notes/db/schema.sql").read_text(), r"^app/"),
    NodeApp(
        "express-workspace",
        express_workspace,
        "create table todo (id serial primary key, text text not null, completed boolean not null default false)",
        r"^packages/api/src/routers/|^apps/server/",
        "apps/server/.env",
        "CORS_ORIGIN=http://localhost:3001\n",
    ),
]
