"""Documents, hops, server reports and gaps, from scripted messages."""

from typing import get_args

import pytest

from reticle.host.protocol.events import CHANNEL_OF, EVENT_TYPES
from reticle.host.protocol.server import SERVER_TAP_COVERS, ServerTap
from reticle.host.protocol.vocabulary import TAP_COVERS, Tap
from reticle.host.timeline.timelines import AWAY_MS, Timelines
from reticle.host.timeline.transcript import Transcript
from tests.support.agent import all_of, clause, net
from tests.support.replay import TAB
from tests.support.scripted import LINK, ORIGIN, POLL, START_UP, UNTRACED, Script, gist, request, signal

SAVED = clause("signal", name="saved")
REDIRECTED = all_of(net("/save", method="POST", status=303), net("/done", status=200))
STAMPED = {"server-timing": "reticle;desc=r1"}
CRASH = {"exceptions": [{"type": "ValueError", "message": "boom", "source": "views.py:7"}]}


def submitted(via):
    return Script(via).at(5).says({"type": "nav.start", "url": f"{ORIGIN}/save", "method": "POST"})


def browsers_hops(script, status):
    script.hop("sent", "/save", "POST").hop("answered", "/save", "POST", status=303, headers={"location": "/done"})
    return script.hop("sent", "/done").hop("answered", "/done", status=status)


def servers_hops(script, status):
    script.served("r1", status=303, location=f"{ORIGIN}/done", isDocument=True)
    return script.served("r2", "/done", "GET", status, isDocument=True)


@pytest.mark.parametrize(("status", "verified"), [(200, "yes"), (503, "no")])
@pytest.mark.parametrize("is_late", [False, True], ids=["before the page", "after the page"])
@pytest.mark.parametrize(
    ("via", "hops"), [("driven", browsers_hops), ("extension", browsers_hops), ("middleware", servers_hops)]
)
def test_a_loads_hops_come_from_whichever_source_has_them(via, hops, is_late, status, verified):
    script = submitted(via)
    script = script if is_late else hops(script, status)
    script.at(20).leave().arrive("d2", "/done").ready("/done", status=status, redirects=1, serverId="r2").read()
    script = hops(script.at(300), status).read() if is_late else script
    assert script.verdict(REDIRECTED)["verified"] == verified


@pytest.mark.parametrize(("status", "reason"), [(200, "unclean_capture"), (503, "assertion_failed")])
@pytest.mark.parametrize("via", ["driven", "middleware"])
def test_with_no_other_source_the_page_tells_the_last_hop_and_the_rest_is_a_gap(via, status, reason):
    script = submitted(via).leave().arrive("d2", "/done").ready("/done", status=status, redirects=1).read()
    assert script.verdict(REDIRECTED)["verifiedReason"] == reason


def test_a_write_that_its_page_left_behind_has_no_known_outcome():
    script = submitted("middleware").says(request(path="/draft")).leave().arrive("d2", "/save").ready("/save").read()
    verdict = script.verdict(net("/save"))
    assert gist(verdict) == ("unknown", "write-pending") and "cut off" in verdict["because"]


@pytest.mark.parametrize(
    ("repeats", "answer"), [(2, ("yes",)), (0, ("unknown", "request-failed"))], ids=["a known poll", "a stranger"]
)
def test_an_untraced_failure_is_passed_over_only_if_a_poll_is_known_to_make_it(repeats, answer):
    script = Script(before=[(request(path="/ping", method="GET", id=str(n)), POLL) for n in range(repeats)])
    script.says(signal()).fetches(200).fetches(500, UNTRACED, path="/ping", method="GET").read()
    assert gist(script.verdict(SAVED)) == answer


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    ("report", "answer", "words"),
    [
        ({}, "yes", "nothing contradicts"),
        (CRASH, "no", "ValueError"),
        ({"failedTaps": ["logs"]}, "unknown", "the server's logs tap failed"),
        ("garbled", "unknown", "did not parse"),
        ("lost", "unknown", "another project's host"),
    ],
)
def test_the_servers_report_is_awaited_and_weighed(method, report, answer, words):
    script = Script().says(signal()).fetches(200, method=method, headers=STAMPED).read().at(200)
    if report == "garbled":
        script.tell("server", kind="unparsed", why="status: int_parsing", serverId="r1")
    elif report != "lost":
        script.served("r1", method=method, **report)
    verdict = script.verdict(SAVED)
    assert (verdict["verified"], words in verdict["because"]) == (answer, True), verdict


@pytest.mark.parametrize("known", [{"document": "d1", "seq": 3}, {}], ids=["numbered", "illegible"])
def test_a_pages_report_that_does_not_parse_is_a_gap(known):
    verdict = (
        Script().says(signal()).tell(LINK, kind="unparsed", why="events.0: missing", **known).read().verdict(SAVED)
    )
    assert gist(verdict) == ("unknown", "evidence-lost") and "events.0: missing" in verdict["because"]


def test_the_last_report_is_missed_though_none_follows_it():
    script = Script().says(signal()).says({"type": "error.uncaught", "message": "boom"}).read()
    del script.lines[-2]
    assert gist(script.verdict(SAVED)) == ("unknown", "evidence-lost")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"responseBody": '{"pad": "', "responseOutline": '{"ok": true}'}, ("yes",)),
        ({"responseBody": '{"pad": "', "responseOutline": '{"ok": false}'}, ("no", "failure-in-ok-response")),
        ({"responseBody": '{"pad": "'}, ("unknown", "evidence-lost")),
        ({"responseBody": '{"pad": "', "method": "GET"}, ("yes",)),
        ({"responseBody": "<table>"}, ("yes",)),
    ],
)
def test_a_cut_answer_is_a_gap_where_it_may_hide_a_writes_outcome(answer, expected):
    assert gist(Script().says(signal()).fetches(200, responseCut=True, **answer).read().verdict(SAVED)) == expected


HARMLESS = {"performance", "adapters"}
NEEDED_BY = {
    "console": clause("console", level="error", absent=True),
    "downloads": net("/report", count=0),
    "dialogs": net("/save", count=0),
    "plugins": clause("signal", name="socket:failed", count=0),
}
"""These hide no failure, so they stop only a check that rests on them."""
ONLY_NAMED = {"storage", "react", "stores"}
"""Their clauses read the live page, and not their events."""


@pytest.mark.parametrize("tap", get_args(Tap))
def test_a_tap_that_failed_long_before_the_action_is_still_a_gap(tap):
    failure = {"type": "sdk.failed", "tap": tap, "site": tap, "message": "TypeError", "standing": True}
    check = all_of(SAVED, *filter(None, [NEEDED_BY.get(tap)]))
    healthy, broken = (
        Script(before=before).says(signal()).read().verdict(check) for before in ([], [(failure, START_UP)])
    )
    assert (healthy["verified"], broken["verified"]) == ("yes", "yes" if tap in HARMLESS | ONLY_NAMED else "unknown")
    assert broken["honesty"]["integrity"]["issues"] == [f"the {tap} tap failed: TypeError"]


def test_a_failed_tap_blinds_its_own_document_and_no_later_one():
    failure = {"type": "sdk.failed", "tap": "fetch", "site": "fetch", "message": "TypeError", "standing": True}
    script = Script("middleware", before=[(failure, START_UP)])
    script.says({"type": "nav.start", "url": f"{ORIGIN}/done"}).leave().arrive("d2", "/done").ready("/done").read()
    assert gist(script.verdict(net("/done"))) == ("unknown", "evidence-lost")
    script.at(9000).tell(TAB, kind="planned").tell(TAB, kind="began", id="a2", acted={"kind": "click", "url": ORIGIN})
    assert gist(script.tell(TAB, kind="sent", id="a2").says(signal(), {"origin": "a2"}).read().verdict(SAVED)) == (
        "yes",
    )


def test_every_tap_and_event_declares_its_channel():
    assert (set(TAP_COVERS), set(SERVER_TAP_COVERS)) == (set(get_args(Tap)), set(get_args(ServerTap)))
    assert set(CHANNEL_OF) == EVENT_TYPES


def test_a_probe_of_another_version_gives_no_verdict():
    script = submitted("middleware").leave().arrive("d2", "/save", wire=1)
    assert script.verdict(SAVED)["verifiedReason"] == "version_skew"


@pytest.mark.parametrize(
    ("via", "ending", "kept_for"),
    [("driven", (TAB, "closed"), 0), ("extension", (TAB, "closed"), 0), ("extension", (LINK, "disconnected"), AWAY_MS)],
)
def test_a_tab_is_forgotten_once_it_cannot_come_back(via, ending, kept_for):
    timelines, lines = Timelines(), Script(via).tell(ending[0], kind=ending[1]).lines
    for at, sender, message in Transcript.parser().validate_python(lines):
        timelines.feed(sender, message, at)
    assert bool(timelines.by_id) == bool(kept_for)
    timelines.advance(at + kept_for + 1)
    assert not any(table for table in vars(timelines).values() if isinstance(table, dict))


@pytest.mark.parametrize(
    ("via", "url", "answer"),
    [
        ("middleware", "http://localhost:9000/panel", ("unknown", "evidence-lost")),
        ("middleware", "https://video.example.test/", ("yes",)),
        ("driven", "http://localhost:9000/panel", ("yes",)),
    ],
)
def test_a_frame_of_the_apps_whose_status_nobody_saw_is_a_gap(via, url, answer):
    script = Script(via).says(signal()).says({"type": "blind-spot", "kind": "frame-status", "count": 1, "url": url})
    assert gist(script.read().verdict(SAVED)) == answer
