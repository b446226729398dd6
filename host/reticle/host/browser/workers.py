"""Puts the tap into each dedicated worker of a driven tab, ahead of the worker's own script."""

import base64

from reticle._scripts import script, with_worker_tap
from reticle.host.browser.devtools import Session
from reticle.host.errors import Json

# A worker's script has no resource type of its own.
WORKER_SCRIPTS = {"resourceType": "Other", "requestStage": "Response"}
_OF_THE_OLD_BODY = ("content-length", "content-encoding")


def may_be_worker(paused: Json) -> bool:
    headers = paused.get("responseHeaders", [])
    is_script = any(each["name"].lower() == "content-type" and "javascript" in each["value"] for each in headers)
    is_service_worker = "Service-Worker" in paused["request"]["headers"]
    return is_script and paused["responseStatusCode"] == 200 and not is_service_worker


async def tap_script(session: Session, paused: Json) -> None:
    """For a worker that is loaded from an address."""
    request = {"requestId": paused["requestId"]}
    answer = await session.send("Fetch.getResponseBody", request)
    source = base64.b64decode(answer["body"]) if answer["base64Encoded"] else answer["body"].encode()
    body = base64.b64encode(source if source.startswith(b"#!") else with_worker_tap(source)).decode()
    kept = [each for each in paused["responseHeaders"] if each["name"].lower() not in _OF_THE_OLD_BODY]
    await session.send("Fetch.fulfillRequest", {**request, "responseCode": 200, "responseHeaders": kept, "body": body})


def tap_worker(session: Session) -> None:
    """For any other worker, and a module's imports. It has no timers yet, so it stops again at its first script."""
    is_late = False

    def on_parsed(parsed: Json) -> None:
        nonlocal is_late
        is_late |= bool(parsed["url"]) and not stop.done()  # Another debugger has let it run.

    def on_paused(_paused: Json) -> None:
        if not is_late:
            session.send("Runtime.evaluate", {"expression": script("app-worker.js"), "disableBreaks": True})
        session.send("Debugger.resume")
        session.send("Debugger.disable")

    session.on("Debugger.scriptParsed", on_parsed)
    session.on("Debugger.paused", on_paused)
    session.send("Debugger.enable")
    stop = session.send("Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"})
