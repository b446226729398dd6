"""Fills a form and sends it."""

import base64
from dataclasses import dataclass

from reticle._project import Project
from reticle.host.crawl.lessons import Message
from reticle.host.crawl.places import Step
from reticle.host.crawl.values import Rules, Value, fitting_value
from reticle.host.crawl.walker import Outcome, OutOfReach, Walker
from reticle.host.errors import Json, ToolError
from reticle.host.flows.uploads import keep_upload
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.events import Alarm, InvalidField
from reticle.host.protocol.survey import Offer, Surveyed

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
_GONE = ("stale_ref", "action_not_applicable", "target_not_found")


def plain_values(fields: list[Offer], rules: list[Rules], tag: str) -> list[Value]:
    values = [fitting_value(field, own, tag) for field, own in zip(fields, rules, strict=True)]
    chosen = {each.attrs.get("name") for each in fields if each.attrs.get("type") == "radio" and each.checked}
    for at, field in enumerate(fields):
        if rules[at].kind == "radio":
            values[at] = None if field.attrs.get("name") in chosen else True
            chosen.add(field.attrs.get("name"))
    return values


@dataclass
class Filler:
    walker: Walker
    project: Project

    def _file(self, field: Offer) -> Json:
        accept = field.attrs.get("accept", "").lower()
        if "image" in accept or "png" in accept:
            return {"path": keep_upload(self.project, "sample.png", base64.b64decode(_PIXEL))}
        is_table = "csv" in accept or "csv" in field.name.lower()
        return {"content": "name,value\nSample,1\n", "name": "sample.csv" if is_table else "sample.txt"}

    def _move(self, field: Offer, kind: str, value: Value) -> tuple[ActionName, Json]:
        if kind == "file":
            return "upload", self._file(field)
        if isinstance(value, bool):
            return "check" if value else "uncheck", {}
        return "select" if kind == "select" else "fill", {"value": value}

    async def fill(
        self, fields: list[Offer], rules: list[Rules], plain: list[Value], odd: dict[int, Value]
    ) -> list[Step]:
        steps = []
        for at, field in enumerate(fields):
            value = odd.get(at, plain[at])
            if value is None or (value == "" and not field.value):
                continue
            try:
                step = await self.walker.act(field, *self._move(field, rules[at].kind, value))
            except (OutOfReach, ToolError) as error:
                if isinstance(error, ToolError) and error.code not in _GONE:
                    raise
                continue  # An earlier field's value has hidden it.
            ordinary = step | {"args": {"value": plain[at]}} if at in odd and isinstance(plain[at], str) else None
            steps.append(Step(step, ordinary, is_optional="required" not in field.attrs or bool(field.value)))
        return steps

    async def send(self, control: Offer, *, twice: bool) -> Step | None:
        """None if choosing was all that there was to do."""
        if not control.is_field:
            return Step(
                await self.walker.act(
                    control, "dblclick" if twice else "click", {"dialog": "accept"} if control.dangerous else {}
                )
            )
        if control.tag == "select" or control.attrs.get("type") in ("checkbox", "radio", "file"):
            return None
        return Step(await self.walker.act(control, "press", {"text": "Enter"}))


def messages_in(outcome: Outcome, before: Surveyed, after: Surveyed) -> list[Message]:
    told = [(seen.event.field, seen.event.message) for seen in outcome.story.own(InvalidField)]
    told += [(seen.event.field or "", seen.event.text) for seen in outcome.story.own(Alarm)]
    known = {text for _, text in told} | set(before.lines)
    return told + [("", line) for line in after.lines if line not in known]
