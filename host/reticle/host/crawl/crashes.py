"""The crashes that a crawl meets: each once, with the fewest steps that repeat it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from reticle.host.clock import now_ms
from reticle.host.crawl.lessons import REFUSES
from reticle.host.crawl.places import Journey, JourneyStep, StartingPoint
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.walker import Effects, OutOfReach, Walker
from reticle.host.engine.clauses.server import handler_line
from reticle.host.engine.findings.base import Finding
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import Step
from reticle.host.flows.proposals import objections
from reticle.host.flows.thrown import thrown_at
from reticle.host.protocol.events import Request
from reticle.host.sources import SourcePaths
from reticle.host.timeline.requests import has_failed, route_of

# A page that nothing links to may need a query, a body or a record that the guess lacked.
_OF_A_GUESS = re.compile(
    r"KeyError|JSONDecodeError|DoesNotExist\b(?<!TemplateDoesNotExist)|NoResultFound|'NoneType'"
    r"|didn't return an HttpResponse|did not return a valid response"
)
_MOST_TRIES = 8
_MAX_VALUE = 60


@dataclass
class Crash:
    key: str
    finding: Finding
    url: str
    source: str | None
    journey: Journey
    repeats: bool | None = None

    def to_json(self) -> Json:
        entry = self.journey.entry
        login = [*(entry.journey.steps if entry.journey else ())]
        steps = [f"the flow {entry.flow}"] * bool(entry.flow and not entry.journey)
        head = {"kind": self.finding.kind, "because": str(self.finding), "url": self.url, **compact(source=self.source)}
        return head | {"steps": steps + list(map(in_words, [*login, *self.journey.steps]))}


def in_words(step: JourneyStep) -> str:
    args = step.json["args"]
    value = str(args.get("value", args.get("text", "")))
    shown = value if len(value) <= _MAX_VALUE else f"{value[:20]}… ({len(value)} characters)"
    words = "follow the mail's link" if "mail" in args else str(Step.model_validate({**step.json, "expect": None}))
    return words + f' with "{shown}"' * ("value" in args) + f" ({shown})" * ("text" in args)


def _is_the_apps_fault(finding: Finding, is_guess: bool, is_edge_input: bool) -> bool:
    if finding.kind in ("failure-in-ok-response", "failure-on-socket"):  # That is how some apps refuse an input.
        return not (is_edge_input or is_guess or REFUSES.search(finding.detail))
    return not (is_guess and _OF_A_GUESS.search(finding.counter))


async def crash_in(
    outcome: Effects,
    journey: Journey,
    shapes: Shapes,
    sources: SourcePaths,
    *,
    is_guess: bool = False,
    is_edge_input: bool = False,
) -> Crash | None:
    story = outcome.story
    vetoes = [each for each in objections(story, []) if each.tier == "veto"]
    if not vetoes or not _is_the_apps_fault(finding := vetoes[0], is_guess, is_edge_input):
        return None
    requests = [seen.event for seen in story.own(Request)]
    request = next(filter(has_failed, requests), None) or next(iter(outcome.sent), None)
    url = request.url if request and finding.kind != "uncaught-error" else story.page.url
    source = finding.server_source or await thrown_at(story, [finding], sources)
    what = re.sub(r"\d+", "0", finding.counter).partition(":")[0]
    # An inline script's line has another address on each page.
    place = finding.counter if finding.kind == "uncaught-error" else source or shapes.page(url)
    return Crash(
        f"{what if not request or source else finding.kind} {place}",
        finding,
        route_of(url),
        source or handler_line(story),
        journey,
    )


def _simpler(steps: tuple[JourneyStep, ...]) -> Iterator[tuple[JourneyStep, ...]]:
    """The greatest cut first."""
    starts = [at for at, each in enumerate(steps) if each.is_navigation and at and "url" in each.json["args"]]
    yield from (steps[at:] for at in reversed(starts))
    optional = [at for at, each in enumerate(steps) if each.is_optional]
    if len(optional) > 1:
        yield tuple(each for each in steps if not each.is_optional)
    for at, step in enumerate(steps):
        if step.is_optional:
            yield steps[:at] + steps[at + 1 :]
        if step.plain and sum(bool(each.plain) for each in steps) > 1:
            yield (*steps[:at], JourneyStep(step.plain), *steps[at + 1 :])


async def shorten(crash: Crash, guest: StartingPoint, walker: Walker, shapes: Shapes, deadline: float) -> None:
    async def repeats(steps: tuple[JourneyStep, ...], entry: StartingPoint | None = None) -> bool:
        with suppress(ToolError, OutOfReach):
            await walker.restore(await walker.start_of(entry or crash.journey.entry))
            outcome = await walker.replay(steps)
            again = outcome and await crash_in(outcome, crash.journey, shapes, walker.tab.context.sources)
            return bool(again and again.key == crash.key)
        walker.forget_checkpoint()
        return False

    crash.repeats = await repeats(crash.journey.steps) or await repeats(crash.journey.steps)
    if crash.repeats and crash.journey.entry is not guest and await repeats(crash.journey.steps, guest):
        crash.journey = replace(crash.journey, entry=guest)
    failed: set[str] = set()
    for _ in range(_MOST_TRIES * crash.repeats):
        steps = next((each for each in _simpler(crash.journey.steps) if repr(each) not in failed), None)
        if steps is None or now_ms() > deadline:
            return
        if await repeats(steps):
            crash.journey = replace(crash.journey, steps=steps)
        else:
            failed.add(repr(steps))
