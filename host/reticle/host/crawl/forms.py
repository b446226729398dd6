"""Fills a form and sends it."""

import base64
import re
from collections import Counter
from dataclasses import dataclass
from typing import cast

from reticle._project import Project
from reticle.host.crawl.lessons import Message
from reticle.host.crawl.places import JourneyStep
from reticle.host.crawl.values import Rules, Value, fitting_value
from reticle.host.crawl.walker import Effects, OutOfReach, Walker
from reticle.host.errors import Json, ToolError
from reticle.host.flows.uploads import keep_upload
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.events import Alarm, InvalidField
from reticle.host.protocol.survey import Offer, Surveyed

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
_FILES = {"txt": "txt|text", "png": "png|image|photo|picture|avatar|logo", "csv": "csv"}
_GONE = ("stale_ref", "action_not_applicable", "target_not_found")


def plain_values(fields: list[Offer], rules: list[Rules], tag: str, user: str = "") -> list[Value]:
    """`user` is the stage's own, if one is logged in."""
    values = [fitting_value(field, own, tag) for field, own in zip(fields, rules, strict=True)]
    passwords = [at for at, each in enumerate(rules) if each.kind == "password"]
    for at in passwords if user else ():
        if len(passwords) == 1 or re.search(r"\b(old|current)", rules[at].words):
            values[at] = f"{{{{{user}.password}}}}"
    chosen = {each.attrs.get("name") for each in fields if each.attrs.get("type") == "radio" and each.checked}
    for at, field in enumerate(fields):
        if rules[at].kind == "radio":
            values[at] = None if field.attrs.get("name") in chosen else True
            chosen.add(field.attrs.get("name"))
    # Such a form acts on the records that are ticked, and one that merges them needs two.
    boxes = [at for at, field in enumerate(fields) if rules[at].kind == "checkbox" and field.row]
    for name, _ in Counter(fields[at].attrs.get("name") for at in boxes).most_common(1):
        alike = [at for at in boxes if fields[at].attrs.get("name") == name]
        for at in () if any(fields[at].checked for at in alike) else alike[-2:]:
            values[at] = True
        values = [None if own.is_search else value for own, value in zip(rules, values, strict=True)]  # It hides rows.
    return values


@dataclass
class Filler:
    walker: Walker
    project: Project

    def _file(self, field: Offer, rules: Rules) -> Json:
        wanted = f"{field.attrs.get('accept', '')} {rules.words}".lower()
        kinds = sorted(_FILES, key=lambda kind: not re.search(_FILES[kind], wanted))
        if (kind := kinds[rules.attempt % len(kinds)]) == "png":
            return {"path": keep_upload(self.project, "sample.png", base64.b64decode(_PIXEL))}
        return {"content": "name,value\nSample,1\n", "name": f"sample.{kind}"}

    def _move(self, field: Offer, rules: Rules, value: Value) -> tuple[ActionName, Json]:
        if rules.kind == "file":
            return "upload", self._file(field, rules)
        if isinstance(value, bool):
            return "check" if value else "uncheck", {}
        if rules.kind == "select" and "multiple" in field.attrs and field.options[1:] and rules.attempt:
            return "select", {"value": list(dict.fromkeys([value, *field.options]))[:2]}
        return "select" if rules.kind == "select" else "fill", {"value": value}

    async def _choose(self, field: Offer) -> list[JourneyStep]:
        """In a drop-down that the app draws itself."""
        walker, steps = self.walker, []
        for action, args in [("click", {}), *[("fill", {"value": "a"})] * (field.tag == "input")]:
            since = walker.tab.cursor()
            steps.append(JourneyStep(await walker.act(field, cast(ActionName, action), args)))
            await walker.outcome(since)
            if options := [each for each in (await walker.survey()).offers if each.role == "option"]:
                return [*steps, JourneyStep(await walker.act(options[-1], "click", {}))]
        return [*steps, JourneyStep(await walker.act(field, "press", {"text": "Escape"}))]

    async def fill(
        self, fields: list[Offer], rules: list[Rules], plain: list[Value], given: dict[int, Value]
    ) -> list[JourneyStep]:
        steps = []
        for at, field in enumerate(fields):
            value = given.get(at, plain[at])
            if value is None or (value == "" and not field.value):
                continue
            try:
                if rules[at].kind == "chooser":
                    steps += await self._choose(field)
                    continue
                step = await self.walker.act(field, *self._move(field, rules[at], value))
            except (OutOfReach, ToolError) as error:
                if isinstance(error, ToolError) and error.code not in _GONE:
                    raise
                continue  # An earlier field's value has hidden it.
            ordinary = step | {"args": {"value": plain[at]}} if at in given and isinstance(plain[at], str) else None
            steps.append(JourneyStep(step, ordinary, is_optional="required" not in field.attrs or bool(field.value)))
        return steps

    async def send(self, control: Offer, *, twice: bool) -> JourneyStep | None:
        """None if choosing was all that there was to do."""
        if not control.is_field:
            return JourneyStep(
                await self.walker.act(
                    control, "dblclick" if twice else "click", {"dialog": "accept"} if control.dangerous else {}
                )
            )
        if (
            control.role == "combobox"
            or control.tag == "select"
            or control.attrs.get("type") in ("checkbox", "radio", "file")
        ):
            return None
        return JourneyStep(await self.walker.act(control, "press", {"text": "Enter"}))


def messages_in(outcome: Effects, before: Surveyed, after: Surveyed) -> list[Message]:
    told = [(seen.event.field, seen.event.message) for seen in outcome.story.own(InvalidField)]
    told += [(seen.event.field or "", seen.event.text) for seen in outcome.story.own(Alarm)]
    known = {text for _, text in told} | set(before.lines)
    return told + [("", line) for line in after.lines if line not in known]
