"""Celery, through its signals."""

import sys
from datetime import datetime
from typing import Any

from reticle.inject._agent import faults, jobs, process
from reticle.inject._agent.jobs import quietly
from reticle.inject._agent.protocol import JobEnd

_ENDS: dict[str, JobEnd] = {"SUCCESS": "ok", "RETRY": "retry", "IGNORED": "ok"}


def _worker(queue: str) -> str:
    app = sys.modules["celery._state"].get_current_app()
    other = f" -Q {queue}" if queue and queue != app.conf.task_default_queue else ""
    return f"celery -A {jobs.home_of(app, process.project().root)[0]} worker{other}"


@quietly
def _publishing(sender: str, headers: Any, body: Any, routing_key: str, **_signal: Any) -> None:
    fields = headers if "id" in headers else body  # The first protocol has them in the body.
    due_ms = jobs.ms_until(datetime.fromisoformat(fields["eta"])) if fields.get("eta") else 0
    jobs.started("celery", fields["id"], sender, due_ms, lambda: _worker(routing_key))


@quietly
def _starting(task_id: str, task: Any, **_signal: Any) -> None:
    jobs.begin("celery", task_id, task.name, task.run)


@quietly
def _ended(task_id: str, state: str | None, retval: Any, **_signal: Any) -> None:
    outcome = _ENDS.get(state or "", "retry" if getattr(retval, "requeue", False) else "failed")
    error = getattr(retval, "exc", None) if outcome == "retry" else retval if outcome == "failed" else None
    jobs.end(jobs.running(task_id), outcome, error if isinstance(error, BaseException) else None)


@quietly
def _failed(sender: Any, task_id: str, exception: BaseException, **_signal: Any) -> None:
    """Of a task whose process was lost, only the pool's parent can tell."""
    if run := jobs.running(task_id):
        run.raised(exception)
    else:
        jobs.end(jobs.begin("celery", task_id, sender.name, sender.run), "failed", exception)


@quietly
def _revoked(sender: Any, request: Any, **_signal: Any) -> None:
    jobs.end(jobs.begin("celery", request.id, sender.name, sender.run), "skipped")


def _ready(**_signal: Any) -> None:
    jobs.takes_jobs("celery")


def install_faults(task: Any) -> None:
    faults.at_hand_over(task.Task, "apply_async", ("kombu.exceptions", "OperationalError"))


def install(signals: Any) -> None:
    signals.before_task_publish.connect(_publishing)
    signals.task_prerun.connect(_starting)
    signals.task_postrun.connect(_ended)
    signals.task_failure.connect(_failed)
    signals.task_revoked.connect(_revoked)
    signals.worker_ready.connect(_ready)
