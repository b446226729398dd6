"""What a check says that it expects, which is then no fault."""

import json

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.live import ShownClause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.outcome import wants_none
from reticle.host.protocol.events import Request

# Fewer letters than this may be in any message.
_SHORTEST_QUOTE = 4


def declaring(request: Request, required: list[Clause]) -> list[NetClause]:
    return [
        clause
        for clause in required
        if isinstance(clause, NetClause) and not wants_none(clause.count) and clause.fits(request)
    ]


def is_declared_failure(request: Request, required: list[Clause]) -> bool:
    return not request.ok and any(
        clause.status is not None or clause.ok is False for clause in declaring(request, required)
    )


def declares_body(request: Request, required: list[Clause]) -> bool:
    return any(clause.body_contains or clause.has("body_matches") for clause in declaring(request, required))


def wordings(required: list[Clause]) -> list[str]:
    """The words that the page must show."""
    shown = (clause for clause in required if isinstance(clause, ShownClause) and not clause.absent)
    return [clause.wording.casefold() for clause in shown if clause.wording]


def expects_message(message: str, required: list[Clause]) -> bool:
    """Only the whole of it will do: "Saved" is a part of "Not saved"."""
    whole = message.casefold().strip(" .!")
    return len(whole) >= _SHORTEST_QUOTE and any(whole in wording for wording in wordings(required))


def advice_to_declare(request: Request) -> str:
    clause = {"kind": "net", "method": request.method, "urlContains": request.path, "status": request.status}
    return f"if this is expected, add the clause {json.dumps(clause, separators=(',', ':'))}"
