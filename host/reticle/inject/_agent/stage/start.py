"""Sets a process up for its stage, before any of the app's code runs."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from reticle.inject._agent import control, lines, process
from reticle.inject._agent.link import link_to
from reticle.inject._agent.record import current
from reticle.inject._agent.stage import bytecode, clock, editables
from reticle.inject._agent.variables import LINES_VARIABLE


def _own_lines() -> lines.Ran | None:
    record = current()
    return record.lines if record else None


def start() -> None:
    assert control.setup
    bytecode.cache_on_stage(os.path.join(control.setup["caches"], "bytecode"), control.setup["writable"])
    editables.import_from_copy(control.setup["original"], control.setup["folder"])
    if file := control.setup.get("clock"):
        with suppress(OSError):  # The stage has ended.
            clock.hold(file)
    if control.setup["fence"] != "supervisor":
        from reticle.inject._agent.stage import guard

        sys.addaudithook(guard.audit_hook(is_fenced=control.setup["fence"] != "none"))
    if os.environ.get(LINES_VARIABLE) != "off":
        with suppress(Exception):  # Its units then say that they have no lines.
            root, repository = process.project().root, Path(control.setup["folder"]).resolve()
            lines.start(root, repository, _own_lines, lambda: link_to(process.project()).flush())
