"""Gives each flow an environment, a clean tab, its variables, and the browser state of the flows that it needs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Literal

from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.browser.browsers import Actor, Browsers
from reticle.host.clock import now_ms
from reticle.host.environment import Environment, EnvironmentPool
from reticle.host.errors import Json, ToolError
from reticle.host.flows.line_watch import LineWatch
from reticle.host.flows.model import NOBODY, Flow
from reticle.host.flows.needs import Chain, PlayedByName, RestoredNeeds, SharedNeeds, require_passed
from reticle.host.flows.player import Player
from reticle.host.flows.replay import Replay
from reticle.host.flows.results import Played
from reticle.host.flows.stage_users import make_users
from reticle.host.flows.store import FlowStore
from reticle.host.flows.tracing import Tracer
from reticle.host.flows.variables import SECRET, Variables, fresh_unique, uses_unique, variables_in
from reticle.host.flows.witness import Witness, keep_pictures
from reticle.host.footprints.compare import compare
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.masks import Masks
from reticle.host.footprints.model import Footprint
from reticle.host.footprints.store import FootprintStore
from reticle.host.lines.code import Code, code_now
from reticle.host.lines.ran import union
from reticle.host.lines.store import LineStore
from reticle.host.mocks import Rules
from reticle.host.redaction import Redactor
from reticle.host.session.tab import Tab
from reticle.host.settings import Settings
from reticle.host.viewer.picture_store import PictureStore

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

_LINES_SECONDS = 30
_DATA_NOT_KEPT = (
    "it ran on a copy of this checkout's own data, which may be the cause; `reticle seed` keeps that data, "
    "and `reticle seed --share` writes the kept data for other checkouts"
)


def _merged(states: list[Json]) -> Json | None:
    cookies = {
        (each["name"], each.get("domain"), each.get("path")): each
        for state in states
        for each in state.get("cookies", [])
    }
    origins = {each["origin"]: each for state in states for each in state.get("origins", [])}
    return {"cookies": list(cookies.values()), "origins": list(origins.values())} if states else None


def _needs_clock(name: str) -> ToolError:
    problem = f"The footprint of {name!r} has dates from the suite's clock, and this stage runs at the real time."
    advice = f"Restore and commit .reticle/clock.json. If the app can have no such clock, run `reticle accept {name}`."
    return ToolError("footprint_invalid", problem, advice)


@dataclass
class Runner:
    project: Project
    store: FlowStore
    browsers: Browsers
    settings: Settings
    redactor: Redactor
    origins: list[str]
    env: Mapping[str, str]
    pool: EnvironmentPool
    url: str
    """For reports. Each flow has the address of the environment that it borrows."""
    path: str = "/"
    confirm_dangerous: bool = False
    tab: Tab | None = None
    """A person's own tab to play in. Without one, each flow gets a cleaned tab of the driven browser."""
    warm_page: "DrivenPage | None" = None
    """A driven tab to use again. That is quicker than a new one, but the last flow may have left something in it."""
    storage_state: Json | None = None
    connect_ms: float | None = None
    """For a page load. With none, it is waited for while it makes progress."""
    mocks: Rules = ()
    album: PictureStore | None = None
    """Given if the viewer will show the flows."""
    needed: set[str] = field(default_factory=set)
    """The flows whose browser state is worth keeping."""
    ends: dict[str, str] = field(default_factory=dict)
    """The path at which each flow that passed has ended."""
    footprints: Literal["compare", "record", "leave"] = "leave"
    keeps_lines: bool = True
    """They hold only where each flow starts from the same data, and are left alone elsewhere."""
    audit_again: "Callable[[Runner, Played], Awaitable[None]] | None" = None
    """Judges a flow that was saved from an audit's finding, once its steps have passed."""
    unique: str = field(default_factory=fresh_unique)

    def __post_init__(self) -> None:
        self._needs = RestoredNeeds(self) if self.pool.is_disposable else SharedNeeds(self)
        self._once: dict[str, asyncio.Task[Played]] = {}
        self._code: asyncio.Task[Code] | None = None

    def address_in(self, environment: Environment) -> str:
        return environment.url + self.path.removeprefix("/")

    def _require(self, flow: Flow, waiting: tuple[str, ...] = ()) -> None:
        """Everything that can be known to stop a flow, before any of it runs."""
        if flow.name in waiting:
            raise ToolError(
                "flow_needs_cycle",
                f"The flows need each other: {' -> '.join([*waiting, flow.name])}.",
                "Break the circle in `needs`.",
            )
        Variables(self.env, "", self.redactor).require(flow.to_json())
        for name in flow.prerequisites:
            self._require(self.store.load(name), (*waiting, flow.name))

    def _tracer(self, tab: Tab, played: Played) -> Tracer:
        spelt = played.flow.to_json()
        known = {self.env[name]: f"{{{{env.{name}}}}}" for name in variables_in(spelt) if not name.startswith(SECRET)}
        known = {value: name for value, name in known.items() if len(value) > 2}
        known |= {played.unique: "{{unique}}", str(tab.environment.code): "<root>"}
        typed = " ".join(str(value) for step in played.flow.leaves() for value in step.args.values())
        clock, accepted = tab.environment.clock, played.accepted
        masks = Masks(clock.day if clock else date.today(), self.redactor, known, typed)
        masks.keeps_dates = bool(clock) and tab.environment.has_agent
        if accepted is not None:
            if accepted.has_dates and not masks.keeps_dates:
                raise _needs_clock(played.flow.name)
            masks.keeps_dates, masks.format = accepted.has_dates, accepted.format
        return Tracer(tab, masks, Ignoring(self.settings.footprint.ignore))

    async def _play_in(
        self,
        tab: Tab,
        played: Played,
        url: str,
        watch: LineWatch | None = None,
        others: Mapping[str, Tab] | None = None,
    ) -> None:
        flow = Variables(self.env, played.unique, self.redactor, tab.timeline.server).fill_model(played.flow)
        if flow.needs and not flow.start_path and self.path == "/":
            flow = flow.model_copy(update={"start_path": self.ends.get(flow.needs[-1])})
        allowed = self.confirm_dangerous or flow.name in self.settings.confirm_dangerous
        async with tab.lock:
            await make_users(tab, played.flow.to_json())
            tracer = self._tracer(tab, played) if played.is_traced else None
            witness = Witness(tab, self.album) if self.album and played.is_witnessed else None
            player = Player(tab, url, self.origins, allowed, self.connect_ms)
            replay = Replay(player, flow, tracer, watch.after_last_check if watch else None, witness)
            for name, other in (others or {}).items():
                await replay.add_actor(name, replace(player, tab=other), self.ends.get(name, self.path))
            await replay.run(played)
            if played.status == "ok" and origin_of(tab.url) == origin_of(url):
                self.ends[flow.name] = tab.url.removeprefix(origin_of(url))
            if witness:
                await witness.finish(played)

    def _state_after(self, before: PlayedByName, needs: list[str]) -> Json | None:
        states = [self.storage_state, *(before[name].browser_state for name in needs)]
        return _merged(list(filter(None, states)))

    @asynccontextmanager
    async def _tab_for(self, actor: Actor, environment: Environment) -> AsyncIterator["DrivenPage"]:
        if (page := self.warm_page) and not (actor.mocks or page.tab.timeline.closed):
            await page.start_over(origin_of(environment.url), actor.browser_state)
            yield page
        else:
            async with self.browsers.opened(environment, self.env, actor) as page:
                yield page

    async def _play_as(self, actor: Actor, environment: Environment, played: Played, before: PlayedByName) -> None:
        async with self._tab_for(actor, environment) as page, AsyncExitStack() as tabs:
            others = {}
            for name in played.flow.actors:
                other = Actor(None if name == NOBODY else self._state_after(before, [name]), actor.mocks)
                others[name] = await tabs.enter_async_context(self.browsers.opened(environment, self.env, other))
            if watch := LineWatch(environment, page, list(others.values())) if environment.is_disposable else None:
                await watch.start(with_scripts=self.keeps_lines)
            url, other_tabs = self.address_in(environment), {name: each.tab for name, each in others.items()}
            await self._play_in(page.tab, played, url, watch, other_tabs)
            played.mock_hits = page.mocks.hits
            if played.status != "ok":
                await environment.lines.catch_up()
                played.ran_before_failing = union(environment.lines.ran.own, environment.lines.ran.start_up)
                with suppress(ToolError):
                    failed = played.flow.steps[played.rows[-1].index :] if played.rows else []
                    played.screenshot = await others.get((failed and failed[0].actor) or "", page).screenshot()
                return
            if played.flow.name in self.needed:
                await page.tab.end_if_stuck()  # Or the next line would wait for ever.
                played.browser_state = await page.browser_state()
            with suppress(ToolError, TimeoutError):
                played.ran = await asyncio.wait_for(watch.finish(), _LINES_SECONDS) if watch else None

    async def _code_of(self, environment: Environment) -> Code:
        self._code = self._code or asyncio.create_task(code_now(Project(environment.code), environment.stamps))
        return await asyncio.shield(self._code)

    async def play_on(self, environment: Environment, played: Played, before: PlayedByName, faults: Rules = ()) -> None:
        """On the data as it is. `before` holds the flows that it needs."""
        if self.tab and not played.flow.actors:
            return await self._play_in(self.tab, played, self.address_in(environment))
        actor = Actor(self._state_after(before, played.flow.needs), [*faults, *self.mocks])
        environment.calls.rules, environment.calls.hits = actor.mocks, 0
        keeps_lines = self.keeps_lines and environment.records_lines and not actor.mocks and self.path == "/"
        code = await self._code_of(environment) if keeps_lines else {}
        await self._play_as(actor, environment, played, before)
        played.mock_hits += environment.calls.hits
        if played.status == "ok":
            environment.check()
        if keeps_lines:
            flow, lines = played.flow, LineStore(self.project)
            await asyncio.to_thread(lines.keep, flow.name, flow.digest, played.ran, code, environment.stamps)
        return None

    async def set_up(self, environment: Environment, needs: list[str]) -> Json | None:
        """Brings it to where a flow with these needs begins, and returns the browser's state there."""
        self._require(Flow(version=1, name="the-recording", created_at=0, steps=[], needs=needs))
        return self._state_after(await self._needs.meet(environment, needs, None), needs)

    async def log_in(self, environment: Environment, name: str, done: PlayedByName | None = None) -> Json | None:
        """Plays this flow and those that it needs on the data as it is, and returns the browser's state after it."""
        done, flow = PlayedByName() if done is None else done, self.store.load(name)
        self._require(flow)
        for need in (each for each in flow.prerequisites if each not in done):
            await self.log_in(environment, need, done)
        self.needed.add(flow.name)
        await self.play_on(environment, played := Played(flow, unique=self.unique), done)
        done[name] = require_passed(played)
        return played.browser_state

    def _accepted(self, flow: Flow) -> Footprint | None:
        is_compared = self.footprints == "compare" and self.pool.is_disposable
        stored = FootprintStore(self.project).load(flow.name) if is_compared else None
        for section in (stored or {}).values():
            section.lines = Ignoring(self.settings.footprint.ignore).apply(section.lines)
        return stored

    async def _compare(self, environment: Environment, played: Played, accepted: Footprint, seen: Footprint) -> None:
        played.changes = compare(accepted, seen)
        if not played.changes or not all(each.may_be_timing for each in played.changes):
            return
        again = Played(played.flow, unique=played.unique, is_traced=True, accepted=accepted)
        await self.play_on(environment, again, await self._needs.meet(environment, played.flow.prerequisites, None))
        if again.footprint is not None and not compare(accepted, again.footprint):
            counter = f"a second replay matched; in the first, {played.what_changed}"
            played.changes, played.remarks = [], [{"kind": "footprint-unsteady", "counter": counter}]

    async def _play(self, played: Played, faults: Rules, chain: Chain | None) -> None:
        flow = played.flow
        self._require(flow)
        accepted = played.accepted = self._accepted(flow)
        played.is_traced = accepted is not None or self.footprints == "record"
        async with self.pool.borrow() as environment:
            before = await self._needs.meet(environment, flow.prerequisites, chain)
            played.unique = self._needs.unique_for(chain)
            await self.play_on(environment, played, before, faults)
            if played.browser_state and not faults:
                await self._needs.keep(environment, before | {flow.name: played})
            if accepted is not None and played.footprint is not None:
                await self._compare(environment, played, accepted, played.footprint)
        if flow.audit and self.audit_again and played.status == "ok":
            await self.audit_again(self, played)
        if played.status in ("changed", "drift") and environment.copies_user_data:
            played.remarks = [*played.remarks, {"kind": "data-not-kept", "counter": _DATA_NOT_KEPT}]
        if played.status != "ok" and not faults and environment.is_disposable and self.keeps_lines:
            LineStore(self.project).forget(flow.name)  # No edit may pass over a flow that fails.

    async def play_in_chain(self, flow: Flow, chain: Chain | None, faults: Rules = ()) -> Played:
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
        return await self.play_in_chain(flow, Chain() if uses_unique(flow.to_json()) else None, faults)

    async def play_afresh(self, flow: Flow, faults: Rules = ()) -> Played:
        """As a run of its own, on an app that was reset."""
        await self.pool.prepare()
        self._once.clear()
        return await self.play(flow, faults)

    async def play_once(self, flow: Flow) -> Played:
        """A flow that is both in the suite and needed by others runs one time."""
        if flow.name not in self._once or self._once[flow.name].cancelled():
            self._once[flow.name] = asyncio.create_task(self.play(flow))
        return await self._once[flow.name]

    def count_as_played(self, played: Played) -> None:
        """It was replayed a moment ago, on the same code and data."""
        self._once[played.flow.name] = asyncio.create_task(asyncio.sleep(0, played))

    def forget(self, name: str) -> None:
        self._once.pop(name, None)
