"""Puts the tap into each dedicated worker of a driven tab, ahead of the worker's own script."""

import asyncio
import json
from contextlib import suppress

from playwright.async_api import CDPSession, Error

from reticle._scripts import script
from reticle.host.errors import Json


async def tap_workers(session: CDPSession) -> None:
    async def tell(worker: str, *commands: tuple[str, Json]) -> None:
        messages = [
            json.dumps({"id": number, "method": method, "params": params})
            for number, (method, params) in enumerate(commands)
        ]
        with suppress(Error):
            await asyncio.gather(
                *(
                    session.send("Target.sendMessageToTarget", {"sessionId": worker, "message": each})
                    for each in messages
                )
            )

    async def on_attached(attached: Json) -> None:
        # A worker that waits for the debugger has no timers yet, so it is stopped again at its first script.
        stop = ("Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"})
        await tell(attached["sessionId"], ("Debugger.enable", {}), stop, ("Runtime.runIfWaitingForDebugger", {}))

    async def on_message(received: Json) -> None:
        if json.loads(received["message"]).get("method") == "Debugger.paused":
            tap = ("Runtime.evaluate", {"expression": script("app-worker.js"), "disableBreaks": True})
            await tell(received["sessionId"], tap, ("Debugger.resume", {}), ("Debugger.disable", {}))

    session.on("Target.attachedToTarget", on_attached)
    session.on("Target.receivedMessageFromTarget", on_message)
    attach = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False, "filter": [{"type": "worker"}]}
    await session.send("Target.setAutoAttach", attach)
