"""Drives the crawl's one tab, and puts the data and the cookies back between tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reticle._origins import origin_of
from reticle.host.crawl.places import Moment, Place, Step
from reticle.host.engine.row_report import is_bookkeeping
from reticle.host.environment import Environment
from reticle.host.errors import Json, compact
from reticle.host.flows.anchors import Anchor
from reticle.host.flows.model import Step as FlowStep
from reticle.host.flows.variables import Variables, map_strings
from reticle.host.lines.ran import Lines
from reticle.host.protocol.commands import ActionName, Survey
from reticle.host.protocol.events import Navigation, Request, StorageChange
from reticle.host.protocol.survey import Offer, Surveyed
from reticle.host.session.act import perform
from reticle.host.session.destination import Destination, address_of
from reticle.host.session.navigate import navigate
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.tab import Tab
from reticle.host.session.wait import await_requests
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import is_first_party, is_write
from reticle.host.timeline.sql import Query, writes_of
from reticle.host.timeline.story import Story

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

_REACH_MS = 600
_WAIT_MS = 5000
_TIMERS_MS = 400
_LOAD_MS = 10_000


class OutOfReach(Exception):
    """A step could not be taken. That says nothing against the app."""


@dataclass
class Outcome:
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
    def changed_state(self) -> bool:
        return bool(self.writes or self.sent or self.story.own(StorageChange))

    @property
    def may_have_written(self) -> bool:
        """To the session or the browser's storage, or behind a server that is not watched."""
        units = self.story.units()
        return not units or any(writes_of(each.handled) or not each.handled.sql for each in units)

    @property
    def loaded_by_get(self) -> bool:
        """The page that is shown can be had again by its address."""
        loads = [seen.event for seen in self.story.own(Request) if seen.event.initiator == "document"]
        is_new = any(seen.event.type == "document.ready" for seen in self.story.of(Navigation))
        return is_new and bool(loads) and loads[-1].method == "GET"


@dataclass
class Walker:
    page: "DrivenPage"
    url: str
    environment: Environment
    variables: Variables
    may_confirm: bool
    at: Place | None = None
    """Set while the tab shows a place untouched."""
    _moment: Moment | None = None

    @property
    def tab(self) -> Tab:
        return self.page.tab

    async def restore(self, moment: Moment) -> None:
        self.at = None
        self.environment.calls.stopped.clear()
        if moment is not self._moment:
            if not await self.environment.reset(moment.snapshot):
                raise OutOfReach("the stage's data could not be put back")
            await self.page.start_over(origin_of(self.url), moment.browser)
            self._moment = moment

    async def moment(self) -> Moment:
        if not (snapshot := await self.environment.save()):
            raise OutOfReach("the server was still at work")
        self._moment = Moment(snapshot, await self.page.browser_state())
        return self._moment

    async def survey(self) -> Surveyed:
        return await self.tab.ask(Survey(self.tab.context.settings.danger_words))

    def begin(self) -> int:
        self.environment.lines.begin_flow()
        return self.tab.cursor()

    async def outcome(self, since: int) -> Outcome:
        window = self.tab.window_since(since)
        story, _ = await await_requests(self.tab, window, _WAIT_MS, timers_ms=_TIMERS_MS)
        story.acted = window.actions[-1].acted if window.actions else None
        outcome = Outcome(story, self.environment.lines.so_far())
        self._moment = None if outcome.changed_state else self._moment
        return outcome

    async def go(self, args: Json) -> Window:
        self.at, destination = None, self.variables.fill_model(Destination.model_validate(args))
        url = await address_of(destination, self.tab, self.url, self.page.origins)
        if origin_of(url or "") != origin_of(self.url):
            raise OutOfReach("it leads out of the app")
        is_within = "#" in (url or "") and (url or "").partition("#")[0] == self.tab.url.partition("#")[0]
        arrival = await navigate(self.tab, url, timeout_ms=_LOAD_MS)
        return (await navigate(self.tab)).window if is_within else arrival.window

    async def _perform(self, target: Json, action: ActionName, args: Json) -> Performed:
        self.at, was = None, self._moment
        self._moment = None
        live = map_strings(args, lambda text, _key: text.replace("{{unique}}", self.variables.unique))
        intent = Intent(target, action, live | compact(confirmDangerous=self.may_confirm), _REACH_MS, wants_anchor=True)
        performed = await perform(self.tab, intent)
        self._moment = was
        if not performed.dispatched:
            raise OutOfReach(f"the control stayed {performed.acted.obstacle}")
        return performed

    def forget_moment(self) -> None:
        """After a try that broke off."""
        self.at = self._moment = None

    async def act(self, offer: Offer, action: ActionName, args: Json) -> Json:
        """Returns the step."""
        performed = await self._perform({"ref": offer.ref}, action, args)
        assert performed.prepared.anchor
        anchor, element = Anchor.of(performed.prepared.anchor), performed.prepared.element
        seen = compact(role=element.role, name=element.name[:120], source=performed.place)
        step = {"tool": "reticle_act", "anchor": anchor.to_json(), "action": action, "args": args}
        return step | compact(degraded=anchor.kind == "css") | {"element": seen}

    async def replay(self, steps: Sequence[Step]) -> Outcome | None:
        """Returns what the last one caused."""
        outcome = None
        for step in (FlowStep.model_validate({**each.json, "expect": None}) for each in steps):
            since = self.begin()
            if step.anchor and step.action:
                await self._perform(step.anchor.locator(), step.action, step.args)
            else:
                await self.go(step.args)
            outcome = await self.outcome(since)
        return outcome

    async def reopen(self, place: Place) -> Surveyed:
        """Returns the page with fresh refs."""
        if self.at is place:
            self.environment.calls.stopped.clear()
            return place.page
        await self.restore(place.base)
        await self.outcome((await self.go({"url": place.url})).since)
        await self.replay(place.inner)
        return await self.survey()
