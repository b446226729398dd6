"""`job`: the server put a job on a queue, and a worker ran it."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Count, Text
from reticle.host.engine.clauses.server import ServerClause, caused
from reticle.host.engine.outcome import Outcome, amount, bounds, listing, tally
from reticle.host.errors import Json
from reticle.host.timeline.story import Job, Story


def _jobs(story: Story) -> list[Job]:
    return [job for served in story.units() for job in served.jobs]


class JobClause(ServerClause):
    grade = "server"
    blinded_by = ("job",)
    advertised = ("name", "ok")
    name: Text | None = None
    ok: bool | None = None
    count: Count | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        return ({"name": job.name} for served in caused(story) for job in served.jobs if job.state == "ok")

    def addresses(self, job: Job) -> bool:
        return f".{job.name}".endswith(f".{self.name}") if self.name else job.started.queue != "process"

    def fits(self, job: Job) -> bool:
        ends = {True: ("ok",), False: ("failed",), None: ("ok",) if self.wanted is None else ("ok", "failed")}
        return self.addresses(job) and job.state in ends[self.ok]

    def blames(self, story: Story) -> str | None:
        return next((job.started.source for job in _jobs(story) if self.addresses(job)), None)

    def judge(self, story: Story) -> Outcome:
        jobs = _jobs(story)
        found, started = list(filter(self.fits, jobs)), list(filter(self.addresses, jobs))
        # One too many is that as soon as it is sent, whether or not it ever runs.
        if self.ok is None and len(started) > bounds(self.wanted)[1]:
            found = started
        ending = {True: " that succeeded", False: " that failed", None: ""}[self.ok]
        return tally(
            len(found),
            self.wanted,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence={"name": found[0].name, "state": found[0].state, "count": len(found)} if found else None,
            assertion="job.count" if found else "job.absent",
            expected=amount(self.wanted, f"job {self.name or ''}".strip() + ending),
            observed=f"saw {listing([f'{job.name} ({job.state})' for job in started or jobs])}"
            if jobs
            else "no job was started",
        )
