"""The crawl of one open tab: clicks each control, page after page of one origin, and reports what goes wrong."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urljoin, urlsplit

from reticle._origins import origin_of
from reticle.host.crawl.controls import LOGS_OUT, controls_of, label
from reticle.host.engine.clauses.settled import SettledClause
from reticle.host.engine.decision import Case
from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.events import BACKGROUND, RouteChange
from reticle.host.session.act import perform
from reticle.host.session.navigate import navigate
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.tab import Tab
from reticle.host.session.wait import await_requests, judge
from reticle.host.timeline.requests import route_of

_KINDS = {
    "request-failed": "failed-request", "write-refused": "failed-request", "read-refused": "failed-request",
    "console-error": "console-error", "uncaught-error": "console-error",
}  # fmt: skip
_NOT_ANOMALIES = (
    "no-effect",
    "third-party-failed",
    "repeated-query",
    "evidence-lost",
    "write-pending",
    "partial-failure",
)
_COUNTED = {"console-error": "consoleErrors", "failed-request": "failedRequests", "dead-control": "deadControls"}
_REACH_MS = 500
_WAIT_MS = 4000


def _shape(url: str) -> str:
    """Records that differ by their id alone have the same page."""
    address = urlsplit(url)
    return re.sub(r"\d+", "0", address.path + (address.fragment if address.fragment.startswith(("/", "!")) else ""))


def _did_nothing(performed: Performed, control: Json, case: Case) -> bool:
    # A reset button only clears fields.
    if performed.effect.value_changed or control.get("attrs", {}).get("type") == "reset" or case.story.page.scheduled:
        return False
    if {"checked", "selected", "pressed"} & set(control["states"]) or {"aria-current", "aria-selected"} & set(
        control.get("attrs", {})
    ):
        return False
    own = (seen.event for seen in case.story.events if seen.cause != "ambient" and not seen.event.from_poll)
    quiet = set(BACKGROUND) - {"scroll.position"}
    return all(event.type in quiet or (isinstance(event, RouteChange) and event.to.endswith("#")) for event in own)


@dataclass
class TabCrawl:
    tab: Tab
    max_steps: int
    settle_ms: int
    scope: str | None
    confirm_dangerous: bool
    progress: Callable[[Json], None]
    _pages: dict[str, str] = field(default_factory=dict)
    _found: set[tuple[str, ...]] = field(default_factory=set)
    _tried: set[tuple[str, ...]] = field(default_factory=set)
    _skipped: Counter[str] = field(default_factory=Counter)
    _visited: list[str] = field(default_factory=list)
    _anomalies: list[Json] = field(default_factory=list)

    def _keyed(self, controls: list[Json]) -> dict[tuple[str, ...], Json]:
        """A link is the same wherever it stands. Of other look-alikes on a page, each counts."""
        keyed: dict[tuple[str, ...], Json] = {}
        seen = Counter[str]()
        for control in [each for each in controls if not each.get("field")]:
            href = control.get("attrs", {}).get("href", "#")
            seen[label(control)] += 1
            leads_away = not href.startswith(("#", "javascript:")) or href.startswith(("#/", "#!"))
            place = (_shape(self.tab.url), label(control), str(min(seen[label(control)], 3)))
            keyed.setdefault((_shape(urljoin(self.tab.url, href)),) if leads_away else place, control)
        return keyed

    def _why_not(self, control: Json, origin: str) -> str | None:
        attrs = control.get("attrs", {})
        href = attrs.get("href", "")
        if LOGS_OUT.search(f"{label(control)} {href}"):
            return "log out"
        if control.get("dangerous") and not self.confirm_dangerous:
            return "destructive"
        leaves = not href.startswith("javascript:") and origin_of(urljoin(self.tab.url, href)) != origin
        return (
            "disabled"
            if "disabled" in control["states"]
            else "leave the page"
            if leaves or "download" in attrs or attrs.get("target") == "_blank"
            else None
        )

    async def _click(self, control: Json) -> tuple[Performed, Case]:
        performed = await perform(
            self.tab, Intent({"ref": control["ref"]}, "click", {"confirmDangerous": self.confirm_dangerous}, _REACH_MS)
        )
        quiet = SettledClause(kind="settled", quiet_ms=self.settle_ms)
        return performed, await judge(self.tab, quiet, performed.window, timeout_ms=_WAIT_MS, acted=performed.acted)

    def _note(self, kind: str, control: Json, page: str, detail: str, server_source: str | None = None) -> None:
        if not any(
            (each["kind"], each.get("detail")) == (kind, detail) and kind != "dead-control" for each in self._anomalies
        ):
            own = {"kind": kind, "ref": control["ref"], "desc": label(control), "page": page}
            self._anomalies.append(
                own | compact(detail=detail, source=control.get("source"), serverSource=server_source)
            )

    async def _try(self, control: Json) -> bool:
        """Returns whether the control could be clicked."""
        page = route_of(self.tab.url)
        try:
            performed, case = await self._click(control)
            if performed.dispatched and _did_nothing(performed, control, case):
                again, second = await self._click(control)
                if _did_nothing(again, control, second):
                    self._note("dead-control", control, page, "two clicks caused nothing")
        except ToolError as error:
            if error.code not in ("stale_ref", "document_gone", "destructive_control"):
                raise
            return False
        for finding in [each for each in case.findings if each.kind not in _NOT_ANOMALIES]:
            self._note(_KINDS.get(finding.kind, finding.kind), control, page, str(finding), finding.server_source)
        if performed.dispatched:
            self._visited.append(f"{label(control)} on {page}")
            self.progress({"done": len(self._visited), "total": self.max_steps, "message": self._visited[-1]})
        return performed.dispatched

    async def _open(self, url: str) -> bool:
        same_document = urldefrag(url).url == urldefrag(self.tab.url).url and "#" in url
        arrival = await navigate(self.tab, None if same_document and url == self.tab.url else url)
        await await_requests(self.tab, arrival.window, _WAIT_MS)
        return arrival.confirmed and _shape(self.tab.url) == _shape(url)

    async def _page(self, url: str, origin: str) -> None:
        is_fresh = True
        while True:
            if (self.tab.gone or _shape(self.tab.url) != _shape(url)) and not await self._open(url):
                return
            keyed = self._keyed(await controls_of(self.tab, self.scope))
            self._found |= set(keyed)
            # Buttons come first: a link only leads away.
            key = min(
                (each for each in keyed if each not in self._tried), key=lambda each: len(each) == 1, default=None
            )
            if key is None or len(self._visited) >= self.max_steps:
                return
            why_not = self._why_not(keyed[key], origin)
            clicked = not why_not and await self._try(keyed[key])
            if not why_not and not clicked and not is_fresh:
                await self._open(url)  # What an earlier click opened may be in the way.
                is_fresh = True
                continue
            self._tried.add(key)
            self._skipped.update([] if clicked else [why_not or "out of reach"])
            is_fresh &= not clicked
            if origin_of(self.tab.url) == origin and not self.scope and not self.tab.gone:
                self._pages.setdefault(_shape(self.tab.url), self.tab.url)

    async def run(self) -> Json:
        await self.tab.ready()
        start, done = self.tab.url, 0
        self._pages[_shape(start)] = start
        while done < len(self._pages) and len(self._visited) < self.max_steps:
            await self._page(list(self._pages.values())[done], origin_of(start))
            done += 1
        if self.tab.url != start or self.tab.gone:
            await self._open(start)
        counts = Counter(_COUNTED.get(each["kind"], "contradictions") for each in self._anomalies)
        truncated = bool(self._found - self._tried) or done < len(self._pages)
        skipped = ", ".join(f"{count} ({why})" for why, count in self._skipped.items())
        return {
            "interactiveFound": len(self._found),
            "stepsRun": len(self._visited),
            "visited": self._visited,
            "anomalies": self._anomalies,
            "counts": {name: counts[name] for name in (*_COUNTED.values(), "contradictions")},
            "truncated": truncated and len(self._visited) >= self.max_steps,
            **compact(
                coverageNote=skipped and f"Not clicked: {skipped}.",
                note=not self._visited and "Nothing was clicked, so nothing was learnt.",
            ),
        }
