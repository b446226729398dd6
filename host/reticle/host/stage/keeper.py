"""Ends a stage's processes when its host does, however that ends.

It runs as a program of its own, and reads the id of each process group from a pipe that only the host holds.
"""

import os
import shutil
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

OWNER_VARIABLE = "RETICLE_STAGE_OWNER"
"""The stage's id, and then which part of it the process is."""
_REAPING_SECONDS = 1


def processes_of(owner: str, groups: Collection[int]) -> "list[psutil.Process]":
    import psutil  # Not at the keeper's start, which would slow the app's.

    def belongs(process: psutil.Process) -> bool:
        """A worker may leave its group, or overwrite its environment with its title, but seldom both."""
        with suppress(psutil.Error, OSError):
            is_grouped = process.pid in groups or (os.name != "nt" and os.getpgid(process.pid) in groups)
            return is_grouped or process.environ().get(OWNER_VARIABLE, "").startswith(owner)
        return False

    living = [each for each in psutil.process_iter(["ppid", "status"]) if each.info["status"] != psutil.STATUS_ZOMBIE]
    found = [each for each in living if belongs(each)]
    for parent in found:
        found += [each for each in living if each.info["ppid"] == parent.pid and each not in found]
    return found


def _kill(processes: "list[psutil.Process]") -> None:
    import psutil

    for each in processes:
        with suppress(psutil.Error):
            each.kill()


def end_processes(owner: str, groups: Collection[int]) -> None:
    """With no grace: its data is thrown away, and a worker would first finish its job."""
    import psutil

    for _ in range(100):
        if not (found := processes_of(owner, groups)):
            return
        # A supervisor goes last, so that it reaps the rest. In a container nothing else may, and a tool
        # that keeps a lock takes an unreaped process for a running one.
        descendants = [each for each in reversed(found) if each.pid not in groups]
        _kill(descendants)
        deadline = time.monotonic() + _REAPING_SECONDS
        while any(psutil.pid_exists(each.pid) for each in descendants) and time.monotonic() < deadline:
            time.sleep(0.002)
        _kill([each for each in found if each.pid in groups])
        time.sleep(0.01)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    known: set[int] = set()
    for line in sys.stdin:
        known ^= {int(line)}  # Named a second time, it has ended, and its id may be used again.
    if known:
        end_processes(sys.argv[1], known)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
