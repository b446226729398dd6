"""Whether a change can reach a flow, by the lines that the flow ran. In doubt, it can."""

from dataclasses import dataclass, field

from reticle.host.lines.code import Change, Code, digest_of
from reticle.host.lines.kinds import is_migration, is_outside, is_test, kind_of
from reticle.host.lines.python_code import MODULE, changed_blocks, outline
from reticle.host.lines.store import Entry, LineStore
from reticle.host.lines.text_code import lines_near_edits


@dataclass
class Reach:
    store: LineStore
    change: Change
    code: Code
    entries: dict[str, Entry]
    _now: dict[str, bytes | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._run_by_any = {path for each in self.entries.values() for path in each.own}

    def _text_now(self, path: str) -> bytes | None:
        if path not in self._now:
            self._now[path] = self.change.now(path)
        return self._now[path]

    def _paths(self, entry: Entry) -> set[str]:
        """The change itself, and all else that has changed since the flow ran."""
        then, files = self.store.digests(entry.code), self.store.digests(entry.files)
        since = {path for path in then.keys() | self.code.keys() if then.get(path) != self.code.get(path)}
        unlisted = (path for path in files if path not in self.code)
        return {
            *self.change.paths,
            *since,
            *(path for path in unlisted if digest_of(self._text_now(path) or b"") != files[path]),
        }

    def _in_a_file_it_ran(self, entry: Entry, path: str, then: bytes) -> bool:
        own, shared = set(entry.own.get(path, ())), self.store.lines(entry.shared).get(path, set())
        now, kind = self._text_now(path), kind_of(path)
        others = [now, *([self.change.before.get(path)] if path in self.change.paths else [])]
        if path in self.change.undiffed and now == then:
            return bool(own) or path not in self._run_by_any
        versions = [each for each in others if each is not None and each != then]
        if now is None or (path in self.change.paths and others[-1] is None and path not in self.change.undiffed):
            return True
        if kind == "python" and (parsed := outline(then)):
            changed = {block for each in versions for block in changed_blocks(then, each)}
            return MODULE in changed or not changed.isdisjoint(parsed.blocks_with(own | shared))
        if kind == "script" and entry.has_agent and not path.endswith((".vue", ".svelte")):
            return any(not (own | shared).isdisjoint(lines_near_edits(then, each)) for each in versions)
        return bool(versions)

    def _in_another_file(self, entry: Entry, path: str) -> bool:
        if not self.change.is_source(path) or is_test(path):
            return False
        if is_outside(path) and kind_of(path) == "python" and path in self.change.before and entry.has_agent:
            return self._text_now(path) is None
        # A file that has come or gone may be found by its name alone, or take another's place.
        was_there = path in self.store.digests(entry.code) and self._text_now(path) is not None
        if kind_of(path) == "python":
            return not was_there or is_migration(path) or not entry.has_agent
        return not (was_there and path in self._run_by_any and entry.has_agent)

    def touches(self, name: str) -> bool:
        entry = self.entries[name]
        files = self.store.digests(entry.files)
        try:
            return any(
                self._in_a_file_it_ran(entry, path, self.store.text(files[path]))
                if path in files
                else self._in_another_file(entry, path)
                for path in self._paths(entry)
            )
        except OSError:
            return True


def is_only_reworded(change: Change, path: str) -> bool:
    """Whether a Python file differs in nothing but comments, docstrings and layout."""
    old, new = change.before.get(path), change.now(path)
    return kind_of(path) == "python" and old is not None and new is not None and not changed_blocks(old, new)
