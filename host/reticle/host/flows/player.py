"""Takes steps in one actor's tab, for a replay and for the crawl alike."""

from dataclasses import dataclass, replace

from reticle._origins import origin_of
from reticle.host.engine.clauses.base import Clause
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import Step
from reticle.host.protocol.commands import ActionName
from reticle.host.session.act import perform
from reticle.host.session.destination import Destination, address_of
from reticle.host.session.direct_request import DirectRequest
from reticle.host.session.navigate import load_advice, navigate, why_unconfirmed
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.tab import Tab
from reticle.host.session.verify import Verdict, act_and_judge
from reticle.host.session.wait import DEFAULT_HORIZON_MS
from reticle.host.timeline.causes import Window


@dataclass(frozen=True)
class Waits:
    """For one action, in milliseconds."""

    timeout_ms: float
    find_ms: float | None = None
    horizon_ms: float = DEFAULT_HORIZON_MS
    overtime_ms: float = 0


@dataclass(frozen=True)
class Taken:
    window: Window
    performed: Performed | None = None
    """Of an action."""
    verdict: Verdict | None = None
    url: str | None = None
    """Where a navigation was sent."""
    failure: ToolError | None = None
    """Given if no page answered there."""


@dataclass
class Player:
    tab: Tab
    url: str
    """The app's address, against which paths are resolved."""
    origins: list[str]
    confirm_dangerous: bool
    connect_ms: float | None
    """From `verify --timeout`. With none, a page load is waited for while it makes progress."""
    stays_on_origin: bool = False
    wants_anchors: bool = False
    """Whether its actions will be made into steps."""

    async def go(self, args: Json) -> Taken:
        destination = Destination.model_validate(args)
        url = await address_of(destination, self.tab, self.url, self.origins)
        if self.stays_on_origin and url and origin_of(url) != origin_of(self.url):
            raise ToolError("origin_not_allowed", "It leads out of the app.", f"Stay on {origin_of(self.url)}.")
        arrival = await navigate(
            self.tab, url, back=destination.back, hard=destination.hard, timeout_ms=self.connect_ms
        )
        if arrival.is_download and not self.tab.timeline.document and url != self.url:
            home = await self.go({"url": self.url})  # A check is judged in a page.
            return await self.go(args) if self.tab.timeline.document else home
        if arrival.confirmed:
            return Taken(arrival.window, url=url)
        why = why_unconfirmed(self.tab, url, arrival)
        advice = load_advice(self.tab, None if self.connect_ms is None else "--timeout")
        return Taken(arrival.window, url=url, failure=ToolError("navigation_failed", f"{why}.", advice))

    def _intent(self, target: Json, action: ActionName, args: Json, waits: Waits, assets: list[str] | None) -> Intent:
        args = args | compact(confirmDangerous=self.confirm_dangerous)
        return Intent(target, action, args, waits.timeout_ms, waits.find_ms, self.wants_anchors, assets)

    async def act(self, target: Json, action: ActionName, args: Json, waits: Waits) -> Performed:
        """On a control that has no step yet."""
        return await perform(self.tab, self._intent(target, action, args, waits, None))

    def _sending(self, request: DirectRequest, waits: Waits, assets: list[str] | None = None) -> Intent:
        return replace(self._intent(*request.as_click, waits, assets), request=request, wants_anchor=False)

    async def send(self, request: DirectRequest, waits: Waits) -> Performed:
        return await perform(self.tab, self._sending(request, waits))

    async def take(
        self, step: Step, waits: Waits, check: Clause | None = None, known_assets: list[str] | None = None
    ) -> Taken:
        """An action or a navigation, with its variables filled in. Only an action is judged here, by `check`."""
        if request := step.request:
            intent = self._sending(request, waits, known_assets)
        elif not (step.anchor and step.action):
            return await self.go(step.args)
        elif step.anchor.role == "unresolved":
            raise ToolError("target_not_found", "The step was saved with no anchor.", "Record it again.")
        else:
            intent = self._intent(step.anchor.locator(), step.action, step.args, waits, known_assets)
        if self.connect_ms is None:  # The step before may have begun a load, and checked nothing.
            await self.tab.until_loaded(lambda: not self.tab.timeline.navigating)
        if not check:
            performed = await perform(self.tab, intent)
            return Taken(performed.window, performed)
        performed, verdict = await act_and_judge(
            self.tab, intent, check, horizon_ms=waits.horizon_ms, durable=step.durable, overtime_ms=waits.overtime_ms
        )
        return Taken(performed.window, performed, verdict)
