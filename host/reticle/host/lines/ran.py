"""The lines that one replay ran."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

Lines = dict[str, set[int]]


def add(into: Lines, more: Mapping[str, Iterable[int]]) -> None:
    for file, numbers in more.items():
        into.setdefault(file, set()).update(numbers)


def union(*all_lines: Mapping[str, Iterable[int]]) -> Lines:
    joined = Lines()
    for each in all_lines:
        add(joined, each)
    return joined


@dataclass
class Ran:
    own: Lines = field(default_factory=dict)
    """In its units and its pages."""
    checked: Lines = field(default_factory=dict)
    """Those of them that ran before its last check was over."""
    start_up: Lines = field(default_factory=dict)
    seed: Lines = field(default_factory=dict)
    ever: Lines = field(default_factory=dict)
    """In any unit since the code last changed, which is where a cached function ran."""
    runnable: Lines = field(default_factory=dict)
    """Of the scripts that its pages and its server loaded, the lines that were compiled to something."""
    on_server: set[str] = field(default_factory=set)
    """The scripts that its server loaded."""
    used: set[str] = field(default_factory=set)
    """The routes and classes that its units used, before its last check was over."""
    settings: set[str] = field(default_factory=set)
    is_whole: bool = True
    has_agent: bool = False
    """Without one, its server may run JavaScript unseen."""

    @property
    def routes(self) -> Lines:
        """The lines that declare the routes which it took."""
        places = (each.rpartition(":") for each in self.used)
        return union(*({file: [int(line)]} for file, _, line in places if line.isdecimal()))
