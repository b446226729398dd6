"""Huey. Its signals belong to each instance, so the method that sends them is wrapped."""

import copy
import sys
from typing import Any

from reticle.inject._agent import faults, jobs, process
from reticle.inject._agent.jobs import quietly
from reticle.inject._agent.patching import Original, before, wrap
from reticle.inject._agent.protocol import JobEnd

_ENDS: dict[str, JobEnd] = {
    "complete": "ok", "error": "failed", "timeout": "failed", "interrupted": "failed", "retrying": "retry",
    "canceled": "skipped", "locked": "skipped", "rate-limited": "skipped",
}  # fmt: skip
_ends: dict[str, JobEnd] = {}


def _name(task: Any) -> str:
    return f"{type(task).__module__}.{task.name}"


def _worker(huey: Any) -> str:
    if "huey.contrib.djhuey" in sys.modules:
        return "python manage.py run_huey"
    return f"huey_consumer {'.'.join(jobs.home_of(huey, process.project().root))}"


@quietly
def _emitting(huey: Any, signal: str, task: Any, *details: Any, **_more: Any) -> None:
    run = jobs.running(task.id)
    if signal == "enqueued" or (signal == "scheduled" and run):
        due_ms = max((task.eta - huey._get_timestamp()).total_seconds() * 1000, 0) if task.eta else 0
        jobs.started("huey", task.id, _name(task), due_ms, lambda: _worker(huey))
    elif signal in ("revoked", "expired"):
        jobs.end(jobs.begin("huey", task.id, _name(task)), "skipped")
    elif run and signal in _ENDS:
        _ends[task.id] = _ENDS[signal]
        if signal == "error":
            run.raised(details[0])


def _execute(execute: Original, huey: Any, task: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = quietly(lambda: jobs.begin("huey", task.id, _name(task)))()
    try:
        return execute(huey, task, *args, **kwargs)
    finally:
        jobs.end(run, _ends.pop(task.id, "failed"))


def _as_another_job(args: tuple[Any, ...]) -> tuple[Any, ...]:
    task = copy.copy(args[1])
    task.id = task.create_id()
    return args[0], task


def install(api: Any) -> None:
    faults.at_hand_over(api.Huey, "enqueue", ("redis.exceptions", "ConnectionError"), _as_another_job)
    before(api.Huey, "_emit", _emitting)
    wrap(api.Huey, "_execute", _execute)


def install_consumer(consumer: Any) -> None:
    before(consumer.Consumer, "start", lambda *_args: jobs.takes_jobs("huey"))
