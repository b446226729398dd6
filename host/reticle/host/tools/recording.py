"""The tools that record, save, manage and replay one flow."""

from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, model_validator

from reticle.host.bounded import remember
from reticle.host.engine.predicates import Predicate
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.recording import Recording
from reticle.host.flows.store import check_name
from reticle.host.flows.variables import fresh_unique
from reticle.host.footprints.store import FootprintStore
from reticle.host.protocol.model import Strict
from reticle.host.tools.actors import end_actors
from reticle.host.tools.call import Call
from reticle.host.tools.human_recording import HumanRecording
from reticle.host.tools.recording_start import reset_for_recording
from reticle.host.tools.registry import PageArgs, Tool
from reticle.host.tools.runner import RunArgs, comparing, runner_for, stage_field
from reticle.host.tools.saving import flow_of, keep_flow

RECORD = Tool("reticle_record", "Start or stop recording a journey. Then keep it with reticle_flow_save.")
ANNOTATE = Tool(
    "reticle_annotate", "While recording, set the last step's check (`expect`), the flow's (`success`) or its `intent`."
)
FLOW_SAVE = Tool("reticle_flow_save", "Save a recording as a flow in .reticle/flows.")
FLOW_REPLAY = Tool("reticle_flow_replay", "Replay one saved flow with no model, and say what changed if it fails.")
FLOW = Tool("reticle_flow", "List, load or delete saved flows.", default="list")
TOOLS = [RECORD, ANNOTATE, FLOW_SAVE, FLOW_REPLAY, FLOW]


class RecordArgs(PageArgs):
    recording_name: str | None = None


class StartArgs(RecordArgs):
    needs: list[str] | None = Field(None, description="flows to begin after, such as a login; a stage plays them")
    human: bool = Field(False, description="record what a person does in the tab, with a bar to save it")


class AnnotateArgs(PageArgs):
    kind: Literal["expect", "success", "intent"]
    predicate: Predicate | None = None
    text: str | None = None

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        needed, other = ("text", self.predicate) if self.kind == "intent" else ("predicate", self.text)
        if getattr(self, needed) is None or other is not None:
            raise ValueError(f"`{self.kind}` takes `{needed}` alone")
        return self


class NamedFlow(Strict):
    flow_name: str


class SaveArgs(PageArgs, NamedFlow):
    save_as: str | None = None
    labels: list[str] = []
    needs: list[str] = Field([], description="flows that must pass first, such as a login")
    footprint: bool = Field(True, description="on a stage, replay it to keep what it does")


class ReplayArgs(RunArgs, NamedFlow):
    pass


def _in_progress(call: Call) -> Recording:
    if call.client.recording is None:
        raise ToolError(
            "flow_no_recording",
            "Nothing is being recorded.",
            "Start with reticle_record {action: start, recordingName}.",
        )
    return call.client.recording


def _finish(call: Call) -> Recording:
    recording = _in_progress(call)
    remember(call.client.recorded, recording.name, recording, 50)
    call.client.recording = None
    return recording


def _saved_needs(call: Call, name: str) -> list[str]:
    """A flow that is recorded again begins where it did."""
    with suppress(ToolError):
        return call.workspace.flows.load(name).needs
    return []


@RECORD.action("start")
async def _start(call: Call, args: StartArgs) -> Json:
    name, tab = check_name(args.recording_name or "default"), await call.find_tab(args.session_id)
    if tab and not tab.gone:
        await tab.ready()
    stopped = call.client.recording and _finish(call).name
    await call.client.end_human_recording()
    if args.human and not tab:
        raise ToolError("no_session", "No tab is connected.", "Have the person open the app, or run `reticle record`.")
    earlier = call.client.recorded.get(name)
    # A second take must not meet the records of the first. One that needs other flows goes on with theirs.
    if earlier and earlier.unique == call.client.unique and not earlier.needs:
        call.client.unique = fresh_unique()
    needs = _saved_needs(call, name) if args.needs is None else list(map(check_name, args.needs))
    await end_actors(call)
    tab, reset = await reset_for_recording(call, tab, needs) or (tab, None)
    needs = needs if reset or args.needs else []
    if args.human and tab:
        if tab.on_person:
            raise ToolError("tab_recorded", "Another client is recording a person in this tab.", "Use another tab.")
        call.client.human = HumanRecording(call, call.use(tab), name, needs)
        await call.client.human.recorder.start()
    else:
        recording = Recording(name, call.client.unique, call.workspace.context, tab and call.use(tab), call.env)
        call.client.recording, recording.needs_at_start = recording, needs
    return {"recordingName": name, "since": tab.cursor() if tab else 0, **compact(stopped=stopped, reset=reset)}


@RECORD.action("stop")
async def _stop(call: Call, args: RecordArgs) -> Json:
    if human := call.client.human:
        await human.stop()
        name = human.recorder.name
        steps = [step.to_json() for step in human.spelt().flow(name).steps]
        return {"recordingName": name, "program": {"name": name, "steps": steps}, **compact(saved=human.recorder.saved)}
    name = _in_progress(call).name
    if args.recording_name not in (None, name):
        raise ToolError("flow_no_recording", f"The recording in progress is {name!r}.", "Stop that one.")
    recording = _finish(call)
    await recording.look_around()
    program = {"name": name, "steps": [step.to_json() for step in recording.flow(name).steps]}
    return {"recordingName": name, "program": program, **compact(proposedConsequences=recording.proposals())}


@ANNOTATE.action()
async def _annotate(call: Call, args: AnnotateArgs) -> Json:
    recording = _in_progress(call)
    if args.predicate is None:
        recording.intent = args.text
        return {"ok": True, "kind": args.kind}
    live = call.resolved(args).predicate
    assert live
    verdict = await (recording.expect if args.kind == "expect" else recording.succeed)(args.predicate, live)
    return {
        "ok": True,
        "kind": args.kind,
        "holds": verdict.is_yes,
        **compact(because=not verdict.is_yes and verdict.decision.because),
    }


@FLOW_SAVE.action()
async def _save(call: Call, args: SaveArgs) -> Json:
    name, client = check_name(args.save_as or args.flow_name), call.client
    if client.human and client.human.recorder.name == args.flow_name:
        return await client.human.save(name, args.labels, args.needs, footprint=args.footprint)
    if client.recording and client.recording.name == check_name(args.flow_name):
        await _finish(call).look_around()
    if args.flow_name in client.lost_recordings and args.flow_name not in client.recorded:
        problem = f"The recording {args.flow_name!r} ended with the last host, and its steps are lost."
        raise ToolError("flow_no_recording", problem, "Record it again from its start, with reticle_record.")
    if args.flow_name not in client.recorded:
        advice = "Give a recording's name as flowName (and the file's as saveAs), or record it with reticle_record."
        raise ToolError(
            "flow_no_recording",
            f"Nothing was recorded as {args.flow_name!r}.",
            advice,
            recordings=list(client.recorded),
        )
    recording = client.recorded[args.flow_name]
    return await keep_flow(call, recording, flow_of(recording, name, args.labels, args.needs), footprint=args.footprint)


@FLOW_REPLAY.action()
async def _replay(call: Call, args: ReplayArgs) -> Json:
    flow = call.workspace.flows.load(args.flow_name)
    runner = comparing(await runner_for(call, args))
    return (await runner.play(flow)).to_json() | stage_field(runner)


@FLOW.action("list")
async def _list(call: Call, _args: Strict) -> Json:
    store = call.workspace.flows
    return {"flows": [{"name": name, "path": str(path)} for name, path in store.files().items()]}


@FLOW.action("load")
async def _load(call: Call, args: NamedFlow) -> Json:
    return call.workspace.flows.load(args.flow_name).to_json()


@FLOW.action("delete")
async def _delete(call: Call, args: NamedFlow) -> Json:
    previous = call.workspace.flows.delete(args.flow_name)
    FootprintStore(call.workspace.project).set_aside(args.flow_name)
    return {"deleted": True, "previous": previous}
