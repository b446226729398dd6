"""What an audit's trials come to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, get_args

from reticle.host.audit.attempts import Attempt
from reticle.host.audit.subjects import Subject
from reticle.host.protocol.rows import WriteOp

Kind = Literal["access", "failure", "race", "growth"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Identity = tuple[str, str]
"""A finding's name, and its flaw's harm."""
_VERBS = {"insert": "added", "update": "changed", "delete": "deleted"}


@dataclass(frozen=True)
class Flaw:
    """One trial's. It becomes a finding once it has happened twice."""

    harm: str
    """What tells it from another flaw of the same request, and is the same at another commit."""
    words: str
    source: str | None
    attempt: Attempt
    user: str = ""
    fault: str = ""


Trial = Callable[[], Awaitable[list[Flaw]]]


def name_of(kind: Kind, subject: Subject) -> str:
    """By which a finding is accepted, and known again."""
    return f"{kind} {subject.name}"


@dataclass(frozen=True)
class AuditFinding:
    kind: Kind
    subject: Subject
    flaw: Flaw

    @property
    def name(self) -> str:
        return name_of(self.kind, self.subject)

    @property
    def identity(self) -> Identity:
        return self.name, self.flaw.harm


class Undecided(Exception):
    """The trial was made, and does not show whether the app is right."""


def rows_in_words(table: str, op: WriteOp, count: int) -> str:
    return f"{_VERBS[op]} {'a row' if count == 1 else f'{count} rows'} {'to' if op == 'insert' else 'of'} {table}"
