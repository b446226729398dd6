"""Cuts an exploration's one recording into flows, and proves each before it is called saved."""

import re
from dataclasses import dataclass, field

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.accept import FlowProver
from reticle.host.flows.model import Flow
from reticle.host.flows.recording import Recording
from reticle.host.flows.runner import Runner
from reticle.host.flows.store import FlowStore, check_name
from reticle.host.flows.strength import assertions, declares_something
from reticle.host.flows.variables import variables_in

_UNPROVED = "it has not been replayed yet"


@dataclass
class Journeys:
    recording: Recording
    store: FlowStore
    needs: list[str] = field(default_factory=list)
    saved: list[str] = field(default_factory=list)
    drafts: list[Json] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    _start: tuple[int, str | None] = (0, None)
    _covered: int = 0
    _forms: dict[str, list[Flow]] = field(default_factory=dict)

    def mark_start(self, url: str) -> None:
        self._start = (len(self.recording.entries), url)

    def _write(self, flow: Flow, reason: str | None) -> None:
        fields = {key: value for key, value in flow.to_json().items() if key not in ("status", "draftReasons")}
        self.store.save(
            Flow.model_validate(fields | ({"status": "draft", "draftReasons": [reason]} if reason else {})),
            keep_old=False,
        )

    def save(self, wanted: str, url: str, end: int | None = None) -> Json:
        """At once, as a draft, so that it outlasts whatever happens next."""
        (start, start_url), end = self._start, len(self.recording.entries) if end is None else end
        if start >= end:
            raise ToolError(
                "flow_no_recording", "Nothing has been driven since the last save.", "Drive the journey first."
            )
        name = self.store.free_name(check_name(wanted))
        # A journey that leans on an earlier one, for its login say, is tried again from the very beginning.
        parts = [self.recording.part(start, end, start_url), *([self.recording.part(0, end, None)] if start else [])]
        self._forms[name] = [part.flow(name, **compact(needs=self.needs)) for part in parts]
        self._write(self._forms[name][0], _UNPROVED)
        self._covered = end
        self.recording.forget_annotations()
        self.mark_start(url)
        return {"name": name, "stepCount": end - start, "assertions": assertions(self._forms[name][0])}

    def save_the_rest(self, persona: str | None, url: str, *, is_cut_short: bool) -> None:
        """A drive that was cut short keeps also what it had not proved yet, as a draft."""
        checked = [
            index
            for index, entry in enumerate(self.recording.entries)
            if declares_something(entry.check) and index >= self._covered
        ]
        if any(not self.recording.entries[index].problem for index in checked):
            self._start = self._start if self._start[0] <= checked[0] else (0, None)
            self.recording.intent = self.recording.intent or persona
            self.save(
                re.sub(r"[^a-z0-9]+", "-", (persona or "").lower())[:48].strip("-") or "explored", url, checked[-1] + 1
            )
        if is_cut_short and any(
            each.step["tool"] != "reticle_assert" for each in self.recording.entries[self._start[0] :]
        ):
            self.save("unfinished", url)

    async def _why_not(self, prover: FlowProver, flow: Flow) -> str | None:
        if flow.draft_reasons:
            return flow.draft_reasons[0]
        try:
            why = await prover.why_not(flow)
        except ToolError as error:
            return str(error)
        return why and f"it does not replay: {why}"

    async def prove(self, runner: Runner) -> None:
        runner.env = {**self.recording.secret_variables.values, **runner.env}
        prover = FlowProver(runner, resets_first=True, is_warm=False)
        for name, forms in self._forms.items():
            for flow in forms:
                if not (reason := await self._why_not(prover, flow)):
                    break
            self._write(flow, reason and runner.redactor.text(reason))
            if reason:
                self.drafts.append({"flow": name, "reason": reason})
            else:
                self.saved.append(name)
                self.variables += [each for each in variables_in(flow.to_json()) if each not in self.variables]
