"""Runs one command behind the Linux fence, and answers for it until all that it started has ended.

It is a program of its own, so that a busy host delays no write. Being their ancestor lets it read the processes.
"""

import ctypes
import os
import signal
import sys
import time
from _socket import SCM_RIGHTS, SOL_SOCKET, socket, socketpair
from _thread import start_new_thread
from collections.abc import Callable
from contextlib import suppress

from reticle.host.stage.fence import landlock, seccomp
from reticle.host.stage.fence.held_calls import answer_connect, answer_write
from reticle.inject._agent import control

_NO_FENCE = 125
_SHARED_MEMORY = "/dev/shm"
"""Processes make their locks there, so the host is asked about each write, by its name."""
_ADOPT_ORPHANS = 36
_REAPING_SECONDS = 1


def _run_fenced(command: list[str], to_supervisor: socket) -> None:
    assert control.setup
    try:
        landlock.restrict_writes([*control.setup["writable"], _SHARED_MEMORY])
        descriptor = seccomp.hold_calls()
        to_supervisor.sendmsg([b"."], [(SOL_SOCKET, SCM_RIGHTS, descriptor.to_bytes(4, sys.byteorder))])
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(command[0], command)
    except OSError as error:
        print(f"Landlock or seccomp is not available: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(_NO_FENCE)


def _answer(answer: Callable[..., None], listener: seccomp.Listener, call: seccomp.Call) -> None:
    with suppress(OSError):
        answer(listener, call)


def _serve(listener: seccomp.Listener) -> None:
    while True:
        with suppress(OSError):
            call = listener.receive()
            if call.name == "connect":  # It may wait for the host.
                start_new_thread(_answer, (answer_connect, listener, call))
            else:
                answer_write(listener, call)


def _serve_or_end(listener: seccomp.Listener) -> None:
    """A call that nobody answers would wait for ever."""
    try:
        _serve(listener)
    except Exception:
        sys.excepthook(*sys.exc_info())
        os._exit(_NO_FENCE)


def _reap_the_dying() -> None:
    """A stage's processes are killed together, and a large one is the last to end."""
    deadline = time.monotonic() + _REAPING_SECONDS
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.002)


def main(*, outlasts_command: bool, command: list[str]) -> None:
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    near, far = socketpair()
    if not (child := os.fork()):
        _run_fenced(command, far)
    far.close()
    for _, _, descriptor in near.recvmsg(1, 64)[1]:
        start_new_thread(_serve_or_end, (seccomp.Listener(int.from_bytes(descriptor[:4], sys.byteorder)),))
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            code = os.waitstatus_to_exitcode(status)
            if pid == child and (code or not outlasts_command):
                if code:
                    _reap_the_dying()
                os._exit(code if code >= 0 else 128 - code)
    os._exit(0)
