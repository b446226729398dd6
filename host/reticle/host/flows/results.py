"""What a replay came to, and the decision that follows from it."""

from dataclasses import dataclass, field

from reticle.host.engine.report import headline
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import Flow, Step
from reticle.host.flows.strength import ASSERTS_NOTHING, asserts_something
from reticle.host.footprints.compare import Difference
from reticle.host.footprints.model import Footprint
from reticle.host.lines.ran import Lines, Ran
from reticle.host.protocol.pictures import Picture
from reticle.host.protocol.viewer import StepView
from reticle.host.session.verify import Verdict

_MAX_WARNINGS = 10
_MAX_CHANGES = 100


def warnings_of(verdict: Verdict) -> list[Json]:
    return [finding.to_json() for finding in verdict.case.findings if finding.tier == "warning"]


@dataclass
class Row:
    index: int
    tool: str
    title: str
    anchor: str = ""
    status: str = "ok"
    page: str = ""
    duration_ms: int = 0
    window: tuple[int, int] | None = None
    verdict: Verdict | None = None
    error: str | None = None
    recovery: str | None = None
    drift: Json | None = None
    source: str | None = None
    """Where its control is written."""
    thrown_at: str | None = None
    warnings: list[Json] = field(default_factory=list)
    candidates: list[Json] = field(default_factory=list)
    """For a drift, the elements nearest to the anchor, each with an `anchor` of its own."""
    drifted: Step | None = None
    child: int = 0
    """Which step of a sequence ran last."""
    timeline: list[Json] = field(default_factory=list)

    def warn(self, verdict: Verdict) -> None:
        for warning in warnings_of(verdict):
            self.warnings += [] if warning in self.warnings else [warning]

    def take(self, verdict: Verdict) -> None:
        self.warn(verdict)
        self.verdict = verdict
        self.status = {"yes": "ok", "no": "error", "unknown": "unknown"}[verdict.decision.verified]
        self.error = None if verdict.is_yes else verdict.decision.because

    def refuse(self, error: ToolError, status: str = "error") -> None:
        self.status, self.error, self.recovery = status, str(error), error.recovery

    def to_json(self) -> Json:
        fields = self.verdict.to_json() if self.verdict else {}
        told = (
            ("verified", "verifiedReason")
            if self.status == "ok"
            else ("verified", "verifiedReason", "because", "verdict", "events")
        )
        return {
            "step": self.index,
            "tool": self.tool,
            "anchor": self.anchor,
            "ok": self.status == "ok",
            "durationMs": self.duration_ms,
            **{key: fields[key] for key in (*told, "contradictions", "serverSource") if key in fields},
            **compact(
                page=self.page,
                consequence=self.verdict and headline(self.verdict.case),
                error=self.error,
                drift=self.drift,
                thrownAt=self.thrown_at,
                warnings=self.warnings,
            ),
            **compact(
                source=self.status != "ok" and self.source,
                window=self.window and {"since": self.window[0], "until": self.window[1]},
            ),
        }

    def to_run_json(self) -> Json:
        whole = self.verdict.to_json() if self.verdict else {}
        return {
            **whole,
            **self.to_json(),
            "title": self.title,
            "status": self.status,
            **compact(source=self.source, timeline=self.timeline),
        }


@dataclass
class Played:
    flow: Flow
    rows: list[Row] = field(default_factory=list)
    could_not_run: ToolError | None = None
    unmet: str | None = None
    """Why it proves nothing, though no step failed."""
    cross_step: list[Json] = field(default_factory=list)
    cross_status: str = "ok"
    cross_source: str | None = None
    start_warnings: list[Json] = field(default_factory=list)
    duration_ms: int = 0
    unique: str = ""
    browser_state: Json | None = None
    screenshot: bytes | None = None
    endpoints: list[tuple[str, str]] = field(default_factory=list)
    """The method and path of each first-party request that its steps caused."""
    mock_hits: int = 0
    ran: Ran | None = None
    ran_before_failing: Lines = field(default_factory=dict)
    is_traced: bool = False
    accepted: Footprint | None = None
    """What its footprint will be compared with, and must be masked like."""
    footprint: Footprint | None = None
    changes: list[Difference] = field(default_factory=list)
    """From its accepted footprint."""
    remarks: list[Json] = field(default_factory=list)
    is_witnessed: bool = False
    views: list[StepView] = field(default_factory=list)
    pictures: list[Picture | None] = field(default_factory=list)
    """One before each view, and one at the end."""

    @property
    def bad_row(self) -> Row | None:
        return next((row for row in self.rows if row.status != "ok"), None)

    @property
    def status(self) -> str:
        of_all = "unknown" if self.unmet else self.cross_status
        own = "error" if self.could_not_run else self.bad_row.status if self.bad_row else of_all
        return "changed" if own == "ok" and self.changes else own

    @property
    def unverifiable(self) -> str | None:
        if self.status == "unknown":
            return self.what_changed
        return ASSERTS_NOTHING if self.status == "ok" and not asserts_something(self.flow) else None

    @property
    def passed(self) -> bool:
        return self.status == "ok" and not self.unverifiable

    @property
    def what_changed(self) -> str:
        if self.could_not_run:
            return str(self.could_not_run)
        if row := self.bad_row:
            return f"step {row.index} ({row.title}): {row.error}"
        if self.changes:
            first, more = self.changes[0], len(self.changes) - 1
            sides = {"no longer": first.was, "now": first.now}
            said = "; ".join(f"{word} `{each.text[:300]}`" for word, each in sides.items() if each)
            said = f"`{first.now.text[:300]}` has moved" if first.now and first.is_reordered else said
            return f"its footprint differs at {first.section.key}: {said}" + f" (and {more} more)" * bool(more)
        return self.unmet or "; ".join(
            each["counter"] + f" ({each.get('detail')})" * ("detail" in each) for each in self.cross_step
        )

    def warnings(self) -> list[Json]:
        """Each once, with the first step that met it. Those of the start page have no step."""
        found = [
            *self.remarks,
            *self.start_warnings,
            *({**each, "step": row.index} for row in self.rows for each in row.warnings),
        ]
        first: dict[tuple[str, str], Json] = {}
        for each in found:
            first.setdefault((each["kind"], each["counter"]), each)
        return list(first.values())[:_MAX_WARNINGS]

    def _next_action(self) -> str:
        row = self.bad_row
        if self.could_not_run or (row and row.recovery):
            return self.could_not_run.recovery if self.could_not_run else (row and row.recovery) or ""
        if self.status == "drift":
            return (
                f'If the change is meant, run reticle_verify {{"action":"heal","flowName":"{self.flow.name}"}}; '
                f"else restore the control."
            )
        if self.status == "changed":
            return f"If each difference is meant, run `reticle accept {self.flow.name}`; else fix the app."
        if self.status == "unknown":
            return "Nothing is proved. Do what the message says, then replay."
        return "Fix the app, then replay. Do not weaken the check."

    def decision(self) -> Json | None:
        if self.status == "ok":
            return (
                {"verdict": "pass", "summary": f"{len(self.flow.steps)} steps replayed", "nextAction": "none"}
                if self.passed
                else None
            )
        row = self.bad_row
        shown = row.to_json() if row else {}
        nearest = row and row.drift and row.drift["nearest"]
        return {
            "verdict": self.status if self.status in ("drift", "changed") else "fail",
            "summary": "it could not run"
            if self.could_not_run
            else f"{self.status} at step {row.index}"
            if row
            else "its footprint differs"
            if self.changes
            else "it proves nothing"
            if self.unmet
            else "its steps contradict it",
            "whatChanged": self.what_changed,
            **compact(
                whereInSource=shown.get("serverSource")
                or shown.get("thrownAt")
                or shown.get("source")
                or next((each.source for each in self.changes), self.cross_source),
                suggestedFix=nearest and f"rebind the step to {nearest}",
            ),
            "nextAction": self._next_action(),
        }

    def to_json(self) -> Json:
        row, error = self.bad_row, self.could_not_run
        left = len(self.flow.steps) - row.index - 1 if row else 0
        return {
            "name": self.flow.name,
            "status": self.status,
            "steps": [each.to_json() for each in self.rows],
            **compact(
                halted=row and left > 0 and {"atStep": row.index, "notAttempted": left},
                error=error and {"code": error.code, "message": error.explained},
                unverifiable=self.unverifiable and {"reason": self.unverifiable},
                crossStep=self.cross_step,
                changed=[each.to_json() for each in self.changes[:_MAX_CHANGES]],
                warnings=self.warnings(),
                decision=self.decision(),
            ),
        }

    def to_run_json(self) -> Json:
        unreached = [f"{index}: {step}" for index, step in enumerate(self.flow.steps) if index >= len(self.rows)]
        return {
            **self.to_json(),
            "passed": self.passed,
            "durationMs": self.duration_ms,
            "steps": [row.to_run_json() for row in self.rows],
            **compact(intent=self.flow.intent, notReached=unreached, couldNotRun=bool(self.could_not_run)),
        }
