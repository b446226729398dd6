"""reticle_assert: a verdict on the present, and on what the last action caused."""

from typing import Self

from pydantic import Field, model_validator

from reticle.host.engine.predicates import EXAMPLE, Predicate
from reticle.host.errors import Json, compact
from reticle.host.session.tables import require_tables
from reticle.host.session.verify import on_own_evidence
from reticle.host.session.wait import DEFAULT_TIMEOUT_MS, MAX_WAIT_MS, judge
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

ASSERT = Tool(
    "reticle_assert",
    "Get a verdict without acting, on the page and on what the last action caused. `now` (default) or `wait`.",
    default="now",
    advertised=True,
    takes_actor=True,
    only_reads=True,
)


class AssertArgs(PageArgs):
    predicate: Predicate | None = Field(None, description="as `until` of reticle_act_and_wait")
    until: Predicate | None = Field(None, description="alias of predicate")
    since: int | None = Field(None, ge=0, description="a cursor from an earlier result")
    timeout_ms: int | None = Field(None, alias="timeout_ms", ge=0, le=MAX_WAIT_MS)

    @model_validator(mode="after")
    def _has_one_predicate(self) -> Self:
        if (self.predicate is None) == (self.until is None):
            raise ValueError(f"give one `predicate`, such as {EXAMPLE}")
        return self


async def _assert(call: Call, args: AssertArgs, usual_timeout_ms: int) -> Json:
    tab, live = await call.tab(args.session_id), call.resolved(args)
    predicate, written = live.predicate or live.until, args.predicate or args.until
    assert predicate and written
    timeout_ms = usual_timeout_ms if args.timeout_ms is None else args.timeout_ms
    await require_tables(tab, predicate)
    window = tab.last_window if args.since is None else tab.window_since(args.since)
    verdict = on_own_evidence(tab, await judge(tab, predicate, window, timeout_ms=timeout_ms))
    recording = call.client.recording
    # To an exploring model a miss is a finding, which must keep its journey from being saved as proved.
    if recording and (call.client.confinement or not recording.leave_out(verdict)):
        await recording.asserted(tab, written, window, verdict, timeout_ms)
    await call.workspace.feed.judged(tab, verdict)
    fields = verdict.to_json()
    result = fields.pop("verdict")
    return {**fields, **result, **tab.stage_field, **compact(source=not verdict.is_yes and tab.last_source)}


@ASSERT.action("now")
async def _now(call: Call, args: AssertArgs) -> Json:
    return await _assert(call, args, 0)


@ASSERT.action("wait")
async def _wait(call: Call, args: AssertArgs) -> Json:
    return await _assert(call, args, DEFAULT_TIMEOUT_MS)
