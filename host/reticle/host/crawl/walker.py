"""Drives the crawl's one tab, and puts the data and the cookies back between tries."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reticle._origins import origin_of
from reticle.host.crawl.places import Checkpoint, JourneyStep, Place, StartingPoint
from reticle.host.engine.row_report import is_bookkeeping
from reticle.host.environment import Environment
from reticle.host.errors import Json
from reticle.host.flows.model import Step
from reticle.host.flows.player import Player, Taken, Waits
from reticle.host.flows.stage_users import make_users, with_users
from reticle.host.flows.steps import performed_step
from reticle.host.flows.variables import map_strings
from reticle.host.lines.ran import Lines
from reticle.host.protocol.commands import ActionName, Survey
from reticle.host.protocol.events import Download, Navigation, Request, StorageChange
from reticle.host.protocol.survey import Offer, Surveyed
from reticle.host.session.performed import Performed
from reticle.host.session.tab import Tab
from reticle.host.session.wait import await_requests
from reticle.host.timeline.causes import Window
from reticle.host.timeline.files import files_of
from reticle.host.timeline.requests import is_first_party, is_write, route_of
from reticle.host.timeline.sql import Query, writes_of
from reticle.host.timeline.story import Story

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

_WAITS = Waits(timeout_ms=600)
_WAIT_MS = 5000
_TIMERS_MS = 400


class OutOfReach(Exception):
    """A step could not be taken. That says nothing against the app."""


def _require_sent(performed: Performed) -> Performed:
    if not performed.dispatched:
        raise OutOfReach(f"the control stayed {performed.acted.obstacle}")
    return performed


@dataclass
class Effects:
    """Of one step, or of a form's steps together."""

    story: Story
    lines: Lines

    @property
    def writes(self) -> list[Query]:
        found = (each for served in self.story.units() for each in writes_of(served.handled))
        return [each for each in found if each.took_effect and not is_bookkeeping(each.table)]

    @property
    def sent(self) -> list[Request]:
        own = (seen.event for seen in self.story.requests if seen.cause != "ambient")
        return [each for each in own if is_write(each) and is_first_party(each, self.story)]

    @property
    def downloads(self) -> bool:
        return bool(self.story.own(Download))

    @property
    def changed_state(self) -> bool:
        ends_a_session = any(each.op == "delete" for unit in self.story.units() for each in writes_of(unit.handled))
        return bool(self.writes or self.sent or ends_a_session or self.story.own(StorageChange))

    @property
    def changed_data(self) -> bool:
        return bool(self.writes or (self.sent and (self.may_have_written or files_of(self.story))))

    @property
    def may_have_written(self) -> bool:
        """To the session or the browser's storage, or behind a server that is not watched."""
        units = self.story.units()
        # A form that was taken redirects, and its session may live in a cookie that no page can read.
        was_taken = any(300 <= (each.status or 0) < 400 for each in self.sent)
        return was_taken or not units or any(writes_of(each.handled) or not each.handled.sql for each in units)

    @property
    def loaded_by_get(self) -> bool:
        """The page that is shown can be had again by its address."""
        loads = [seen.event for seen in self.story.own(Request) if seen.event.initiator == "document"]
        is_new = any(seen.event.type == "document.ready" for seen in self.story.of(Navigation))
        return is_new and bool(loads) and loads[-1].method == "GET"


@dataclass
class Walker:
    player: Player
    environment: Environment
    unique: str
    page: "DrivenPage | None" = None
    """Given if the tab is the crawl's own. In any other, neither the data nor the cookies are ever put back."""
    home: str = ""
    """The address of the app that all stages of a crawl go by, so that what one has seen means the same to another."""
    at: Place | None = None
    """Set while the tab shows a place untouched."""
    _checkpoint: Checkpoint | None = None
    _shown: Surveyed | None = None

    @property
    def tab(self) -> Tab:
        return self.player.tab

    @property
    def url(self) -> str:
        return self.player.url

    @property
    def address(self) -> str:
        """Of the page that is open."""
        return self.tab.url

    @property
    def has_own_data(self) -> bool:
        return bool(self.page)

    def move_to(self, page: "DrivenPage") -> None:
        self.page, self.player = page, replace(self.player, tab=page.tab)
        self.forget_checkpoint()

    async def _put_back(self, checkpoint: Checkpoint) -> None:
        assert self.page
        await self.page.start_over(origin_of(self.url), checkpoint.browser)

    async def _put_cookies_back(self, checkpoint: Checkpoint) -> None:
        assert self.page
        await self.page.replace_cookies(origin_of(self.url), (checkpoint.browser or {}).get("cookies", []))

    async def _browser_state(self) -> Json:
        assert self.page
        return await self.page.browser_state()

    async def restore(self, checkpoint: Checkpoint) -> None:
        self.at = None
        self.environment.calls.stopped.clear()
        if self.has_own_data and checkpoint is not self._checkpoint:
            if not await self.environment.reset(checkpoint.snapshot):
                raise OutOfReach("the stage's data could not be put back")
            await self._put_back(checkpoint)
            self._checkpoint = checkpoint
        elif self.has_own_data:  # A page may change cookies and nothing else, as one that logs out does.
            await self._put_cookies_back(checkpoint)

    async def start_of(self, entry: StartingPoint) -> Checkpoint:
        if self.environment.id not in entry.checkpoints and entry.journey:
            await self.restore(await self.start_of(entry.journey.entry))
            await self.replay(entry.journey.steps)
            entry.checkpoints[self.environment.id] = await self.checkpoint()
        return entry.checkpoints.get(self.environment.id) or Checkpoint()

    async def checkpoint(self) -> Checkpoint:
        if not self.has_own_data:
            return Checkpoint()
        if not (snapshot := await self.environment.save()):
            raise OutOfReach("the server was still at work")
        self._checkpoint = Checkpoint(snapshot, await self._browser_state(), self.environment.id)
        return self._checkpoint

    async def _surveyed(self) -> Surveyed:
        return await self.tab.ask(Survey(self.tab.context.settings.danger_words))

    async def survey(self) -> Surveyed:
        page = await self._surveyed()
        own, home = origin_of(self.url), origin_of(self.home or self.url)
        return page if own == home else page.model_validate_json(page.model_dump_json(by_alias=True).replace(own, home))

    def begin(self) -> int:
        self.environment.lines.begin_flow()
        return self.tab.cursor()

    async def _settled(self, since: int) -> Story:
        window = self.tab.window_since(since)
        story, _ = await await_requests(self.tab, window, _WAIT_MS, timers_ms=_TIMERS_MS)
        return replace(story, acted=window.actions[-1].acted if window.actions else None)

    async def outcome(self, since: int) -> Effects:
        story = await self._settled(since)
        await self.environment.lines.catch_up()
        outcome = Effects(story, self.environment.lines.so_far())
        self._checkpoint = None if outcome.changed_state else self._checkpoint
        return outcome

    def filled(self, args: Json) -> Json:
        """What a page made the crawl type may look like a variable, so only its own are filled in."""
        server = self.tab.timeline.server
        return dict(map_strings(args, lambda text, _key: with_users(text.replace("{{unique}}", self.unique), server)))

    async def _loaded(self, taken: Taken, left: str) -> Window:
        """A step to a fragment loads nothing, and would keep what the last try did to the page."""
        page, mark, _ = (taken.url or "").partition("#")
        is_within = mark and page == left.partition("#")[0]
        return (await self.player.go({"reload": True})).window if is_within else taken.window

    async def go(self, args: Json) -> Window:
        self.at, left = None, self.tab.url
        return await self._loaded(await self.player.go(self.filled(args)), left)

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """After an action that broke off, the data is not known."""
        self.at, known, self._checkpoint = None, self._checkpoint, None
        yield
        self._checkpoint = known

    def forget_checkpoint(self) -> None:
        """After a try that broke off."""
        self.at = self._checkpoint = None

    async def _make_users(self, args: Json) -> None:
        if str(args.get("value")).endswith(".password}}"):
            await make_users(self.tab, args)

    async def perform(self, offer: Offer, action: ActionName, args: Json) -> Performed:
        with self._acting():
            await self._make_users(args)
            performed = await self.player.act({"ref": offer.ref}, action, self.filled(args), _WAITS)
        return _require_sent(performed)

    async def act(self, offer: Offer, action: ActionName, args: Json) -> Json:
        """Returns the step."""
        return performed_step(await self.perform(offer, action, args), args)

    async def replay(self, steps: Sequence[JourneyStep]) -> Effects | None:
        """Returns what the last one caused."""
        outcome = None
        for each in steps:
            step = Step.model_validate({**each.json, "args": self.filled(each.json["args"]), "expect": None})
            since, left = self.begin(), self.tab.url
            with self._acting():
                await self._make_users(each.json["args"])
                taken = await self.player.take(step, _WAITS)
            if taken.performed:
                _require_sent(taken.performed)
            else:
                await self._loaded(taken, left)
            outcome = await self.outcome(since)
        return outcome

    def stay_at(self, place: Place, page: Surveyed) -> None:
        """`page` has the refs of the document that is open."""
        self.at, self._shown = place, page

    async def reopen(self, place: Place) -> Surveyed:
        """Returns the page with fresh refs."""
        if self.at is place:
            self.environment.calls.stopped.clear()
            assert self._shown
            return self._shown
        await self.restore(place.base or await self.start_of(place.journey.entry))
        await self.outcome((await self.go({"url": route_of(place.url)})).since)
        await self.replay(place.inner)
        return await self.survey()
