"""The crawl in a tab that is already open. It only clicks, puts nothing back, and keeps no flow."""

import itertools
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from reticle._project import Project
from reticle.host.crawl.anomalies import Anomalies, did_nothing
from reticle.host.crawl.controls import controls_of, label
from reticle.host.crawl.frontier import Frontier, Priority
from reticle.host.crawl.permissions import CrawlPermissions
from reticle.host.crawl.places import Journey, Place, StartingPoint
from reticle.host.crawl.search import is_fatal
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.tasks import Rank, Task, is_page_of, leads_to, signature
from reticle.host.crawl.tries import TaskRunner
from reticle.host.crawl.walker import OutOfReach, Walker
from reticle.host.engine.clauses.settled import SettledClause
from reticle.host.engine.decision import Case
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.player import Player
from reticle.host.protocol.survey import Offer
from reticle.host.session.tab import Tab
from reticle.host.session.wait import judge
from reticle.host.timeline.requests import route_of

_WAIT_MS = 4000
_LOOK_ALIKES = 3


@dataclass(frozen=True)
class ClickOptions:
    max_steps: int
    settle_ms: int
    scope: str | None
    confirm_dangerous: bool


def _priority(task: Task, at: Place | None, _stage: str) -> Priority:
    """A link comes last, because it leads away."""
    return task.rank == Rank.NEW_PAGE, task.place is not at


@dataclass
class _ClickSearch:
    trier: TaskRunner
    frontier: Frontier
    permissions: CrawlPermissions
    options: ClickOptions
    anomalies: Anomalies = field(default_factory=Anomalies)
    visited: list[str] = field(default_factory=list)
    _journey: Journey = field(default_factory=lambda: Journey(StartingPoint("guest")))
    _controls: dict[str, Json] = field(default_factory=dict)
    """Of the page that is shown and within the scope, by ref."""

    def _add_click(self, place: Place, offer: Offer, nth: int, seen: Counter[str]) -> None:
        """A link is the same wherever it stands."""
        shapes, words = self.trier.shapes, label(self._controls[offer.ref])
        url = leads_to(place.page, offer)
        seen[words] += 1
        key = (
            ("link", shapes.page(url)) if url else (shapes.page(place.url), words, str(min(seen[words], _LOOK_ALIKES)))
        )
        rank, control = Rank.NEW_PAGE if url else Rank.NEW_CONTROL, signature(shapes, place.page, offer)
        task = Task(rank, key, place, control=control, nth=nth, words=words, only_clicks=True)
        opens_elsewhere = "download" in offer.attrs or offer.attrs.get("target") == "_blank"
        if url is not None and (opens_elsewhere or not is_page_of(url, self.trier.walker.url)):
            self.frontier.skip(task, "it leaves the app")
        elif why := self.permissions.why_not(task, offer):
            self.frontier.skip(task, why)
        else:
            self.frontier.add(task, replaces=True)  # From here it needs no page load.

    async def look(self) -> None:
        walker, shapes = self.trier.walker, self.trier.shapes
        is_elsewhere = self.options.scope and shapes.page(walker.tab.url) != shapes.page(walker.url)
        if walker.tab.gone or is_elsewhere or not is_page_of(walker.tab.url, walker.url):
            return
        listed = await controls_of(walker.tab, self.options.scope)
        self._controls = {each["ref"]: each for each in listed if not each.get("field")}
        page = await walker.survey()
        walker.stay_at(place := Place(self._journey, page, page.url, None, (), None, self._journey), page)
        alike, seen = Counter[tuple[str, ...]](), Counter[str]()
        for offer in page.offers:
            own = signature(shapes, page, offer)
            if offer.ref in self._controls:
                self._add_click(place, offer, alike[own], seen)
            alike[own] += 1

    async def _click(self, offer: Offer) -> tuple[Case, bool]:
        """What it caused, and whether that is nothing."""
        walker, quiet = self.trier.walker, SettledClause(kind="settled", quiet_ms=self.options.settle_ms)
        performed = await walker.perform(offer, "click", {})
        case = await judge(walker.tab, quiet, performed.window, timeout_ms=_WAIT_MS, acted=performed.acted)
        return case, did_nothing(performed, self._controls[offer.ref], case)

    async def _find(self, task: Task) -> Offer:
        walker = self.trier.walker
        if walker.at is not task.place:
            await walker.reopen(task.place)
            await self.look()
        offer = walker.at and self.trier.find(walker.at.page, task)
        if not offer or offer.ref not in self._controls:
            raise OutOfReach("it was not there the second time")
        return offer

    async def _attempt(self, task: Task) -> None:
        was_at_hand = self.trier.walker.at is task.place
        try:
            case, is_dead = await self._click(offer := await self._find(task))
        except (OutOfReach, ToolError) as error:
            if not was_at_hand or (isinstance(error, ToolError) and error.code != "stale_ref"):
                raise
            self.trier.walker.forget_checkpoint()  # What an earlier click opened may be in the way.
            case, is_dead = await self._click(offer := await self._find(task))
        control, page = self._controls[offer.ref], route_of(task.place.url)
        self.visited.append(f"{label(control)} on {page}")
        self.anomalies.add_findings(control, page, case)
        with suppress(OutOfReach, ToolError):
            if is_dead and (await self._click(offer))[1]:
                self.anomalies.add_dead(control, page)
        with suppress(ToolError):  # The click may have led to a page that does not answer.
            await self.look()

    async def step(self) -> bool:
        """False once there is nothing left to click."""
        if not (task := self.frontier.next(self.trier.walker.at, "")):
            return False
        try:
            await self._attempt(task)
        except (ToolError, OutOfReach, ValueError) as error:
            if is_fatal(error):
                raise
            self.trier.walker.forget_checkpoint()
            self.frontier.skip(task, str(error).rstrip("."), is_final=True)
        return True


async def crawl_in_tab(
    tab: Tab, options: ClickOptions, project: Project, origins: list[str], progress: Callable[[Json], None]
) -> Json:
    await tab.ready()
    start, shapes = tab.url, Shapes([])
    walker = Walker(Player(tab, start, origins, options.confirm_dangerous, None), tab.environment, "")
    destroys = options.confirm_dangerous
    permissions = CrawlPermissions(is_disposable=False, submits=True, destroys=destroys, destroys_others=destroys)
    frontier = Frontier(_priority, tie_break=itertools.count().__next__)
    search = _ClickSearch(TaskRunner(walker, shapes, project), frontier, permissions, options)
    await search.look()
    while (done := len(search.visited)) < options.max_steps and not tab.timeline.closed and await search.step():
        if search.visited[done:]:
            progress({"done": done + 1, "total": options.max_steps, "message": search.visited[-1]})
    if tab.url != start or tab.gone:
        await walker.outcome((await walker.go({"url": start})).since)
    found = {key[1:] for key in (*frontier.done, *frontier.waiting)} | frontier.skipped.keys()
    skipped = Counter(why for _, why in frontier.skipped.values())
    not_clicked = ", ".join(f"{count} ({why})" for why, count in skipped.items())
    return {
        "interactiveFound": len(found),
        "stepsRun": len(search.visited),
        "visited": search.visited,
        "anomalies": search.anomalies.found,
        "counts": search.anomalies.counts(),
        "truncated": bool(frontier.waiting),
        **compact(
            coverageNote=not_clicked and f"Not clicked: {not_clicked}.",
            note=not search.visited and "Nothing was clicked, so nothing was learnt.",
        ),
    }
