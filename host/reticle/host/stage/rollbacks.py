"""The commands that take Django's or Alembic's newest migrations back out of a database."""

import re
import shlex
from collections.abc import Mapping
from pathlib import PurePosixPath

_FILE = re.compile(r"(^|/)(migrations|versions)/(?!__init__|env\.py)[^/]+\.py$")
_REVISION = re.compile(rb"""^(down_)?revision\b[^=\n]*=\s*(?:["'](\w+)["']|None)""", re.MULTILINE)


def is_migration_file(name: str) -> bool:
    return bool(_FILE.search(name))


def _of_django(command: str, later: Mapping[str, bytes], applied: str) -> list[str]:
    targets: dict[str, str] = {}
    for name, text in sorted(later.items()):
        for label in re.findall(rf"'(\w+)', '{re.escape(PurePosixPath(name).stem)}'", applied):
            before = re.search(rb"""["']%b["'],\s*["'](\d\w+)["']""" % label.encode(), text)
            # Several apps have a migration named 0001_initial.
            if before or label == PurePosixPath(name).parent.parent.name:
                targets.setdefault(label, before[1].decode() if before else "zero")
    return [f"{command} {shlex.join(target)}" for target in targets.items()]


def _of_alembic(command: str, later: Mapping[str, bytes], applied: str) -> list[str]:
    declared = ({down: name.decode() for down, name in _REVISION.findall(text)} for text in later.values())
    parents = {each[b""]: each.get(b"down_") or "base" for each in declared if b"" in each}
    if not any(f"'{each}'" in applied for each in parents):
        return []
    before = sorted(set(parents.values()) - parents.keys())
    return [re.sub(r"upgrade( head)?(?= -d |$)", f"downgrade {each}", command) for each in before]


def rollbacks(command: str, later: Mapping[str, bytes], applied: str) -> list[str]:
    """`command` migrates, `later` are the files to undo, and `applied` the rows that list what a database has."""
    return (_of_django if " migrate " in command else _of_alembic)(command, later, applied)
