"""All that the flows which passed have shown, with what unit tests ran."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from reticle.host.lines.ran import Lines, Ran, union


@dataclass
class Evidence:
    passed: list[Ran]
    tested: Lines = field(default_factory=dict)
    loaded_before: set[str] = field(default_factory=set)
    """The files that the app had loaded for flows which were not replayed."""
    before: Callable[[bytes], list[set[int]]] = lambda _text: []
    """For an old text of a file, the lines that each flow ran in it."""

    def __post_init__(self) -> None:
        self.checked, self.own, self.start_up, self.seed, self.ever, self.runnable, self.routes = (
            union(*(getattr(each, name) for each in self.passed))
            for name in ("checked", "own", "start_up", "seed", "ever", "runnable", "routes")
        )
        self.used = {name for each in self.passed for name in each.used}
        self.on_server = {path for each in self.passed for path in each.on_server}
        self.settings = {name for each in self.passed for name in each.settings}
        self.ran = union(self.tested, self.checked, self.start_up)
        self.loaded = {*self.loaded_before, *self.own, *self.start_up}


def has_any(lines: Lines, path: str, wanted: Iterable[int]) -> bool:
    return path in lines and not lines[path].isdisjoint(wanted)
