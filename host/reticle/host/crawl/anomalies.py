"""What one click shows to be wrong, as the crawl in one tab reports it."""

from collections import Counter
from dataclasses import dataclass, field

from reticle.host.crawl.controls import label
from reticle.host.engine.decision import Case
from reticle.host.errors import Json, compact
from reticle.host.protocol.events import BACKGROUND, RouteChange
from reticle.host.session.performed import Performed

_KINDS = {
    "request-failed": "failed-request", "write-refused": "failed-request", "read-refused": "failed-request",
    "console-error": "console-error", "uncaught-error": "console-error",
}  # fmt: skip
_HARMLESS = ("no-effect", "third-party-failed", "repeated-query", "evidence-lost", "write-pending", "partial-failure")
_COUNTED = {"console-error": "consoleErrors", "failed-request": "failedRequests", "dead-control": "deadControls"}


def did_nothing(performed: Performed, control: Json, case: Case) -> bool:
    attrs = control.get("attrs", {})
    # A reset button only clears fields.
    if performed.effect.value_changed or attrs.get("type") == "reset" or case.story.page.scheduled:
        return False
    if {"checked", "selected", "pressed"} & set(control["states"]) or {"aria-current", "aria-selected"} & set(attrs):
        return False
    own = (seen.event for seen in case.story.events if seen.cause != "ambient" and not seen.event.from_poll)
    quiet = set(BACKGROUND) - {"scroll.position"}
    return all(event.type in quiet or (isinstance(event, RouteChange) and event.to.endswith("#")) for event in own)


@dataclass
class Anomalies:
    found: list[Json] = field(default_factory=list)

    def _add(self, kind: str, control: Json, page: str, detail: str, server_source: str | None = None) -> None:
        own = {"kind": kind, "ref": control["ref"], "desc": label(control), "page": page}
        self.found.append(own | compact(detail=detail, source=control.get("source"), serverSource=server_source))

    def add_dead(self, control: Json, page: str) -> None:
        self._add("dead-control", control, page, "two clicks caused nothing")

    def add_findings(self, control: Json, page: str, case: Case) -> None:
        for finding in case.findings:
            kind = _KINDS.get(finding.kind, finding.kind)
            is_known = any((each["kind"], each.get("detail")) == (kind, str(finding)) for each in self.found)
            if finding.kind not in _HARMLESS and not is_known:
                self._add(kind, control, page, str(finding), finding.server_source)

    def counts(self) -> Json:
        counts = Counter(_COUNTED.get(each["kind"], "contradictions") for each in self.found)
        return {name: counts[name] for name in (*_COUNTED.values(), "contradictions")}
