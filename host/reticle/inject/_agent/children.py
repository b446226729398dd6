"""A process that a unit starts. One of Python's is followed as a job; any other is a blind spot."""

import atexit
import os
import re
import sys
from pathlib import Path
from typing import Any

from reticle.inject._agent import control, jobs, process
from reticle.inject._agent.handovers import to_process
from reticle.inject._agent.lapses import note_lapse
from reticle.inject._agent.patching import Guard, Original, after, argument, before, wrap
from reticle.inject._agent.places import asker, calling_line, is_projects, is_pythons_own_enquiry
from reticle.inject._agent.record import Record, current, fresh_id, wall_ms
from reticle.inject._agent.variables import BOOT, STAGE_VARIABLE, UNIT_VARIABLE, with_boot

quietly = Guard("background")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?|.*\.py", re.IGNORECASE)
# These skip `sitecustomize`.
_ISOLATING = re.compile(r"-[A-Za-z]*[EIS][A-Za-z]*")
_KEY = "_reticle_key"
_ENV = 11
"""The place of that argument of `Popen.__init__`."""


@quietly
def _plan(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, dict[str, str]] | None:
    """The child's name and environment, if it can be followed."""
    record, command = current(), argument(args, kwargs, 1, "args")
    if record is None or is_pythons_own_enquiry():
        return None
    is_line = isinstance(command, str | bytes | os.PathLike)
    words = os.fsdecode(command).split() if is_line else list(map(os.fsdecode, command))
    program, env = Path(words[0]).name if words else "", os.environ if kwargs.get("env") is None else kwargs["env"]
    has_agent = BOOT in env.get("PYTHONPATH", "") and not any(map(_ISOLATING.fullmatch, words[1:2]))
    if _PYTHON.fullmatch(program) and has_agent and not kwargs.get("shell") and len(args) < _ENV:
        script = next((Path(word).name for word in words[1:3] if re.fullmatch(r"[\w./\\:]+", word)), program)
        return script, {**env, UNIT_VARIABLE: fresh_id()}
    line = calling_line(record.project.root) or "a library"
    record.blind_to(f"the child process {program}, started at {line}, is not watched")
    return None


def _with_agent(env: Any) -> dict[str, str]:
    """On a stage, a child gets the agent whatever environment it was given."""
    given = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}
    given.pop("RETICLE_DISABLE", None)
    ours = {STAGE_VARIABLE: control.SETUP_TEXT, "RETICLE_PROJECT": str(process.project().root)}
    return {**given, **ours, "PYTHONPATH": with_boot(given.get("PYTHONPATH", ""))}


def _note_exit(record: Record, command: Any, code: int | None, line: str | None) -> None:
    if code and code > 0:
        words = os.fsdecode(command).split() if isinstance(command, str | bytes | os.PathLike) else command
        note_lapse(record, "command failed", f"{Path(os.fsdecode(words[0])).name} ended with code {code}", line)


@quietly
def _look_at_its_end(record: Record, child: Any) -> None:
    if (line := calling_line(record.project.root)) and not is_pythons_own_enquiry():
        record.before_closing.append(quietly(lambda: _note_exit(record, child.args, child.poll(), line)))


@quietly
def _after_system(status: int, command: Any) -> None:
    if (record := current()) and status:
        code = status if os.name == "nt" else os.waitstatus_to_exitcode(status)
        _note_exit(record, command, code, calling_line(record.project.root))


def _open(open_process: Original, /, *args: Any, **kwargs: Any) -> None:
    if control.setup:
        args, kwargs = (
            ((*args[:_ENV], _with_agent(args[_ENV]), *args[_ENV + 1 :]), kwargs)
            if len(args) > _ENV
            else (args, {**kwargs, "env": _with_agent(kwargs.get("env"))})
        )
    plan = _plan(args, kwargs) if current() else None
    at = wall_ms()
    open_process(*args, **({**kwargs, "env": plan[1]} if plan else kwargs))
    if plan:
        jobs.started("process", plan[1][UNIT_VARIABLE], plan[0], at=at)
    if record := current():
        _look_at_its_end(record, args[0])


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


def install_multiprocessing(module: Any) -> None:
    before(module.BaseProcess, "start", _announce)
    wrap(module.BaseProcess, "_bootstrap", _bootstrap)


def install_subprocess(subprocess: Any) -> None:
    wrap(subprocess.Popen, "__init__", _open)
    before(os, "system", to_process)
    after(os, "system", _after_system)


def _restore_variables(*_args: Any) -> None:
    """`load_dotenv(override=True)` may have replaced them."""
    os.environ.update(_with_agent(None))


def install_os(_os: Any) -> None:
    """For the other ways to start a program, on a stage."""
    wrap(os, "execve", lambda run, path, argv, env: run(path, argv, _with_agent(env)))
    for name in {"posix_spawn", "posix_spawnp"} & vars(os).keys():
        wrap(os, name, lambda run, path, argv, env, **more: run(path, argv, _with_agent(env), **more))
    for name in ("execv", "system"):
        before(os, name, _restore_variables)


def install_spawning(util: Any) -> None:
    before(util, "spawnv_passfds", _restore_variables)
