"""Follows a replay for the viewer. One picture serves as the end of a step and the start of the next."""

import re
from dataclasses import dataclass, field

from reticle.host.clock import now_ms
from reticle.host.flows.results import Played, Row
from reticle.host.protocol.pictures import Picture
from reticle.host.protocol.viewer import StepView
from reticle.host.session.performed import Performed
from reticle.host.session.tab import Tab
from reticle.host.session.verify import Verdict
from reticle.host.timeline.causes import Window
from reticle.host.timeline.story import Story
from reticle.host.viewer.camera import picture_of
from reticle.host.viewer.picture_store import PictureStore
from reticle.host.viewer.steps import step_view


@dataclass
class _Move:
    tab: Tab
    key: str
    kind: str
    title: str
    row: Row | None
    began: float = field(default_factory=now_ms)
    window: Window | None = None
    before: Picture | None = None
    control: str | None = None
    verdict: Verdict | None = None
    story: Story | None = None
    """Of a load, as it stood when the next step began. With no input to go by, all that comes later is a load's."""


@dataclass
class Witness:
    tab: Tab
    album: PictureStore
    _moves: list[_Move] = field(default_factory=list)

    def for_tab(self, tab: Tab) -> "Witness":
        """For another actor of the same flow."""
        return Witness(tab, self.album, self._moves)

    def begin(self, key: str, kind: str, title: str, row: Row | None) -> None:
        if self._moves and (last := self._moves[-1]).window and not last.window.holds_action:
            last.story = last.tab.story(last.window)
        self._moves.append(_Move(self.tab, key, kind, title, row))

    async def look(self) -> None:
        """Before a step that leaves the page."""
        self._moves[-1].before = await picture_of(self.tab, self.album)

    def went(self, window: Window) -> None:
        self._moves[-1].window = window

    def acted(self, performed: Performed) -> None:
        move = self._moves[-1]
        move.window, move.control = performed.window, performed.source
        move.before = self.album.receive(performed.prepared.picture)

    def judged(self, verdict: Verdict) -> None:
        self._moves[-1].verdict = verdict

    def _view(self, move: _Move, ended: float, is_last: bool) -> StepView:
        row = move.row if is_last and move.row and move.row.status != "ok" else None
        verdict, window = row.verdict if row and row.verdict and not row.verdict.is_yes else move.verdict, move.window
        if window and not row:  # What an action caused goes under its own step, however late it came.
            story = move.story or move.tab.story(window)
        else:
            story = verdict.case.story if verdict else move.tab.story(window or Window(move.tab.cursor(), []))
        began = window.actions[0].began if window and window.actions else story.started_at or move.began
        control = move.control or (row.source if row else None)
        view = step_view(move.key, move.kind, move.title, story, began, verdict, control)
        if re.fullmatch(r"assert( as \S+)?", move.title) and verdict:
            view.title = story.redactor.text(f"assert {verdict.case.outcome.expected}")[:120] + move.title.removeprefix(
                "assert"
            )
        view.ms = round(ended - move.began)
        if row and not (verdict and not verdict.is_yes):
            view.status, view.reason = row.status, story.redactor.text(row.error or "")
        return view

    async def finish(self, played: Played) -> None:
        ends = [*(move.began for move in self._moves[1:]), now_ms()]
        pictures = [
            *(move.before for move in self._moves),
            await picture_of(self._moves[-1].tab if self._moves else self.tab, self.album),
        ]
        played.views = [self._view(move, ends[at], move is self._moves[-1]) for at, move in enumerate(self._moves)]
        played.pictures = pictures


def keep_pictures(played: Played, album: PictureStore) -> None:
    """Once its footprint has been compared, since a flow that fails has more room."""
    taken, played.pictures = played.pictures, []
    names = album.keep(taken, has_passed=played.passed)
    for at, view in enumerate(played.views if taken else ()):
        view.before = names[at]
        view.after = next(
            (name for name, picture in zip(names[at + 1 :], taken[at + 1 :], strict=True) if picture), None
        )
