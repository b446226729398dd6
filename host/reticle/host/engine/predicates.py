"""The predicate grammar."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)

from reticle.host.engine.matching import check_pattern
from reticle.host.errors import Json
from reticle.host.protocol.locators import Locator
from reticle.host.protocol.model import Strict, describe_mistake, field_names

MAX_DEPTH = 16
MAX_CLAUSES = 100
EXAMPLE = '{"kind":"net","method":"POST","urlContains":"/tasks","status":201}'


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("a blank text would match anything")
    return text


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Pattern = Annotated[Any, AfterValidator(check_pattern)]
Text = Annotated[str, AfterValidator(_not_blank)]
Count = Annotated[int, Field(ge=0, strict=True)]
ElementState = Literal[
    "present", "visible", "hidden", "enabled", "disabled", "checked", "expanded", "focused", "inViewport", "pressed"
]


class Clause(Strict):
    kind: str
    aliases: ClassVar[dict[str, str]] = {}

    def has(self, field: str) -> bool:
        """Tells `equals: null` from no `equals`."""
        return field in self.model_fields_set

    def children(self) -> list["Clause"]:
        return []

    def walk(self) -> Iterator["Clause"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def required(self) -> Iterator["Clause"]:
        """The clauses that must all hold: those at the top, or under `allOf`."""
        yield self

    @cached_property
    def key(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False, separators=(",", ":"))


class EventClause(Clause):
    since: int | None = None


class LiveClause(Clause):
    """Read from the page as it is now."""

    absent: bool = False


class SignalClause(EventClause):
    aliases = {"data": "dataMatches"}
    name: Text | None = None
    data_matches: Pattern = None
    count: Count | None = None
    ambient: bool = False


class NetClause(EventClause):
    aliases = {"url": "urlContains"}
    method: Text | None = None
    url_contains: str | None = None
    status: int | None = None
    ok: bool | None = None
    count: Count | None = None
    body_contains: Text | None = None
    body_matches: Pattern = None
    request_body_contains: Text | None = None
    request_body_matches: Pattern = None
    ambient: bool = False


class RouteClause(EventClause):
    aliases = {"path": "pathname", "url": "contains", "urlContains": "contains", "pathContains": "contains"}
    pathname: Text | None = None
    contains: Text | None = None


class ConsoleClause(EventClause):
    aliases = {"textContains": "contains"}
    level: Annotated[Literal["log", "info", "warn", "error", "debug"], BeforeValidator(_lowered)] | None = None
    contains: str | None = None
    absent: bool = False


class AnimationClause(EventClause):
    name: str | None = None
    target: str | None = None
    completed: bool | None = None


class StateClause(Clause):
    path: str
    store: str | None = None
    equals: Pattern = None


class StorageClause(LiveClause):
    area: Literal["local", "session", "cookies"]
    storage_key: str = Field(alias="key")
    equals: Pattern = None


class ElementClause(LiveClause):
    query: Locator
    state: ElementState | None = None


class TextClause(LiveClause):
    aliases = {"text": "contains", "value": "contains", "query": "contains"}
    contains: Text
    visible: bool | None = None
    scope: str | None = None
    count: Count | None = None
    ignore_case: bool = False


class ServerClause(Clause):
    absent: bool = False


class DbClause(ServerClause):
    op: Annotated[Literal["insert", "update", "delete", "select"], BeforeValidator(_lowered)] | None = None
    table: Text | None = None
    count: Count | None = None


class LogClause(ServerClause):
    level: Annotated[Literal["warn", "warning", "error", "critical"], BeforeValidator(_lowered)] | None = None
    contains: str | None = None


class MailClause(ServerClause):
    to: Text | None = None
    subject_contains: str | None = None
    count: Count | None = None


class SettledClause(Clause):
    quiet_ms: int = Field(500, ge=0, le=60000)


def _parse_child(raw: Any) -> Clause:
    return raw if isinstance(raw, Clause) else _parse(raw)


_Child = Annotated[Clause, PlainValidator(_parse_child), PlainSerializer(lambda clause: clause.to_json())]


class AnyOf(Clause):
    aliases = {"of": "predicates"}
    predicates: list[_Child] = Field(min_length=1)

    def children(self) -> list[Clause]:
        return self.predicates


class AllOf(Clause):
    aliases = {"of": "predicates"}
    predicates: list[_Child] = Field(min_length=1)

    def children(self) -> list[Clause]:
        return self.predicates

    def required(self) -> Iterator[Clause]:
        for child in self.predicates:
            yield from child.required()


class Not(Clause):
    aliases = {"of": "predicate"}
    predicate: _Child

    def children(self) -> list[Clause]:
        return [self.predicate]


KINDS: dict[str, type[Clause]] = {
    "signal": SignalClause, "net": NetClause, "state": StateClause, "storage": StorageClause, "db": DbClause,
    "log": LogClause, "mail": MailClause, "route": RouteClause, "element": ElementClause, "text": TextClause,
    "console": ConsoleClause, "animation": AnimationClause, "settled": SettledClause,
    "allOf": AllOf, "anyOf": AnyOf, "not": Not,
}  # fmt: skip


def _canonical(raw: Json, aliases: dict[str, str]) -> Json:
    fields: Json = {}
    for key, value in raw.items():
        name = aliases.get(key, key)
        if name in fields:
            raise ValueError(f"`{name}` is given twice, under different names")
        fields[name] = value
    return fields


def _parse(raw: Any) -> Clause:
    if not isinstance(raw, dict):
        raise ValueError("a predicate is an object with a `kind`")
    fields = _canonical(raw, {"type": "kind"})
    kind = fields.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"`kind` is {json.dumps(kind)}, and must be one of {', '.join(KINDS)}")
    model = KINDS[kind]
    fields = _canonical(fields, model.aliases)
    if flat := {key: fields.pop(key) for key in field_names(Locator) if model is ElementClause and key in fields}:
        query = fields.get("query", {})
        fields["query"] = {**query, **flat} if isinstance(query, dict) else query
    if fields.get("absent") and fields.get("count") is not None:
        raise ValueError(f"{kind}: `absent` and `count` cannot be used together")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise ValueError(f"{kind}: {describe_mistake(error, model)}") from None


def _check_size(raw: Any) -> None:
    level, clauses = [raw], 0
    for _ in range(MAX_DEPTH):
        clauses += len(level)
        inner = [each.get(key) for each in level if isinstance(each, dict) for key in ("predicates", "predicate", "of")]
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


SETTLED = SettledClause(kind="settled")
Predicate = Annotated[
    Clause,
    PlainValidator(parse_predicate),
    PlainSerializer(lambda clause: clause.to_json()),
    WithJsonSchema({"type": "object"}),
]
