"""A finding as a flow, which fails for as long as the audit finds it."""

import re
import time

from reticle.host.audit.audit import Audit, AuditOptions
from reticle.host.errors import ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.store import FlowStore

_SECONDS = 120


def save_finding(store: FlowStore, name: str, flow: Flow) -> str:
    """`name` is the finding's, and `flow` the one whose step it is about. Returns the new flow's name."""
    own = re.sub(r"[^a-z0-9]+", "-", re.sub(r"<\w+>", "", f"audit {name}".lower()))[:64].strip("-")
    head = {"name": own, "createdAt": round(time.time() * 1000), "labels": ["audit"]}
    if own not in store.files():
        store.save(Flow.model_validate(flow.to_json() | head | {"intent": f"The audit finds no {name}", "audit": name}))
    return own


async def audit_again(runner: Runner, played: Played) -> None:
    """After a saved finding's steps have passed."""
    name = played.flow.audit or ""
    if not runner.pool.is_disposable:
        played.unmet = "it is an audit's, which needs a sealed stage"
        return
    audit = Audit(runner, [played.flow], AuditOptions(_SECONDS, [name.partition(" ")[0]], [name]))  # type: ignore[list-item]
    try:
        await audit.run()
    except ToolError as error:
        played.unmet = error.explained
        return
    trials = audit.trials
    if finding := trials.findings().get(name):
        played.cross_step = [{"kind": "audit", "counter": runner.redactor.text(finding.flaw.words)}]
        played.cross_status, played.cross_source = "error", finding.flaw.source
    elif why := trials.unknown.get(name) or next(iter(trials.not_tried.values()), None):
        played.unmet = f"the audit could not decide {name}: {why}"
    elif name not in trials.tried:
        played.unmet = f"its steps no longer lead to {name.partition(' ')[2]}; run `reticle audit --save` again"
