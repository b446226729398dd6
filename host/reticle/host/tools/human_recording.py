"""Records a person, and proves their flow by a replay before it is saved."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from reticle._origins import origin_of
from reticle.host.browser.browsers import Actor
from reticle.host.errors import Json, ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.recording import Recording
from reticle.host.flows.store import check_name
from reticle.host.flows.strength import asserts_something
from reticle.host.recorder.recorder import Recorder
from reticle.host.recorder.spelling import spell_into
from reticle.host.session.navigate import navigate
from reticle.host.session.tab import Tab
from reticle.host.tools.actors import open_as
from reticle.host.tools.call import Call
from reticle.host.tools.recording_start import reset_for_recording
from reticle.host.tools.runner import RunArgs, no_app, runner_for, runner_on_stage, stage_runner
from reticle.host.tools.saving import flow_of, keep_flow

_MEND = "Remove that step's check, or undo back to it, and save again."
_ON_OWN_DATA = " A replay here has no cookies, and meets the data that you left; a stage (`reticle init`) avoids that."
_ON_OTHER_DATA = (
    " It was replayed on the stage, which has none of your cookies, and its own data. `reticle record` records there."
)


class HumanRecording:
    def __init__(
        self,
        call: Call,
        tab: Tab,
        name: str,
        needs: list[str],
        *,
        confirm_dangerous: bool = False,
        actors: Sequence[Tab] = (),
    ) -> None:
        # The person's window is theirs; a replay needs none.
        self._call = replace(call, env={key: value for key, value in call.env.items() if key != "RETICLE_HEADED"})
        self._needs = needs
        self._confirm_dangerous = confirm_dangerous
        self._is_kept = False
        self.recorder = Recorder(tab, name, self._save_from_bar, self._renew_leases, actors)

    def _renew_leases(self) -> None:
        for tab in self.recorder.tabs:
            self._call.workspace.leases.renew(tab)

    def spelt(self) -> Recording:
        call, recorder = self._call, self.recorder
        recording = Recording(recorder.name, call.client.unique, call.workspace.context, recorder.tab, call.env)
        recording.start_url, recording.needs_at_start = recorder.start_url, self._needs
        spell_into(recording, recorder.steps(), call.workspace.project)
        return recording

    async def _replay(self, recording: Recording, flow: Flow) -> None:
        """Raises ToolError unless it passes."""
        if not asserts_something(flow):
            problem = "The flow checks nothing, so it could never pass."
            raise ToolError("flow_unproved", problem, "Use Add check, and point at what should be on the page.")
        call, where = self._call, RunArgs(url=f"{origin_of(recording.start_url)}/")
        # Wherever it was recorded, a replay must not repeat its writes on the person's own data.
        runner = await (
            runner_on_stage(call, False) if call.workspace.stages.app else runner_for(call, where, leased=True)
        )
        runner.env, runner.confirm_dangerous = (
            {**runner.env, **recording.secret_variables.values},
            self._confirm_dangerous,
        )
        played = await runner.play(flow)
        if not played.passed:
            advice, row = _MEND, played.bad_row
            if not recording.is_on_stage:
                advice += _ON_OTHER_DATA if runner.pool.is_disposable else _ON_OWN_DATA
            why = f" at `{row.title}`: {row.error}" if row else f": {played.what_changed}"
            recovery = (
                played.could_not_run.recovery if played.could_not_run else played.bad_row and played.bad_row.recovery
            )
            raise ToolError("flow_unproved", f"Its replay did not pass{why}.", str(recovery or advice))

    async def _save_from_bar(self, name: str) -> Json:
        if check_name(name) != self.recorder.name and name.lower() in map(
            str.lower, self._call.workspace.flows.files()
        ):
            raise ToolError(
                "flow_invalid_name", f"There is a flow named {name} already.", "Give this one another name."
            )
        await self.recorder.settle()
        flow = flow_of(recording := self.spelt(), name)
        await self._replay(recording, flow)
        return await keep_flow(self._call, recording, flow) | {"replayed": True}

    async def stop(self) -> None:
        if not self.recorder.ended.is_set():
            await self.recorder.settle()
        await self.recorder.stop()

    async def save(self, name: str, labels: Sequence[str], needs: Sequence[str], *, footprint: bool) -> Json:
        """A flow whose replay fails is a draft."""
        await self.stop()
        recording, self._is_kept = self.spelt(), True
        try:
            await self._replay(recording, flow_of(recording, name, labels, needs))
        except ToolError as error:
            recording.problems.append(error.explained)
        flow = flow_of(recording, name, labels, needs)
        return await keep_flow(self._call, recording, flow, footprint=footprint) | {"replayed": flow.status != "draft"}

    async def abandon(self) -> Json | None:
        """What a person did is not lost, and takes no other flow's place."""
        await self.recorder.stop()
        if self._is_kept or self.recorder.saved or not self.recorder.steps():
            return None
        recording, self._is_kept = self.spelt(), True
        recording.problems.append("the recording ended before it was saved, so it was never replayed")
        name = self._call.workspace.flows.free_name(self.recorder.name)
        return await keep_flow(self._call, recording, flow_of(recording, name))


async def record_in_window(
    call: Call, name: str | None, url: str, needs: list[str], actors: list[str], confirm_dangerous: bool
) -> Json:
    """For the command: it returns once the person has saved, or closed the window."""
    workspace = call.workspace
    name = check_name(name) if name else workspace.flows.free_name("recording")
    address = await call.on_stage(url)
    if not origin_of(address):
        raise no_app()
    environment = call.environment_at(address)
    if (needs or actors) and not environment.is_disposable:
        raise ToolError("usage", "Only a stage can play the flows that a recording needs.", "Leave out the URL.")
    async with workspace.browsers.opened(environment, call.env, Actor()) as page:
        await navigate(page.tab, workspace.require_allowed(address))
        page.tab.sent_to = None  # With no path, it begins where the flows that it needs have ended.
        if await reset_for_recording(call, page.tab, list(map(check_name, needs))) and not (needs and url == "/"):
            await navigate(page.tab, address)
        others = [
            await open_as(call, stage_runner(call, environment.url), environment, each)
            for each in dict.fromkeys(actors)
        ]
        human = HumanRecording(call, page.tab, name, needs, confirm_dangerous=confirm_dangerous, actors=others)
        try:
            await human.recorder.start()
            call.progress(
                {"message": f"Recording at {page.tab.url or address}. Use the app, then press Save in the bar."}
            )
            await human.recorder.ended.wait()
        finally:
            draft = await asyncio.shield(human.abandon())
    return human.recorder.saved or draft or {}
