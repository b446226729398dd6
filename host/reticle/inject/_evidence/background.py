"""Work that a request starts in a thread or a task. It holds that request's record open."""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from reticle.inject._evidence.patching import Guard, wrap
from reticle.inject._evidence.places import project_file
from reticle.inject._evidence.record import CURRENT, Record, current

quietly = Guard("background")


def _is_asked_by_project(record: Record) -> bool:
    """A library's own threads and tasks serve many requests, and must not be tied to one."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith(
        ("reticle.inject.", "asyncio.tasks", "asyncio.base_events")
    ):
        frame = frame.f_back
    return bool(frame and project_file(record.project.root, frame.f_code.co_filename))


def _run_for(record: Record, is_awaited: bool, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = CURRENT.set(record)
    try:
        return work(*args, **kwargs)
    except Exception as error:
        if not is_awaited or record.has_responded:
            record.raised(error)
        raise
    finally:
        CURRENT.reset(token)


def _start_thread(start: Callable[..., None], thread: threading.Thread) -> None:
    record = current()
    if not record or thread.ident or not _is_asked_by_project(record):
        return start(thread)
    run = thread.run

    def run_and_release() -> None:
        try:
            _run_for(record, False, run)
        finally:
            record.release()

    vars(thread)["run"] = run_and_release
    record.hold()
    return start(thread)


def _submit(
    submit: Callable[..., Any], pool: ThreadPoolExecutor, work: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    record = current()
    if record is None:
        return submit(pool, work, *args, **kwargs)
    future = submit(pool, partial(_run_for, record, True, work), *args, **kwargs)
    record.hold()
    future.add_done_callback(lambda _future: record.release())
    return future


def _note_if_unhandled(record: Record, task: Any) -> None:
    # Asking for the exception would silence asyncio's own warning about it.
    if task._log_traceback:
        record.raised(task._exception)


@quietly
def _follow_task(task: Any) -> None:
    if (record := current()) and _is_asked_by_project(record):
        record.hold()
        record.before_closing.append(partial(quietly(_note_if_unhandled), record, task))
        task.add_done_callback(lambda _task: record.release())


class _TaskFactory:
    def __init__(self, previous: Any) -> None:
        self._previous = previous

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> Any:
        task = (
            self._previous(loop, coroutine, **options)
            if self._previous
            else asyncio.Task(coroutine, loop=loop, **options)
        )
        _follow_task(task)
        return task


def follow_tasks() -> None:
    with suppress(RuntimeError):  # The server runs on trio.
        loop = asyncio.get_running_loop()
        if not isinstance(loop.get_task_factory(), _TaskFactory):
            loop.set_task_factory(_TaskFactory(loop.get_task_factory()))


def install() -> None:
    wrap(threading.Thread, "start", _start_thread)
    wrap(ThreadPoolExecutor, "submit", _submit)
