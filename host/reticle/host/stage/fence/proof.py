"""Has the fence prove itself, on a file and two listeners of our own, before any of the app's commands runs."""

import asyncio
import os
import select
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from reticle.host.protocol.stage import StageSetup
from reticle.host.stage.fence.wrapping import BARE_PYTHON, behind_fence
from reticle.host.stage.resource import Address
from reticle.inject._agent.variables import STAGE_VARIABLE

_PROBE_SECONDS = 30
_CONTENT = b"The fence must keep this as it is."


async def why_unproved(
    setup: StageSetup, own_folder: Path, beside_project: Path, forbidden: set[Address]
) -> str | None:
    """None if it holds. The probe's targets are put into `forbidden`, so that the stage refuses them."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=beside_project, prefix="fence-")))
        (outside := folder / "outside").write_bytes(_CONTENT)
        # A socket's path must be short.
        socket_file = os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory())) + "/outside"
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))),
            stack.enter_context(socket.create_server(socket_file, family=socket.AF_UNIX)),
        ]
        port, inside = listeners[0].getsockname()[1], f"{own_folder}/fence-probe"
        forbidden.update(targets := {Address.of("localhost", port), Address(socket_file)})
        stack.callback(forbidden.difference_update, targets)
        stack.callback(Path(inside).unlink, missing_ok=True)
        probe = [*BARE_PYTHON, str(Path(__file__).with_name("probe.py"))]
        probe += [inside, str(setup.port), str(outside), str(port), socket_file]
        try:
            run = await asyncio.to_thread(
                subprocess.run,
                behind_fence(probe, setup, [setup.port], may_detach=False),
                env={**os.environ, STAGE_VARIABLE: setup.model_dump_json()},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return "its probe did not run"
        if run.returncode:
            return run.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its probe failed"
        is_untouched = os.listdir(folder) == [outside.name] and outside.read_bytes() == _CONTENT
        return None if is_untouched and not select.select(listeners, [], [], 0)[0] else "its probe got out"
