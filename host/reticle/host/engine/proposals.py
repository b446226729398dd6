"""The strongest checks that a window's evidence would have met."""

import re

from reticle.host.engine.evidence import Evidence
from reticle.host.engine.predicates import SETTLED
from reticle.host.engine.requests import is_first_party, is_write
from reticle.host.engine.server_clauses import WRITE_OPS
from reticle.host.errors import Json
from reticle.host.protocol.events import RouteChange, Signal, StateChange

_RECORD_ID = re.compile(r"(?<=/)[^/]*\d.*")
_HOUSEKEEPING = ("django_session", "django_admin_log")


def stronger_clauses(evidence: Evidence) -> list[Json]:
    """Best first."""
    clauses: list[Json] = [{"kind": "signal", "name": seen.event.name} for seen in evidence.own(Signal)]
    for handled in (each.handled for each in evidence.served if each.request.cause == "caused"):
        kept = (each for each in handled.sql if each.op in WRITE_OPS and each.committed and each.rows != 0)
        clauses += [
            {"kind": "db", "op": each.op, "table": each.table} for each in kept if each.table not in _HOUSEKEEPING
        ]
        clauses += [{"kind": "mail", "subjectContains": mail.subject} for mail in handled.mail]
    for request in (seen.event for seen in evidence.requests if seen.cause == "caused"):
        if request.ok and is_write(request) and is_first_party(request, evidence, SETTLED):
            path = _RECORD_ID.sub("", request.path)
            clauses.append({"kind": "net", "method": request.method, "urlContains": path, "status": request.status})
    for change in (seen.event for seen in evidence.own(StateChange)):
        if isinstance(change.value, int | str) and not evidence.redactor.is_sensitive(change.path):
            clauses.append({"kind": "state", "store": change.name, "path": change.path, "equals": change.value})
    clauses += [{"kind": "route", "pathname": seen.event.pathname} for seen in evidence.own(RouteChange)[-1:]]
    return [clause for index, clause in enumerate(clauses) if clause not in clauses[:index]]
