"""`file`: the server wrote or deleted a file, on a stage."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import model_validator

from reticle.host.engine.clauses.base import Count, Lowered, Text, could_decide
from reticle.host.engine.clauses.server import UNSURE, OnServer, unfinished_work
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.observed import FileChange
from reticle.host.timeline.files import files_of, is_housekeeping, names_path
from reticle.host.timeline.story import Story

_NO_ACTION = "files are seen only from an action on; give this check as that action's `until`"
OFF_STAGE = "files are seen only on a stage, and from an action on; open the app on one (`reticle init`)"
_NOT_WATCHED = re.compile(
    r"\.(log(\.[\w.*-]+)?|pid|sock|pyc|db3?|sqlite3?(-\w+)?)\*?$"
    r"|(^|/)(node_modules|__pycache__|CACHE|\.(git|venv|reticle|next|nuxt|output|svelte-kit|vite|cache))(/|$)"
)
_DONE = {"create": "created", "update": "updated", "delete": "deleted", "write": "written", None: "changed"}
_MADE_UP = re.compile(r"\d|[a-z][A-Z]|[*?]|_[A-Za-z]{7}\b")


def _steady_pattern(path: str) -> str:
    """A name with a number or a random part will be another in the next run."""
    *folders, name = path.split("/")
    steady = next((at for at, each in enumerate(folders) if _MADE_UP.search(each)), len(folders))
    if steady == len(folders) and not _MADE_UP.search(name):
        return path if folders else f"./{path}"
    ending = "".join(re.findall(r"\.\w{1,5}$", name))
    return "/".join([*folders[:steady], "**", f"*{ending}"])


class FileClause(OnServer):
    grade = "server"
    advertised = ("op", "path")
    op: Annotated[Literal["create", "update", "delete", "write"], Lowered] | None = None
    path: Text | None = None
    contains: Text | None = None
    count: Count | None = None

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if self.contains and self.op == "delete":
            raise ValueError("`contains` is what a file holds after the action, so it does not go with `delete`")
        if self.path and (self.path.startswith("/") or "\\" in self.path):
            raise ValueError("`path` starts at the project's folder and uses `/`, as in media/avatars/*.png")
        return self

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for change in (each.item for each in files_of(story) if each.credit == "own"):
            yield {"op": "delete" if change.op == "delete" else "write", "path": _steady_pattern(change.path)}

    def _addresses(self, change: FileChange) -> bool:
        is_op = self.op in (None, change.op) or (self.op == "write" and change.op != "delete")
        return is_op and (names_path(self.path, change.path) if self.path else not is_housekeeping(change.path))

    def _fits(self, change: FileChange) -> bool | None:
        """None where its text is needed, and was not read whole."""
        if not self._addresses(change) or self.contains is None:
            return self._addresses(change)
        if change.op == "delete" or self.contains in (change.text or ""):
            return change.op != "delete"
        return None if change.cut or change.text is None else False

    def gap(self, story: Story) -> str | None:
        """The stage sees a write whoever makes it, so no agent is needed."""
        if self.path and _NOT_WATCHED.search(self.path):
            return "a stage does not watch logs, SQLite files or the folders of tools"
        unread = story.on_stage.unread if story.on_stage else None
        return unread or story.gap_in("server", "net", "load", "job") or unfinished_work(story)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        if not story.on_stage:
            return inconclusive(_NO_ACTION if story.is_staged else OFF_STAGE)
        quote, changes = story.redactor.quote, story.on_stage.files
        possible = [(each, fit) for each in changes if (fit := self._fits(each.item)) is not False]
        found = [each.item for each, fit in possible if fit and each.credit == "own"]
        unsure = [each for each, fit in possible if each.credit != "ambient" and not (fit and each.credit == "own")]
        if could_decide(len(unsure), len(found), self.wanted):
            why = UNSURE.get(unsure[0].credit, "is not text, or is too long to be read whole")
            return replace(inconclusive(f"the file {quote(unsure[0].item.path)} {why}"), on_server=True)
        near = [each.item for each in changes if self._addresses(each.item) and each.credit != "ambient"]
        seen = [f"{each.op} {quote(each.path)}" for each in near or [each.item for each in files_of(story)]]
        holding = f" that contains {self.contains!r}" if self.contains else ""
        outcome = tally(
            len(found),
            self.wanted,
            gap=self.gap(story),
            cumulative=False,
            grade=self.grade,
            evidence={"op": found[0].op, "path": quote(found[0].path), "count": len(found)} if found else None,
            assertion="file.count" if found else "file.contains" if near else "file.absent",
            expected=amount(self.wanted, f"{_DONE[self.op]} file {self.path or ''}".strip() + holding),
            observed=f"saw {listing(seen)}" if seen else "no file changed",
            ambient=next((f"{each.item.op} {quote(each.item.path)}" for each, fit in possible if fit), None),
            traced=False,
            on_server=True,
        )
        # A file that a timer writes is known by being written again, so even a find waits for a silence.
        return replace(outcome, rests_on_absence=True) if outcome.passed else outcome
