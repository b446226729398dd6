"""A process that a unit starts. One of Python's is followed as a job; any other is a blind spot."""

import atexit
import os
import re
import sys
from pathlib import Path
from typing import Any

from reticle.inject._agent import jobs
from reticle.inject._agent.handovers import to_process
from reticle.inject._agent.patching import Guard, Original, argument, before, wrap
from reticle.inject._agent.places import asker, calling_line, is_projects
from reticle.inject._agent.record import current, fresh_id, wall_ms
from reticle.inject._agent.variables import UNIT_VARIABLE

quietly = Guard("background")
_BOOT = str(Path(__file__).parents[1] / "_boot")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?|.*\.py", re.IGNORECASE)
# These skip `sitecustomize`.
_ISOLATING = re.compile(r"-[A-Za-z]*[EIS][A-Za-z]*")
# The standard library runs programs to learn of the machine, which is no work of the app's.
_ENQUIRERS = ("ctypes", "platform", "uuid", "multiprocessing")
_KEY = "_reticle_key"


@quietly
def _plan(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, dict[str, str]] | None:
    """The child's name and environment, if it can be followed."""
    record, frame, command = current(), asker("subprocess"), argument(args, kwargs, 1, "args")
    if record is None or (frame and frame.f_globals.get("__name__", "").startswith(_ENQUIRERS)):
        return None
    is_line = isinstance(command, str | bytes | os.PathLike)
    words = os.fsdecode(command).split() if is_line else list(map(os.fsdecode, command))
    program, env = Path(words[0]).name if words else "", os.environ if kwargs.get("env") is None else kwargs["env"]
    has_agent = _BOOT in env.get("PYTHONPATH", "") and not any(map(_ISOLATING.fullmatch, words[1:2]))
    if _PYTHON.fullmatch(program) and has_agent and not kwargs.get("shell") and len(args) < 11:
        script = next((Path(word).name for word in words[1:3] if re.fullmatch(r"[\w./\\:]+", word)), program)
        return script, {**env, UNIT_VARIABLE: fresh_id()}
    line = calling_line(record.project.root) or "a library"
    record.blind_to(f"the child process {program}, started at {line}, is not watched")
    return None


def _open(open_process: Original, /, *args: Any, **kwargs: Any) -> None:
    plan = _plan(args, kwargs) if current() else None
    if plan is None:
        return open_process(*args, **kwargs)  # type: ignore[no-any-return]
    at = wall_ms()
    open_process(*args, **{**kwargs, "env": plan[1]})
    return jobs.started("process", plan[1][UNIT_VARIABLE], plan[0], at=at)


def run_as_job(key: str) -> None:
    """This whole process. Its exit code is its parent's business, so only an uncaught exception fails it."""
    run = jobs.begin("process", key, " ".join(Path(each).name for each in sys.orig_argv[1:2]))

    def end() -> None:
        error = getattr(sys, "last_value", None)
        jobs.end(run, "failed" if error else "ok", error)

    atexit.register(end)


@quietly
def _announce(child: Any) -> None:
    record = current()
    if record and is_projects(record.project.root, asker()):
        setattr(child, _KEY, fresh_id())
        jobs.started("process", getattr(child, _KEY), getattr(child._target, "__name__", type(child).__name__))


def _bootstrap(bootstrap: Original, child: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = jobs.begin("process", getattr(child, _KEY), child.name) if hasattr(child, _KEY) else None
    code = 1
    try:
        return (code := bootstrap(child, *args, **kwargs))
    finally:
        jobs.end(run, "failed" if code else "ok")


def install_multiprocessing(process: Any) -> None:
    before(process.BaseProcess, "start", _announce)
    wrap(process.BaseProcess, "_bootstrap", _bootstrap)


def install_subprocess(subprocess: Any) -> None:
    wrap(subprocess.Popen, "__init__", _open)
    before(os, "system", to_process)
