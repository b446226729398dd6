"""RQ. It has no signals, so its methods are wrapped."""

import sys
from typing import Any

from reticle.inject._agent import faults, jobs
from reticle.inject._agent.jobs import quietly
from reticle.inject._agent.patching import Original, argument, before, wrap
from reticle.inject._agent.record import wall_ms


def _note(queue: Any, job: Any, due_ms: float = 0, at: float | None = None) -> None:
    command = "python manage.py rqworker" if "django_rq" in sys.modules else "rq worker"
    jobs.started("rq", job.id, job.func_name, due_ms, lambda: f"{command} {queue.name} --with-scheduler", at)


@quietly
def _enqueuing(*args: Any, **kwargs: Any) -> None:
    _note(args[0], argument(args, kwargs, 1, "job"))


@quietly
def _scheduling(*args: Any, **kwargs: Any) -> None:
    _note(args[0], argument(args, kwargs, 1, "job"), jobs.ms_until(argument(args, kwargs, 2, "datetime")))


def _enqueue_many(enqueue: Original, queue: Any, /, *args: Any, **kwargs: Any) -> Any:
    at, made = wall_ms(), enqueue(queue, *args, **kwargs)
    for job in made:
        quietly(_note)(queue, job, at=at)
    return made


@quietly
def _begin(job: Any) -> jobs.Run | None:
    return jobs.begin("rq", job.id, job.func_name)


@quietly
def _end(run: jobs.Run | None, job: Any) -> None:
    status = job._status  # Asking would go to Redis.
    jobs.end(run, "ok" if status == "finished" else "retry" if status in ("queued", "scheduled") else "failed")


def _around_job(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    job = argument(args, kwargs, 1, "job")
    run = _begin(job)
    try:
        return original(*args, **kwargs)
    finally:
        _end(run, job)


def _perform(perform: Original, job: Any) -> Any:
    run = jobs.running(job.id)
    try:
        if run:
            run.view = job.func
        return perform(job)
    except Exception as error:
        if run:
            run.raised(error)
        raise


def _handle_failure(handle: Original, /, *args: Any, **kwargs: Any) -> Any:
    """Of a job whose process was killed, only the worker can tell."""
    is_own = quietly(lambda: jobs.running(argument(args, kwargs, 1, "job").id))()
    return handle(*args, **kwargs) if is_own else _around_job(handle, *args, **kwargs)


def install(rq: Any) -> None:
    faults.at_hand_over(rq.Queue, "enqueue_call", ("redis.exceptions", "ConnectionError"))
    before(rq.Queue, "enqueue_job", _enqueuing)
    before(rq.Queue, "schedule_job", _scheduling)
    wrap(rq.Queue, "enqueue_many", _enqueue_many)
    wrap(rq.Queue, "run_sync", _around_job)
    wrap(rq.job.Job, "perform", _perform)
    for name, around in (("perform_job", _around_job), ("handle_job_failure", _handle_failure)):
        wrap(next(each for each in rq.Worker.__mro__ if name in vars(each)), name, around)
    base = next(each for each in rq.Worker.__mro__ if "work" in vars(each))
    before(base, "work", lambda *_args, **_kwargs: jobs.takes_jobs("rq"))
