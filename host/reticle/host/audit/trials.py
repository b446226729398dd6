"""Puts one subject to each kind of trial, and keeps what happened twice."""

from collections import Counter
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from functools import partial

from reticle.host.audit.access import AccessTrial
from reticle.host.audit.attempts import READS, Attempt, TrialStage
from reticle.host.audit.failure import FailureTrial
from reticle.host.audit.findings import AuditFinding, Identity, Kind, Trial, Undecided, name_of
from reticle.host.audit.growth import GrowthTrial
from reticle.host.audit.own_pages import OwnPages
from reticle.host.audit.race import RaceTrial
from reticle.host.audit.subjects import Subject
from reticle.host.audit.unchanged_values import with_a_change
from reticle.host.audit.users import User
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.walker import OutOfReach
from reticle.host.stage.querying import QueryFailed


@dataclass
class Trials:
    shapes: Shapes
    kinds: Collection[Kind]
    only: Collection[str] | None
    """The names of the findings to look for."""
    lets_calls_time_out: bool
    finds_every_flaw: bool
    found: dict[Identity, AuditFinding] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)
    """By the name that a finding would have, why there is no telling."""
    not_tried: dict[str, str] = field(default_factory=dict)
    tried: set[str] = field(default_factory=set)
    counts: Counter[Kind] = field(default_factory=Counter)
    _pages: dict[tuple[User, object], OwnPages] = field(default_factory=dict)

    def findings(self, at_the_base: Collection[Identity] = ()) -> dict[str, AuditFinding]:
        """One for each name: the first that the base does not have, or else the first."""
        chosen: dict[str, AuditFinding] = {}
        for each in sorted(self.found.values(), key=lambda each: each.identity in at_the_base):
            chosen.setdefault(each.name, each)
        return chosen

    def _is_settled(self, name: str) -> bool:
        return not self.finds_every_flaw and name in self.findings()

    def _wanted(self, subject: Subject) -> list[Kind]:
        names = {kind: name_of(kind, subject) for kind in self.kinds}
        return [kind for kind, name in names.items() if not self._is_settled(name) and name in (self.only or [name])]

    def _pages_of(self, user: User, subject: Subject) -> OwnPages:
        state = subject if subject.earlier else id(subject.before.snapshot)
        return self._pages.setdefault((user, state), OwnPages(user, self.shapes, subject.before.snapshot))

    async def _runs(
        self, kind: Kind, stage: TrialStage, healthy: Attempt, owner: User | None, others: list[User]
    ) -> AsyncIterator[Trial]:
        subject = stage.subject
        if kind == "access" and owner:
            for other in others:
                pages = (self._pages_of(each, subject) for each in (other, owner))
                yield AccessTrial(stage, healthy, owner, other, *pages).run
        elif kind == "failure" and healthy.has_effects and not subject.only_shows:
            for run in FailureTrial(stage, healthy, self.lets_calls_time_out).faults():
                yield run
        elif kind == "race" and subject.request.method not in READS:
            race = RaceTrial(stage, healthy)
            if healthy.counts:
                yield race.run
            if healthy.jobs:
                yield race.run_jobs_twice
        elif kind == "growth" and subject.only_shows:
            trial = GrowthTrial(stage, healthy)
            for table in trial.tables():
                yield partial(trial.run, table)

    async def _try(self, kind: Kind, subject: Subject, run: Trial) -> None:
        name = name_of(kind, subject)
        self.counts[kind] += 1
        try:
            if flaws := [each for each in await run() if (name, each.harm) not in self.found]:
                again = {each.harm for each in await run()}
                for finding in (AuditFinding(kind, subject, each) for each in flaws if each.harm in again):
                    self.found.setdefault(finding.identity, finding)
                self.unknown[name] = f"once, and not again: {flaws[0].words}"
        except (Undecided, OutOfReach, QueryFailed) as error:
            self.unknown[name] = str(error)
        if name in self.findings():
            self.unknown.pop(name, None)

    async def _healthy(self, stage: TrialStage) -> Attempt:
        """It is sent as it was, since a trial says nothing if that comes to something else."""
        subject = stage.subject
        await stage.start_over()
        healthy = await stage.attempt()
        written = {(each.table, each.op) for each in healthy.writes if each.took_effect}
        if healthy.answers[0].hops[0].status != subject.status or not subject.written <= written:
            raise OutOfReach("it did something else when it was sent again")
        return await with_a_change(stage, healthy)

    async def put(self, stage: TrialStage, owner: User | None, others: list[User]) -> None:
        subject = stage.subject
        if not (kinds := self._wanted(subject)):
            return
        try:
            healthy = await self._healthy(stage)
        except OutOfReach as error:
            self.not_tried[subject.name] = str(error)
            return
        updates = any(each.op == "update" and each.took_effect for each in healthy.writes)
        if updates and not healthy.story.rows.changed and not subject.only_shows:
            self.not_tried[f"the write of {subject.name}"] = "it stores what the row holds; change a value in its flow"
        for kind in kinds if healthy.is_accepted else ():
            async for run in self._runs(kind, stage, healthy, owner, others):
                self.tried.add(name_of(kind, subject))
                await self._try(kind, subject, run)
                if self._is_settled(name_of(kind, subject)):
                    break
