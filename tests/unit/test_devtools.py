"""The browser's protocol, with no browser."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from reticle.host.browser.devtools import Connection, DevToolsError, TargetClosed
from reticle.host.browser.keyboard import key_down


def connected():
    return Connection(SimpleNamespace(write=lambda _data: None, is_closing=lambda: False, close=lambda: None))


def framed(*messages):
    return b"".join(json.dumps(each, ensure_ascii=False).encode() + b"\0" for each in messages)


def attached(name, parent=""):
    return {"method": "Target.attachedToTarget", "params": {"sessionId": name}, "sessionId": parent}


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_answers_find_their_commands_however_the_bytes_are_cut(size):
    async def talk():
        connection = connected()
        answers = [connection.browser.send("First"), connection.browser.send("Second")]
        data = framed({"id": 2, "error": {"message": "refused"}}, {"id": 1, "result": {"text": "é☃"}})
        for start in range(0, len(data), size):
            connection.data_received(data[start : start + size])
        return await asyncio.gather(*answers, return_exceptions=True)

    first, second = asyncio.run(talk())
    assert (first, type(second), str(second)) == ({"text": "é☃"}, DevToolsError, "refused")


@pytest.mark.parametrize(("ends", "left"), [("worker", ["", "tab"]), ("tab", [""]), ("browser", [])])
def test_a_session_that_ends_fails_its_own_commands_and_its_childrens(ends, left):
    async def talk():
        connection = connected()
        connection.data_received(framed(attached("tab"), attached("worker", "tab")))
        worker = connection.sessions["worker"]
        waiting = worker.send("Before")
        if ends == "browser":
            connection.connection_lost(None)
        else:
            connection.data_received(framed({"method": "Target.detachedFromTarget", "params": {"sessionId": ends}}))
        return list(connection.sessions), await asyncio.gather(waiting, worker.send("After"), return_exceptions=True)

    sessions, outcomes = asyncio.run(talk())
    assert (sessions, list(map(type, outcomes))) == (left, [TargetClosed, TargetClosed])


@pytest.mark.parametrize(
    ("name", "held", "platform", "expected"),
    [
        ("a", [], "linux", ("KeyA", "a", 0, [])),
        ("?", ["Shift"], "linux", ("Slash", "?", 8, [])),
        ("\n", [], "linux", ("Enter", "\r", 0, [])),
        ("a", ["Control"], "linux", ("KeyA", "", 2, [])),
        ("a", ["Meta"], "darwin", ("KeyA", "", 4, ["selectAll"])),
        ("ArrowLeft", ["Alt", "Shift"], "darwin", ("ArrowLeft", "", 9, ["moveWordLeftAndModifySelection"])),
    ],
)
def test_a_key_types_only_without_a_shortcuts_modifier(name, held, platform, expected):
    event = key_down(name, held, platform)
    assert (event["code"], event["text"], event["modifiers"], event["commands"]) == expected
