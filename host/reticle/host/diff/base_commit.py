"""The commit that a change is compared with: its files, and stages that run them. Git's own state is only read."""

import re
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from reticle.host.lines.code import Change
from reticle.host.lines.unrun import matches
from reticle.host.stage.stages import ClientStages, StagePool, Stages

_LISTS_DEPENDENCIES = re.compile(
    r"(^|/)(requirements[^/]*(/[^/]+)?\.(txt|in)|Pipfile(\.lock)?|(uv|poetry|pdm|yarn|bun)\.lock"
    r"|package(-lock)?\.json|pnpm-lock\.yaml|pyproject\.toml|setup\.(py|cfg))$"
)
_PINS_A_VERSION = re.compile(
    rb"""^\s*["']?[\w@/.\[\],-]+["']?\s*(?:[=:]\s*["'][\^~<>=]*|[=~<>!]=|[<>])\s*\d.*""", re.MULTILINE
)


def code_paths(change: Change, data: list[str]) -> list[str]:
    """Those of the change that each side has its own text of. Data and Reticle's settings are the same for both."""
    paths = (each for each in change.paths if change.is_source(each) and not each.startswith(".reticle/"))
    return [each for each in paths if not matches(each, data)]


def base_pool(stages: Stages, client: ClientStages, change: Change) -> AbstractAsyncContextManager[StagePool]:
    """Lends stages that run the base, on the data and the clock of the client's own. They end with the block."""
    paths = code_paths(change, stages.app.data if stages.app else [])
    return stages.running(client, {each: change.before.get(each) for each in paths})


def changed_dependencies(change: Change) -> list[str]:
    """The files that ask for other packages than they did. Both sides run with those that are installed now."""

    def differs(path: str) -> bool:
        if not path.endswith(("pyproject.toml", "setup.py", "setup.cfg", "package.json")):
            return True
        was, now = (
            set(map(bytes.strip, _PINS_A_VERSION.findall(each or b"")))
            for each in (change.before.get(path), change.now(path))
        )
        return was != now

    return [each for each in change.paths if _LISTS_DEPENDENCIES.search(each) and differs(each)]


@dataclass
class ReverseChange(Change):
    """The change that leads from the working tree back to the base. What it adds is what the other removed."""

    at_the_base: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, change: Change) -> "ReverseChange":
        texts = {path: text for path in change.paths if (text := change.now(path)) is not None}
        return cls(
            change.project, change.paths, change.base, texts, set(), change.tracked, change.documents, change.before
        )

    def now(self, path: str) -> bytes | None:
        return self.at_the_base.get(path) if path in self.paths else super().now(path)
