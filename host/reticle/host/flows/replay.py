"""Has one flow's steps taken, and judges them with the evaluator that live calls use."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urljoin

from reticle.host.clock import now_ms
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.decision import Case, build_case
from reticle.host.engine.predicates import SETTLED
from reticle.host.engine.report import detailed_timeline
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.anchors import Anchor
from reticle.host.flows.model import Flow, Step, check_of
from reticle.host.flows.player import Player, Taken, Waits
from reticle.host.flows.proof import PROVES_NOTHING, Proof
from reticle.host.flows.results import Played, Row, warnings_of
from reticle.host.flows.strength import asserts_something, declares_something
from reticle.host.flows.thrown import thrown_at
from reticle.host.flows.tracing import SETTLE_MS, Tracer
from reticle.host.flows.witness import Witness
from reticle.host.footprints.model import START
from reticle.host.protocol.commands import AnchorOf, Find
from reticle.host.protocol.session import Acted
from reticle.host.session.read import read_story
from reticle.host.session.tab import Tab
from reticle.host.session.verify import Verdict
from reticle.host.session.wait import DEFAULT_HORIZON_MS, DEFAULT_TIMEOUT_MS, await_requests, judge
from reticle.host.timeline.causes import Window
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.timeline.requests import is_first_party, route_of
from reticle.host.timeline.story import Story

FIND_MS = 1200
_OVERTIME_MS = 11_000
_UNCHECKED_MS = 8000
_MAX_NAMESAKES = 20
_LOST = ("tab_gone", "document_gone", "page_unresponsive", "browser_failed", "observation_lost", "stage_refused")
_KINDS = {"reticle_navigate": "go to", "reticle_request": "send"}
_DRIFTS = {"target_not_found": "anchor_not_found", "target_ambiguous": "anchor_ambiguous"}


def _horizon(step: Step | None) -> int:
    return DEFAULT_HORIZON_MS if step is None or step.horizon_ms is None else step.horizon_ms


@dataclass
class Replay:
    player: Player
    flow: Flow
    """With its variables filled in."""
    tracer: Tracer | None = None
    after_last_check: Callable[[], Awaitable[None]] | None = None
    """Called if steps follow that nothing judges."""
    witness: Witness | None = None
    _proof: Proof = field(default_factory=Proof)
    _at_start: Acted | None = None
    _starts: list[int] = field(default_factory=list)
    _declared: list[Clause] = field(default_factory=list)
    _actors: dict[str, "Replay"] = field(default_factory=dict)
    _settled: Story | None = None
    """Of the last step, once it has been waited for."""

    @property
    def tab(self) -> Tab:
        return self.player.tab

    def _arrived(self, taken: Taken) -> Window:
        if self.witness:
            self.witness.went(taken.window)
        if taken.failure:
            raise taken.failure
        return taken.window

    def _timeout(self, step: Step | None) -> int:
        return next(
            ms
            for ms in (step.timeout_ms if step else None, self.flow.signal_timeout_ms, DEFAULT_TIMEOUT_MS)
            if ms is not None
        )

    def _overtime(self, step: Step | None) -> int:
        """A slow machine must not fail a suite, unless the flow sets a limit of its own."""
        is_limited = (step and step.timeout_ms is not None) or self.flow.signal_timeout_ms is not None
        return 0 if is_limited else _OVERTIME_MS

    def _look_for_vetoes(self, window: Window, acted: Acted | None, declared: Sequence[Clause]) -> Verdict:
        story = replace(self.tab.story(window), acted=acted)
        return Verdict.of(build_case(SETTLED, story, Deadlines(0, 0), declared))

    async def _settle(self, window: Window, timeout_ms: float, is_covered: bool) -> None:
        """An assert may be after something brief, so no time is taken from it."""
        timers_ms = SETTLE_MS if self.tracer and not is_covered else 0
        story, _ = await await_requests(self.tab, window, timeout_ms, timers_ms=timers_ms)
        self._settled = None if is_covered else story

    async def _trace(self, key: str, title: str, row: Row | None = None) -> None:
        story, self._settled = self._settled or (row.verdict.case.story if row and row.verdict else None), None
        if self.tracer:
            await self.tracer.note(key, title, story)

    async def _unchecked(self, row: Row, window: Window, acted: Acted | None, is_covered: bool) -> None:
        await self._settle(window, _UNCHECKED_MS, is_covered)
        verdict = self._look_for_vetoes(window, acted, self.flow.checks())
        row.warn(verdict)
        if verdict.decision.reason in ("not_actionable", "observation_lost", "stage_refused") or (
            verdict.case.first("veto") and not is_covered
        ):
            row.take(replace(verdict, decision=verdict.decision.without_check(verdict.case)))

    async def _as_it_stands(self, check: Clause | None) -> Acted | None:
        """The page before the steps that a check is about, where that matters."""
        if not check or not (self.flow.origin or any(getattr(each, "satisfies", None) for each in check.walk())):
            return None
        story = await read_story(self.tab, self.tab.window_since(self.tab.cursor()), check)
        return Acted(kind="hover", url=story.page.url, baseline=story.page.readings)

    async def _check(
        self,
        row: Row,
        step: Step | None,
        check: Clause,
        window: Window,
        declared: Sequence[Clause] = (),
        before: Acted | None = None,
    ) -> None:
        case = await judge(
            self.tab,
            check,
            window,
            timeout_ms=self._timeout(step),
            horizon_ms=_horizon(step),
            overtime_ms=self._overtime(step),
            declared=declared,
            before=before.baseline if before else None,
        )
        row.take(verdict := Verdict.of(case))
        self._proof.of_steps(verdict, before)

    async def _take(self, row: Row, step: Step, check: Clause | None, is_covered: bool) -> None:
        if step.anchor:
            known = step.anchor.source or (step.element and step.element.source)
            row.source, row.drifted = str(known) if known else None, step
        elif self.witness:
            await self.witness.look()
        waits = Waits(self._timeout(step), FIND_MS, _horizon(step), self._overtime(step))
        taken = await self.player.take(step, waits, check, self.witness.album.known_assets if self.witness else None)
        if not (performed := taken.performed):
            window = self._arrived(taken)
            await (self._check(row, step, check, window) if check else self._unchecked(row, window, None, is_covered))
            return
        if taken.verdict:
            row.take(self._proof.of_action(taken.verdict) if self.flow.origin else taken.verdict)
        else:
            await self._unchecked(row, taken.window, performed.acted, is_covered)
        row.source = performed.source or row.source
        if self.witness:
            self.witness.acted(performed)

    def _begin(self, key: str, step: Step | None, row: Row | None) -> None:
        if self.witness and not (step and step.steps):
            kind = step.action or _KINDS.get(step.tool, "assert") if step else "assert"
            self.witness.begin(key, kind, str(step or "assert the flow's success"), row)

    def _judged(self, row: Row) -> None:
        if self.witness and row.verdict:
            self.witness.judged(row.verdict)

    async def _step(self, row: Row, step: Step, is_covered: bool) -> None:
        """`is_covered`: an assert follows, and judges this step's evidence."""
        check = check_of(step) if declares_something(check_of(step)) else None
        if step.only_reads:
            window = (
                self.tab.last_window
                if step.since_step is None
                else self.tab.window_since(self._starts[step.since_step])
            )
            if check:
                await self._check(row, step, check, window, self._declared if step.since_step is not None else ())
        elif step.steps:
            before, since = await self._as_it_stands(check), self.tab.cursor()
            for row.child, child in enumerate(step.steps):
                row.anchor, row.title = str(child.anchor or ""), str(child)
                self._begin(f"step {row.index}.{row.child}", child, row)
                await self._step(row, child, is_covered or bool(check))
                if row.status != "ok":
                    return
                await self._trace(f"step {row.index}.{row.child}", str(child), row if check_of(child) else None)
            row.anchor, row.title = str(step.anchor or ""), str(step)
            self.tab.last_window = self.tab.window_since(since)
            if check:
                await self._check(row, step, check, self.tab.last_window, before=before)
        else:
            await self._take(row, step, check, is_covered)
        if check:
            self._declared.append(check)
            self._judged(row)

    async def _namesakes(self, step: Step | None) -> list[Json]:
        """Where a test id is lost, the elements that have the role and name that it was recorded with."""
        if not (step and step.anchor and step.anchor.kind == "testid" and step.element and step.element.name):
            return []
        scope = step.anchor.scope and step.anchor.scope.locator()
        locator = compact(role=step.element.role, name=step.element.name, scope=scope)
        try:
            found = await self.tab.context.sources.in_descriptors(await self.tab.ask(Find(locator, _MAX_NAMESAKES)))
        except ToolError:
            return []
        same = [each for each in found["elements"] if each["visible"] and each["name"] == step.element.name]
        return [{**each, "namesake": True} for each in same]

    async def _drift(self, row: Row, error: ToolError) -> None:
        near = {each["ref"]: each for each in error.details.get("candidates", [])}
        namesakes = await self._namesakes(row.drifted) if error.code == "target_not_found" else []
        for candidate in [*({**near.pop(each["ref"], {}), **each} for each in namesakes), *near.values()]:
            with suppress(ToolError):
                row.candidates.append(
                    {**candidate, "anchor": Anchor.of(await self.tab.ask(AnchorOf(candidate["ref"])))}
                )
        ambiguous = error.code == "target_ambiguous"
        row.status, row.error = (
            "drift",
            f"{'several elements match' if ambiguous else 'nothing matches'} {row.anchor} on {route_of(self.tab.url)}",
        )
        nearest = str(row.candidates[0]["anchor"]) if row.candidates and not ambiguous else None
        row.drift = {
            "reasonKind": _DRIFTS[error.code],
            "reason": row.error,
            "anchor": row.anchor,
            "nearest": nearest,
            **compact(ambiguous=ambiguous),
        }

    async def _row(self, index: int, step: Step | None) -> Row:
        """With no step, the flow's `success`."""
        began, since = now_ms(), self._starts[index]
        row = Row(index, step.tool, str(step), str(step.anchor or "")) if step else Row(index, "success", "success")
        row.page = route_of(self.tab.url)
        following = [each for each in self.flow.steps[index + 1 : index + 2] if step and each.actor == step.actor]
        self._begin(f"step {index}" if step else "end", step, row)
        try:
            if step:
                await self._step(
                    row, step, any(each.only_reads and declares_something(check_of(each)) for each in following)
                )
            elif self.flow.success:
                whole = self.tab.window_since(self._starts[0])
                await self._check(row, None, self.flow.success, whole, self._declared, self._at_start)
                self._judged(row)
            if row.status == "ok":
                await self._trace(
                    f"step {index}" if step else "end", str(step or "") * (not (step and step.steps)), row
                )
        except ToolError as error:
            if error.code == "destructive_control":
                error.recovery = (
                    "Allow it with --confirm-dangerous (confirmDangerous), "
                    "or list the flow in the `confirm_dangerous` setting."
                )
            await self._drift(row, error) if error.code in _DRIFTS else row.refuse(
                error, "unknown" if error.code in _LOST else "error"
            )
        row.duration_ms, row.window = round(now_ms() - began), (since, self.tab.cursor())
        read = row.verdict and step and step.only_reads and row.verdict.case.story
        row.timeline = detailed_timeline(read or self.tab.story(self.tab.window_since(since)))
        return row

    async def _open(self, played: Played) -> None:
        first = next((each for each in self.flow.steps[:1] if not each.actor), None)
        if self.flow.precondition and not self.tab.leased:
            return  # It says where the person's own tab must be, which a load would undo.
        if not (first and first.tool == "reticle_navigate" and "url" in first.args):
            if self.witness:
                self.witness.begin(START, "open", f"open {self.flow.start_path or route_of(self.player.url)}", None)
            window = self._arrived(await self.player.go({"url": urljoin(self.player.url, self.flow.start_path or "")}))
            await self._settle(window, DEFAULT_TIMEOUT_MS, bool(first and first.only_reads))
            await self._trace(START, "")
            played.start_warnings = warnings_of(self._look_for_vetoes(window, None, self.flow.checks()))

    async def _unmet_precondition(self, since: int) -> str | None:
        if not self.flow.precondition:
            return None
        patience = DEFAULT_TIMEOUT_MS if self.tab.leased else 0
        case = await judge(self.tab, self.flow.precondition, self.tab.window_since(since), timeout_ms=patience)
        return None if case.outcome.passed else f"what it requires is not met: {case.outcome.failure_reason}"

    def _explain_by_start_page(self, row: Row, since: int) -> None:
        """A control is missing from a page that failed to load, and that is no drift. Nor is what a stage caused."""
        verdict = self._look_for_vetoes(self.tab.window_since(since), None, self.flow.checks())
        if verdict.case.story.refused or any(
            finding.tier == "veto" and finding.kind in ("request-failed", "server-error")
            for finding in verdict.case.findings
        ):
            row.drift, row.candidates = None, []
            row.take(replace(verdict, decision=verdict.decision.without_check(verdict.case)))

    async def _thrown_at(self, case: Case) -> str | None:
        return await thrown_at(case.story, case.findings, self.tab.context.sources)

    async def _judge_whole(self) -> Case:
        window = self.tab.window_since(self._starts[0])
        whole = self._look_for_vetoes(window, None, self._declared).case
        if not any(each.kind == "work-pending" for each in whole.findings):
            return whole
        await await_requests(self.tab, window, _UNCHECKED_MS)  # Such as a poll that began after the last check.
        return self._look_for_vetoes(window, None, self._declared).case

    async def add_actor(self, name: str, player: Player, path: str) -> None:
        """Their page is open from the start, so that it hears what the others do."""
        tracer, witness = self.tracer, self.witness
        self._actors[name] = other = Replay(
            player, self.flow, tracer and tracer.for_tab(player.tab), witness=witness and witness.for_tab(player.tab),
            _proof=self._proof, _declared=self._declared,
        )  # fmt: skip
        if (taken := await player.go({"url": path})).failure:
            raise taken.failure
        await other._settle(taken.window, DEFAULT_TIMEOUT_MS, is_covered=True)
        if other.tracer:
            await other.tracer.look()

    async def run(self, played: Played) -> None:
        opened_at, everyone = self.tab.cursor(), [self, *self._actors.values()]
        await self._open(played)
        played.unmet = await self._unmet_precondition(opened_at)
        if played.unmet:
            return
        self._at_start = await self._as_it_stands(self.flow.success)
        steps: list[Step | None] = [*self.flow.steps, *([None] if self.flow.success else [])]
        checked = [at for at, step in enumerate(steps) if not step or any(map(check_of, (step, *step.steps)))]
        for index, step in enumerate(steps):
            if self.after_last_check and not self.tracer and index == max(checked, default=-1) + 1:
                await self.after_last_check()
            for each in everyone:
                each._starts.append(each.tab.cursor())
            played.rows.append(
                row := await (self._actors[step.actor] if step and step.actor else self)._row(index, step)
            )
            follows_a_refusal = row.status != "ok" and self.tab.story(self.tab.window_since(opened_at)).refused
            if follows_a_refusal or (row.status == "drift" and index == 0):
                self._explain_by_start_page(row, opened_at)
            if row.status != "ok":
                row.thrown_at = await self._thrown_at(row.verdict.case) if row.verdict else None
                return
        if not self._starts:
            return
        wholes = [await each._judge_whole() for each in everyone]
        whole = max(wholes, key=lambda each: (bool(each.first("veto")), bool(each.first("doubt"))))
        against: list[Json] = [finding.to_json() for finding in whole.findings if finding.tier != "warning"]
        played.cross_step, played.cross_status = (
            against,
            "error" if whole.first("veto") else "unknown" if against else "ok",
        )
        if self.flow.origin and asserts_something(self.flow) and not (against or self._proof.is_found):
            played.unmet = PROVES_NOTHING
        for each in everyone if played.status == "ok" else ():
            played.footprint = each.tracer.footprint() if each.tracer else None
        on_server = (finding.server_source for finding in whole.findings if finding.tier != "warning")
        played.cross_source = next(filter(None, on_server), None) or await self._thrown_at(whole)
        own = [
            seen.event
            for seen in whole.story.requests
            if seen.cause == "caused" and is_first_party(seen.event, whole.story)
        ]
        calls = [
            each
            for each in own
            if each.initiator in ("fetch", "xhr") or (each.initiator == "document" and each.method != "GET")
        ]
        played.endpoints = list(dict.fromkeys((each.method, each.path) for each in calls))
