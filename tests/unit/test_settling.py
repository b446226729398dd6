"""When an answer is final, on a fake clock."""

import pytest

from tests.support.agent import clause, net, text
from tests.support.scripted import OWN_LOOP, POLL, UNTRACED, Script, gist, request, signal, work

SAVED, ONCE = clause("signal", name="saved"), net("/save", count=1)


def saved(via="driven"):
    return Script(via).at(10).says(signal())


@pytest.mark.parametrize(
    ("pending", "ms", "answer"),
    [
        pytest.param([], 10, ("yes",), id="nothing pending"),
        pytest.param([work("timer", 60_000)], 10, ("yes",), id="a timer past the horizon"),
        pytest.param([work("frozen timer", 5)], 10, ("yes",), id="a frozen timer never comes"),
        pytest.param([work("frame")], 1610, ("yes",), id="a frame, up to the horizon"),
        pytest.param([work("frame", chain=OWN_LOOP)], 1610, ("yes",), id="its own loop, up to the horizon"),
        pytest.param([work("browser job")], 4000, ("unknown", "work-pending"), id="a job, up to the limit"),
        pytest.param([work("hydration")], 4000, ("unknown", "work-pending"), id="hydration, up to the limit"),
        pytest.param([work("browser job", chain=UNTRACED)], 1610, ("yes",), id="another's job, up to the horizon"),
    ],
)
def test_work_that_never_ends(pending, ms, answer):
    verdict = saved().read(*pending).verdict(SAVED)
    assert (verdict["ms"], gist(verdict)) == (ms, answer)


def test_work_that_was_not_waited_for_is_listed():
    assert saved().read(work("timer", 60_000)).verdict(SAVED)["honesty"]["pending"] == ["a timer due in 60000 ms"]


@pytest.mark.parametrize(("status", "answer"), [(200, ("yes",)), (500, ("no", "request-failed"))])
def test_a_timer_is_followed_to_the_write_that_it_makes(status, answer):
    script = saved().read(work("timer", 600)).at(610).says(request()).read().at(900).says(request(status)).read()
    verdict = script.verdict(SAVED)
    assert (verdict["ms"], gist(verdict)) == (900, answer)


@pytest.mark.parametrize(
    ("method", "answer"), [("POST", ("unknown", "write-pending")), ("GET", ("yes",))], ids=["write", "read"]
)
def test_a_request_that_hangs_is_waited_for_to_the_limit(method, answer):
    verdict = saved().says(request(method=method)).read().verdict(SAVED, timeout_ms=2000)
    assert (verdict["ms"], gist(verdict)) == (2000, answer)


def test_a_polls_open_read_holds_up_no_action_that_has_sent_its_own():
    assert saved().fetches(200).says(request(path="/ping", method="GET"), POLL).read().verdict(SAVED)["ms"] == 10


@pytest.mark.parametrize(("chain", "ms"), [(None, 60), (UNTRACED, 310)], ids=["caused", "untraced"])
def test_a_count_needs_quiet_and_more_of_it_after_a_lost_chain(chain, ms):
    script = Script().at(10).fetches(200, *filter(None, [chain])).read()
    assert (script.verdict(ONCE)["ms"], script.verdict(net("/save"))["ms"]) == (ms, 10)


def test_a_count_that_is_passed_is_final_at_once():
    verdict = Script().at(10).fetches(200).fetches(200, id="again").read(work("timer", 500)).verdict(ONCE)
    assert (verdict["ms"], verdict["verified"]) == (10, "no")


def test_a_miss_waits_out_the_limit():
    verdict = Script().at(10).read().verdict(SAVED, timeout_ms=700)
    assert (verdict["ms"], verdict["verifiedReason"]) == (700, "assertion_failed")


def test_a_veto_waits_for_the_retry_that_makes_it_good():
    script = saved().fetches(503).read(work("timer", 200)).at(210).fetches(200, id="retry").read()
    assert gist(script.verdict(SAVED)) == ("yes",)


def test_outside_a_driven_tab_a_pass_waits_for_an_import():
    assert saved("middleware").read().verdict(SAVED)["ms"] == 160


@pytest.mark.parametrize(
    ("live", "answer"), [(False, ("unknown", "transient")), (True, ("yes",))], ids=["text", "toast"]
)
def test_what_was_shown_and_taken_away(live, answer):
    shown = text("Saved")
    script = Script(baseline=[(shown, {})]).at(10).read(work("timer", 300), shows=[(shown, {"count": 1, "live": live})])
    assert gist(script.at(310).says(signal()).read(shows=[(shown, {})]).verdict(shown)) == answer
