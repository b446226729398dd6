"""Log records and printed tracebacks. The record factory sees every logger, and unlike a handler changes no output."""

import logging
import traceback
from typing import Any

from reticle.inject._agent import process
from reticle.inject._agent.patching import Guard, argument, before
from reticle.inject._agent.places import asker, calling_line, project_file
from reticle.inject._agent.protocol import Handled, Logged
from reticle.inject._agent.record import MAX_MESSAGE_CHARS, Record, current, fresh_id, was_reported
from reticle.inject._agent.sql_text import without_sql_values

quietly = Guard("logs")


def _note_exception(error: BaseException, *, severe: bool) -> None:
    if record := current():
        record.raised(error, severe=severe)
    elif severe and process.sockets and not was_reported(error):
        # A socket's framework may run its handlers on a thread that no message can be followed to.
        stray = Record(process.project(), Handled(id=fresh_id(), stray=True))
        stray.raised(error)
        if stray.entries["exceptions"][0]["source"]:
            stray.end()


@quietly
def _note_printed(*args: Any, **kwargs: Any) -> None:
    """Many frameworks print what a handler raised, and log nothing."""
    given = (argument(args, kwargs, 0), argument(args, kwargs, 1, "value"))
    frame = asker()
    if frame and frame.f_globals.get("__name__") == "logging":
        return  # It is formatting a record, whose level has said how grave this is.
    if error := next((each for each in given if isinstance(each, Exception)), None):
        # `gradio.Error` is how an app refuses its input.
        _note_exception(error, severe=type(error).__module__ != "gradio.exceptions")


@quietly
def _note(log: logging.LogRecord) -> None:
    record, severe = current(), log.levelno >= logging.ERROR
    if log.exc_info and log.exc_info[1]:
        _note_exception(log.exc_info[1], severe=severe)
    if record is None:
        return
    root = record.project.root
    try:
        message = log.getMessage()
    except (TypeError, ValueError, KeyError):
        message = str(log.msg)
    file = project_file(root, log.pathname)
    entry: Logged = {
        "level": "critical" if log.levelno >= logging.CRITICAL else "error" if severe else "warning",
        "logger": log.name,
        "message": without_sql_values(message)[:MAX_MESSAGE_CHARS],
        "source": f"{file}:{log.lineno}" if file else calling_line(root),
    }
    record.add("logs", "error" if severe else "warning", entry)


def install() -> None:
    make = logging.getLogRecordFactory()

    def factory(*args: Any, **kwargs: Any) -> logging.LogRecord:
        log = make(*args, **kwargs)
        if (log.levelno or 0) >= logging.WARNING:
            _note(log)
        return log

    logging.setLogRecordFactory(factory)
    before(traceback, "print_exception", _note_printed)
