"""Whether a step ran code that a change has touched."""

from dataclasses import dataclass

from reticle.host.lines.code import Change
from reticle.host.lines.kinds import kind_of
from reticle.host.lines.python_code import MODULE, changed_blocks, outline
from reticle.host.lines.ran import Lines


@dataclass
class ChangedCode:
    change: Change

    def _touches(self, path: str, lines: set[int]) -> bool:
        """A whole function counts, since a check that was taken out of it has left no line to run."""
        old, new = self.change.before.get(path), self.change.now(path)
        if kind_of(path) != "python" or old is None or new is None or not (parsed := outline(new)):
            return True
        changed = changed_blocks(old, new)
        return MODULE in changed or not set(changed).isdisjoint(parsed.blocks_with(lines))

    def was_run(self, lines: Lines) -> bool:
        return any(self._touches(path, lines[path]) for path in self.change.paths if lines.get(path))
