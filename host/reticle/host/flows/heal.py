"""Rebinds a flow's lost anchors, and proves the repair before it is written."""

from reticle.host.errors import Json
from reticle.host.flows.model import Element, Flow, Step, check_of
from reticle.host.flows.results import Played, Row
from reticle.host.flows.runner import Runner
from reticle.host.flows.secret_variables import SecretVariables

MIN_CONFIDENCE = 0.5
_SAME_LINE = 0.9
_SAME_NAME = 0.8
_TIE = 0.05
_MAX_REPAIRS = 10


def _best(row: Row) -> tuple[Json, float] | None:
    """The one element of the same role that is most like the lost one."""
    step = row.drifted
    assert step and step.anchor
    role = step.element.role if step.element else step.anchor.role
    line = step.anchor.source or (step.element and step.element.source)

    # Role and name say more than a test id that merely looks like the lost one.
    namesakes = [each for each in row.candidates if each.get("namesake")]

    def confidence(candidate: Json) -> float:
        same_line = bool(line and line.line) and candidate.get("source") == str(line)
        return max(float(candidate.get("similarity", 0)), _SAME_LINE * same_line, _SAME_NAME * (len(namesakes) == 1))

    of_role = [each for each in namesakes or row.candidates if role in (None, each["role"])]
    ranked = sorted(of_role, key=confidence, reverse=True)
    scores = [*map(confidence, ranked), 0, 0]
    return (ranked[0], scores[0]) if scores[0] >= MIN_CONFIDENCE and scores[0] - scores[1] >= _TIE else None


def _lost_step(flow: Flow, row: Row) -> Step:
    step = flow.steps[row.index]
    return step.steps[row.child] if step.steps else step


def _can_be_proved(flow: Flow, index: int) -> bool:
    later = [check_of(leaf) for step in flow.steps[index:] for leaf in (step, *step.steps)]
    return any(check.is_consequence for check in [*later, flow.success] if check)


def _rebind(runner: Runner, flow: Flow, played: Played, row: Row, candidate: Json) -> Json:
    step, secret_variables = _lost_step(flow, row), SecretVariables(played.unique, runner.redactor, runner.env)
    before, anchor = str(step.anchor), candidate["anchor"]
    step.anchor = anchor.model_validate(secret_variables.substitute(anchor.to_json()))
    step.element = Element.model_validate(
        {
            **(step.element.to_json() if step.element else {}),
            "role": candidate["role"],
            "name": secret_variables.substitute(candidate["name"]),
        }
    )
    if flow.steps[row.index].steps and row.child == 0:
        flow.steps[row.index].anchor = step.anchor
    return {"step": row.index, "from": before, "to": str(step.anchor)}


async def _repair(runner: Runner, flow: Flow, apply: bool, proposals: list[Json]) -> tuple[str, str]:
    played = await runner.play_afresh(flow)
    while (row := played.bad_row) and row.drift and len(proposals) < _MAX_REPAIRS:
        best = None if row.drift.get("ambiguous") or any(each["to"] == row.anchor for each in proposals) else _best(row)
        if best is None:
            return "unhealable", f"{played.what_changed}, and no one element is clearly its successor"
        proposals.append({**_rebind(runner, flow, played, row, best[0]), "confidence": best[1]})
        if not _can_be_proved(flow, row.index):
            return "unfalsifiable", "no signal, db, net or state check follows that step, so a repair cannot be proved"
        if not apply:
            return "drift", "this is only proposed; repeat with apply: true to prove and write it"
        played = await runner.play_afresh(flow)
    if played.could_not_run or (played.status != "ok" and not proposals):
        return "error", f"it fails for another reason than a lost anchor: {played.what_changed}"
    if not proposals:
        return "nothing_to_heal", "every anchor resolves"
    if not played.passed:
        return "consequence_broken", f"with the new anchor, {played.what_changed}"
    return "healed", f"the repaired flow passed and was written; the old one is in {runner.store.save(flow)}"


async def heal(runner: Runner, flow: Flow, *, apply: bool) -> Json:
    proposals: list[Json] = []
    status, message = await _repair(runner, flow.model_copy(deep=True), apply, proposals)
    changed = [{key: each[key] for key in ("step", "from", "to")} for each in proposals] if status == "healed" else []
    return {
        "flowName": flow.name,
        "status": status,
        "applied": bool(changed),
        "proposals": proposals,
        "changed": changed,
        "message": message,
    }
