"""All that one move did on one side, as lines of a footprint with its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from reticle._origins import origin_of
from reticle.host.browser.devtools import browser_errors
from reticle.host.clock import now_ms
from reticle.host.crawl.walker import Effects
from reticle.host.diff.answers import Answer
from reticle.host.diff.journeys import Move, request_of, step_in_words
from reticle.host.diff.markup import markup_lines
from reticle.host.diff.values import cookie_lines, value_lines
from reticle.host.engine.clauses.server import handler_line
from reticle.host.engine.decision import build_case
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.predicates import SETTLED
from reticle.host.flows.thrown import thrown_at
from reticle.host.footprints.data import address
from reticle.host.footprints.effects import effects_of
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.lines import line
from reticle.host.footprints.masks import Masks
from reticle.host.footprints.model import Line
from reticle.host.footprints.pages import shown_lines
from reticle.host.lines.ran import Ran
from reticle.host.protocol.commands import ReadContents
from reticle.host.protocol.events import Request
from reticle.host.protocol.viewer import StepView
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.timeline.requests import describe
from reticle.host.timeline.story import Story
from reticle.host.viewer.camera import picture_of
from reticle.host.viewer.picture_store import PictureStore
from reticle.host.viewer.steps import step_view

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

_ANIMATION_MS = 1000
_IN_FULL_ELSEWHERE = ("mail |", "mail and", "download |")
_SHAPE = re.compile(r"(?<= -> \d{3}) [\[{a-z].*")
_MARKUP = """(selectors) => {
  if (!document.contentType.includes("html")) return "";
  const copy = document.documentElement.cloneNode(true);
  for (const each of selectors) for (const node of copy.querySelectorAll(each)) node.remove();
  const inner = (node) => (node.shadowRoot ?? node.contentDocument?.body)?.innerHTML ?? "";
  return copy.outerHTML + [...document.querySelectorAll("*")].map(inner).join("");
}"""


@dataclass(frozen=True)
class Veto:
    finding: Finding
    source: str | None

    @property
    def key(self) -> str:
        """The same on both sides, whose lines have other numbers."""
        return f"{self.finding.kind} {re.sub(r'[0-9]+', '0', self.finding.counter).partition(':')[0]}"


@dataclass
class Observation:
    move: Move
    page: str
    """Where it began."""
    lines: list[Line] = field(default_factory=list)
    vetoes: list[Veto] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    ran: Ran = field(default_factory=Ran)
    obstacle: str = ""
    """Why the move could not be made."""
    failure: str = ""
    """A request that the server could not answer."""
    view: StepView | None = None


class SharedMasks(Masks):
    """For both sides, whose pages repeat most of their texts."""

    @cached_property
    def _known_texts(self) -> Callable[..., str]:
        return lru_cache(maxsize=50_000)(super().text)

    def text(self, text: str, *, is_data: bool = False) -> str:
        return self._known_texts(text, is_data=is_data)


def _unseen_in(story: Story, lines: list[Line]) -> list[str]:
    unseen = [each.text.removeprefix("unseen ") for each in lines if each.kind == "unseen"]
    unseen += [gap.words for gap in story.gaps if gap.kind != "cut body" and gap.hides]
    unseen += [f"the end of {each.words}" for each in story.awaited if not each.is_brief]
    unseen += [f"what follows from {each.what}, which the stage stopped" for each in story.refused]
    own = (seen.event for seen in story.requests if seen.cause != "ambient" and not seen.event.from_poll)
    unseen += [
        f"the answer to {each.method} {each.path}"
        for each in own
        if each.type == "net.pending" and not (each.streamed or each.cut_off)
    ]
    return list(dict.fromkeys(unseen))


def _is_for_developers(story: Story, title: str) -> bool:
    """Such a page lists the app's routes, lines and variables."""
    loads = [seen.event for seen in story.own(Request) if seen.event.initiator == "document"]
    return bool(loads and (loads[-1].status or 0) >= 500) or title.startswith("Page not found at")


@dataclass
class Observer:
    masks: Masks
    ignoring: Ignoring
    album: PictureStore
    reads_scripts: bool
    """The change has lines that a page may run."""

    async def _page_lines(self, driven: "DrivenPage", story: Story) -> list[Line]:
        tab, masks, without = driven.tab, self.masks, self.ignoring.selectors(story.tables)
        deadline = now_ms() + _ANIMATION_MS
        while (contents := await tab.ask(ReadContents(without))).moving and now_ms() < deadline:
            await tab.changed(tab.version, 100)
        place = line(f"page at {address(tab.url, origin_of(tab.url), masks)}")
        if _is_for_developers(story, contents.title):
            return [place]
        with browser_errors():
            html, cookies = await driven.target.evaluate(_MARKUP, without), await driven.whole_cookies()
        shown = shown_lines(contents, tab.url, masks) if html else []
        return [place, *shown, *markup_lines(html, tab.url, masks), *cookie_lines(cookies, masks)]

    async def observe(
        self,
        driven: "DrivenPage",
        move: Move,
        page: str,
        outcome: Effects,
        answers: list[Answer],
        ran: Ran,
        *,
        with_view: bool,
    ) -> Observation:
        story, tab = outcome.story, driven.tab
        findings = build_case(SETTLED, story, Deadlines(0, 0)).findings
        effects = effects_of(story, findings, self.masks, self.ignoring)
        lines = [
            Line(_SHAPE.sub("", each.text), raw=_SHAPE.sub("", each.raw), sources=each.sources)
            if each.kind == "request"
            else each
            for each in effects
            if not each.text.startswith(_IN_FULL_ELSEWHERE)
        ]
        lines += value_lines(story, answers, self.masks, self.ignoring)
        is_on_page = not request_of(move[-1]) and not outcome.downloads and not tab.gone
        lines += await self._page_lines(driven, story) if is_on_page else []
        vetoes = [
            Veto(each, each.server_source or await thrown_at(story, [each], tab.context.sources) or handler_line(story))
            for each in findings
            if each.tier == "veto"
        ]
        seen = Observation(
            move, page, [each for each in lines if each.kind != "unseen"], vetoes, _unseen_in(story, lines), ran
        )
        crashed = (each.event for each in story.own(Request) if (each.event.status or 0) >= 500)
        seen.failure = next((describe(each, story) for each in crashed), "")
        if with_view:
            title = step_in_words(move[-1])
            seen.view = step_view("", title.partition(" ")[0], title, story, story.started_at, None, None)
            [seen.view.after] = self.album.keep(
                [await picture_of(tab, self.album) if is_on_page else None], has_passed=False
            )
        return seen
