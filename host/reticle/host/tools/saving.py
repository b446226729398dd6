"""Keeps a recording as a flow."""

import json
from collections.abc import Sequence

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.kept_secrets import KeptSecrets
from reticle.host.flows.model import Flow
from reticle.host.flows.recording import Recording
from reticle.host.flows.store import check_name
from reticle.host.flows.strength import assertions
from reticle.host.flows.variables import variables_in
from reticle.host.tools.accepting import first_footprint
from reticle.host.tools.call import Call


def _consent_needed(call: Call, recording: Recording, name: str) -> Json | None:
    steps = [index for index, entry in enumerate(recording.entries) if entry.is_confirmed]
    if not steps or name in call.workspace.settings.confirm_dangerous:
        return None
    advice = (
        "A flow holds no consent, so replay refuses a destructive control. "
        f"Replay with confirmDangerous (--confirm-dangerous), or add {name!r} to the `confirm_dangerous` setting."
    )
    return {"steps": steps, "advice": advice}


def flow_of(recording: Recording, name: str, labels: Sequence[str] = (), needs: Sequence[str] = ()) -> Flow:
    return recording.flow(
        name, **compact(labels=labels, needs=list(map(check_name, needs or recording.needs_at_start)))
    )


def _keep_secrets(call: Call, recording: Recording, flow: Flow) -> tuple[Flow, dict[str, str], str | None]:
    """The flow as it is to be saved, the secrets that it types, and what the user should know of them."""
    store, text = KeptSecrets(call.workspace.project), json.dumps(flow.to_json())
    used = variables_in(text)
    secrets = {name: value for name, value in recording.secret_variables.values.items() if name in used}
    new = {name: value for name, value in secrets.items() if call.env.get(name) != value}
    for name, free in store.free_names(new).items():
        new[free] = secrets[free] = new.pop(name)
        del secrets[name]
        text = text.replace(f"{{{{env.{name}}}}}", f"{{{{env.{free}}}}}")
        flow = Flow.model_validate_json(text)
    try:
        store.keep(new)
    except ToolError as error:
        return flow, secrets, f"{error} So set {', '.join(new)} wherever this flow is replayed."
    note = f"What was typed is kept on this machine, in {store.path}. Anywhere else, as in CI, set {', '.join(new)}."
    return flow, secrets, note if new else None


async def keep_flow(call: Call, recording: Recording, flow: Flow, *, footprint: bool = True) -> Json:
    if not flow.steps:
        advice = "Start the recording first, then act in the page, then save. No flow was written or replaced."
        raise ToolError(
            "flow_no_recording", f"The recording of {flow.name!r} has no steps.", advice, leftOut=recording.left_out
        )
    flow, secrets, about_secrets = _keep_secrets(call, recording, flow)
    kept_as = call.workspace.flows.save(flow)
    recording.is_saved, recording.needs = True, flow.needs
    is_staged = recording.is_on_stage and flow.status != "draft"
    data = await call.workspace.stages.keep_data(call.client.stages) if is_staged else None
    is_staged = is_staged and footprint
    written = await first_footprint(call, flow, secrets, is_new=not kept_as) if is_staged else None
    return {
        "name": flow.name,
        "stepCount": len(flow.steps),
        "degraded": sum(step.degraded for step in flow.leaves()),
        "assertions": assertions(flow),
        **compact(
            variables=variables_in(flow.to_json()),
            note=about_secrets,
            status=flow.status == "draft" and "draft",
            unproved=recording.all_problems(),
            leftOut=recording.left_out,
            destructive=_consent_needed(call, recording, flow.name),
        ),
        **compact(overwritten=bool(kept_as), previous=kept_as, footprint=written, data=data),
    }
