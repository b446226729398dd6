"""Reads a predicate, and says what the kinds of clause offer."""

import json
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationError, WithJsonSchema

from reticle.host.engine.clauses import KINDS
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.logic import AllOf
from reticle.host.engine.clauses.settled import SettledClause
from reticle.host.engine.clauses.unsupported import UnsupportedClause
from reticle.host.errors import Json
from reticle.host.protocol.model import describe_mistake, field_names
from reticle.host.timeline.story import Story

MAX_DEPTH = 16
MAX_CLAUSES = 100
EXAMPLE = '{"kind":"net","method":"POST","urlContains":"/tasks","status":201}'


def _parse(raw: Any) -> Clause:
    if not isinstance(raw, dict):
        raise ValueError("a predicate is an object with a `kind`")
    kind = raw.get("kind")
    if not isinstance(kind, str) or kind not in (*KINDS, "unhonoured"):
        raise ValueError(f"`kind` is {json.dumps(kind)}, and must be one of {', '.join(KINDS)}")
    model = KINDS.get(kind, UnsupportedClause)
    fields = model.spelled_out(raw)
    if fields.get("absent") and fields.get("count") is not None:
        raise ValueError(f"{kind}: `absent` and `count` cannot be used together")
    try:
        return model.model_validate(fields, context=_parse)
    except ValidationError as error:
        raise ValueError(f"{kind}: {describe_mistake(error, model)}") from None


def _check_size(raw: Any) -> None:
    level, clauses = [raw], 0
    for _ in range(MAX_DEPTH):
        clauses += len(level)
        inner = [each.get(key) for each in level if isinstance(each, dict) for key in ("predicates", "predicate")]
        level = [child for each in inner if each for child in (each if isinstance(each, list) else [each])]
    if level or clauses > MAX_CLAUSES:
        raise ValueError(f"a predicate may have {MAX_CLAUSES} clauses, nested {MAX_DEPTH} deep")


def parse_predicate(raw: Any) -> Clause:
    """Raises ValueError, with the valid fields and an example."""
    if isinstance(raw, Clause):
        return raw
    try:
        _check_size(raw)
        return _parse(raw)
    except ValueError as error:
        raise ValueError(f"{error}. A predicate looks like {EXAMPLE}") from None


def all_of(clauses: list[Clause]) -> Clause:
    return clauses[0] if len(clauses) == 1 else AllOf(kind="allOf", predicates=clauses)


def grammar() -> dict[str, list[str]]:
    return {kind: [name for name in field_names(model) if name != "kind"] for kind, model in KINDS.items()}


def grammar_in_brief() -> str:
    return " ".join(f"{kind}{{{','.join(model.advertised)}}}" for kind, model in KINDS.items() if model.advertised)


def stronger_clauses(story: Story) -> list[Json]:
    """The checks that a story would have met, best first."""
    clauses = [{"kind": kind, **fields} for kind, model in KINDS.items() for fields in model.proposals(story)]
    return [clause for index, clause in enumerate(clauses) if clause not in clauses[:index]]


SETTLED = SettledClause(kind="settled")
Predicate = Annotated[
    Clause,
    PlainValidator(parse_predicate),
    PlainSerializer(lambda clause: clause.to_json()),
    WithJsonSchema({"type": "object"}),
]
