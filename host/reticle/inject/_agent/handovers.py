"""Work that a unit leaves to a thread or a process that was there before it. What becomes of that is not seen."""

from typing import Any

from reticle.inject._agent.patching import Guard, before
from reticle.inject._agent.places import asker, calling_line, is_projects
from reticle.inject._agent.record import current

quietly = Guard("background")


@quietly
def _to_queue(*_args: Any, **_kwargs: Any) -> None:
    record = current()
    if record and is_projects(record.project.root, asker("queue", "asyncio.queues")):
        record.blind_to(f"work was put on an in-process queue at {calling_line(record.project.root)}")


@quietly
def _to_redis(*_args: Any, **_kwargs: Any) -> None:
    record = current()
    if record and is_projects(record.project.root, asker("redis.")):
        record.blind_to(f"work may have been put on a queue in Redis at {calling_line(record.project.root)}")


@quietly
def to_process(*_args: Any, **_kwargs: Any) -> None:
    if record := current():
        line = calling_line(record.project.root) or "a library"
        record.blind_to(f"work was handed to another process at {line}, which Reticle cannot follow")


def install_queue(queue: Any) -> None:
    before(queue.Queue, "put", _to_queue)


def install_asyncio(asyncio: Any) -> None:
    before(asyncio.Queue, "put_nowait", _to_queue)


def install_redis(commands: Any) -> None:
    before(commands.ListCommands, "lpush", _to_redis)
    before(commands.ListCommands, "rpush", _to_redis)
    before(commands.StreamCommands, "xadd", _to_redis)
    before(commands.PubSubCommands, "publish", _to_redis)


def install_pool(pool: Any) -> None:
    before(pool.Pool, "_check_running", to_process)


def install_executor(process: Any) -> None:
    before(process.ProcessPoolExecutor, "submit", to_process)
