"""How much a flow's checks can prove."""

from reticle.host.engine.clauses.base import Clause
from reticle.host.errors import Json, compact
from reticle.host.flows.model import Flow, check_of

ASSERTS_NOTHING = "it asserts nothing: give a step an `until`, or the flow a `success`"


def declares_something(clause: Clause | None) -> bool:
    return clause is not None and any(each.kind != "settled" and not each.children() for each in clause.walk())


def asserts_something(flow: Flow) -> bool:
    return any(map(declares_something, flow.checks()))


def assertions(flow: Flow) -> Json:
    checks = [check for check in map(check_of, flow.steps) if check and declares_something(check)]
    strong = any(check.is_consequence for check in flow.checks())
    grade = "asserted" if strong else "presence-only" if asserts_something(flow) else "assertion-free"
    warnings = {
        "presence-only": "It checks only what the page shows. Add a signal, db, net or state check.",
        "assertion-free": f"It can never pass: {ASSERTS_NOTHING}.",
    }
    return {
        "grade": grade,
        "hasConsequenceAssertion": strong,
        "totalSteps": len(flow.steps),
        "consequenceSteps": sum(check.is_consequence for check in checks),
        "weakSteps": sum(not check.is_consequence for check in checks),
        **compact(warning=warnings.get(grade)),
    }
