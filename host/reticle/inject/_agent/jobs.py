"""What all queues share. A job is known by its queue's own id, so no message is changed on its way."""

import sys
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path

from reticle.inject._agent import process
from reticle.inject._agent.link import link_to
from reticle.inject._agent.patching import Guard
from reticle.inject._agent.places import calling_line, project_file
from reticle.inject._agent.protocol import Attempt, Handled, JobEnd, Queue, Started
from reticle.inject._agent.record import CURRENT, Record, current, fresh_id, wall_ms
from reticle.inject._agent.stage import clock

quietly = Guard("jobs")


class Run(Record):
    """One attempt at a job."""

    def __init__(self, attempt: Attempt, around: Record | None) -> None:
        super().__init__(around.project if around else process.project(), Handled(id=fresh_id(), job=attempt))
        self.attempt = attempt
        self.outer = CURRENT.get()
        self.is_inline = around is not None


def ms_until(moment: datetime) -> float:
    return max(moment.timestamp() * 1000 - wall_ms() - clock.offset_ms(), 0)


def running(key: str) -> Run | None:
    record = current()
    return record if isinstance(record, Run) and record.attempt["key"] == key else None


@quietly
def started(
    queue: Queue, key: str, name: str, due_ms: float = 0, worker: Callable[[], str] = str, at: float | None = None
) -> None:
    """Call it before the job can be taken, or give that time as `at`."""
    record = current()
    if run := running(key):
        run.attempt["end"], run.attempt["retryMs"] = "retry", due_ms
    elif record and not any(each["key"] == key for each in record.entries.get("started", ())):
        source = calling_line(record.project.root)
        entry = Started(queue=queue, key=key, name=name, at=at or wall_ms(), dueMs=due_ms, worker=worker())
        record.add("started", "job", {**entry, "source": source})


@quietly
def takes_jobs(queue: Queue) -> None:
    """Tells the host that a job is worth waiting for."""
    process.works.add(queue)
    link_to(process.project()).wake()


def _tell(run: Run) -> None:
    if not run.is_inline:  # A worker may be killed, or leave by `os._exit`.
        link_to(run.project).flush()


@quietly
def begin(queue: Queue, key: str, name: str, function: object = None) -> Run | None:
    around = current()
    if around is None and not process.project().host_file.exists():
        return None
    started(queue, key, name)  # One that runs inline was never sent.
    run = Run(Attempt(queue=queue, key=key, name=name), around)
    run.view = function
    if around:
        around.inline_jobs += 1
    run.report()
    _tell(run)
    CURRENT.set(run)
    return run


@quietly
def end(run: Run | None, outcome: JobEnd, error: BaseException | None = None) -> None:
    """An attempt that has put its own job back is a retry, however it ended."""
    if run is None:
        return
    try:
        if error:
            run.raised(error)
        run.attempt.setdefault("end", outcome)
        run.head["ms"] = round(wall_ms() - run.head["began"], 1)
        run.end()
    finally:
        CURRENT.set(run.outer)
    _tell(run)


@cache
def home_of(thing: object, root: Path) -> tuple[str, str]:
    """The project's module that holds an object, and its name there. The first to be whole is where it was made."""
    modules = ((name, vars(each)) for name, each in list(sys.modules.items()) if type(each) is type(sys))
    own = ((name, names) for name, names in modules if project_file(root, names.get("__file__") or "<"))
    holders = ((name, key) for name, names in own for key, value in list(names.items()) if value is thing)
    return next(holders, ("<module>", "<name>"))
