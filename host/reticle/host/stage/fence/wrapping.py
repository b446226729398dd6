"""The command line that runs a command behind this system's fence."""

import json
import sys
from collections.abc import Collection
from pathlib import Path

import reticle
from reticle.host.protocol.stage import Fence, StageSetup

_SANDBOX_EXEC = Path("/usr/bin/sandbox-exec")
_SUPERVISE = (
    "import sys; sys.path.append(sys.argv[1]); from reticle.host.stage.fence.supervisor import main;"
    " main(outlasts_command=sys.argv[2] == 'outlast', command=sys.argv[3:])"
)
DEVICES = [f"/dev/{name}" for name in "null zero full random urandom tty ptmx pts dri dtracehelper nvidiactl".split()]
"""Programs write to these, and none keeps anything of the developer's."""
BARE_PYTHON = [sys.executable, "-I", "-S"]
"""It loads no agent."""


def fence_of_this_system() -> Fence:
    """It is not relied on until it has proved itself."""
    return "supervisor" if sys.platform == "linux" else "seatbelt" if _SANDBOX_EXEC.exists() else "none"


def seatbelt_profile(writable: Collection[str], ports: Collection[int]) -> str:
    """For macOS. A later rule overrides an earlier one."""
    folders = " ".join(f"(subpath {json.dumps(each, ensure_ascii=False)})" for each in writable)
    remotes = " ".join(f'(remote tcp "localhost:{each}")' for each in ports)
    names = '(remote unix-socket (path-literal "/private/var/run/mDNSResponder"))'
    return (
        f'(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev/fd") {folders})'
        f" (deny network-outbound) (allow network-outbound {remotes} {names} {folders})"
    )


def behind_fence(command: list[str], setup: StageSetup, ports: Collection[int], *, may_detach: bool) -> list[str]:
    """With `may_detach`, it counts as running for as long as anything that it started does."""
    if setup.fence == "seatbelt":
        return [str(_SANDBOX_EXEC), "-p", seatbelt_profile(setup.writable, ports), *command]
    packages = str(Path(reticle.__file__).parents[1])
    return [*BARE_PYTHON, "-c", _SUPERVISE, packages, "outlast" if may_detach else "end", *command]
