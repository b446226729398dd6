"""An app that we did not write, the journeys that an agent would check in it, and ways to break it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class Break(NamedTuple):
    """An edit of the kind that a coding agent makes. `old` is a pattern, of which the first match is replaced."""

    name: str
    file: str
    old: str
    new: str
    is_server_only: bool = False
    """The page is told nothing of it, so it is judged only under `reticle run`."""


@dataclass
class Journey:
    name: str
    start: str
    before: list
    """Batches of steps, and navigations."""
    step: dict
    checks: list
    """Each is judged on a run of its own. The breaks are judged by the first."""
    breaks: list[Break] = field(default_factory=list)
    shows: dict | None = None
    """Holds once the page can be used."""
    limit_ms: int = 4000


@dataclass
class App:
    name: str
    stack: str
    fetch: Callable
    """Fills an empty folder."""
    command: str
    journeys: list[Journey]
    reset: str = ""

    @property
    def is_python(self):
        return self.command.startswith("env/bin/")
