"""Log records. The record factory sees every logger, and unlike a handler it changes no output."""

import logging
from typing import Any

from reticle.inject._evidence.patching import Guard
from reticle.inject._evidence.places import calling_line, project_file
from reticle.inject._evidence.protocol import Logged
from reticle.inject._evidence.record import MAX_MESSAGE_CHARS, current
from reticle.inject._evidence.sql_text import without_sql_values

quietly = Guard("logs")


@quietly
def _note(log: logging.LogRecord) -> None:
    record = current()
    if record is None:
        return
    severe, root = log.levelno >= logging.ERROR, record.project.root
    if log.exc_info and log.exc_info[1]:
        record.raised(log.exc_info[1], severe=severe)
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
    record.add(record.logs, "error" if severe else "warning", entry)


def install() -> None:
    make = logging.getLogRecordFactory()

    def factory(*args: Any, **kwargs: Any) -> logging.LogRecord:
        log = make(*args, **kwargs)
        if (log.levelno or 0) >= logging.WARNING:
            _note(log)
        return log

    logging.setLogRecordFactory(factory)
