"""The `steps` of reticle_act: several actions in one call, each with a check if it wants one."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import model_validator

from reticle.host.engine.decision import Decision, build_case
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.predicates import SETTLED, Predicate
from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.model import field_names
from reticle.host.session.act import perform
from reticle.host.session.performed import Performed
from reticle.host.session.tab import Tab
from reticle.host.session.verify import Verdict, act_and_judge
from reticle.host.session.wait import DEFAULT_HORIZON_MS, await_requests
from reticle.host.timeline.causes import Window
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.tools.call import Call
from reticle.host.tools.moves import Move

_SAID = ("verified", "verifiedReason", "because", "contradictions", "serverSource")


class SequenceStep(Move):
    expect: Predicate | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather_flat_args(cls, raw: Any) -> Any:
        if not isinstance(raw, dict) or not isinstance(raw.get("args", {}), dict):
            return raw
        own = {key: value for key, value in raw.items() if key in field_names(cls)}
        return {**own, "args": {**{key: raw[key] for key in raw if key not in own}, **raw.get("args", {})}}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        return self.check()


@dataclass
class Batch:
    call: Call
    tab: Tab
    steps: list[SequenceStep]
    timeout_ms: int
    goes_on: bool
    """Also after a check has missed."""
    _done: list[tuple[SequenceStep, Performed, Verdict | None]] = field(default_factory=list)
    _effects: list[Json] = field(default_factory=list)
    _rows: list[Json] = field(default_factory=list)

    @property
    def _has_checks(self) -> bool:
        return any(step.expect for step in self.steps)

    async def _take(self, written: SequenceStep, step: SequenceStep) -> bool:
        """Returns whether to go on. Raises ToolError if nothing was sent."""
        intent, verdict = step.intent(self.call, self.timeout_ms), None
        if step.expect:
            intent = replace(intent, known_assets=self.call.workspace.feed.known_assets)
            performed, verdict = await act_and_judge(self.tab, intent, step.expect, horizon_ms=DEFAULT_HORIZON_MS)
            await self.call.workspace.feed.judged(self.tab, verdict, performed)
            story, more = verdict.case.story, _said(verdict)
        else:
            performed = await perform(self.tab, intent)
            story, in_time = await await_requests(self.tab, performed.window, self.timeout_ms)
            more = compact(timedOut=not in_time)
        self._done.append((written, performed, verdict))
        self._effects.append(performed.full_effect(story))
        self._rows.append(performed.row() | more)
        return self.goes_on or not verdict or verdict.is_yes

    async def _record(self) -> None:
        if not (recording := self.call.client.recording) or not self._done:
            return
        if not self._has_checks:
            done = [(step.args, performed) for step, performed, _ in self._done]
            await recording.sequence(self.tab, done, self.tab.last_window)
            return
        for step, performed, verdict in self._done:
            if verdict:
                await recording.judged(self.tab, step.args, performed, step.expect, verdict, {})
            else:
                await recording.acted(self.tab, step.args, performed)

    def _verdict(self) -> Json:
        """The worst of the checks. A failure in a step that has none counts too."""
        verdicts = [verdict for _, _, verdict in self._done if verdict]
        if self._done:
            declared = [each.case.predicate for each in verdicts]
            whole = build_case(SETTLED, self.tab.story(self.tab.last_window), Deadlines(0, 0), declared)
            against = whole.first("veto") or whole.first("doubt")
            verdicts += [Verdict(whole, _against(against))] if against else []
        worst = min(verdicts, key=lambda each: ("no", "unknown", "yes").index(each.decision.verified), default=None)
        unsent = next((index for index, row in enumerate(self._rows) if not row["dispatched"]), None)
        if worst and (not worst.is_yes or unsent is None):
            return _said(worst)
        return {"verified": "unknown", "verifiedReason": "inconclusive", "because": f"step {unsent} was not sent"}

    async def run(self) -> Json:
        since, live, stopped_at = self.tab.cursor(), list(map(self.call.resolved, self.steps)), None
        for index, (written, step) in enumerate(zip(self.steps, live, strict=True)):
            try:
                stopped_at = None if await self._take(written, step) else index
            except ToolError as error:
                refusal = {**error.to_json(), **compact(timedOut=error.code == "target_not_found")}
                self._rows.append({**compact(ref=step.ref), "action": step.action, "dispatched": False, **refusal})
                stopped_at = index
            if stopped_at is not None:
                break
        done, rows = [performed for _, performed, _ in self._done], self._rows
        if done:
            self.tab.last_window = Window(since, [action for each in done for action in each.window.actions])
        await self._record()
        result = {
            "since": since,
            "dispatched": any(each.dispatched for each in done),
            "completed": len(done),
            **({"stalled_at": len(done)} if len(done) < len(rows) else {}),
            "result": {
                "ok": all(row["dispatched"] for row in rows),
                "count": len(done),
                "effects": self._effects,
                "steps": rows,
            },
        }
        if not self._has_checks:
            return result
        tail = [step.to_json() for step in self.steps[len(done) :]]
        return {
            **self._verdict(),
            **self.tab.stage_field,
            **({} if stopped_at is None else {"stopped_at": stopped_at, "tail": tail}),
            **result,
        }


def _said(verdict: Verdict) -> Json:
    return {key: value for key, value in verdict.to_json().items() if key in _SAID}


def _against(finding: Finding) -> Decision:
    if finding.tier == "veto":
        return Decision("no", "contradicted", str(finding))
    reason = "stage_refused" if finding.kind == "stage-refused" else "evidence_incomplete"
    return Decision("unknown", reason, str(finding))
