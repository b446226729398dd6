"""The functions of the project's Python that have lines which nothing has run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reticle._project import Project
from reticle.host.lines.code import digests
from reticle.host.lines.kinds import is_beside_the_app
from reticle.host.lines.python_code import outline
from reticle.host.lines.ran import Lines, Ran, union
from reticle.host.lines.store import LineStore


@dataclass(frozen=True)
class Unreached:
    file: str
    function: str
    lines: list[int]
    total: int
    """Of its statements."""
    code: str
    """Of the first."""

    def __str__(self) -> str:
        return f"{self.file}:{self.lines[0]} in {self.function}: {self.code}" + f" (and {len(self.lines) - 1} more)" * (
            len(self.lines) > 1
        )


def run_by_flows(project: Project, names: list[str]) -> Lines:
    """In the files that are as they were when each last passed."""
    store, found = LineStore(project), []
    for entry in filter(None, map(store.load, names)):
        then, now = store.digests(entry.files), digests(project.root, list(entry.own))
        found.append({file: lines for file, lines in entry.own.items() if then.get(file) == now.get(file)})
    return union(*found)


def functions_in(root: Path, file: str, ran: set[int]) -> list[Unreached]:
    """Each of them, also if all of it ran."""
    with suppress(OSError):
        if found := file.endswith(".py") and not is_beside_the_app(file) and outline((root / file).read_bytes()):
            by_scope: dict[str, list[range]] = {}
            for each in found.statements:
                if each.scope and not each.is_excused and not each.is_silent:
                    by_scope.setdefault(each.scope[1:], []).append(each.lines)
            missed = {name: [each[0] for each in own if ran.isdisjoint(each)] for name, own in by_scope.items()}
            return [
                Unreached(
                    file,
                    name,
                    lines,
                    len(by_scope[name]),
                    found.rows[lines[0] - 1].decode(errors="replace").strip()[:100] if lines else "",
                )
                for name, lines in missed.items()
            ]
    return []


def not_yet_run(root: Path, ran: Ran, also: Lines) -> list[Unreached]:
    """In the files that the app has loaded, those with the most first."""
    whole = union(ran.ever, ran.start_up, also)
    found = (
        each for file, lines in whole.items() for each in functions_in(root, file, lines | ran.seed.get(file, set()))
    )
    return sorted((each for each in found if each.lines), key=lambda each: (-len(each.lines), each.file, each.lines))
