"""Work that a unit starts in a thread or a task. It holds that unit's record open."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from types import FrameType
from typing import Any, Literal

from reticle.inject._agent.caught import expect_to_be_raised
from reticle.inject._agent.patching import Guard, Original, wrap
from reticle.inject._agent.places import HANDED_FROM, asker, calling_line, is_projects
from reticle.inject._agent.record import CURRENT, Record, current

quietly = Guard("background")
_PASS_ON = ("asyncio.tasks", "asyncio.base_events", "asyncio.taskgroups")
_POOLS = (
    "concurrent.", "multiprocessing", "anyio._backends", "aiosqlite", "asyncpg", "psycopg", "watchdog", "sentry_sdk",
    "opentelemetry", "redis", "uvicorn", "websockets",
)  # fmt: skip


@quietly
def _tie(record: Record) -> Literal["hold", "follow"] | None:
    """A library's own threads and tasks serve many requests, and must not be tied to one.

    A socket's framework is different: it hands each message on to the app's code in a task or a thread.
    """
    frame = asker(*_PASS_ON)
    if is_projects(record.project.root, frame):
        return "hold"
    if "message" not in record.head or frame is None:
        return None
    return None if frame.f_globals.get("__name__", "").startswith(_POOLS) else "follow"


def run_for(record: Record, line: str | None, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """In another thread than the one that asked for it."""
    tokens = CURRENT.set(record), HANDED_FROM.set(line)
    try:
        return work(*args, **kwargs)
    finally:
        CURRENT.reset(tokens[0])
        HANDED_FROM.reset(tokens[1])


def _noting(record: Record, is_awaited: bool, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return work(*args, **kwargs)
    except Exception as error:
        if not is_awaited or record.has_responded:
            record.raised(error)
        raise


def _thread_is_busy(record: Record, thread: threading.Thread) -> bool:
    frame: FrameType | None = sys._current_frames().get(thread.ident or 0)
    while frame and not is_projects(record.project.root, frame):
        frame = frame.f_back
    return frame is not None


def _start_thread(start: Original, thread: threading.Thread) -> Any:
    record = current()
    tie = _tie(record) if record and not thread.ident and thread.name != "reticle" else None
    if not record or not tie:
        return start(thread)
    run, let_go = thread.run, record.release if tie == "hold" else partial(record.unfollow, thread)

    def run_and_let_go() -> None:
        try:
            run_for(record, None, _noting, record, False, run)
        finally:
            let_go()

    vars(thread)["run"] = run_and_let_go
    record.hold() if tie == "hold" else record.follow(thread, partial(_thread_is_busy, record, thread))
    try:
        return start(thread)
    except RuntimeError:
        let_go()
        raise


def _is_the_apps(record: Record) -> bool:
    return is_projects(record.project.root, asker(*_PASS_ON))


def _expecting_a_reader(record: Record, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return work(*args, **kwargs)
    except Exception as error:
        expect_to_be_raised(record, error, "nobody")
        raise


def _end_task(record: Record, task: Any) -> None:
    """`gather(return_exceptions=True)` and `wait` take any exception, as a blanket handler does."""
    if isinstance(task._exception, Exception):
        expect_to_be_raised(record, task._exception, "blanket")
    record.release()


def _submit(submit: Original, pool: Any, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    record = current()
    if record is None:
        return submit(pool, work, *args, **kwargs)
    line = quietly(calling_line)(record.project.root)
    work = partial(_expecting_a_reader, record, work) if quietly(_is_the_apps)(record) else work
    future = submit(pool, partial(run_for, record, line, _noting, record, True, work), *args, **kwargs)
    record.hold()
    future.add_done_callback(lambda _future: record.release())
    return future


@quietly
def _note_if_unhandled(record: Record, task: Any) -> None:
    # Asking for the exception would silence asyncio's own warning about it.
    if task._log_traceback:
        record.raised(task._exception)


def _task_is_busy(record: Record, task: Any) -> bool:
    awaited = task.get_coro()
    while awaited is not None and not is_projects(record.project.root, getattr(awaited, "cr_frame", None)):
        awaited = getattr(awaited, "cr_await", None)
    return awaited is not None


@quietly
def _follow_task(record: Record, task: Any, tie: str) -> None:
    record.before_closing.append(partial(_note_if_unhandled, record, task))
    if tie == "hold":
        record.hold()
        task.add_done_callback(partial(_end_task, record))
    else:
        record.follow(task, partial(_task_is_busy, record, task))
        task.add_done_callback(record.unfollow)


class _TaskFactory:
    def __init__(self, make: Original) -> None:
        self._make = make

    def __call__(self, loop: Any, coroutine: Any, /, **options: Any) -> Any:
        record = current()
        tie = _tie(record) if record else None
        if not record or not tie:
            return self._make(loop, coroutine, **options)
        # A socket's context would move on to its next message.
        context = copy_context()
        context.run(CURRENT.set, record)
        task = context.run(self._make, loop, coroutine, **options)
        _follow_task(record, task, tie)
        return task


def follow_tasks() -> None:
    asyncio = sys.modules.get("asyncio")
    with suppress(RuntimeError):  # The server runs on trio.
        loop = asyncio.get_running_loop() if asyncio else None
        if asyncio and loop and not isinstance(previous := loop.get_task_factory(), _TaskFactory):
            plain = lambda loop, coroutine, **options: asyncio.Task(coroutine, loop=loop, **options)  # noqa: E731
            loop.set_task_factory(_TaskFactory(previous or plain))


async def _in_thread(call: Original, /, *args: Any, **kwargs: Any) -> Any:
    """Django's async ORM runs each query in a thread, where none of the app's frames is."""
    record = current()
    if record is None:
        return await call(*args, **kwargs)
    before = HANDED_FROM.get()
    HANDED_FROM.set(quietly(calling_line)(record.project.root))
    try:
        return await call(*args, **kwargs)
    finally:
        HANDED_FROM.set(before)


def install_asgiref(sync: Any) -> None:
    wrap(sync.SyncToAsync, "__call__", _in_thread)


def _spawn_greenlet(spawn: Original, /, *args: Any, **kwargs: Any) -> Any:
    """The greenlet does not run before its maker yields, so it can still be given other work."""
    greenlet, record = spawn(*args, **kwargs), current()
    if record and quietly(_is_the_apps)(record) and (work := getattr(greenlet, "_run", None)):
        greenlet._run = partial(run_for, record, None, _noting, record, True, _expecting_a_reader, record, work)
        record.hold()
        greenlet.rawlink(lambda _ended: record.release())
    return greenlet


def install_gevent(gevent: Any) -> None:
    for name in ("spawn", "spawn_later"):
        wrap(gevent, name, _spawn_greenlet)


def install() -> None:
    from concurrent.futures import ThreadPoolExecutor

    wrap(threading.Thread, "start", _start_thread)
    wrap(ThreadPoolExecutor, "submit", _submit)
