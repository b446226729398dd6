"""What the gate remembers on this machine: the last change that passed, and what a person has approved."""

import json
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.files import write_atomically
from reticle.host.lines.code import Change, digests
from reticle.host.lines.kinds import FLOW_FILES

_MOST_APPROVALS = 2000


def paths_that_matter(change: Change) -> list[str]:
    return [each for each in change.paths if change.is_source(each) or each.startswith(FLOW_FILES)]


def key_of(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def fingerprint(change: Change) -> str:
    paths = paths_that_matter(change)
    return key_of(change.base, paths, digests(change.project.root, paths))


class Memory:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._file = project.folder / "gate.json"
        self.passed, self.approved = "", list[str]()
        with suppress(OSError, ValueError, LookupError, TypeError):
            kept = json.loads(self._file.read_bytes())
            self.passed, self.approved = str(kept["passed"]), list(kept["approved"])

    def save(self, *, passed: str = "", approving: Iterable[str] = ()) -> None:
        self.approved = list(dict.fromkeys([*self.approved, *approving]))[-_MOST_APPROVALS:]
        with suppress(ToolError):  # It only saves time and questions.
            write_atomically(self._file, json.dumps({"passed": passed, "approved": self.approved}))
