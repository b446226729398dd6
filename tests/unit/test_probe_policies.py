"""What is a poll, what is worth waiting for, what is a store, and what the host is told."""

import json
from typing import get_args

import pytest

from reticle.host.protocol.page import LONG_LOOP_LAPS, LONG_LOOP_ZERO_LAPS
from reticle.host.protocol.probe import PROBE_MESSAGE
from reticle_probe.alarms import judged
from reticle_probe.bodies import within_limit
from reticle_probe.chains import chain_of
from reticle_probe.colours import is_red
from reticle_probe.protocol import MAX_BODY, WIRE_VERSION, Scheduling
from reticle_probe.relay import Relay
from reticle_probe.stores import name_of_store
from reticle_probe.work import worth_waiting_for


def trail(origin="a1", **facts):
    return {"origin": origin, "traced": True, **facts}


@pytest.mark.parametrize(
    ("facts", "is_poll"),
    [
        ({}, False), ({"interval": True}, True), ({"laps": 2}, False), ({"laps": 3}, True), ({"zeroLaps": 49}, False),
        ({"zeroLaps": 50}, True), ({"laps": LONG_LOOP_LAPS}, True), ({"zeroLaps": LONG_LOOP_ZERO_LAPS}, True),
    ],
)  # fmt: skip
def test_what_is_a_poll(facts, is_poll):
    assert chain_of(trail(**facts)) == {"origin": "a1", "traced": not is_poll, "fromPoll": is_poll}


def listed(kind, due_ms=0, by=None, **facts):
    return [
        each["kind"] for each in worth_waiting_for([{"kind": kind, "dueMs": due_ms, "trail": by or trail(), **facts}])
    ]


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ({"kind": "timer", "due_ms": -9000}, ["timer"]),
        ({"kind": "hydration", "hasRuntime": True, "due_ms": -60_000}, ["hydration"]),
        ({"kind": "hydration", "hasRuntime": True, "isTakenOver": True}, []),
        ({"kind": "hydration", "due_ms": -900}, ["task"]),
        ({"kind": "hydration", "due_ms": -1100}, []),
        ({"kind": "resource", "due_ms": -900}, ["resource"]),
        ({"kind": "resource", "due_ms": -1100}, []),
        ({"kind": "api", "api": "SubtleCrypto.digest", "due_ms": -9000}, ["browser job"]),
        ({"kind": "api", "api": "MediaDevices.getUserMedia", "due_ms": -900}, ["task"]),
        ({"kind": "api", "api": "MediaDevices.getUserMedia", "due_ms": -1100}, []),
        ({"kind": "api", "api": "Response.json", "due_ms": -9000}, ["task"]),
        ({"kind": "animation", "lastOpacity": "1", "hasText": True}, []),
        ({"kind": "animation", "lastOpacity": "0", "hasText": False}, []),
        ({"kind": "animation", "lastOpacity": "0", "hasText": True}, ["animation"]),
        ({"kind": "animation", "isHeard": True}, ["animation"]),
        ({"kind": "awaited animation", "due_ms": -9000, "isRunning": True}, ["browser job"]),
        ({"kind": "awaited animation", "due_ms": 90, "isRunning": True}, ["animation"]),
        ({"kind": "animation", "due_ms": -9000, "isRunning": True}, []),
        ({"kind": "awaited animation", "due_ms": -9000}, []),
        ({"kind": "interval", "isFirstTick": True}, ["timer"]),
        ({"kind": "interval", "isFirstTick": True, "by": trail("d1")}, []),
        ({"kind": "interval", "idleTicks": 4, "by": trail(interval=True)}, ["timer"]),
        ({"kind": "interval", "idleTicks": 5, "by": trail(interval=True)}, []),
        ({"kind": "timer", "by": trail("d1", laps=2)}, ["timer"]),
        ({"kind": "timer", "by": trail("d1", laps=3)}, []),
    ],
)
def test_what_is_worth_waiting_for(work, expected):
    assert listed(**work) == expected


def test_every_kind_of_work_has_a_rule():
    assert all(listed(kind, isHeard=True) for kind in get_args(Scheduling))


@pytest.mark.parametrize(
    ("found_in", "key", "members", "name"),
    [
        ("prop", "store", "getState subscribe dispatch", "redux"),
        ("prop", "store", "getState subscribe", None),
        ("prop", "client", "getQueryCache", "query"),
        ("hook", "", "getState subscribe setState", "zustand"),
        ("hook", "", "subscribe", None),
        ("hook", "", "getState subscribe setState reticleHasNoSuchMember", None),
        ("pinia", "cart", "$subscribe", "cart"),
    ],
)
def test_what_is_a_store(found_in, key, members, name):
    assert name_of_store({"id": 1, "foundIn": found_in, "key": key, "members": members.split()}) == name


@pytest.mark.parametrize(
    "padding", ["x" * 70_000, [{"id": n} for n in range(9000)], [["y" * 400] * 90] * 90], ids=["text", "list", "table"]
)
def test_a_long_answer_keeps_its_outcome(padding):
    kept = within_limit({"responseBody": json.dumps({"pad": padding, "ok": False, "errors": ["full"]})})
    outline = json.loads(kept["responseOutline"])
    assert (len(kept["responseBody"]), kept["responseCut"]) == (MAX_BODY, True)
    assert (outline["ok"], outline["errors"]) == (False, ["full"])


@pytest.mark.parametrize(
    "answer", [{"responseBody": "<p>" * 30_000}, {"responseBody": "1" * 70_000, "responseCut": True}]
)
def test_what_is_no_whole_json_has_no_outline(answer):
    assert within_limit(answer)["responseOutline"] is None


class Line:
    """A relay with one page, whose every word to the host must parse."""

    def __init__(self, **hello):
        self.relay = Relay()
        page = {"document": "d1", "url": "http://localhost/", "title": "", "via": "middleware", "ready": True, "seq": 0}
        [self.hello] = self.send(
            "1", kind="hello", **page, hidden=False, focused=True, notes=[], handover=None, **hello
        )

    def send(self, sender, **message):
        lines = [line.split(" ", 1) for line in self.relay.receive(sender, json.dumps(message)).splitlines()]
        return [PROBE_MESSAGE.validate_json(text) if to == "host" else json.loads(text) for to, text in lines]

    def events(self, **event):
        return self.send("1", kind="event", seq=1, trail=trail(), event=event)[0].events


def test_an_older_script_is_known_by_its_version():
    assert [Line(**hello).hello.wire for hello in ({}, {"wire": WIRE_VERSION})] == [1, WIRE_VERSION]


def test_an_event_that_cannot_be_shaped_is_a_failed_tap():
    assert [(each.type, each.tap) for each in Line().events(type="dom.batch")] == [("sdk.failed", "probe")]


@pytest.mark.parametrize(("message", "count"), [("boom", 1), ("ResizeObserver loop completed", 0)])
def test_the_browsers_note_on_observers_is_no_error(message, count):
    assert len(Line().events(type="error.uncaught", message=message)) == count


def test_a_secret_fields_text_stays_in_the_probe():
    node = {"id": 1, "tag": "input", "attrs": {"type": "password"}, "text": "", "shown": False}
    counts = {"count": 1, "addedCount": 0, "removedCount": 0, "added": [], "removed": [], "texts": []}
    events = Line().events(type="dom.batch", **counts, attrs=[{"node": node, "attr": "value", "value": "hunter2"}])
    assert events[1].value == "[REDACTED]"


@pytest.mark.parametrize(
    ("ending", "code"),
    [({"kind": "reply", "result": ["/a.js"]}, None), ({"kind": "reply", "error": "no"}, "page_read_failed"), ({"kind": "bye"}, "document_gone")],
)  # fmt: skip
def test_a_command_is_always_answered(ending, code):
    line = Line()
    [asked] = line.send("host", kind="command", id=7, document="d1", name="list_scripts", args={})
    reply = line.send("1", id=asked["id"], **ending)[-1]
    assert (asked["op"], reply.id, reply.error and reply.error.code) == ("loadedScripts", 7, code)


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        ("rgb(220, 53, 69)", True), ("rgb(127, 29, 29)", True), ("rgba(242, 184, 181, 0.9)", True),
        ("oklch(0.577 0.245 27.325)", True), ("oklab(0.58 0.22 0.11 / 0.9)", True), ("lab(48.4 77.4 61.5)", True),
        ("color(display-p3 0.83 0.18 0.18)", True), ("rgb(217, 119, 6)", False), ("rgb(87, 83, 78)", False),
        ("oklch(0.666 0.179 58.318)", False), ("oklch(0.551 0.027 264.364)", False), ("oklch(0.5 0 none)", False),
        ("color(srgb 0 0 0)", False), ("", False),
    ],
)  # fmt: skip
def test_what_is_red(colour, expected):
    assert is_red(colour) == expected


@pytest.mark.parametrize(
    ("text", "field", "is_error"),
    [
        ("Pick another name", "Name", True), ("必須項目です", "Name", True), ("Must be at least $5", "Bid", True),
        ("That name is already taken", None, True), ("Danger zone", None, False), ("*", "Name", False),
        ("* Required", "Name", False), ("Now $4.99", "Amount", False), ("12,50 EUR", "Amount", False),
    ],
)  # fmt: skip
def test_which_red_text_is_an_error(text, field, is_error):
    candidate = {"type": "page.alarm", "kind": "red", "text": text, "field": field, "colour": "rgb(255, 0, 0)"}
    assert bool(judged(candidate)) == is_error


@pytest.mark.parametrize(
    ("text", "is_error"),
    [("-73.33", False), ("\u2212 1,200.00 €", False), ("-5 USD", False), ("503", True), ("Not saved", True)],
)
def test_a_negative_balance_is_no_error(text, is_error):
    assert bool(judged({"type": "page.alarm", "kind": "alert", "text": text, "classes": "negative"})) == is_error
