"""Turns the frame `42["saved",{"id":7}]` into the signal `socket:saved`."""

import json
from collections.abc import Iterator
from typing import Any


def observe(event: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    frame = event["data"].get("data") if event["type"] == "net.stream" and event["data"]["direction"] == "in" else None
    if frame and frame.startswith("42["):
        name, *arguments = json.loads(frame[2:])
        yield f"socket:{name}", arguments[0] if arguments else {}
