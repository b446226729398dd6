"""`dbm`, and so `shelve`. Its compiled kinds open their files with no audit event."""

from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.patching import Original, wrap


def _open(open_file: Original, file: Any, flag: str = "r", /, *args: Any) -> Any:
    from reticle.inject._agent.stage.guard import require_writable

    if not flag.startswith("r"):
        require_writable(file)
    return open_file(file, flag, *args)


def install(module: Any) -> None:
    if control.leads_connections():
        wrap(module, "open", _open)
