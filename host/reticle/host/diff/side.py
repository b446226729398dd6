"""One side of a diff: a stage with a tab, on which journeys are played and observed."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from reticle._origins import origin_of
from reticle.host.browser.browsers import Actor
from reticle.host.crawl.places import Journey, JourneyStep, StartingPoint
from reticle.host.crawl.search import is_fatal
from reticle.host.crawl.walker import Effects, OutOfReach, Walker
from reticle.host.diff.answers import Answers
from reticle.host.diff.journeys import Move, only_fills, request_of, step_in_words
from reticle.host.diff.languages.model import SideName
from reticle.host.diff.observation import Observation, Observer
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError
from reticle.host.flows.line_watch import LineWatch
from reticle.host.flows.model import Step
from reticle.host.flows.player import Player, Waits
from reticle.host.flows.runner import Runner
from reticle.host.lines.ran import Ran
from reticle.host.session.direct_request import DirectRequest
from reticle.host.timeline.causes import Window
from reticle.host.timeline.files import files_of
from reticle.host.timeline.requests import route_of

_WAITS = Waits(timeout_ms=2000)
_MOVE_SECONDS = 40
_LOST = ("target_not_found", "target_ambiguous", "action_not_applicable", "mail_not_found")
"""The app has no such control. Any other failure of a step is ours, or the machine's."""
_SWITCHES_USER = re.compile(r"log|sign|auth|token|session", re.IGNORECASE)


@dataclass
class DirectWalker(Walker):
    """A walker whose steps may be direct requests too."""

    answers: Answers = field(default_factory=lambda: Answers(""))
    began_at: int = 0
    may_remember: bool = False
    """The app has taken a write that left no row or file, so it may hold data that no reset reaches."""

    def begin(self) -> int:
        self.answers.clear()
        self.began_at = super().begin()
        return self.began_at

    async def go(self, args: Json) -> Window:
        if "request" not in args:
            return await super().go(args)
        await self.outcome((await super().go({"url": self.url})).since)
        since = self.begin()
        self.forget_checkpoint()
        if not (await self.player.send(DirectRequest.model_validate(self.filled(args["request"])), _WAITS)).dispatched:
            raise OutOfReach("the page let no request be sent")
        return self.tab.window_since(since)

    async def outcome(self, since: int) -> Effects:
        """The page that a direct request is sent from is no part of it."""
        outcome = await super().outcome(max(since, self.began_at))
        story = outcome.story
        is_stored = any(each.handled.sql for each in story.units()) or files_of(story) or story.rows.changed
        # A form that was turned down comes back as a page.
        taken = (each for each in outcome.sent if each.ok and (each.status, each.initiator) != (200, "document"))
        self.may_remember |= not is_stored and any(not _SWITCHES_USER.search(each.path) for each in taken)
        return outcome

    async def _take(self, step: JourneyStep) -> None:
        if step.is_navigation:
            await self.go(step.json["args"])
            return
        self.forget_checkpoint()
        await self._make_users(step.json["args"])
        filled = Step.model_validate({**step.json, "args": self.filled(step.json["args"]), "expect": None})
        if (performed := (await self.player.take(filled, _WAITS)).performed) and not performed.dispatched:
            raise OutOfReach(f"the control stayed {performed.acted.obstacle}")

    async def play_move(self, move: Move) -> Effects:
        since = self.begin()
        for step in move:
            await self._take(step)
            if step is not move[-1] and not only_fills(step):
                await self.outcome(since)
        return await self.outcome(since)

    async def replay(self, steps: Sequence[JourneyStep]) -> Effects | None:
        outcome = None
        for step in steps:
            outcome = await (self.play_move((step,)) if request_of(step) else super().replay([step]))
        return outcome


class Side:
    walker: DirectWalker
    _watch: LineWatch

    def __init__(self, name: SideName, runner: Runner, environment: Environment, observer: Observer) -> None:
        self.name, self.runner, self.environment, self._observer = name, runner, environment, observer
        self._tabs = AsyncExitStack()

    async def open_tab(self) -> None:
        runner, environment = self.runner, self.environment
        await self._tabs.aclose()
        page = await self._tabs.enter_async_context(runner.browsers.opened(environment, runner.env, Actor()))
        may_destroy = page.tab.is_sealed or runner.confirm_dangerous
        player = Player(
            page.tab, environment.url, runner.origins, may_destroy, None, stays_on_origin=True, wants_anchors=True
        )
        if hasattr(self, "walker"):
            self.walker.move_to(page)
        else:
            self.walker = DirectWalker(player, environment, runner.unique, page, answers=Answers(environment.url))
        page.target.network.observers.append(self.walker.answers.observe)
        self._watch = LineWatch(environment, page)
        await self._watch.start(with_scripts=self._observer.reads_scripts)

    async def close(self) -> None:
        if hasattr(self, "walker"):
            self.walker.answers.clear()
        await self._tabs.aclose()

    async def restart(self, entries: list[StartingPoint]) -> None:
        """A session may not outlast it, so each user logs in again."""
        await self.environment.restart()
        for entry in entries:
            entry.checkpoints.pop(self.environment.id, None)
        await self.open_tab()

    async def lines(self) -> Ran:
        """Of the last move."""
        return await self._watch.take()

    async def observe(
        self, move: Move, page: str, outcome: Effects, ran: Ran, *, with_view: bool = False
    ) -> Observation:
        answers = await self.walker.answers.all()
        assert self.walker.page
        return await self._observer.observe(self.walker.page, move, page, outcome, answers, ran, with_view=with_view)

    async def _play(self, journey: Journey, moves: list[Move], seen: list[Observation], with_views: bool) -> None:
        walker = self.walker
        if walker.tab.timeline.closed:
            await self.open_tab()
        start = await walker.start_of(journey.entry)
        walker.forget_checkpoint()  # Even a page that was only read may have set a cookie.
        await walker.restore(start)
        await self.lines()
        for move in moves:
            page = route_of(walker.tab.url) if origin_of(walker.tab.url) else "/"
            async with asyncio.timeout(_MOVE_SECONDS):
                outcome = await walker.play_move(move)
                seen.append(await self.observe(move, page, outcome, await self.lines(), with_view=with_views))

    async def play(self, journey: Journey, moves: list[Move], *, with_views: bool = False) -> list[Observation]:
        """From fresh data. If a move cannot be made, the last observation says so."""
        seen: list[Observation] = []
        try:
            await self._play(journey, moves, seen, with_views)
        except (ToolError, OutOfReach, TimeoutError, ValueError) as error:
            if is_fatal(error):
                raise
            move, page = moves[len(seen)], route_of(self.walker.tab.url)
            is_lost = isinstance(error, OutOfReach) or (isinstance(error, ToolError) and error.code in _LOST)
            why = str(error).rstrip(".") or f"it took more than {_MOVE_SECONDS} s"
            stopped = Observation(move, page, obstacle=why)
            seen.append(
                stopped if is_lost else replace(stopped, unseen=[f"what follows `{step_in_words(move[-1])}`: {why}"])
            )
            if isinstance(error, TimeoutError):
                await self.open_tab()
        self.walker.forget_checkpoint()
        return seen


@asynccontextmanager
async def opened_side(name: SideName, runner: Runner, observer: Observer) -> AsyncIterator[Side]:
    async with runner.pool.borrow() as environment:
        side = Side(name, runner, environment, observer)
        try:
            await environment.reset()  # A stage that has waited may be older than the files.
            await side.open_tab()
            yield side
        finally:
            await side.close()
