"""Where a job stands, and whether it is worth waiting for."""

from reticle.host.protocol.server import Handled, Queue, Started
from reticle.host.timeline.server_log import ServerLog
from reticle.host.timeline.story import Awaited, Job

# How long an idle worker may take to notice a job. Huey's, and a database's, look for one only now and then.
_PICKUP_MS: dict[Queue, float] = {
    "celery": 2000, "rq": 2000, "dramatiq": 2500, "huey": 11_000, "django.tasks": 3000, "bullmq": 2000,
    "process": 5000,
}  # fmt: skip
_NOTICE_MS: dict[Queue, float] = {"celery": 15_000, "rq": 3000}
# A worker that has not announced itself may have the agent all the same.
_UNANNOUNCED_MS = 250


def job_of(started: Started, server: ServerLog) -> Job:
    attempts = server.attempts_at(started)
    last = attempts[-1].job if attempts else None
    if last is None:
        return Job(started, [], "waiting")
    if last.end is None:
        return Job(started, attempts, "lost" if server.was_cut_short(attempts[-1]) else "running")
    return Job(started, attempts, "retrying" if last.end == "retry" else last.end)


def _untaken(job: Job, due: float, server: ServerLog, now: float) -> Awaited:
    queue, source = job.started.queue, job.started.source
    command = f"`reticle run -- {job.started.worker or 'COMMAND'}`"
    is_watched = queue == "process" or any(queue in each.works for each in server.living())
    if not is_watched:
        words, advice = (
            f"{job}, which no watched worker has taken",
            f"start its worker with {command}, or on a stage list it in `app.workers`",
        )
        return Awaited(words, advice, until=min(due, now) + _UNANNOUNCED_MS * (due <= now), unsettles=False)
    if due > now:
        words = f"{job}, which is due in {(due - now) / 1000:.0f} s"
        return Awaited(words, "raise timeout_ms and horizon_ms to wait for it", due=due, unsettles=False)
    if server.is_busy(queue) or now < due + _PICKUP_MS[queue]:
        return Awaited(str(job), doubt=f"{job} is still waiting for its worker", source=source)
    advice = f"check that a worker reads its queue, and was started with {command} or by `app.workers`"
    return Awaited(f"{job}, which no watched worker has taken", advice, until=0, unsettles=False)


def _word_of_parent(job: Job, server: ServerLog) -> Awaited | None:
    """A pool's parent outlives a process that is killed, and says after a while that its job has failed."""
    queue, ended = job.started.queue, server.ended[job.attempts[-1].process]
    if queue in _NOTICE_MS and any(queue in each.works for each in server.living()):
        return Awaited(f"its worker's word on {job}", until=ended.at + _NOTICE_MS[queue])
    return None


def awaited_for(job: Job, sender: Handled, server: ServerLog, now: float) -> Awaited | None:
    """A running attempt is awaited as any open unit is."""
    if job.state == "waiting":
        # The sender's first report may have come before it sent the job, or long after.
        sent = min(server.arrived(sender) + job.started.at - sender.began, server.updated(sender))
        return _untaken(job, sent + job.started.due_ms, server, now)
    if job.state == "lost":
        return _word_of_parent(job, server)
    if job.state != "retrying":
        return None
    last = job.attempts[-1]
    assert last.job
    due, error = server.updated(last) + last.job.retry_ms, next(iter(last.exceptions), None)
    failure = f"{job} failed{f' with {error.type}' if error else ''}"
    when = f"in {(due - now) / 1000:.0f} s" if due > now + 500 else "now"
    doubt = f"{failure}, and is to be tried again {when}"
    return Awaited(f"the next try of {job}", doubt=doubt, due=due, source=error.source if error else None)
