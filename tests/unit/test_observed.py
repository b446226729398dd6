"""What a stage saw from outside the app: files, mail and what it stopped, from scripted messages."""

import pytest

from reticle.host.engine.predicates import parse_predicate
from reticle.host.protocol.observed import FileChange, Stopped
from reticle.host.protocol.readings import PageStatus
from reticle.host.protocol.server import Mail
from reticle.host.timeline.files import is_housekeeping, names_path
from reticle.host.timeline.story import Attributed, OnStage, Story
from reticle.host.viewer.waterfall import waterfall
from tests.support.agent import clause
from tests.support.scripted import POLL, WALL, Script, gist, request, signal

SAVED, NOTES = clause("signal", name="saved"), clause("file", op="write", path="notes.json")
NO_FILE, MAILED, NO_MAIL = (
    clause("file", absent=True),
    clause("mail", to="ada@example.test"),
    clause("mail", absent=True),
)
RECEIPT = {"to": ["ada@example.test"], "subject": "Your receipt"}
PAY = "https://pay.example.test/charges"


def file(path="notes.json", op="update", at=10, **more):
    return {"op": op, "path": path, "text": "Buy milk", "at": at and WALL + at, **more}


def stopped(url="", **more):
    return {"sort": "call", "what": f"POST {url}", "advice": "Mock it.", "url": url, **more}


def unwatched(script=None, status=200):
    """A click whose write takes 20 ms, on a server with no agent."""
    return (script or Script()).says(signal()).says(request()).at(20).says(request(status, durationMs=20))


def watched(script=None, status=200, **report):
    script = (script or Script()).tell("server", kind="process", id="web", serves=True).says(signal()).says(request())
    script.at(20).says(request(status, durationMs=20, headers={"server-timing": "reticle;desc=r1"}))
    return script.served("r1", process="web", status=status, **report)


def answer(script, check, **limits):
    verdict = script.read().verdict(check, timeout_ms=2000, **limits)
    return verdict["verified"], verdict["verifiedReason"]


YES, NO, UNSURE = ("yes", "proved"), ("no", "assertion_failed"), ("unknown", "inconclusive")
BLIND, REFUSED = ("unknown", "absence_blind_spot"), ("unknown", "stage_refused")


@pytest.mark.parametrize(
    ("check", "seen", "expected"),
    [
        (NOTES, {"files": [file()]}, YES),
        (NOTES, {"files": [file(op="create")]}, YES),
        (NOTES, {"files": [file(op="delete")]}, NO),
        (NOTES, {"files": [file("other.json")]}, NO),
        (NOTES, {}, NO),
        (NOTES, {"moreFiles": 3}, ("unknown", "unclean_capture")),
        (NOTES | {"contains": "milk"}, {"files": [file()]}, YES),
        (NOTES | {"contains": "tea"}, {"files": [file()]}, NO),
        (NOTES | {"contains": "tea"}, {"files": [file(cut=True)]}, UNSURE),
        (NOTES | {"contains": "tea"}, {"files": [file(text=None)]}, UNSURE),
        (clause("file", path="*.png", count=1), {"files": [file("a/1.png"), file("2.png")]}, NO),
        (clause("file", path="*.png", count=2), {"files": [file("a/1.png"), file("2.png")]}, YES),
        (NO_FILE, {}, YES),
        (NO_FILE, {"files": [file("flask_session/a1")]}, YES),
        (NO_FILE, {"files": [file()]}, NO),
        (NO_FILE, {"moreFiles": 3}, BLIND),
        (NO_FILE | {"path": "flask_session"}, {"files": [file("flask_session/a1")]}, NO),
        (NO_FILE | {"path": "app.log"}, {}, BLIND),
        (NOTES, {"files": [file()], "isCrowded": True}, UNSURE),
        (NO_FILE, {"files": [file()], "isCrowded": True}, UNSURE),
        (NOTES, None, UNSURE),
        (NO_FILE, None, UNSURE),
        (clause("not", predicate=NOTES), None, UNSURE),
    ],
)
@pytest.mark.parametrize("server", [watched, unwatched])
def test_the_file_clause(server, check, seen, expected):
    script = server()
    assert answer(script if seen is None else script.observed(**seen), check) == expected


@pytest.mark.parametrize(
    ("server", "at", "read_at", "expected"),
    [
        (watched, 10, 900, YES),
        (watched, 150, 900, UNSURE),
        (unwatched, 150, 900, YES),
        (unwatched, 800, 900, UNSURE),
        (unwatched, 0, 30, YES),
        (unwatched, 0, 900, UNSURE),
    ],
)
def test_a_file_that_changes_after_the_actions_work_proves_nothing(server, at, read_at, expected):
    assert answer(server().at(read_at).observed(files=[file(at=at)]), NOTES) == expected


def test_a_fast_timer_gives_itself_away():
    script = watched().observed(files=[file()]).read().at(210).observed(files=[file(at=200)])
    assert answer(script, NOTES) == UNSURE


@pytest.mark.parametrize(("earlier_at", "expected"), [(10, YES), (700, UNSURE)], ids=["by a click", "by itself"])
def test_a_file_that_has_changed_by_itself_proves_nothing(earlier_at, expected):
    script = unwatched().at(1000).observed(files=[file(at=earlier_at)]).click("a2").at(1020)
    script.fetches(200, {"origin": "a2"}, path="/again").observed("a2", files=[file(at=1010)])
    assert answer(script, NOTES) == expected


@pytest.mark.parametrize(("method", "expected"), [("GET", YES), ("POST", UNSURE)])
def test_an_ambient_write_may_have_written_the_file(method, expected):
    script = unwatched(Script().at(5).fetches(200, POLL, path="/tick", method=method))
    assert answer(script.observed(files=[file()]), NOTES) == expected


@pytest.mark.parametrize(("check", "expected"), [(NOTES, ("unknown", "ambient_match")), (NO_FILE, YES)])
def test_an_action_that_asks_nothing_of_the_server_wrote_no_file(check, expected):
    assert answer(Script().says(signal()).at(20).observed(files=[file()]), check) == expected


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("notes.json", "data/notes.json", True),
        ("./notes.json", "data/notes.json", False),
        ("media/*.png", "media/2026/a.png", False),
        ("media/**/*.png", "media/a.png", True),
        ("media/**/*.png", "media/2026/a.png", True),
        ("media", "media/2026/a.png", True),
        ("media/", "multimedia/a.png", False),
        ("~/.app/[id].txt", "~/.app/[id].txt", True),
    ],
)
def test_a_pattern_names_files_as_git_does(pattern, path, expected):
    assert names_path(pattern, path) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("sessions/5f2b8c0a9d3e4f6a7b8c.json", True),
        ("sessions/keynote.md", False),
        ("var/cache/a", True),
        ("blog/a", False),
    ],
)
def test_housekeeping_is_known_by_its_name(path, expected):
    assert is_housekeeping(path) == expected


@pytest.mark.parametrize("fields", [{"path": "/tmp/a"}, {"op": "delete", "contains": "a"}, {"op": "move"}])
def test_a_file_clause_that_could_never_match_is_refused(fields):
    with pytest.raises(ValueError, match="file: "):
        parse_predicate(clause("file", **fields))


@pytest.mark.parametrize(
    ("script", "seen", "check", "expected"),
    [
        (unwatched(), {"mail": [RECEIPT]}, MAILED, YES),
        (unwatched(), {"mail": [RECEIPT]}, NO_MAIL, NO),
        (unwatched(), {"mail": [RECEIPT], "isCrowded": True}, MAILED, UNSURE),
        (unwatched().at(1500), {"mail": [RECEIPT]}, MAILED, UNSURE),
        (unwatched(), {}, MAILED, ("unknown", "unclean_capture")),
        (unwatched(), {}, NO_MAIL, BLIND),
        (unwatched(), None, NO_MAIL, UNSURE),
        (watched(), {}, NO_MAIL, YES),
        (watched(), {"mail": [RECEIPT]}, MAILED | {"count": 1}, YES),
        (watched(mail=[RECEIPT]), {"mail": [RECEIPT]}, MAILED | {"count": 1}, YES),
        (watched(mail=[RECEIPT]), {"mail": [RECEIPT, RECEIPT]}, MAILED | {"count": 2}, YES),
        (watched(mail=[RECEIPT]), {"mail": [RECEIPT | {"subject": "Other"}]}, MAILED | {"count": 1}, NO),
        (watched().served("r2", "/other", process="web", mail=[RECEIPT]), {"mail": [RECEIPT]}, MAILED, NO),
    ],
)
def test_the_stages_mail_joins_the_agents(script, seen, check, expected):
    assert answer(script if seen is None else script.observed(**seen), check) == expected


def with_write(chain, **more):
    return watched().says(request(403, id="pay", url=PAY, **more), chain)


@pytest.mark.parametrize(
    ("script", "stop", "ignore", "expected"),
    [
        (watched(), stopped(PAY), [], REFUSED),
        (watched(status=500), stopped(PAY), [], REFUSED),
        (unwatched(status=500), stopped(sort="file"), [], REFUSED),
        (unwatched(status=500), None, [], ("no", "contradicted")),
        (watched(), stopped(PAY), ["pay.example"], YES),
        (Script().says(signal()), stopped(sort="connection"), [], YES),
        (watched().served("r2", process="web", calls=[{"method": "POST", "url": PAY}]), stopped(PAY), [], YES),
        (with_write({"origin": "a1"}), stopped(PAY, byPage=True), [], REFUSED),
        (with_write({"origin": "a1"}), stopped(PAY, byPage=True), ["pay.example"], YES),
        (with_write({"origin": "a1"}, initiator="beacon"), stopped(PAY, byPage=True), [], YES),
        (with_write(POLL), stopped(PAY, byPage=True), [], YES),
        (watched(), stopped(PAY, byPage=True), [], REFUSED),
    ],
)
def test_what_the_stage_stopped_is_never_a_yes_or_the_apps_fault(script, stop, ignore, expected):
    verdict = script.observed(stopped=[stop] if stop else []).read().verdict(SAVED, ignore=ignore)
    assert (verdict["verified"], verdict["verifiedReason"]) == expected
    if expected == REFUSED:
        assert stop["what"] in verdict["because"] and "Mock it." in verdict["because"]
        assert gist(verdict)[1] == "stage-refused" and verdict["ms"] < 1000
    elif stop:
        assert stop["what"] in verdict["honesty"]["integrity"]["issues"][0]


def test_the_waterfall_shows_what_the_stage_saw():
    seen = OnStage(
        files=[
            Attributed(FileChange(**file(path)), credit)
            for path, credit in [("a.txt", "own"), ("b.txt", "shared"), ("c.txt", "late"), ("logs/d.txt", "own")]
        ],
        mail=[Attributed(Mail(**RECEIPT), "own")],
        refused=[Stopped(**stopped(PAY))],
    )
    entries = waterfall(Story([], PageStatus(url=PAY), on_stage=seen), "click", "Save", 0, None)
    assert [(each.kind, each.text) for each in entries[1:]] == [
        ("file", "update a.txt"),
        ("file", "update b.txt (perhaps another's)"),
        ("mail", '"Your receipt" to ada@example.test'),
        ("stopped", f"POST {PAY}"),
    ]
