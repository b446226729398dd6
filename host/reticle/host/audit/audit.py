"""One audit: it logs the users in, plays each flow, and has its requests tried, within its time."""

import asyncio
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from reticle.host.audit.attempts import READS, TrialStage
from reticle.host.audit.findings import KINDS, Kind
from reticle.host.audit.logins import Logins
from reticle.host.audit.schema import Schema
from reticle.host.audit.subjects import Subject, SubjectFinder
from reticle.host.audit.trials import Trials
from reticle.host.audit.users import User
from reticle.host.clock import now_ms
from reticle.host.crawl.places import Checkpoint, Journey, JourneyStep, StartingPoint
from reticle.host.crawl.saved_flows import chain_of, steps_of
from reticle.host.crawl.search import is_fatal
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.walker import OutOfReach, Walker
from reticle.host.crawl.workers import Workers
from reticle.host.errors import Json, ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.runner import Runner
from reticle.host.flows.steps import navigation_step
from reticle.host.flows.suite import select
from reticle.host.flows.variables import SECRET
from reticle.host.lines.ran import Lines

_LOGS_IN = re.compile(r"(log|sign)[-_]?in", re.IGNORECASE)
_TYPES_A_PASSWORD = re.compile(rf"{SECRET}|\.password\}}|Pw-\{{\{{unique")
_OVERTIME_SECONDS = 10
_SECONDS_FOR_TIMEOUTS = 60
"""A shorter audit does not wait for a call to time out."""
_NO_TIME = "the time ran out; raise --budget"


@dataclass(frozen=True)
class AuditOptions:
    seconds: float
    kinds: Collection[Kind] = KINDS
    only: Collection[str] | None = None
    """The names of the findings to look for."""
    is_changed: Callable[[Lines], bool] = lambda _lines: True
    """Whether a step that ran these lines is to be tried."""
    finds_every_flaw: bool = False
    """Needed to compare two commits, or a request's old flaw would hide its new one."""


def login_flows(flows: list[Flow]) -> list[Flow]:
    """Those that others need and that type a password, and those that are named for logging in."""
    needed = {name for each in flows for name in each.needs}
    typing = {each.name for each in flows if _TYPES_A_PASSWORD.search(str(each.to_json()))}
    named = {each.name for each in flows if _LOGS_IN.search(each.name)}
    is_crawls = {
        each.name for each in flows if "crawl" in each.labels and not each.name.startswith(("log-in-as", "sign-up-and"))
    }
    chosen = (needed & (typing | named)) | ((typing & named) - is_crawls)
    return [each for each in flows if each.name in chosen and not chosen.intersection(each.needs) and not each.audit]


@dataclass
class Audit:
    runner: Runner
    flows: list[Flow]
    options: AuditOptions
    progress: Callable[[Json], None] = lambda _report: None
    users: list[User] = field(default_factory=list)
    trials: Trials = field(init=False)
    _began: float = field(default_factory=now_ms)
    _seen: set[object] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return (now_ms() - self._began) / 1000

    def _journey(self, name: str, flows: list[Flow], first_page: str = "/") -> Journey:
        steps = [step for each in flows for step in steps_of(each, self.runner)]
        start = [] if steps and steps[0].is_navigation else [JourneyStep(navigation_step({"url": first_page}))]
        return Journey(StartingPoint("guest"), (*start, *steps), names=(name,))

    async def _log_in(self, walker: Walker, flows: list[Flow]) -> Logins:
        logins, journeys, tries_access = Logins(walker), [], "access" in self.options.kinds
        needed = {each.name for flow in self.flows for each in chain_of(flow, self.runner)}
        for flow in (each for each in flows if tries_access or each.name in needed):
            try:
                journeys.append(self._journey(flow.name, chain_of(flow, self.runner)))
            except ToolError as error:
                logins.trouble.append(f"{flow.name} could not log in: {error}")
        passwords = {value for name, value in self.runner.env.items() if name.startswith(SECRET)}
        await logins.log_in(journeys, passwords, needs_two=tries_access)
        self.users = list(logins.users.values())
        if tries_access and not flows:
            logins.trouble.append("no flow only logs in; save one, and name it in the `needs` of the others")
        return logins

    async def _subjects(self, walker: Walker, flow: Flow, logins: Logins) -> tuple[list[Subject], User | None]:
        chain = chain_of(flow, self.runner)
        is_sign_up = flow.name in logins.users  # It begins on data that lacks its account.
        at = max((at for at, each in enumerate(chain[:-1]) if each.name in logins.users), default=-1)
        owner = logins.users[chain[at].name] if at >= 0 else None
        journey = self._journey(flow.name, chain[at + 1 :], owner.landing if owner else "/")
        start = Checkpoint(None if is_sign_up else logins.data.snapshot, owner.browser if owner else None)
        walker.forget_checkpoint()
        await walker.restore(start)
        walker.environment.calls.rules = self.runner.mocks
        finder = SubjectFinder(walker, self.trials.shapes, journey, start)
        try:
            await finder.play()
        except (ToolError, OutOfReach) as error:
            if is_fatal(error):
                raise
            self.trials.not_tried[f"the rest of {flow.name}"] = str(error).rstrip(".")
        return sorted(finder.found, key=lambda each: each.request.method in READS), owner

    async def _audit_flow(self, walker: Walker, flow: Flow, logins: Logins, nobody: User) -> None:
        subjects, owner = await self._subjects(walker, flow, logins)
        others = [each for each in self.users if each is not owner and not each.is_admin]
        schema = await Schema.read(walker.environment.databases)
        for subject in (each for each in subjects if self.options.is_changed(each.lines)):
            if (key := (subject.name, owner, subject.written, subject.status)) not in self._seen:
                self._seen.add(key)
                await self.trials.put(TrialStage(walker, schema, subject), owner, [*others, nobody])

    async def run(self) -> None:
        workers, total = Workers(self.runner, self.runner.unique, StartingPoint("guest"), None), self.options.seconds
        async with workers.one() as worker:
            walker = worker.walker
            if not walker.tab.is_sealed:
                problem = (
                    "An audit harms data on purpose, so it runs only on a sealed stage, and this one has no fence."
                )
                raise ToolError(
                    "stage_refused", problem, "Run it on Linux; `reticle doctor` says what the fence lacks."
                )
            self._began, logging_in = now_ms(), login_flows(select(self.runner.store).flows)
            logins = await self._log_in(walker, logging_in)
            if not logins.users:  # An app's routes are known once it has served.
                await walker.replay([JourneyStep(navigation_step({"url": "/"}))])
            shapes = Shapes(await walker.tab.agents.routes_on(walker.environment.id))
            options, lets_calls_time_out = self.options, total >= _SECONDS_FOR_TIMEOUTS
            self.trials = Trials(shapes, options.kinds, options.only, lets_calls_time_out, options.finds_every_flaw)
            self.trials.not_tried |= {"access by another user": "; ".join(logins.trouble)} if logins.trouble else {}
            nobody, names = User("nobody"), {each.name for each in logging_in}
            flows = [each for each in self.flows if each.name not in names or "{{unique}}" in str(each.to_json())]
            for flow in sorted(flows, key=lambda each: "'db'" not in str(each.to_json())):
                self.progress(
                    {
                        "done": round(self.seconds),
                        "total": round(total),
                        "message": f"auditing {flow.name}",
                        "unit": "s",
                    }
                )
                try:
                    async with asyncio.timeout(total - self.seconds + _OVERTIME_SECONDS if self.seconds < total else 0):
                        await self._audit_flow(walker, flow, logins, nobody)
                except TimeoutError:
                    self.trials.not_tried[f"the flow {flow.name}"] = _NO_TIME
                except (ToolError, OutOfReach) as error:
                    if is_fatal(error):
                        raise
                    self.trials.not_tried[f"the flow {flow.name}"] = str(error).rstrip(".")
