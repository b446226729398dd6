"""Finds and runs PostgreSQL's client programs."""

import asyncio
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.connections import OWN_APPLICATION

# Debian, Red Hat, Homebrew and Postgres.app keep each version in a folder that is not on the PATH.
_FOLDERS = (
    "usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql@*/bin", "opt/homebrew/opt/libpq/bin",
    "usr/local/opt/postgresql@*/bin", "Applications/Postgres.app/Contents/Versions/*/bin",
)  # fmt: skip
_NEEDED = ("pg_dump", "pg_restore", "psql")
_OPTIONS = "-c statement_timeout=0 -c idle_in_transaction_session_timeout=0 -c default_transaction_read_only=off"


class ProgramError(Exception):
    """Its text is the end of what the program said."""


def installed_folders() -> list[Path]:
    on_path = [Path(found).parent] if (found := shutil.which("pg_dump")) else []
    folders = [*(each for pattern in _FOLDERS for each in Path("/").glob(pattern)), *on_path]
    return [each for each in folders if all((each / name).exists() for name in _NEEDED)]


def _version_in(folder: Path) -> int:
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run([folder / "pg_dump", "--version"], capture_output=True, text=True, timeout=10).stdout
        return int(found[0]) if (found := re.search(r"\d+", said)) else 0
    return 0


def folder_for(server_version: int, name: str) -> Path:
    """The oldest programs that can read this server, since newer ones may write what it does not know."""
    versions = dict[int, Path]()
    for folder in installed_folders():
        if (version := _version_in(folder)) == server_version:
            return folder
        versions[version] = folder
    if usable := [each for each in versions if each > server_version]:
        return versions[min(usable)]
    found = f"the newest here is version {max(versions)}" if versions else "there is none here"
    raise ToolError(
        "stage_failed",
        f"{name} is in use or is another user's, so only pg_dump can copy it. That takes version {server_version} "
        f"or later, like the server, and {found}.",
        f"Install PostgreSQL {server_version}'s client programs, stop what uses the database, or set `app.seed`.",
    )


async def run(program: Path, *arguments: str | Path, login: Database) -> str:
    given = {"PGHOST": login.host, "PGPORT": login.port, "PGUSER": login.user, "PGPASSWORD": login.password}
    given |= {"PGDATABASE": login.name, "PGAPPNAME": OWN_APPLICATION, "PGOPTIONS": _OPTIONS, "PGCONNECT_TIMEOUT": 10}
    # A service's own `dbname` would outrank ours, and have the dump loaded into that database.
    inherited = {name: value for name, value in os.environ.items() if name not in ("PGSERVICE", "PGHOSTADDR")}
    process = await asyncio.create_subprocess_exec(
        program,
        *arguments,
        env=inherited | {name: str(value) for name, value in given.items() if value},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        output, errors = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise ProgramError(" ".join(errors.decode(errors="replace").split())[-400:])
    return output.decode(errors="surrogateescape")
