"""Which of a project's files are its data. In doubt a file is not, since a kept build would hide an edit."""

import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reticle.host.stage.files import kinds
from reticle.host.stage.files.repository import is_env_file

_USUAL = re.compile(r"(media|uploads)/")
_IF_IGNORED = re.compile(r"(data|instance|storage)/|(.*/)?(media|mediafiles|uploads?|attachments)/")
_BUILT = re.compile(r"(^|/)(static\w*|build|dist|out|public|assets|src|templates|themes?|plugins?)/(?!uploads?/)")


def _ask_git(root: Path, names: list[str], *arguments: str) -> set[str]:
    with suppress(OSError):
        listed = subprocess.run(
            ["git", *arguments],
            cwd=root,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            input=os.fsencode("\0".join(names)),
            capture_output=True,
        )
        return set(os.fsdecode(listed.stdout).split("\0"))
    return set()


def _is_named(name: str, paths: list[str]) -> bool:
    return any(PurePosixPath(name).is_relative_to(each) for each in paths)


def _may_be_data(name: str) -> bool:
    is_database = kinds.has_sqlite_name(kinds.database_of(name))
    is_other = name.endswith(".py") or name.startswith("../") or is_env_file(name) or kinds.is_runtime_file(name)
    return not (is_database or is_other)


def data_files(root: Path, names: Iterable[str], paths: list[str]) -> set[str]:
    """Of these names from the project's folder. `paths` are those that `app.data` gives."""
    possible = list(filter(_may_be_data, names))
    found = {name for name in possible if _is_named(name, paths)}
    likely = [name for name in possible if _IF_IGNORED.match(name) and not _BUILT.search(name)]
    if usual := set(filter(_USUAL.match, likely)):
        found |= usual - _ask_git(root, [], "ls-files", "-z", "--", "media", "uploads")
    if others := [name for name in likely if name not in usual and not kinds.is_code(name)]:
        found |= _ask_git(root, others, "check-ignore", "-z", "--stdin").intersection(others)
    return found
