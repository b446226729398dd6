"""What an audit tries again: a request that a flow's step sent, and the data that it was sent on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from reticle.host.audit.schema import is_incidental
from reticle.host.browser.network import Exchange, Stage
from reticle.host.crawl.crashes import in_words
from reticle.host.crawl.places import Checkpoint, Journey, JourneyStep
from reticle.host.crawl.scouting.loading import Outgoing
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.walker import Effects, Walker
from reticle.host.lines.ran import Lines
from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Call, Handled
from reticle.host.timeline.requests import route_of
from reticle.host.timeline.sql import writes_of

_SET_ANEW = ("cookie", "host", "content-length", "connection", "accept-encoding", "if-none-match", "if-modified-since")
_LONGEST_QUERY = 80
_ONLY_ENTERS = ("fill", "type", "clear", "focus")


@dataclass(frozen=True)
class Captured:
    request: Outgoing
    by_script: bool
    """No link or form sent it, so no HTML needs to show that a user may."""


@dataclass(frozen=True, eq=False)
class Subject:
    flow: str
    step: str
    name: str
    """Its method and its route, such as `POST /notes/<id>/copy`."""
    sent: Captured
    before: Checkpoint
    earlier: tuple[Outgoing, ...]
    """The writes that the same step sent first."""
    way: tuple[Captured, ...]
    """What the flow had read until then."""
    calls: list[Call]
    lines: Lines
    status: int
    written: frozenset[tuple[str, str | None]]
    """Each table, with what was done to it."""

    @property
    def request(self) -> Outgoing:
        return self.sent.request

    @property
    def only_shows(self) -> bool:
        """A page may count its views. A link that acts redirects."""
        return self.request.method == "GET" and not (self.written and 300 <= self.status < 400)

    def __str__(self) -> str:
        path, mark, query = route_of(self.request.url).partition("?")
        return f"{self.request.method} {path}{mark}{query if len(query) <= _LONGEST_QUERY else '...'}"


def named_action(url: str) -> str:
    """As SvelteKit spells it."""
    return found[0] if (found := re.search(r"\?/\w+", url)) else ""


def _action_of(request: Outgoing, unit: Handled) -> str:
    """SvelteKit and Next.js send all of a page's actions to the page's own address."""
    return f" {unit.handler.name}" if "next-action" in request.headers and unit.handler else named_action(request.url)


@contextmanager
def capturing(walker: Walker) -> Iterator[list[Captured]]:
    """The pages and the data that the tab asks for meanwhile, as it sent them."""
    assert walker.page
    observers, sent = walker.page.target.network.observers, list[Captured]()
    exchanges, mocks = list[str](), walker.page.mocks

    def observe(stage: Stage, exchange: Exchange) -> None:
        if stage == "sent" and exchange.kind in ("document", "xhr", "fetch") and not exchange.redirected_from:
            headers = {name: value for name, value in exchange.headers.items() if name not in _SET_ANEW}
            outgoing = Outgoing(exchange.method, exchange.url, headers, exchange.sent_body)
            sent.append(Captured(outgoing, exchange.kind != "document"))
            exchanges.append(exchange.id)

    observers.append(observe)
    try:
        yield sent
    finally:
        observers.remove(observe)
        for at, exchange in enumerate(exchanges):
            if body := (mocks.bodies or {}).pop(exchange, None):
                sent[at] = replace(sent[at], request=replace(sent[at].request, body=body))


@dataclass
class SubjectFinder:
    """Plays one flow."""

    walker: Walker
    shapes: Shapes
    journey: Journey
    before: Checkpoint
    """The data that the next step begins on."""
    found: list[Subject] = field(default_factory=list)
    _way: list[Captured] = field(default_factory=list)

    def _note(self, step: JourneyStep, sent: list[Captured], outcome: Effects, cookies: Checkpoint) -> None:
        earlier: list[Outgoing] = []
        for each in sent:
            request = each.request
            units = [
                served.handled
                for served in outcome.story.units()
                if isinstance(asked := served.request.event, Request)
                and (asked.method, asked.url) == (request.method, request.url)
            ]
            if any(unit.sql or unit.calls or unit.mail or unit.started for unit in units):
                calls = [call for served in outcome.story.units() for call in served.handled.calls]
                name = f"{request.method} {self.shapes.page(request.url)}{_action_of(request, units[0])}"
                about = self.journey.names[0], in_words(step), name, each, cookies
                writes = (query for unit in units for query in writes_of(unit) if query.took_effect)
                did = (
                    units[0].status,
                    frozenset((each.table, each.op) for each in writes if not is_incidental(each.table)),
                )
                self.found.append(Subject(*about, tuple(earlier), tuple(self._way), calls, outcome.lines, *did))
            if units and request.method == "GET":
                self._way.append(each)
            elif units:
                earlier.append(request)

    async def play(self) -> None:
        """It may raise, and has then found what came before."""
        walker = self.walker
        assert walker.page
        if any(step.json.get("action") == "upload" for step in self.journey.steps):
            await walker.page.mocks.keep_bodies()
        for step in self.journey.steps:
            browser = (
                self.before.browser if step.json.get("action") in _ONLY_ENTERS else await walker.page.browser_state()
            )
            with capturing(walker) as sent:
                outcome = await walker.replay([step])
            assert outcome
            self._note(step, sent, outcome, Checkpoint(self.before.snapshot, browser, self.before.stage))
            if outcome.sent or any(writes_of(each.handled) for each in outcome.story.units()):
                self.before = await walker.checkpoint()
