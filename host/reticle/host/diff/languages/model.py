"""What a diff needs to know of source code, in terms that no language has to itself."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import Versions

SideName = Literal["base", "work"]
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[\d.]*[sdrf]")
_LONGEST_TOKEN = 120


@dataclass(frozen=True, eq=False)
class Definition:
    """A function, a class, a constant, a route's entry or a template: something that other code names."""

    file: str
    name: str
    """With those of the definitions around it, as in `Cart.total`."""
    kind: Literal["function", "declaration", "import"]
    """A function's lines run when it is used. Those of the others run at start-up."""
    lines: frozenset[int]
    """Without those of the definitions within it."""
    names: frozenset[str]
    """By which other code mentions it."""
    mentions: frozenset[str]
    quoted: frozenset[str] = frozenset()
    """Those of its mentions that stand only in strings."""
    terms: frozenset[str] = frozenset()
    constants: tuple[str, ...] = ()
    inputs: dict[str, set[str]] = field(default_factory=dict)
    """The names that it reads from a request, each with the variables that it keeps the value in."""
    query: frozenset[str] = frozenset()
    """Those of its inputs that an address may hold."""
    owner: str = ""
    """The name of the definition around it."""
    path: str = ""
    """Of a route's entry: the end of the address."""
    is_page: bool = False
    """It is a template or a script, which other code names by its file."""
    is_registered: bool = False
    """A framework may call it although nothing names it."""


@dataclass(frozen=True)
class Branch:
    """The lines by which to tell which way a condition went."""

    taken: frozenset[int]
    """One of these runs if it holds."""
    passed: frozenset[int]
    """One of these runs only if it does not hold."""
    is_in_loop: bool


@dataclass(frozen=True, eq=False)
class Edit:
    """A statement or a line that only one side has."""

    side: SideName
    file: str
    lines: range
    code: str
    source: str
    """Its `file:line` in the working tree. For removed code, that is where it stood."""
    terms: frozenset[str] = frozenset()
    """What decides its effect: the functions that it calls, its attributes, literals and conditions.

    A refactor keeps the terms of a change as a whole, and a change of behaviour seldom does.
    """
    constants: tuple[str, ...] = ()
    guards: tuple[str, ...] = ()
    """The constants of the conditions that lead to it, the nearest first."""
    conditions: str = ""
    """The words of those conditions, and of the statements that go on with what it sets."""
    branch: Branch | None = None
    altered: str = ""
    """Given if it is its old self but for one literal, operator or variable: which."""
    has_successor: bool = False
    """Of removed code: a statement of the working tree took its place."""


class Language(Protocol):
    def definitions(self, path: str, text: bytes) -> list[Definition]: ...

    def edits(self, versions: dict[str, Versions], mentions: Mentions) -> list[Edit]: ...


def tokens_of(literal: str) -> set[str]:
    """What a string may name: a function, a template, a module or a part of an address."""
    whole = {literal, literal.rpartition("/")[2]} if len(literal) < _LONGEST_TOKEN else set()
    return whole | set(re.findall(r"\w+", literal)) | set(re.findall(r"[\w-]+", literal))


def terms_of_text(literal: str) -> set[str]:
    """The same however it is formatted. In prose and SQL the letter case does not count."""
    bare = _PLACEHOLDER.sub(" ", literal).strip()
    return set(re.findall(r"-?\w+|[<>]=?|!=", bare.lower() if " " in bare else bare))


def in_order(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
