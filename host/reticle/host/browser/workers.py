"""Puts the tap into each dedicated worker of a driven tab, ahead of the worker's own script."""

import asyncio
import base64
import json
from contextlib import suppress

from playwright.async_api import CDPSession, Error

from reticle._scripts import script, with_worker_tap
from reticle.host.errors import Json

# A worker's script has no resource type of its own.
WORKER_SCRIPTS = {"resourceType": "Other", "requestStage": "Response"}
_BREAKPOINT_SET = 1
_OF_THE_OLD_BODY = ("content-length", "content-encoding")


def may_be_worker(paused: Json) -> bool:
    headers = paused.get("responseHeaders", [])
    is_script = any(each["name"].lower() == "content-type" and "javascript" in each["value"] for each in headers)
    is_service_worker = "Service-Worker" in paused["request"]["headers"]
    return is_script and paused["responseStatusCode"] == 200 and not is_service_worker


async def tap_script(session: CDPSession, paused: Json) -> None:
    """For a worker that is loaded from an address."""
    request = {"requestId": paused["requestId"]}
    answer = await session.send("Fetch.getResponseBody", request)
    source = base64.b64decode(answer["body"]) if answer["base64Encoded"] else answer["body"].encode()
    body = base64.b64encode(source if source.startswith(b"#!") else with_worker_tap(source)).decode()
    kept = [each for each in paused["responseHeaders"] if each["name"].lower() not in _OF_THE_OLD_BODY]
    await session.send("Fetch.fulfillRequest", {**request, "responseCode": 200, "responseHeaders": kept, "body": body})


async def tap_workers(session: CDPSession) -> None:
    """For any other worker, and a module's imports. Playwright lets a worker run too, so this can come too late."""
    # Until the breakpoint is set, each script that it names is one that has started without us.
    starting: set[str] = set()
    missed: set[str] = set()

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
        starting.add(attached["sessionId"])
        stop = ("Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"})
        await tell(attached["sessionId"], ("Debugger.enable", {}), stop, ("Runtime.runIfWaitingForDebugger", {}))

    async def on_message(received: Json) -> None:
        worker, message = received["sessionId"], json.loads(received["message"])
        if message.get("id") == _BREAKPOINT_SET:
            starting.discard(worker)
        elif worker in starting and message.get("method") == "Debugger.scriptParsed" and message["params"]["url"]:
            missed.add(worker)
        elif message.get("method") == "Debugger.paused":
            tap = ("Runtime.evaluate", {"expression": script("app-worker.js"), "disableBreaks": True})
            taps = [] if worker in missed else [tap]
            missed.discard(worker)
            await tell(worker, *taps, ("Debugger.resume", {}), ("Debugger.disable", {}))

    session.on("Target.attachedToTarget", on_attached)
    session.on("Target.receivedMessageFromTarget", on_message)
    attach = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False, "filter": [{"type": "worker"}]}
    await session.send("Target.setAutoAttach", attach)
