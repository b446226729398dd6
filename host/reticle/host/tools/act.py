"""reticle_act and reticle_act_and_wait."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from reticle.host.engine.predicates import SETTLED, Predicate, grammar_in_brief
from reticle.host.engine.report import summary
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.stage_users import make_users
from reticle.host.session.act import perform
from reticle.host.session.direct_request import DirectRequest
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.tab import Tab
from reticle.host.session.verify import act_and_judge
from reticle.host.session.wait import DEFAULT_HORIZON_MS, DEFAULT_TIMEOUT_MS, MAX_WAIT_MS
from reticle.host.tools.call import Call
from reticle.host.tools.moves import Move
from reticle.host.tools.registry import PageArgs, Tool
from reticle.host.tools.sequence import Batch, SequenceStep

ACT = Tool(
    "reticle_act",
    "Do one action, or a batch of `steps` in one call (fill, "
    "fill, click). Without a step's `expect` it proves nothing: `ok` only says that input "
    "was sent. Batch the set-up here, then prove the outcome with reticle_act_and_wait.",
    advertised=True,
    takes_actor=True,
)
ACT_AND_WAIT = Tool(
    "reticle_act_and_wait",
    "Do one action and get a verdict on what it caused: `verified` is yes, no or unknown, and only yes is a pass. "
    "A failed request, an uncaught error or a server exception gives no, whatever the page shows.",
    advertised=True,
    takes_actor=True,
)
REQUEST = Tool(
    "reticle_request",
    "Send a request from the page, with its user's cookies and tokens, and get a verdict as for an action. "
    'To prove that another user is refused: {as, method, url, until: {kind: "net", status: 403}}.',
    takes_actor=True,
)
STEP_TIMEOUT_MS = 8000
MAX_STEPS = 100
_UNTIL = f'The outcome, by `kind`: {grammar_in_brief()}. E.g. {{"kind":"net","method":"POST","urlContains":"/tasks"}}'


class ActArgs(PageArgs, Move):
    steps: list[SequenceStep] | None = Field(
        None, min_length=1, max_length=MAX_STEPS, description="[{ref|target, action, args, expect?}]"
    )
    on_deviation: Literal["halt", "continue"] = "halt"
    timeout_ms: int | None = Field(None, alias="timeout_ms", ge=0, le=MAX_WAIT_MS)
    refuse_when_throttled: bool = False

    @model_validator(mode="after")
    def _is_one_or_many(self) -> Self:
        if self.steps and (self.ref or self.target or self.action or self.args):
            raise ValueError("give either `steps`, or one action with its `ref` or `target`")
        return self if self.steps else self.check()


class _JudgedArgs(PageArgs):
    until: Predicate | None = Field(None, description=_UNTIL)
    predicate: Predicate | None = Field(None, description="alias of until")
    timeout_ms: int = Field(DEFAULT_TIMEOUT_MS, alias="timeout_ms", ge=0, le=MAX_WAIT_MS)
    horizon_ms: int = Field(DEFAULT_HORIZON_MS, alias="horizon_ms", ge=0, le=MAX_WAIT_MS)
    durable: bool = Field(False, description="must hold after a reload too")
    refuse_when_throttled: bool = False

    @model_validator(mode="after")
    def _has_one_predicate(self) -> Self:
        if self.until and self.predicate:
            raise ValueError("`until` and `predicate` are one argument; give one of them")
        return self


class ActAndWaitArgs(_JudgedArgs, Move):
    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        return self.check()


class RequestArgs(_JudgedArgs, DirectRequest):
    confirm_dangerous: bool = False

    @property
    def own(self) -> Json:
        return self.model_dump(
            include={*DirectRequest.model_fields, "confirm_dangerous"}, exclude_defaults=True, by_alias=True
        )


async def _tab_to_act_in(call: Call, args: ActArgs | _JudgedArgs) -> Tab:
    tab = await call.tab(args.session_id)
    if args.refuse_when_throttled and tab.timeline.hidden:
        raise ToolError(
            "tab_throttled",
            "The tab is in the background. Nothing was sent.",
            "Bring it to the front, or use reticle_lease.",
        )
    await make_users(tab, args.to_json())
    return tab


def _input_mode(tab: Tab, performed: Performed) -> Json:
    reason = "native: false was asked for" if tab.driver else "only a driven tab takes real input"
    return {"inputMode": "real"} if performed.real else {"inputMode": "synthetic", "inputModeReason": reason}


@ACT.action()
async def _act(call: Call, args: ActArgs) -> Json:
    tab = await _tab_to_act_in(call, args)
    async with tab.lock:
        if args.steps:
            timeout_ms = STEP_TIMEOUT_MS if args.timeout_ms is None else args.timeout_ms
            return await Batch(call, tab, args.steps, timeout_ms, args.on_deviation == "continue").run()
        performed = await perform(
            tab, call.resolved(args).intent(call, DEFAULT_TIMEOUT_MS if args.timeout_ms is None else args.timeout_ms)
        )
        result = performed.result(tab.story(performed.window))
        if call.client.recording:
            await call.client.recording.acted(tab, args.args, performed)
    return {"since": performed.window.since, **performed.settle_fields, **_input_mode(tab, performed), "result": result}


async def _judged(call: Call, tab: Tab, args: _JudgedArgs, written: Json, intent: Intent) -> Json:
    """`written` are the arguments of the step, with their `{{...}}` references."""
    live, intent = call.resolved(args), replace(intent, known_assets=call.workspace.feed.known_assets)
    async with tab.lock:
        predicate = live.until or live.predicate or SETTLED
        performed, verdict = await act_and_judge(
            tab, intent, predicate, horizon_ms=live.horizon_ms, durable=live.durable
        )
        story = tab.story(performed.window, verdict.case.story.page) if live.durable else verdict.case.story
        if call.client.recording:
            waits = args.model_dump(include={"timeout_ms", "horizon_ms", "durable"}, exclude_unset=True)
            await call.client.recording.judged(tab, written, performed, args.until or args.predicate, verdict, waits)
        await call.workspace.feed.judged(tab, verdict, performed)
    return {
        **verdict.to_json(),
        **tab.stage_field,
        "effect": performed.result(story),
        "since": performed.window.since,
        "summary": summary(story),
        **compact(source=not verdict.is_yes and performed.source),
    }


@ACT_AND_WAIT.action()
async def _act_and_wait(call: Call, args: ActAndWaitArgs) -> Json:
    tab = await _tab_to_act_in(call, args)
    return await _judged(call, tab, args, args.args, call.resolved(args).intent(call, args.timeout_ms))


@REQUEST.action()
async def _request(call: Call, args: RequestArgs) -> Json:
    tab, live = await _tab_to_act_in(call, args), call.resolved(args)
    request = DirectRequest.model_validate(live.model_dump(include=set(DirectRequest.model_fields)))
    target, action, _ = request.as_click
    intent = Intent(target, action, compact(confirmDangerous=args.confirm_dangerous), args.timeout_ms, request=request)
    return await _judged(call, tab, args, args.own, intent)
