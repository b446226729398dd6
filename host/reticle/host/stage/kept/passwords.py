"""Shared data holds no password's hash, only the name of the variable from which a stage makes one."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reticle._project import Project
from reticle.host.files import write_atomically
from reticle.host.stage.kept.dumps import Cell, Part, Rows
from reticle.host.stage.kept.hashing import PLAIN, hashed, scheme_of

_PLACEHOLDER = re.compile(r"\{\{password (\w+) (RETICLE_SECRET_\w+|none) (\S+)\}\}")
_USUAL_VARIABLE = "RETICLE_SECRET_PASSWORD"
_NO_LOGIN = "!"


def is_hash(value: str) -> bool:
    return bool(scheme_of(value))


def is_placeholder(value: Cell) -> bool:
    return isinstance(value, str) and bool(_PLACEHOLDER.fullmatch(value))


@dataclass
class Passwords:
    project: Project
    env: Mapping[str, str]
    removed: dict[str, str] = field(default_factory=dict)
    """By each placeholder's own word, what it stands for."""
    variables: set[str] = field(default_factory=set)
    """Those that were found to hold a user's password, or were asked for one."""
    _made: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def _file(self) -> Path:
        return self.project.folder / "hashes" / "removed.json"

    def placeholder(self, stored: str, variables: list[str]) -> str:
        """`variables` are those that flows type along with this user's name."""
        scheme = scheme_of(stored) or PLAIN
        given = [name for name in variables if self.env.get(name)]
        fitting = [name for name in given if hashed(scheme, self.env[name], stored) == stored]
        # A variable that is known not to fit is a wrong password, and must stay one.
        possible = [name for name in variables if name not in given] if variables else [_USUAL_VARIABLE]
        variable = (fitting or possible or ["none"])[0]
        self.variables |= {variable} & set(variables)
        self.removed[word := secrets.token_hex(4)] = stored
        return f"{{{{password {word} {variable} {scheme}}}}}"

    def _kept_here(self) -> dict[str, str]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._file.read_bytes()))
        return {}

    def keep_removed(self) -> None:
        """On this machine each user can still log in as before, with data of any commit."""
        if self.removed:
            write_atomically(self._file.with_name(".gitignore"), "*\n")
            write_atomically(self._file, json.dumps(self._kept_here() | self.removed), private=True)

    def _filled(self, value: Cell, known: Mapping[str, str]) -> Cell:
        if not (isinstance(value, str) and (found := _PLACEHOLDER.fullmatch(value))):
            return value
        word, variable, scheme = found.groups()
        if word in known:
            return known[word]
        self.variables.add(variable)
        if (variable, scheme) not in self._made:
            # One that nobody knows, since Django sends no reset mail to a user who has none.
            password = self.env.get(variable) or secrets.token_hex()
            self._made[variable, scheme] = hashed(scheme, password) or _NO_LOGIN
        return self._made[variable, scheme]

    def filled(self, parts: Iterable[Part]) -> Iterator[Part]:
        known = self._kept_here()
        for part in parts:
            if isinstance(part, Rows):
                yield replace(part, rows=[[self._filled(cell, known) for cell in row] for row in part.rows])
            else:
                yield part
