"""How much of the app's views has run."""

from dataclasses import dataclass, field
from pathlib import Path

from reticle.host.crawl.shapes import file_of
from reticle.host.lines.not_yet_run import function_of, statements_in
from reticle.host.lines.ran import Lines
from reticle.host.protocol.server import Handler, Route


@dataclass
class ViewLines:
    root: Path
    ran: Lines = field(default_factory=dict)
    _statements: dict[str, dict[str, list[range]]] = field(default_factory=dict)
    _unrun: dict[str, dict[str, int]] = field(default_factory=dict)
    """By file, then by route."""

    def add(self, lines: Lines) -> bool:
        """Returns whether any was new."""
        new = {file: own for file, own in lines.items() if not own <= self.ran.setdefault(file, set())}
        for file, own in new.items():
            self.ran[file] |= own
            self._unrun.pop(file, None)
        return bool(new)

    def _functions(self, file: str) -> dict[str, list[range]]:
        if file not in self._statements:
            self._statements[file] = statements_in(self.root, file)
        return self._statements[file]

    def _unrun_in(self, view: Handler, route: Route) -> int:
        """Of a function or a class, with all that is defined within it."""
        if not (file := view.file):
            return 0
        known, ran = self._unrun.setdefault(file, {}), self.ran.get(file, set())
        if (key := f"{route.path} {view.name}") not in known:
            name = function_of(self.root, view)
            own = (each for inner, each in self._functions(file).items() if f"{inner}.".startswith(f"{name}."))
            known[key] = sum(ran.isdisjoint(lines) for each in own for lines in each)
        return known[key]

    def unrun(self, route: Route) -> int:
        """The statements of its view that have not run."""
        return max(self._unrun_in(view, route) for view in (route.handler, route.owner) if view)

    def share(self, routes: list[Route], ran: Lines) -> tuple[int, int]:
        """How many statements are among `ran`, of all in the functions of the files that hold views."""
        has_run = [
            not ran.get(file, set()).isdisjoint(lines)
            for file in set(filter(None, map(file_of, routes)))
            for statements in self._functions(file).values()
            for lines in statements
        ]
        return sum(has_run), len(has_run)
