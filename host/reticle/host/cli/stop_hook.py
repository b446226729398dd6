"""The gate as an agent's Stop hook. It blocks once a turn, and tells the person whenever a change stays unproved."""

import json
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.clients import HOOK_SECONDS
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically
from reticle.host.gate.memory import key_of

Judge = Callable[[Project], Json]
# The change itself can cause these. Any other error is ours, or the machine's.
_THE_CHANGES_FAULT = ("stage_failed", "stage_refused", "settings_invalid")
_NOT_THE_APP = ("browser_failed", "no_browser", "internal_error", "write_failed")
_BLOCK = 2
_SECONDS_TO_SPARE = 60


def _event() -> Json:
    with suppress(ValueError, RecursionError):
        event = {} if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
        return event if isinstance(event, dict) else {}
    return {}


def _in_time(judge: Judge, project: Project) -> Json:
    """A client kills a hook that outlasts its limit, and says nothing. The host drops the call when we exit."""
    seconds, result = float(os.environ.get("RETICLE_GATE_SECONDS") or HOOK_SECONDS - _SECONDS_TO_SPARE), Future[Json]()

    def work() -> None:
        try:
            result.set_result(judge(project))
        except Exception as error:
            result.set_exception(error)

    (worker := threading.Thread(target=work, daemon=True)).start()
    worker.join(seconds)
    if not result.done():
        raise TimeoutError(f"It took over {seconds:g} seconds. Run `reticle gate`, which has no limit.")
    return result.result()


def _reason_to_block(judge: Judge, project: Project) -> str | None:
    try:
        result = _in_time(judge, project)
    except ToolError as error:
        if error.code not in _THE_CHANGES_FAULT:
            raise
        return f"Reticle's gate: not done. {error.explained[-1500:]}"
    for failure in result.get("suite", {}).get("failures", []):
        if failure.get("code") in _NOT_THE_APP:
            raise ToolError(failure["code"], failure["whatChanged"], failure["nextAction"])
    if result["status"] == "pass":
        return None
    from reticle.host.reports.gate import short_reason

    return short_reason(result)


def _takes_turn(project: Project, event: Json, *, has_news: bool) -> bool:
    """Whether to send the agent back now. The client's own flag is also set when another hook has done so."""
    note = project.folder / "hooks" / key_of(event.get("session_id") or event.get("conversation_id"))
    is_first_stop = not (event.get("stop_hook_active") or event.get("loop_count"))
    with suppress(OSError, ToolError):
        if is_first_stop:
            note.unlink(missing_ok=True)
        if has_news and not note.exists():
            write_atomically(note, "")
            return True
    return has_news and is_first_stop


def stop_hook(project: Project, judge: Judge) -> int:
    event = _event()
    is_cursor = "loop_count" in event
    is_skipped = os.environ.get("RETICLE_SKIP_GATE", "").strip().lower() not in ("", "0", "false", "no")
    # An agent may work in another worktree than the one that its hooks were started in.
    if isinstance(folder := event.get("cwd"), str) and (found := Project.find(Path(folder))).folder.is_dir():
        project = found
    reason = trouble = None
    if project.folder.is_dir() and not is_skipped and event.get("status") not in ("aborted", "error"):
        try:
            reason = _reason_to_block(judge, project)
        except Exception as error:
            said = error.explained if isinstance(error, ToolError) else str(error) or repr(error)
            trouble = f"Reticle's gate could not run, so nothing is proved: {said}"
    if message := reason or trouble:
        print(message, file=sys.stderr)
    if is_cursor:
        # It shows a person nothing of a hook's but the follow-up.
        message = reason or (trouble and f"{trouble}\nTell the person that the change was not verified.")
        takes_turn = _takes_turn(project, event, has_news=bool(message))
        print(json.dumps({"followup_message": message} if takes_turn else {}))
    elif _takes_turn(project, event, has_news=bool(reason)):
        return _BLOCK
    elif message:
        print(json.dumps({"systemMessage": message}))
    return 0
