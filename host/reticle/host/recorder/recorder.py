"""Follows a person in their tab, and in one for each other user whom they play, and keeps their bars up to date."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from reticle._origins import origin_of
from reticle.host.clock import now_ms
from reticle.host.errors import Json, ToolError
from reticle.host.flows.proposals import objections, propose
from reticle.host.protocol.commands import ShowRecorder
from reticle.host.protocol.events import BACKGROUND, BlindSpot, DomChange, Request, Stream
from reticle.host.protocol.person import Bar, PersonInput
from reticle.host.protocol.session import Acted, ActionBegan, ActionPlanned
from reticle.host.recorder.moves import Effect, Move, steps_of, take
from reticle.host.recorder.spelling import check_words, listed
from reticle.host.session.tab import Tab, fresh_action_id
from reticle.host.session.wait import await_requests
from reticle.host.timeline.causes import Action, Window
from reticle.host.timeline.requests import route_of
from reticle.host.timeline.story import Story

MAX_MOVES = 5000
_OPEN_MS = 10_000
"""For this long a move is judged again whenever the tab has news."""
_LAG_MS = 3000
"""The browser's word on a page load can come this long before the probe's on the click."""
_HEARTBEAT_MS = 1000
_PAUSE_SECONDS = 0.1
_SAVED_SECONDS = 4
_LOST = "An input could not be recorded, because its element was not found. Do it again."
Save = Callable[[str], Awaitable[Json]]


def _effect(story: Story) -> Effect:
    events = [seen.event for seen in story.events if seen.cause == "caused" and seen.event.type not in BACKGROUND]
    if any(isinstance(each, Request | Stream) for each in events):
        return "server"
    is_slight = all(isinstance(each, DomChange) and each.type in ("dom.batch", "dom.attr") for each in events)
    return "nothing" if not events else "looks" if is_slight else "page"


class Recorder:
    def __init__(
        self, tab: Tab, name: str, save: Save, on_input: Callable[[], None], actors: Sequence[Tab] = ()
    ) -> None:
        self.tab = tab
        self.tabs = [tab, *actors]
        self.name = name
        self.start_url = tab.url
        self.saved: Json | None = None
        self.ended = asyncio.Event()
        self._save = save
        self._on_input = on_input
        self._moves: list[Move] = []
        self._open: dict[str, tuple[Tab, Window, float]] = {}
        self._documents = {each.id: each.timeline.latest for each in self.tabs}
        self._message = ("", False)
        self._saving: asyncio.Task[None] | None = None
        self._following: list[asyncio.Task[None]] = []

    def steps(self) -> list[Move]:
        return steps_of(self._moves)

    def _bar(self) -> Bar:
        masked, (message, is_problem) = self.tab.context.redactor.text, self._message
        steps = list(map(listed, self.steps()))
        for step in steps:
            step.title, step.problem = masked(step.title), masked(step.problem)
        phase = "saved" if self.saved else "saving" if self._saving else "recording"
        bar = {"name": self.name, "phase": phase, "steps": steps, "message": masked(message), "is_problem": is_problem}
        return Bar.model_validate(bar)

    def _watch(self, tab: Tab, move: Move) -> None:
        tab.tell(ActionPlanned())
        tab.tell(ActionBegan(id=move.id, acted=Acted(kind="click", url=move.url)))
        since = tab.timeline.log.cursor_at(now_ms() - _LAG_MS)
        self._open[move.id] = (
            tab,
            Window(since, [Action(move.id, since, now_ms(), Acted(kind="click", url=move.url))]),
            now_ms(),
        )

    def _judge(self) -> None:
        typed: list[str] = []
        for at, move in enumerate(self._moves):
            if move.action == "fill" and move.control:
                if not move.control.sensitive:
                    typed.append(move.args["value"].strip())
                elif move is not self._moves[-1] or self._saving:
                    self.tab.context.redactor.learn(move.args["value"])
            if move.id not in self._open:
                continue
            tab, window, began = self._open[move.id]
            story, later = tab.story(window), (each for each in self._moves[at + 1 :] if each.actor == move.actor)
            after = next((each.page_text for each in later if each.page_text is not None), None)
            before = None if move.action in ("fill", "select") else move.page_text
            move.effect, move.checks = _effect(story), propose(story, move.url, before, after, typed)
            move.problem = next((str(each) for each in objections(story, move.checks) if each.tier == "veto"), "")
            if any(seen.event.kind == "new-tab" for seen in story.own(BlindSpot)):
                move.problem = "It opened another tab. A flow stays in one, so nothing there is recorded."
            if now_ms() - began > _OPEN_MS and move is not self._moves[-1] and not story.awaited:
                del self._open[move.id]

    def _undo(self) -> None:
        """All that made the last step goes, and what came after it."""
        count = len(self.steps())
        while self._moves and count and len(self.steps()) >= count:
            self._open.pop(self._moves.pop().id, None)
        self._message = ("The step is taken back. What it did in the app stays.", False)

    def _drop_check(self, told: PersonInput) -> None:
        for move in [each for each in self._moves if each.id == told.action]:
            move.dropped += [each for each in move.checks if check_words(each) == told.value]
            if move.action == "assert":
                self._moves.remove(move)

    async def _save_from_bar(self, name: str) -> None:
        try:
            self.saved = await self._save(name)
            self.name = name
            variables = ", ".join(self.saved.get("variables", []))
            self._message = (
                f"It was replayed, and is saved as {name}." + f" Replays need {variables}." * bool(variables),
                False,
            )
        except ToolError as error:
            self._message = (f"Not saved. {error.explained}", True)
        finally:
            self._saving = None
            self._wake()

    def _wake(self) -> None:
        for tab in self.tabs:
            tab.wake()

    def _hear(self, tab: Tab, told: PersonInput) -> None:
        self._on_input()
        self._note_arrival(tab)
        if self._saving or self.saved or len(self._moves) >= MAX_MOVES:
            return
        if told.what == "undo":
            self._undo()
        elif told.what == "drop check":
            self._drop_check(told)
        elif told.what == "save":
            self._message = ("", False)
            self._saving = asyncio.create_task(self._save_from_bar((told.value or "").strip()))
        elif move := take(self._moves, told):
            self._message = (_LOST, True) if not move.control and told.what not in ("files", "back") else ("", False)
            move.actor = tab.actor
            if told.what != "point":
                self._watch(tab, move)
        self._wake()

    def _note_arrival(self, tab: Tab) -> None:
        """A page that no page asked for came by the address bar, or the browser's own buttons."""
        earlier, document = self._documents[tab.id], tab.timeline.latest
        self._documents[tab.id] = document
        if document and document is not earlier and not document.came_by and not self._saving:
            url = document.hello.url
            if not self._moves and tab is self.tab:
                self.start_url = url
                return
            args = {"url": route_of(url) if origin_of(url) == origin_of(self.start_url) else url}
            self._moves.append(Move(fresh_action_id(), url, None, "navigate", args, is_sure=True, actor=tab.actor))

    async def _show(self, tab: Tab, bar: Bar | None) -> None:
        with suppress(ToolError, TimeoutError):
            if document := tab.timeline.document:  # A native dialog stops the page for as long as the person likes.
                async with asyncio.timeout(1):
                    await tab.command(document, ShowRecorder(bar))

    async def _follow(self, tab: Tab) -> None:
        """The recording ends with the first tab, and goes on without any other."""
        version = -1
        try:
            while not (tab.timeline.closed or (tab.gone and not tab.driver)) and not self.saved:
                if version != (version := tab.version):
                    self._note_arrival(tab)
                    self._judge()
                await self._show(tab, self._bar())
                await asyncio.sleep(_PAUSE_SECONDS)
                await tab.changed(version, _HEARTBEAT_MS)
            if self._saving:
                await asyncio.wait([self._saving])
            await self._show(tab, self._bar())
        finally:
            tab.on_person = None
            if tab is self.tab:
                self.ended.set()
        await asyncio.sleep(_SAVED_SECONDS)
        if not tab.on_person:
            await self._show(tab, None)

    async def start(self) -> None:
        for tab in self.tabs:
            tab.on_person = partial(self._hear, tab)
            await tab.ask(ShowRecorder(self._bar()))
            self._following.append(asyncio.create_task(self._follow(tab)))

    async def settle(self) -> None:
        """The last step's requests may still be under way."""
        for tab, window, _ in list(self._open.values())[-1:]:
            with suppress(ToolError):
                if not tab.gone:
                    await await_requests(tab, window, _OPEN_MS)
        self._judge()

    async def stop(self) -> None:
        if self._saving:
            await asyncio.wait([self._saving])
        for tab, following in zip(self.tabs, self._following, strict=False):
            if tab.on_person:
                following.cancel()
                await asyncio.wait([following])
                await self._show(tab, None)
        for tab in self.tabs:
            tab.on_person = None
        self.ended.set()
