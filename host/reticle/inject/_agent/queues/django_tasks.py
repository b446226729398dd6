"""`django.tasks` and its backport, through their signals."""

import sys
from typing import Any

from reticle.inject._agent import faults, jobs
from reticle.inject._agent.jobs import quietly
from reticle.inject._agent.patching import before
from reticle.inject._agent.record import current


@quietly
def _enqueued(task_result: Any, **_signal: Any) -> None:
    task, record = task_result.task, current()
    due_ms = jobs.ms_until(task.run_after) if task.run_after else 0
    # The signal comes after the job is stored, and its id is never used twice.
    at = record.head["began"] if record else None
    jobs.started(
        "django.tasks", str(task_result.id), task.module_path, due_ms, lambda: "python manage.py db_worker", at
    )


@quietly
def _started(task_result: Any, **_signal: Any) -> None:
    jobs.begin("django.tasks", str(task_result.id), task_result.task.module_path, task_result.task.func)


@quietly
def _finished(task_result: Any, **_signal: Any) -> None:
    has_failed = task_result.status == "FAILED"
    error = sys.exc_info()[1] if has_failed else None
    jobs.end(jobs.running(str(task_result.id)), "failed" if has_failed else "ok", error)


def install(signals: Any) -> None:
    signals.task_enqueued.connect(_enqueued)
    signals.task_started.connect(_started)
    signals.task_finished.connect(_finished)


def install_faults(base: Any) -> None:
    faults.at_hand_over(base.Task, "enqueue", ("django.db", "OperationalError"))


def install_worker(command: Any) -> None:
    before(command.Command, "handle", lambda *_args, **_kwargs: jobs.takes_jobs("django.tasks"))
