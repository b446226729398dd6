"""Gives each flow a clean tab, its variables, and the browser state of the flows that it needs."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING

from reticle._project import Project
from reticle.host.browser.browsers import Browsers
from reticle.host.browser.mocks import Rules
from reticle.host.clock import now_ms
from reticle.host.errors import Json, ToolError
from reticle.host.flows.line_watch import LineWatch
from reticle.host.flows.model import Flow
from reticle.host.flows.replay import Replay
from reticle.host.flows.results import Played
from reticle.host.flows.store import FlowStore
from reticle.host.flows.tracing import Tracer
from reticle.host.flows.variables import SECRET, Variables, fresh_unique, uses_unique, variables_in
from reticle.host.flows.witness import Witness, keep_pictures
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.masks import Masks
from reticle.host.redaction import Redactor
from reticle.host.session.navigate import DEFAULT_NAVIGATION_MS
from reticle.host.session.tab import Tab
from reticle.host.settings import Settings
from reticle.host.viewer.album import Album

if TYPE_CHECKING:
    from reticle.host.stage.stage import Stage

RESET_SECONDS = 300
_LINES_SECONDS = 30


def _merged(states: list[Json]) -> Json | None:
    cookies = {
        (each["name"], each.get("domain"), each.get("path")): each
        for state in states
        for each in state.get("cookies", [])
    }
    origins = {each["origin"]: each for state in states for each in state.get("origins", [])}
    return {"cookies": list(cookies.values()), "origins": list(origins.values())} if states else None


def require_passed(needed: Played) -> Played:
    if needed.status != "ok":
        problem = f"The flow {needed.flow.name!r}, which it needs, did not pass: {needed.what_changed}"
        raise ToolError("flow_setup_failed", problem, "Fix that flow first; this one was not run.")
    return needed


@dataclass
class Chain:
    """A flow and those that it needs. They go on with each other's records, so they share one `{{unique}}`."""

    unique: str = field(default_factory=fresh_unique)
    played: dict[str, Played] = field(default_factory=dict)


@dataclass
class Runner:
    project: Project
    store: FlowStore
    browsers: Browsers
    settings: Settings
    redactor: Redactor
    origins: list[str]
    env: Mapping[str, str]
    url: str
    confirm_dangerous: bool = False
    tab: Tab | None = None
    """A person's own tab to play in. Without one, each flow gets a cleaned tab of the driven browser."""
    storage_state: Json | None = None
    connect_ms: float = DEFAULT_NAVIGATION_MS
    mocks: Rules = ()
    album: Album | None = None
    """Given if the viewer will show the flows."""
    needed: set[str] = field(default_factory=set)
    """The flows whose browser state is worth keeping."""
    _once: dict[str, asyncio.Task[Played]] = field(default_factory=dict)

    async def reset(self) -> None:
        command = self.settings.reset
        if not command:
            return
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=self.project.root,
            env={**os.environ, **self.env},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), RESET_SECONDS)
        except TimeoutError:
            output = f"it took over {RESET_SECONDS} s".encode()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode != 0:
            said = self.redactor.text(output.decode(errors="replace")).strip()[-300:]
            raise ToolError(
                "reset_failed", f"The `reset` command failed: {said or process.returncode}", "Fix it; no flow was run."
            )

    async def afresh(self) -> "Runner":
        """For another run of the same flows, on a reset app."""
        await self.reset()
        return replace(self, _once={})

    def _require(self, flow: Flow, waiting: tuple[str, ...] = ()) -> None:
        """Everything that can be known to stop a flow, before any of it runs."""
        if flow.name in waiting:
            raise ToolError(
                "flow_needs_cycle",
                f"The flows need each other: {' -> '.join([*waiting, flow.name])}.",
                "Break the circle in `needs`.",
            )
        Variables(self.env, "", self.redactor).require(flow.to_json())
        for name in flow.needs:
            self._require(self.store.load(name), (*waiting, flow.name))

    def _makes_records(self, flow: Flow) -> bool:
        return uses_unique(flow.to_json()) or any(self._makes_records(self.store.load(name)) for name in flow.needs)

    async def _play_needed(self, needed: Flow, chain: Chain | None) -> Played:
        if not (chain and self._makes_records(needed)):
            return await self.play_once(needed)
        if needed.name not in chain.played:
            chain.played[needed.name] = await self._play_timed(needed, (), chain)
        return chain.played[needed.name]

    async def _set_up(self, flow: Flow, chain: Chain | None) -> list[Played]:
        done = []
        for needed in map(self.store.load, flow.needs):
            if needed.name not in self.needed:
                self.needed.add(needed.name)
                self._once.pop(needed.name, None)
            done.append(require_passed(await self._play_needed(needed, chain)))
        return done

    def _tracer(self, tab: Tab, played: Played) -> Tracer:
        spelt = played.flow.to_json()
        known = {self.env[name]: f"{{{{env.{name}}}}}" for name in variables_in(spelt) if not name.startswith(SECRET)}
        known = {value: name for value, name in known.items() if len(value) > 2}
        known |= {played.unique: "{{unique}}", str(self.project.root): "<root>"}
        typed = " ".join(str(value) for step in played.flow.leaves() for value in step.args.values())
        return Tracer(tab, Masks(date.today(), self.redactor, known, typed), Ignoring(self.settings.footprint.ignore))

    async def _play_in(self, tab: Tab, played: Played, url: str, watch: LineWatch | None = None) -> None:
        flow = Variables(self.env, played.unique, self.redactor).fill_model(played.flow)
        allowed = self.confirm_dangerous or flow.name in self.settings.confirm_dangerous
        async with tab.lock:
            tracer = self._tracer(tab, played) if played.is_traced else None
            witness = Witness(tab, self.album) if self.album and played.is_witnessed else None
            await Replay(
                tab,
                flow,
                url,
                self.origins,
                allowed,
                self.connect_ms,
                tracer,
                watch.after_last_check if watch else None,
                witness,
            ).run(played)
            if witness:
                await witness.finish(played)

    async def _play(self, played: Played, faults: Rules, chain: Chain | None) -> None:
        self._require(played.flow)
        before = await self._set_up(played.flow, chain)
        played.unique = chain.unique if chain else fresh_unique()
        if self.tab:
            return await self._play_in(self.tab, played, self.url)
        return await self._play_leased(played, self.url, faults, self._state_after(before))

    def _state_after(self, before: list[Played]) -> Json | None:
        return _merged([each for each in (self.storage_state, *(one.browser_state for one in before)) if each])

    async def _play_leased(
        self, played: Played, url: str, faults: Rules, state: Json | None, stage: "Stage | None" = None
    ) -> None:
        async with self.browsers.leased(self.env, state) as page:
            await page.mock([*faults, *self.mocks])
            if watch := LineWatch(stage, page) if stage else None:
                await watch.start()
            await self._play_in(page.tab, played, url, watch)
            played.mock_hits = page.mocks.hits
            if played.status != "ok":
                with suppress(ToolError):
                    played.screenshot = await page.screenshot()
                return
            if played.flow.name in self.needed:
                await page.tab.end_if_stuck()  # Or the next line would wait for ever.
                played.browser_state = await page.browser_state()
            with suppress(ToolError, TimeoutError):
                played.ran = await asyncio.wait_for(watch.finish(), _LINES_SECONDS) if watch else None

    async def _play_timed(self, flow: Flow, faults: Rules, chain: Chain | None) -> Played:
        played, began = Played(flow, is_witnessed=bool(self.album)), now_ms()
        try:
            await self._play(played, faults, chain)
        except ToolError as error:
            played.could_not_run = error
        if self.album:
            keep_pictures(played, self.album)
        played.duration_ms = round(now_ms() - began)
        return played

    async def play(self, flow: Flow, faults: Rules = ()) -> Played:
        """`faults` are mocks for this flow alone, not for those that it needs."""
        return await self._play_timed(flow, faults, Chain() if uses_unique(flow.to_json()) else None)

    async def play_once(self, flow: Flow) -> Played:
        """A flow that is both in the suite and needed by others runs one time."""
        if flow.name not in self._once or self._once[flow.name].cancelled():
            self._once[flow.name] = asyncio.create_task(self.play(flow))
        return await self._once[flow.name]
