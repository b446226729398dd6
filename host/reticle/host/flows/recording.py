"""Turns a client's live calls into the steps of a flow."""

import time
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from reticle._origins import origin_of
from reticle.host.engine.clauses.base import Clause, EventClause
from reticle.host.engine.predicates import stronger_clauses
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import VERSION, Flow
from reticle.host.flows.provenance import files_used
from reticle.host.flows.secret_variables import SecretVariables
from reticle.host.flows.steps import (
    as_judged,
    assert_step,
    navigation_step,
    performed_step,
    request_step,
    sequence_step,
)
from reticle.host.session.destination import Destination
from reticle.host.session.performed import Performed
from reticle.host.session.tab import ProjectContext, Tab
from reticle.host.session.verify import Verdict, on_own_evidence
from reticle.host.session.wait import DEFAULT_TIMEOUT_MS, judge
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import route_of


@dataclass
class RecordedStep:
    step: Json
    window: Window
    check: Clause | None = None
    performed: Performed | None = None
    problem: str | None = None
    is_confirmed: bool = False
    """Whether it was allowed to use a destructive control."""
    tab: Tab | None = None


def _without_cursors(clause: Json) -> Json:
    """A cursor means nothing in another run."""
    kept = {key: value for key, value in clause.items() if key != "since"}
    if "predicates" in kept:
        kept["predicates"] = list(map(_without_cursors, kept["predicates"]))
    if "predicate" in kept:
        kept["predicate"] = _without_cursors(kept["predicate"])
    return kept


def _unproved(verdict: Verdict) -> str | None:
    fine = verdict.is_yes or verdict.decision.reason == "nothing_declared"
    return None if fine else f"its verdict was {verdict.decision.verified}: {verdict.decision.because}"


def _confirms(written: Json) -> bool:
    return bool(written.get("confirmDangerous"))


def _names_ref(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_names_ref, value))
    if not isinstance(value, dict):
        return False
    places = [value.get("scope"), value.get("target")]
    return any(isinstance(each, str) and each[:1] == "e" and each[1:].isdigit() for each in places) or _names_ref(
        list(value.values())
    )


class Recording:
    def __init__(
        self, name: str, unique: str, context: ProjectContext, tab: Tab | None, env: Mapping[str, str]
    ) -> None:
        self.name = name
        self.unique = unique
        self.is_saved = False
        self.needs: list[str] = []
        self.needs_at_start: list[str] = []
        self.intent: str | None = None
        self.entries: list[RecordedStep] = []
        self.problems: list[str] = []
        self.left_out: list[str] = []
        self.secret_variables = SecretVariables(unique, context.redactor, env)
        self._tab = tab
        self.start_url = tab.url if tab else ""
        self._success: RecordedStep | None = None
        self._sources: set[str] = set()
        self._looked_at = tab.last_window.since if tab else 0

    @property
    def is_on_stage(self) -> bool:
        return any(each.tab.environment.is_disposable for each in self.entries if each.tab and each.tab.actor) or bool(
            self._tab and any(self._tab.environment_at(url).is_disposable for url in (self.start_url, self._tab.url))
        )

    @property
    def _has_own_steps(self) -> bool:
        return any("as" not in each.step for each in self.entries)

    async def look_around(self) -> None:
        if self._tab:
            since, self._looked_at = self._looked_at, self._tab.last_window.since
            self._sources |= await files_used(self._tab, since)

    async def _add(self, tab: Tab, entry: RecordedStep) -> None:
        entry.tab = tab
        if tab.actor:
            entry.step |= {"as": tab.actor}
            self.entries.append(entry)
            return
        if self._has_own_steps and tab is not self._tab:
            entry.problem = "it ran in another tab, and a flow replays in one; name another user with `as`"
        elif tab is not self._tab:
            self.start_url, self._looked_at = entry.performed.acted.url if entry.performed else tab.url, 0
        self._tab = tab
        self.entries.append(entry)
        await self.look_around()

    def _action(self, written: Json, performed: Performed) -> Json:
        prepared = performed.prepared
        if performed.intent.request:
            return request_step({key: written[key] for key in written if key != "confirmDangerous"})
        if prepared.sensitive and performed.intent.action in ("fill", "type"):
            typed = (key for key in ("value", "text") if key in written)
            written = written | {key: self.secret_variables.secret(written[key], prepared.field_name) for key in typed}
        return performed_step(performed, written)

    async def acted(self, tab: Tab, written: Json, performed: Performed) -> None:
        if performed.dispatched:
            step = self._action(written, performed)
            await self._add(
                tab, RecordedStep(step, performed.window, performed=performed, is_confirmed=_confirms(written))
            )

    async def sequence(self, tab: Tab, done: list[tuple[Json, Performed]], window: Window) -> None:
        if steps := [self._action(written, performed) for written, performed in done if performed.dispatched]:
            step = sequence_step(steps)
            await self._add(
                tab, RecordedStep(step, window, is_confirmed=any(_confirms(written) for written, _ in done))
            )

    async def judged(
        self, tab: Tab, written: Json, performed: Performed, check: Clause | None, verdict: Verdict, waits: Json
    ) -> None:
        step = as_judged(self._action(written, performed)) | waits
        await self._add(
            tab, RecordedStep(step, performed.window, check, performed, _unproved(verdict), _confirms(written))
        )

    def leave_out(self, verdict: Verdict) -> bool:
        """An assert that missed was a question, and no part of the journey. One that met a failure of the app stays."""
        problem = _unproved(verdict)
        if not problem or any(finding.tier != "warning" for finding in verdict.case.findings):
            return False
        place = f"after step {len(self.entries) - 1}" if self.entries else "before the first step"
        self.left_out.append(f"the assert {place}: {problem}")
        return True

    async def asserted(self, tab: Tab, check: Clause, window: Window, verdict: Verdict, timeout_ms: int) -> None:
        cursors = [each.since for each in check.walk() if isinstance(each, EventClause) and each.since is not None]
        since = min(cursors, default=window.since)
        moves = [
            index
            for index, entry in enumerate(self.entries)
            if entry.step["tool"] != "reticle_assert" and entry.step.get("as") == tab.actor
        ]
        first = next((index for index in moves if self.entries[index].window.since >= since), len(self.entries))
        step = assert_step() | compact(timeout_ms=timeout_ms > DEFAULT_TIMEOUT_MS and timeout_ms)
        if moves and first != moves[-1]:
            step["since_step"] = first
        await self._add(tab, RecordedStep(step, window, check, problem=_unproved(verdict)))

    async def navigated(self, tab: Tab, written: Destination, url: str | None, window: Window) -> None:
        args = written.model_dump(by_alias=True, include=set(Destination.model_fields), exclude_defaults=True)
        if url and written.url and not (self._has_own_steps or tab.actor):
            self._tab, self.start_url = tab, url
        if url and written.url:
            address = written.url if "{{" in written.url else url
            origin = origin_of(self.start_url or url)
            args["url"] = address.removeprefix(origin) or "/" if origin_of(url) == origin else address
        await self._add(tab, RecordedStep(navigation_step(args), window))

    def _last(self) -> tuple[Tab, RecordedStep]:
        if not self.entries or not (tab := self.entries[-1].tab or self._tab):
            raise ToolError("flow_no_recording", "No step has been recorded yet.", "Act first, then annotate.")
        return tab, self.entries[-1]

    async def expect(self, written: Clause, live: Clause) -> Verdict:
        tab, entry = self._last()
        verdict = on_own_evidence(tab, await judge(tab, live, entry.window))
        entry.check, entry.problem = written, _unproved(verdict)
        return verdict

    async def succeed(self, written: Clause, live: Clause) -> Verdict:
        """It may be declared before the steps that meet it, so only replay can fail it."""
        tab = self._tab
        if tab is None:
            raise ToolError("no_session", "No tab is connected.", "Open the app with reticle_navigate {url}.")
        own = (each.window.since for each in self.entries if "as" not in each.step)
        window = tab.window_since(next(own, tab.cursor()))
        self._success = RecordedStep({}, window, written)
        declared = [entry.check for entry in self.entries if entry.check]
        return Verdict.of(await judge(tab, live, window, timeout_ms=0, declared=declared))

    def proposals(self) -> list[Json]:
        """For each step without a consequence check, the strongest that it would have met."""
        weak = [
            (index, entry)
            for index, entry in enumerate(self.entries)
            if not (entry.check and entry.check.is_consequence)
        ]
        return [
            {"step": index, "predicate": self.secret_variables.substitute(clause)}
            for index, entry in weak
            if (tab := entry.tab or self._tab) and entry.window.holds_action and entry.step["tool"] != "reticle_assert"
            for clause in stronger_clauses(tab.story(entry.window))[:2]
        ]

    def part(self, start: int, end: int, start_url: str | None) -> "Recording":
        def shifted(step: Json) -> Json:
            return {**step, "since_step": max(step["since_step"] - start, 0)} if "since_step" in step else step

        part = copy(self)
        part.entries = [replace(entry, step=shifted(entry.step)) for entry in self.entries[start:end]]
        part.start_url = start_url or self.start_url
        return part

    def forget_annotations(self) -> None:
        self.intent = self._success = None

    def all_problems(self) -> list[str]:
        found = [f"step {index}: {entry.problem}" for index, entry in enumerate(self.entries) if entry.problem]
        with_refs = [
            index for index, entry in enumerate(self.entries) if entry.check and _names_ref(entry.check.to_json())
        ]
        found += [f"step {index}: its check names a ref, which ends with the page; use CSS" for index in with_refs]
        return list(map(self.secret_variables.redactor.text, dict.fromkeys([*found, *self.problems])))

    def flow(self, name: str, **more: Any) -> Flow:
        def check(entry: RecordedStep | None) -> Json | None:
            return _without_cursors(entry.check.to_json()) if entry and entry.check else None

        journey = compact(
            intent=self.intent, startPath=self.start_url and route_of(self.start_url), success=check(self._success)
        )
        journey["steps"] = [entry.step | compact(expect=check(entry)) for entry in self.entries]
        problems = self.all_problems()
        head = {"version": VERSION, "name": name, "createdAt": round(time.time() * 1000), **more}
        head |= compact(status=problems and "draft", draftReasons=problems, sources=sorted(self._sources))
        return Flow.model_validate(head | self.secret_variables.substitute(journey))
