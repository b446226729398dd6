"""The flow file, format versions 1 and 3. Version 2 is the TypeScript Reticle's."""

import json
from collections.abc import Iterator
from datetime import date, datetime
from hashlib import sha256
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.signal import SignalClause
from reticle.host.engine.predicates import all_of
from reticle.host.errors import Json
from reticle.host.flows.anchors import Anchor
from reticle.host.flows.stored_checks import Check
from reticle.host.flows.variables import secret_name
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.locators import Source
from reticle.host.protocol.model import Strict, describe_mistake
from reticle.host.session.action_args import check_args
from reticle.host.session.destination import Destination
from reticle.host.session.direct_request import DirectRequest
from reticle.host.session.wait import MAX_WAIT_MS

VERSION = 1
NEWEST_VERSION = 3
"""Only a flow that needs it has it, so that older releases can read the others."""
NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
NOBODY = "nobody"
"""The actor who has not logged in."""
MAX_STEPS = 1000
_ARGS: dict[str, type[Strict]] = {"reticle_navigate": Destination, "reticle_request": DirectRequest}
_OLD_ARGS = {"target": "toRef"}
_OLD_SECRET = "<redacted: supply at replay>"


class Element(Strict):
    """What the anchor found when it was recorded. Replay uses it only to explain and repair a drift."""

    role: str
    name: str = ""
    source: Source | None = None


class Step(Strict):
    tool: Literal[
        "reticle_act",
        "reticle_act_and_wait",
        "reticle_act_sequence",
        "reticle_navigate",
        "reticle_assert",
        "reticle_request",
    ]
    actor: str | None = Field(None, alias="as", pattern=NAME)
    """The flow that logs in whoever takes this step, in a browser context of their own."""
    anchor: Anchor | None = None
    action: ActionName | None = None
    args: Json = {}
    expect: Check | None = None
    timeout_ms: int | None = Field(None, ge=0, le=MAX_WAIT_MS)
    horizon_ms: int | None = Field(None, ge=0, le=MAX_WAIT_MS)
    durable: bool = False
    degraded: bool = False
    since_step: int | None = Field(None, ge=0)
    """An assert reads the evidence from this step on, and otherwise that of the last action or navigation."""
    element: Element | None = None
    steps: list["Step"] = Field([], max_length=MAX_STEPS)

    @property
    def waits_for_signal(self) -> bool:
        return bool(self.anchor and self.anchor.kind == "signal" and not self.steps)

    @property
    def only_reads(self) -> bool:
        return self.tool == "reticle_assert" or self.waits_for_signal

    def _check_action(self) -> None:
        if not self.anchor or not self.action:
            raise ValueError(f"{self.tool} needs an `anchor` and an `action`")
        field = self.anchor.value or self.anchor.name or ""
        args = {
            _OLD_ARGS.get(key, key): f"{{{{env.{secret_name(field)}}}}}" if value == _OLD_SECRET else value
            for key, value in self.args.items()
        }
        # Consent is given for each run, never by a file.
        self.args = {key: value for key, value in check_args(self.action, args).items() if key != "confirmDangerous"}

    @model_validator(mode="after")
    def _fits_tool(self) -> Self:
        if bool(self.steps) != (self.tool == "reticle_act_sequence"):
            raise ValueError("reticle_act_sequence, and no other tool, needs `steps`")
        if any(step.steps for step in self.steps):
            raise ValueError("a sequence cannot hold a sequence")
        if any(step.actor or step.tool == "reticle_request" for step in self.steps):
            raise ValueError("`as` belongs on the sequence itself, and a request is no part of one")
        if self.tool in ("reticle_navigate", "reticle_assert", "reticle_request") and (self.anchor or self.action):
            raise ValueError(f"{self.tool} takes no `anchor` or `action`")
        if model := _ARGS.get(self.tool):
            try:
                model.model_validate(self.args)
            except ValidationError as error:
                raise ValueError(f"args: {describe_mistake(error, model)}") from None
        elif self.tool == "reticle_assert" and not self.expect:
            raise ValueError("reticle_assert needs `expect`")
        elif not self.steps and not self.only_reads:
            self._check_action()
        return self

    @property
    def request(self) -> DirectRequest | None:
        return DirectRequest.model_validate(self.args) if self.tool == "reticle_request" else None

    def __str__(self) -> str:
        return f"{self._words()} as {self.actor}" if self.actor else self._words()

    def _words(self) -> str:
        if self.request:
            return f"send {self.request}"
        if self.tool == "reticle_navigate":
            return "go to " + (self.args.get("url") or next(iter(self.args)))
        if self.steps:
            return ", ".join(map(str, self.steps))
        return f"{self.action or 'wait for'} {self.anchor}" if self.anchor else "assert"


class Quarantine(Strict):
    reason: str | None = None
    since: str | int | None = None
    owner: str | None = None
    until: str | int | None = None

    @model_validator(mode="after")
    def _ends_on_a_date(self) -> Self:
        self.has_ended()
        return self

    def has_ended(self) -> bool:
        if isinstance(self.until, int):
            return self.until < datetime.now().timestamp() * 1000
        return bool(self.until) and datetime.fromisoformat(self.until or "").date() < date.today()


class Flow(Strict):
    schema_url: str | None = Field(None, alias="$schema")
    version: Literal[1, 3]
    name: str = Field(pattern=NAME)
    origin: Literal["typescript"] | None = None
    """It was read from that tool's file, whose rule it keeps: a step may only look, if another proves something."""
    created_at: int | float
    intent: str | None = None
    status: Literal["active", "quarantined", "draft"] = "active"
    draft_reasons: list[str] = []
    quarantine: Quarantine | None = None
    labels: list[str] = []
    needs: list[str] = []
    start_path: str | None = None
    precondition: Check | None = None
    """Unless it holds on the start page, the flow cannot be verified."""
    steps: list[Step] = Field(max_length=MAX_STEPS)
    success: Check | None = None
    signal_timeout_ms: int | None = Field(None, ge=0, le=MAX_WAIT_MS)
    dynamic: list[Anchor | str] = []
    sources: list[str | Source] = []
    audit: str | None = Field(None, pattern=r"^(access|failure|race|growth) [A-Z]+ /")
    """The name of a finding. The flow fails while an audit of its steps finds that."""

    @model_validator(mode="after")
    def _looks_back_only(self) -> Self:
        for index, step in enumerate(self.steps):
            if step.since_step is not None and (step.since_step > index or not step.only_reads):
                raise ValueError(f"`steps[{index}].sinceStep` belongs on an assert, and must name an earlier step")
        return self

    @model_validator(mode="after")
    def _has_the_version_that_it_needs(self) -> Self:
        if self.audit or any(step.actor or step.request for step in self.steps):
            self.version = 3
        return self

    @property
    def actors(self) -> list[str]:
        return list(dict.fromkeys(step.actor for step in self.steps if step.actor))

    @property
    def prerequisites(self) -> list[str]:
        """The flows that are played before it: the logins of its actors, and those that it needs."""
        return list(dict.fromkeys([*(each for each in self.actors if each != NOBODY), *self.needs]))

    @property
    def left_out_because(self) -> str | None:
        held = self.quarantine
        is_held = held and held.reason and held.since and held.owner and not held.has_ended()
        return (
            "draft" if self.status == "draft" else "quarantined" if self.status == "quarantined" and is_held else None
        )

    @property
    def digest(self) -> str:
        """Of what it does."""
        spelt = self.to_json()
        return sha256(
            json.dumps(
                [spelt.get(each) for each in ("startPath", "needs", "steps", "success")], sort_keys=True
            ).encode()
        ).hexdigest()[:16]

    def leaves(self) -> Iterator[Step]:
        for step in self.steps:
            yield from step.steps or [step]

    def checks(self) -> list[Clause]:
        steps = [*self.steps, *(child for step in self.steps for child in step.steps)]
        return [*filter(None, map(check_of, steps)), *filter(None, [self.success])]

    def source_files(self) -> set[str]:
        places = [each.source for step in self.leaves() for each in (step.anchor, step.element) if each]
        return {each if isinstance(each, str) else each.file for each in [*self.sources, *places] if each}


def check_of(step: Step) -> Clause | None:
    signal = [SignalClause(kind="signal", name=step.anchor.name)] if step.anchor and step.waits_for_signal else []
    clauses: list[Clause] = [*signal, *filter(None, [step.expect])]
    return all_of(clauses) if clauses else None
