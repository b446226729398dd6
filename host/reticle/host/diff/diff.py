"""One diff, from the start of both sides to its findings, within its time."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from reticle.host.clock import now_ms
from reticle.host.crawl.places import Journey, StartingPoint
from reticle.host.crawl.resuming import load_progress
from reticle.host.crawl.tasks import Task
from reticle.host.crawl.walker import OutOfReach
from reticle.host.diff.comparison import Comparison
from reticle.host.diff.contrast import Contrast, Severity
from reticle.host.diff.directed_search import Attempt, DirectedSearch
from reticle.host.diff.findings import Finding, Findings
from reticle.host.diff.goals import SIDES, Goals
from reticle.host.diff.known_flows import KnownFlows, as_plain_user
from reticle.host.diff.languages.model import Edit, SideName
from reticle.host.diff.observation import Observation, Observer, SharedMasks
from reticle.host.diff.ranking import Aim
from reticle.host.diff.side import Side, opened_side
from reticle.host.diff.starting_data import data_differences
from reticle.host.diff.suspicions import suspicions
from reticle.host.errors import Json, ToolError
from reticle.host.flows.runner import Runner
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.lines.kinds import is_migration, kind_of
from reticle.host.rows.samples import newest_rows
from reticle.host.viewer.picture_store import PictureStore

_FURTHER_TRIES = 10
"""After the last line was reached: other inputs, records, users and callers."""
_PATIENCE = 0.5
"""The share of the budget after which it gives up, if nothing has come of it."""
_MOST_SHOWN = 6
"""Of the journeys that differ, so many are shortened and get pictures."""
_PROGRESS_MS = 3000


class SideFailed(Exception):
    def __init__(self, side: SideName, error: ToolError) -> None:
        self.side, self.error = side, error


@dataclass
class _HalfPlayed:
    """A try that the other side has yet to play."""

    directed: DirectedSearch
    task: Task
    comparison: Comparison
    other: Side


def observer_for(runner: Runner, goals: Goals) -> Observer:
    """Both sides run on one day, so no date is masked."""
    masks = SharedMasks(
        date.today(),
        runner.redactor,
        {runner.unique: "{{unique}}", str(runner.project.root): "<root>"},
        keeps_dates=True,
    )
    has_scripts = any(kind_of(each) == "script" for each in goals.paths)
    return Observer(masks, Ignoring(runner.settings.footprint.ignore), PictureStore(runner.redactor), has_scripts)


@dataclass
class Diff:
    runners: dict[SideName, Runner]
    goals: Goals
    seconds: float
    login: str | None
    progress: Callable[[Json], None]
    compared: int = 0
    reaching: dict[Journey, set[Edit]] = field(default_factory=dict)
    """The journeys that were the first to run an edit."""
    unseen: dict[str, None] = field(default_factory=dict)
    """Of the journeys that ran changed lines."""
    in_data: list[tuple[Severity, str]] = field(default_factory=list)
    """How the data that the two sides begin with differs."""
    is_out_of_time: bool = False
    entries: list[StartingPoint] = field(default_factory=list)
    sides: dict[SideName, Side] = field(default_factory=dict)
    searches: dict[SideName, DirectedSearch] = field(default_factory=dict)
    suspicious: dict[Edit, str] = field(default_factory=dict)
    _stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    _second_base: Side | None = None
    _of_a_start: set[tuple[str, str]] = field(default_factory=set)
    """The words that went and came merely because the two sides are other processes."""
    _further: int = _FURTHER_TRIES
    _began: float = 0
    _advanced_at: float = 0
    _said_at: float = 0

    def __post_init__(self) -> None:
        work = self.runners["work"]
        self.observer, self.findings = observer_for(work, self.goals), Findings(self.goals, self.suspicious)
        self._flows = KnownFlows(work)
        self.entries += [self._flows.guest, *([self._flows.login(self.login)] if self.login else self._flows.logins())]

    def _spent(self) -> float:
        return (now_ms() - self._began) / 1000

    def say(self, message: str) -> None:
        self._said_at, done = now_ms(), min(round(self._spent()), round(self.seconds)) if self._began else 0
        self.progress({"done": done, "total": round(self.seconds), "message": message, "unit": "s"})

    @property
    def unexplained(self) -> dict[Edit, str]:
        failing = {
            edit: f"it ran only in steps that fail on the server ({each})" for edit, each in self.goals.failing.items()
        }
        return {edit: what for edit, what in (self.suspicious | failing).items() if not self.findings.explains(edit)}

    @property
    def is_cut_short(self) -> bool:
        return self.is_out_of_time and self.goals.are_met and self._further > 0

    def stale_builds(self) -> dict[str, str]:
        """The changed scripts whose lines both sides ran from one and the same bundle."""
        base, work = (
            {urlsplit(url).path: script for url, script in self.sides[name].environment.scripts.items() if script}
            for name in SIDES[::-1]
        )
        edited = {each.file for each in self.goals.of_the_app}
        return {
            file: f"both sides served the same {path}, so it was not built from each side's own source"
            for path, script in work.items()
            for file in script.places.keys() & edited
            if script == base.get(path) and PurePosixPath(path).name != PurePosixPath(file).name
        }

    async def _open(self, name: SideName) -> Side:
        return await self._stack.enter_async_context(opened_side(name, self.runners[name], self.observer))

    async def start(self, stack: AsyncExitStack) -> None:
        """Raises SideFailed. If neither side starts, it names the base, since the change may not be the cause."""
        self.say("starting the base and the working tree")
        await stack.enter_async_context(self._stack)
        started = await asyncio.gather(*map(self._open, self.runners), return_exceptions=True)
        opened = dict(zip(self.runners, started, strict=True))
        for name in ("base", "work"):
            if isinstance(side := opened[name], BaseException):
                raise SideFailed(name, side) if isinstance(side, ToolError) and side.code.startswith("stage_") else side
            self.sides[name] = side
            self.goals.take(name, replace(await side.lines(), own={}, checked={}, used=set()))
        if any(map(is_migration, self.goals.paths)):
            base, work = [await newest_rows(self.sides[name].environment.databases) for name in ("base", "work")]
            self.in_data = list(data_differences(base, work, self.observer.masks))
        await asyncio.to_thread(self.goals.judge)
        self.suspicious |= dict(await asyncio.to_thread(lambda: list(suspicions(self.goals))))

    async def _directed(self, name: SideName) -> DirectedSearch:
        if name not in self.searches:
            earlier = load_progress(self.runners["work"].project, self.login)
            self.searches[name] = await DirectedSearch.on(
                self.sides[name], self.goals, earlier, makes_users=not self.login
            )
        directed, goals = self.searches[name], self.goals
        await directed.aim_at(goals.open_edits or list(self.unexplained) or goals.of_the_app)
        self.entries += [each for each in directed.search.entries.values() if each not in self.entries]
        roles = {each.role: each for each in self.entries}
        if (first := roles.get("owner") or roles.get("admin")) and "member" not in roles:
            self.entries.append(as_plain_user(first))
        for entry in reversed(self.entries):
            directed.enter(entry)
        return directed

    def _take_lines(self, comparison: Comparison) -> tuple[list[Edit], bool]:
        """Of the moves that were observed on both sides: the edits that ran, and whether the goals may be nearer."""
        work, base = comparison.works[0], comparison.bases[0]
        plays: dict[SideName, list[Observation]] = {
            "work": [seen for at, seen in work.items() if at in base or any(each.obstacle for each in base.values())],
            "base": [seen for at, seen in base.items() if at in work or any(each.obstacle for each in work.values())],
        }
        is_new = [self.goals.take(name, seen.ran, seen.failure) for name, own in plays.items() for seen in own]
        return [
            edit for name, own in plays.items() for seen in own for edit in self.goals.run_in(name, seen.ran.own)
        ], any(is_new)

    @property
    def _remembers(self) -> bool:
        return any(each.walker.may_remember for each in self.sides.values())

    def _news_in(self, comparison: Comparison) -> list[Contrast]:
        return [each for each in self.findings.news_in(comparison) if each.edits not in self._of_a_start]

    async def _play_on_second_base(self, comparison: Comparison) -> None:
        """It shows what differs from one start to the next, which a seed's data and a login may too."""
        if not self._second_base:
            self.say("starting the base once more, to learn what differs from one start to the next")
            self._second_base = await self._open("base")
        before = {each.edits for each in self._news_in(comparison) if each.may_be_drawn_at_start}
        await comparison.play(self._second_base)
        self._of_a_start |= before - {each.edits for each in self._news_in(comparison)}

    async def _confirm(self, comparison: Comparison) -> None:
        base, work, app = self.sides["base"], self.sides["work"], self.runners["work"].settings.app
        if self._remembers:  # The working tree has taken more writes than the base, and no reset undoes them.
            await asyncio.gather(base.restart(self.entries), work.restart(self.entries))
            comparison.bases, comparison.works = [], []
            await comparison.play(base, work)
        await comparison.confirm(base, work)
        found = [each for own in comparison.contrasts.values() for each in own]
        # Each side logs in once, so what a sign-up draws, such as the account's key, is the same in all its plays.
        may_have_signed_up = comparison.journey.entry.journey and not comparison.journey.entry.user
        may_be_drawn = any(
            each.may_be_drawn_at_start or (may_have_signed_up and each.was and each.now) for each in found
        )
        if self._news_in(comparison) and ((app and app.seed) or may_be_drawn):
            await self._play_on_second_base(comparison)
        if self._news_in(comparison):
            self.findings.add(comparison)
        self.unseen |= {
            f"why the working tree did this only at times: {each.text}": None for each in comparison.unsteady
        }

    async def _settle(self, comparison: Comparison) -> tuple[bool, bool]:
        """After one play on each side. Returns whether it ran a changed line, and whether it brought anything new."""
        goals, findings, found_before = self.goals, self.findings, len(self.findings.found)
        self.compared += 1
        if self._news_in(comparison) or not self.unseen.keys() >= set(comparison.unseen):  # A gap may be chance.
            await self._confirm(comparison)
        ran, may_be_nearer = self._take_lines(comparison)
        before = goals.open_edits, len(goals.unreached), len(goals.one_sided)
        if may_be_nearer:
            await asyncio.to_thread(goals.judge)
        is_nearer = before != (goals.open_edits, len(goals.unreached), len(goals.one_sided))
        first = set(ran).difference(*self.reaching.values()) | set(before[0]).difference(goals.open_edits)
        if first:
            self.reaching[comparison.journey] = first
        if ran or goals.declared:
            self.unseen |= dict.fromkeys(comparison.unseen)
        if is_nearer:
            self._further = _FURTHER_TRIES
        if is_progress := is_nearer or len(findings.found) > found_before:
            self._advanced_at = now_ms()
        return bool(ran) or is_progress, is_progress

    async def _compare_flow(self, journey: Journey) -> None:
        comparison = Comparison.of(journey)
        await comparison.play(*self.sides.values())
        seen = list(comparison.works[0].values())
        if not seen[-1].obstacle and journey not in [each.journey for each in self.entries]:
            with suppress(OutOfReach, ToolError):
                await (await self._directed("work")).go_on_from(
                    journey, list(dict.fromkeys(each.page for each in seen[1:]))
                )
        await self._settle(comparison)

    def _learn(self, directed: DirectedSearch, attempt: Attempt) -> _HalfPlayed | None:
        name = directed.side.name
        if directed.learn(attempt, is_hit=bool(self.goals.run_in(name, attempt.ran.own))):
            self._advanced_at = now_ms()
        if not attempt.observation:
            return None
        comparison = Comparison.of(attempt.tried.journey, len(attempt.tried.steps))
        (comparison.works if name == "work" else comparison.bases).append(
            {len(comparison.moves) - 1: attempt.observation}
        )
        return _HalfPlayed(directed, attempt.task, comparison, self.sides["base" if name == "work" else "work"])

    async def _take_turn(self, directed: DirectedSearch | None, last: _HalfPlayed | None) -> _HalfPlayed | None:
        """One side makes its next try while the other plays the last one."""
        if not last:
            attempt = await directed.step() if directed else None
        elif directed is last.directed:
            attempt, _ = await asyncio.gather(last.directed.step(), last.comparison.play(last.other))
        else:
            attempt = None
            await last.comparison.play(last.other)
        following = self._learn(directed, attempt) if directed and attempt else None
        if last:
            is_hit, is_progress = await self._settle(last.comparison)
            last.directed.ranking.compared(last.task, is_hit=is_hit, is_progress=is_progress)
        return following

    async def _next_search(self) -> DirectedSearch | None:
        """The base is searched only for removed lines to which the working tree has no way left."""
        goals, work = self.goals, await self._directed("work")
        priority = work.next_priority()
        if goals.are_met:
            is_directed = priority is not None and (priority[0] < Aim.ANYWHERE or not work.ranking.knows_a_way)
            has_reason = self._further > 0 or bool(self.unexplained) or not self.compared
            self._further -= bool(priority and priority[0] != Aim.LOGIN)
            return work if is_directed and has_reason else None
        gone = [each for each in goals.open_edits if each.side == "base"]
        if gone and (
            not priority
            or priority[0] == Aim.ANYWHERE
            or (priority[0] == Aim.CHANGE and not goals.definitions("work", gone))
        ):
            own = (base := await self._directed("base")).next_priority()
            if own and (not priority or own < priority):
                return base
        return work if priority else None

    async def _search_to_go_on(self) -> DirectedSearch | None:
        # Asking counts as a further try, so it does not ask again while the last try is compared.
        if self.is_out_of_time or not (directed := await self._next_search()):
            return None
        self.is_out_of_time = self._spent() > self.seconds
        is_stalled = now_ms() - self._advanced_at > 1000 * _PATIENCE * self.seconds
        has_given_up = is_stalled and (self._further <= 0 or not self.goals.are_met)
        return None if self.is_out_of_time or has_given_up else directed

    async def search(self) -> None:
        self._began = self._advanced_at = now_ms()
        logins = [each.journey for each in self.entries[1:2] if each.journey]
        near = await asyncio.to_thread(self._flows.near, self.goals)
        for journey in [*(each for each in logins if each.names not in [one.names for one in near]), *near]:
            if self._spent() < self.seconds and (journey in logins or not self.goals.are_met or not self.compared):
                await self._compare_flow(journey)
        last: _HalfPlayed | None = None
        while (directed := await self._search_to_go_on()) or last:
            last = await self._take_turn(directed, last)
            if now_ms() - self._said_at > _PROGRESS_MS:
                counts = f"lines to reach: {len(self.goals.unreached)}, differences: {len(self.findings.found)}"
                self.say(f"journeys compared: {self.compared}, {counts}")

    async def _shortest(self, findings: list[Finding]) -> Comparison:
        """The journey with the fewest steps that still shows all of these, played with pictures."""
        whole, wanted = findings[0].comparison, {each.contrasts[0].key for each in findings}
        for shorter in whole.shorter()[-2:] if self._spent() < self.seconds else ():
            await shorter.play(*self.sides.values(), with_views=True)
            if wanted <= {each.key for each in shorter.contrasts.get(len(shorter.moves) - 1, [])}:
                return shorter
        await whole.play(*self.sides.values(), with_views=True)
        return whole

    async def illustrate(self) -> None:
        """Plays the worst differences once more. One that the base now shows too was chance."""
        found, by_journey = self.findings.found, dict[Comparison, list[Finding]]()
        found.sort(key=lambda each: each.order)
        for finding in found:
            by_journey.setdefault(finding.comparison, []).append(finding)
        for findings in list(by_journey.values())[:_MOST_SHOWN]:
            comparison = await self._shortest(findings)
            left = {each.key: each for each in reversed(comparison.contrasts.get(len(comparison.moves) - 1, []))}
            for finding in findings:
                finding.comparison = comparison
                if kept := [left[each.key] for each in finding.contrasts if each.key in left]:
                    finding.contrasts = kept
                elif not self._remembers:
                    found.remove(finding)
                    self.unseen[f"whether this is chance: {finding.subject} {finding.sentences[0]}"] = None
