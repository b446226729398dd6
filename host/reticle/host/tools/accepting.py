"""Accepts footprints, for `reticle_verify` and for a flow that was just saved."""

import asyncio
from collections.abc import Mapping

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.accept import accept, recorders
from reticle.host.flows.model import Flow
from reticle.host.flows.suite import select
from reticle.host.footprints.store import FootprintStore
from reticle.host.footprints.words import grouped
from reticle.host.tools.call import Call
from reticle.host.tools.runner import runner_on_stage


async def accept_flows(call: Call, names: list[str], labels: list[str], parallel: int, confirm_dangerous: bool) -> Json:
    chosen = select(call.workspace.flows, names=names, labels=labels)
    if not chosen.flows and not chosen.unreadable:
        raise ToolError("flow_not_found", chosen.why_none, "Nothing was accepted.")
    note = await call.workspace.stages.keep_data(call.client.stages)
    runner, room, done = await runner_on_stage(call, confirm_dangerous), asyncio.Semaphore(parallel), list[Json]()
    runner.needed |= {name for flow in chosen.flows for name in flow.prerequisites}
    runners = recorders(runner)

    async def take(flow: Flow) -> None:
        async with room:
            done.append(result := await accept(runners, flow))
        call.progress({"done": len(done), "total": len(chosen.flows), "message": f"{flow.name}: {result['status']}"})

    await asyncio.gather(*map(take, chosen.flows))
    done += [{"flow": each.flow.name, "status": "refused", "because": each.what_changed} for each in chosen.unreadable]
    done.sort(key=lambda each: str(each["flow"]))
    changes = grouped((each["flow"], each.pop("changes")) for each in done if each["status"] == "changed")
    return {
        "status": "fail" if any(each["status"] == "refused" for each in done) else "pass",
        "flows": done,
        **compact(stage=runner.pool.isolation, changed=changes, note=note),
    }


async def first_footprint(call: Call, flow: Flow, secrets: Mapping[str, str], *, is_new: bool) -> Json:
    store = FootprintStore(call.workspace.project)
    if store.path(flow.name).exists() and not is_new:
        advice = "It is the earlier flow's. Read the difference with a replay, then accept it with reticle_verify."
        return {"status": "kept", "file": store.shown(flow.name), "note": advice}
    try:
        runner = await runner_on_stage(call, False)
        runner.env = {**secrets, **runner.env}
        result = await accept(recorders(runner), flow)
    except ToolError as error:
        return {"status": "refused", "because": error.explained}
    del result["flow"]
    return result
