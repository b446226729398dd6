"""One crawl, from its first page to its flows, within its time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from random import Random

from reticle.host.browser.browsers import Actor
from reticle.host.clock import now_ms
from reticle.host.crawl.crashes import Crash, shorten
from reticle.host.crawl.frontier import CrawlPermissions, Frontier
from reticle.host.crawl.keeping import flow_of, moves_of, smallest_set
from reticle.host.crawl.places import Checkpoint, Journey, Reach, StartingPoint
from reticle.host.crawl.search import Search
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.tries import Trier
from reticle.host.crawl.walker import LOAD_MS, Walker
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.accept import Prover
from reticle.host.flows.player import Player
from reticle.host.flows.runner import Runner
from reticle.host.flows.secret_variables import SecretVariables
from reticle.host.flows.suite import select
from reticle.host.flows.variables import fresh_unique
from reticle.host.lines.not_yet_run import Unreached, functions_in, not_yet_run, run_by_flows
from reticle.host.lines.ran import Lines

_REPLAYS = 3.3
"""Of each flow: two or more for its footprint, and one in the run that follows."""
_TAB_SECONDS = 0.5
_CRASH_SECONDS = 3
_SEARCHES_AT_LEAST = 0.4
"""Of the budget."""
_PROGRESS_MS = 3000
_TRY_SECONDS = 45
_MAX_PAGES_LISTED = 200
_MAX_LISTED = 15
CRASH_FLOWS = "_crashFlows"
"""For the command line alone."""


@dataclass(frozen=True)
class CrawlOptions:
    seconds: float
    seed: int
    login: str | None
    submit_forms: bool


@dataclass
class Crawl:
    runner: Runner
    options: CrawlOptions
    progress: Callable[[Json], None]
    unique: str = field(default_factory=fresh_unique)
    saved: list[str] = field(default_factory=list)
    not_kept: list[Json] = field(default_factory=list)
    _began: float = field(default_factory=now_ms)
    _by_flows: Lines = field(default_factory=dict)
    _unrun: list[Unreached] = field(default_factory=list)
    _views: tuple[int, int] = (0, 0)
    _data_note: str | None = None

    @property
    def _spent(self) -> float:
        return (now_ms() - self._began) / 1000

    def _say(self, message: str) -> None:
        self.progress(
            {"done": round(self._spent), "total": round(self.options.seconds), "message": message, "unit": "s"}
        )

    @property
    def _had(self) -> Reach:
        return frozenset((file, line) for file, own in self._by_flows.items() for line in own)

    def _worth_keeping(self, search: Search) -> list[Journey]:
        login = search.member and search.member.journey
        chosen = smallest_set(search.journeys, self._had | (login.reach if login else frozenset()))
        is_wanted = login and (not login.reach <= self._had or any(each.entry is search.member for each in chosen))
        return [login, *chosen] if login and is_wanted else chosen

    def _seconds_to_finish(self, search: Search) -> float:
        replays = sum(each.seconds + _TAB_SECONDS for each in self._worth_keeping(search))
        return _REPLAYS * replays + _CRASH_SECONDS * len(search.crashes)

    async def _member(self, environment: Environment) -> StartingPoint | None:
        if not (name := self.options.login):
            return None
        state = await self.runner.set_up(environment, [name])
        return StartingPoint("member", Checkpoint(await environment.save(), state), name)

    def _has_unrun(self, environment: Environment, handler: tuple[str, str]) -> bool:
        ran = environment.lines.ran.ever.get(handler[0], set())
        own = functions_in(environment.code, handler[0], ran)
        return any(each.lines and each.function == handler[1].replace(".<locals>", "") for each in own) or not any(
            each.function == handler[1] for each in own
        )

    async def _search(self, search: Search, renew: Callable[[], Awaitable[None]]) -> bool:
        """Returns whether all was tried."""
        said_at, needed, walker = 0.0, 0.0, search.trier.walker
        while self._spent < max(self.options.seconds - needed, self.options.seconds * _SEARCHES_AT_LEAST):
            if walker.tab.timeline.closed:
                await renew()
            try:
                async with asyncio.timeout(min(_TRY_SECONDS, self.options.seconds - self._spent + 5)):
                    if not await search.step():
                        return True
            except TimeoutError:
                await renew()
            if now_ms() - said_at > _PROGRESS_MS:
                said_at, needed = now_ms(), self._seconds_to_finish(search)
                counts = f"{len(search.pages)} pages, {len(search.forms)} forms, {len(search.crashes)} crashes"
                self._say(f"{counts}; {len(search.frontier.waiting)} tries are waiting")
        return False

    def _count_lines(self, environment: Environment, shapes: Shapes) -> None:
        root, ran = environment.code, environment.lines.ran
        self._unrun = not_yet_run(root, ran, self._by_flows)
        views = {(each.handler.file, each.handler.name) for each in shapes.routes if each.handler.file}
        files = {file: functions_in(root, file, ran.ever.get(file, set())) for file, _ in views}
        own = [each for file, functions in files.items() for each in functions if (file, each.function) in views]
        self._views = sum(each.total - len(each.lines) for each in own), sum(each.total for each in own)

    async def _explore(self, environment: Environment, stack: AsyncExitStack) -> tuple[Search, bool]:
        runner, tabs = self.runner, AsyncExitStack()
        await stack.enter_async_context(tabs)
        member, url = await self._member(environment), runner.address_in(environment)
        page = await tabs.enter_async_context(runner.browsers.opened(environment, runner.env, Actor()))
        is_disposable = environment.is_disposable
        is_sealed = is_disposable and page.tab.is_sealed
        may_destroy = is_sealed or runner.confirm_dangerous
        player = Player(page.tab, url, runner.origins, may_destroy, LOAD_MS, stays_on_origin=True, wants_anchors=True)
        walker = Walker(player, environment, self.unique, page)

        async def renew() -> None:
            await tabs.aclose()
            walker.move_to(await tabs.enter_async_context(runner.browsers.opened(environment, runner.env, Actor())))

        guest = StartingPoint("guest", Checkpoint(None, runner.storage_state))
        await walker.restore(guest.checkpoint)
        await walker.outcome((await walker.go({"url": url})).since)  # An app's routes are known once it has served.
        shapes = Shapes(await walker.tab.agents.routes_on(environment.id) if is_disposable else [])
        submits = is_disposable or self.options.submit_forms
        permissions = CrawlPermissions(is_disposable, submits, may_destroy, destroys_others=is_sealed)
        frontier = Frontier(
            shapes,
            url,
            permissions,
            runner.settings.danger_words,
            Random(self.options.seed).random,
            lambda handler: self._has_unrun(environment, handler),
        )
        search = Search(Trier(walker, shapes, runner.project), frontier)
        for entry in filter(None, (member, guest)):
            search.enter(entry, url)
        is_whole = await self._search(search, renew)
        deadline = now_ms() + 1000 * max(self.options.seconds - self._spent, 0) / 2
        for crash in search.crashes.values() if is_disposable else ():
            if now_ms() < deadline:
                self._say(f"repeating the crash at {crash.source or crash.url}")
                await shorten(crash, guest, walker, shapes, deadline)
        if is_disposable:
            self._count_lines(environment, shapes)
        return search, is_whole

    async def _keep(self, search: Search) -> None:
        runner, store = self.runner, self.runner.store
        secrets = SecretVariables(self.unique, runner.redactor, runner.env)
        known = {moves_of(flow): flow.name for flow in select(store).flows}
        prover, chosen = Prover(runner, resets_first=False), self._worth_keeping(search)
        for journey in chosen:
            flow = flow_of(journey, store.free_name(journey.name), secrets)
            name, why = known.get(moves_of(flow)), None
            if name is None and journey.entry.journey and not journey.entry.flow:
                why = "the login that it needs was not kept"
            elif name is None and self._spent + journey.seconds * 2 > self.options.seconds:
                why = "the time was up"
            elif name is None:
                self._say(f"replaying {flow.name}")
                if not (why := await prover.why_not(flow)):
                    store.save(flow.model_copy(update={"name": (name := store.free_name(flow.name))}))
                    self.saved.append(name)
            self.not_kept += [{"flow": flow.name, "reason": why}] if why else []
            if search.member and journey is search.member.journey:
                search.member.flow = name

    def _crash_flows(self, crashes: list[Crash]) -> list[Json]:
        """For the run's reports, which then show each with its waterfall."""
        secrets, flows = SecretVariables(self.unique, self.runner.redactor, self.runner.env), []
        for number, crash in enumerate(crashes, 1):
            entry, journey = crash.journey.entry, crash.journey
            login = entry.journey.steps if entry.journey and not entry.flow else ()
            last = replace(
                journey.steps[-1], json={key: value for key, value in journey.steps[-1].json.items() if key != "expect"}
            )
            with suppress(ValueError):
                flows.append(
                    flow_of(
                        replace(journey, steps=(*login, *journey.steps[:-1], last)),
                        f"crash-{number}-{journey.name}"[:64],
                        secrets,
                    ).to_json()
                )
        return flows

    async def run(self) -> Json:
        runner = self.runner
        self._data_note = await runner.pool.keep_data()
        async with AsyncExitStack() as stack:
            runner.unique = self.unique
            environment = await stack.enter_async_context(runner.pool.borrow())
            if environment.is_disposable:
                self._by_flows = run_by_flows(runner.project, [flow.name for flow in select(runner.store).flows])
            search, is_whole = await self._explore(environment, stack)
        if not search.pages and not search.crashes:
            raise ToolError("navigation_failed", f"The crawl found no page at {runner.url}.", "Give the path of one.")
        await self._keep(search)
        crashes = [each for each in search.crashes.values() if each.repeats is not False]
        unsure = [
            f"once, and not again: {each.finding} at {each.url}"
            for each in search.crashes.values()
            if each.repeats is False
        ]
        skipped = [{"what": what, "why": why} for what, why in search.frontier.skipped.values()]
        has_login = search.member or not any("password" in str(key) for key in search.frontier.done)
        notes = [
            not is_whole and f"The time was up with {len(search.frontier.waiting)} tries waiting; raise --budget.",
            not has_login and "It could not log in. Record a flow that does, and name it with --login.",
            self.saved and self._data_note,
        ]
        return {
            "status": "fail" if crashes else "pass",
            "pages": len(search.pages),
            "forms": len(search.forms),
            "tries": search.tries,
            "seconds": round(self._spent),
            "findings": [each.to_json() for each in crashes],
            "savedFlows": self.saved,
            "isWhole": is_whole,
            "reached": sorted(search.pages)[:_MAX_PAGES_LISTED],
            **compact(
                stage=runner.pool.isolation,
                viewLines=self._views[1] and {"ran": self._views[0], "total": self._views[1]},
                notKept=self.not_kept,
                notReached=skipped[:_MAX_LISTED]
                + [{"what": f"{len(skipped) - _MAX_LISTED} more", "why": "as above"}] * (len(skipped) > _MAX_LISTED),
                neverRan=[str(each) for each in self._unrun[:_MAX_LISTED]],
                warnings=[*unsure, *search.broken_links.values()][:_MAX_LISTED],
                note=" ".join(each for each in notes if isinstance(each, str)),
            ),
            CRASH_FLOWS: self._crash_flows(crashes),
        }
