"""The engine alone: a story and a predicate in, a verdict out."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.host.engine.clauses import KINDS
from reticle.host.engine.clauses.base import EventClause
from reticle.host.engine.decision import build_case, decide
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import tally
from reticle.host.engine.predicates import grammar, grammar_in_brief, parse_predicate
from reticle.host.protocol.events import Dialog, Dropped, Log, Request, Signal
from reticle.host.protocol.readings import PageStatus, Reading, Work
from reticle.host.protocol.session import Acted
from reticle.host.timeline.gaps import gaps_in
from reticle.host.timeline.outstanding import Deadlines, outstanding
from reticle.host.timeline.story import Seen, Story
from tests.support.agent import all_of, clause, net, text

PAGE = "http://localhost:8000"
SAVED, POSTED, QUIET = clause("signal", name="saved"), net("/save"), clause("console", level="error", absent=True)
CHANNELS = {
    "net.request": "net",
    "net.pending": "net",
    "signal": "signal",
    "error.uncaught": "error",
    "console.error": "console.error",
}


def post(status, cause="caused", path="/save", **more):
    kind = "net.request" if status else "net.pending"
    fields = {
        "id": f"{path}{status}{cause}",
        "initiator": "fetch",
        "method": "POST",
        "url": PAGE + path,
        "status": status,
    }
    return Seen(Request(type=kind, origin="a", **fields | more), cause)


def signal(cause="caused"):
    return Seen(Signal(type="signal", origin="a", name="saved"), cause)


def error(cause="caused", kind="error.uncaught"):
    return Seen(Log(type=kind, origin="a", message="boom"), cause)


def lost(channel):
    return Seen(Dropped(type="truncated", origin="a", channel=channel, dropped=1), "caused")


def clicked(**more):
    return Acted(kind="click", url=PAGE, **more)


def verdict(predicate, events, hidden=False, readings=(), **more):
    page = PageStatus(url=PAGE, hidden=hidden, scheduled=True, readings=dict(readings))
    story = Story(list(events), page, **{"acted": clicked()} | more)
    story = replace(story, gaps=gaps_in(story, []))
    decision = decide(build_case(parse_predicate(predicate), story, Deadlines(0, 0)))
    return decision.verified, decision.reason


def shown(count):
    return {parse_predicate(text("Saved")).key: Reading(count=count)}


@pytest.mark.parametrize(
    ("predicate", "events", "more", "expected"),
    [
        (SAVED, [signal()], {"skew": "versions differ"}, ("unknown", "version_skew")),
        (SAVED, [], {"acted": clicked(obstacle="disabled")}, ("no", "not_actionable")),
        (SAVED, [signal(), post(500)], {}, ("no", "contradicted")),
        (SAVED, [error()], {"gone": True}, ("no", "assertion_failed")),
        (SAVED, [signal()], {"gone": True}, ("unknown", "observation_lost")),
        (clause("db", op="insert"), [], {}, ("unknown", "inconclusive")),
        (POSTED, [post(None)], {}, ("unknown", "outcome_pending")),
        (SAVED, [], {"hidden": True}, ("unknown", "outcome_pending")),
        (SAVED, [signal()], {"hidden": True}, ("yes", "proved")),
        (SAVED, [signal("ambient")], {}, ("unknown", "ambient_match")),
        (SAVED, [lost("signal")], {}, ("unknown", "unclean_capture")),
        (SAVED, [lost("console.log")], {}, ("no", "assertion_failed")),
        (clause("settled", quietMs=0), [signal()], {}, ("unknown", "nothing_declared")),
        (
            text("Saved"),
            [],
            {"readings": shown(1), "acted": clicked(baseline=shown(1))},
            ("unknown", "already_true"),
        ),
        (text("Saved"), [], {"readings": shown(1), "acted": clicked(baseline=shown(0))}, ("yes", "proved")),
        (all_of(SAVED, QUIET), [signal(), lost("console.error")], {}, ("unknown", "absence_blind_spot")),
        (SAVED, [signal(), post(400)], {}, ("unknown", "evidence_incomplete")),
        (SAVED, [signal(), error("untraced")], {}, ("unknown", "evidence_incomplete")),
        (SAVED, [signal(), post(500, url="https://ads.example.test/x")], {}, ("yes", "proved")),
        (SAVED, [signal(), post(500)], {"ignore": ["/save"]}, ("yes", "proved")),
        (all_of(SAVED, net("/save", status=500)), [signal(), post(500)], {}, ("yes", "proved")),
        (clause("anyOf", predicates=[SAVED, net("/save", status=500)]), [post(500)], {}, ("no", "contradicted")),
    ],
)
def test_the_decision_table(predicate, events, more, expected):
    assert verdict(predicate, events, **more) == expected


class Asked(EventClause):
    """A kind of clause that only this test has."""

    advertised = ("words",)
    blinded_by = ("remark",)
    words: str

    def judge(self, story):
        found = [seen for seen in story.own(Dialog) if self.words in seen.event.message]
        return tally(len(found), None, gap=self.gap(story), cumulative=True, evidence=bool(found))


def test_a_new_kind_of_clause_is_a_class_and_a_line(monkeypatch):
    monkeypatch.setitem(KINDS, "asked", Asked)
    check, dialog = all_of(clause("asked", words="Sure?")), Dialog(type="dialog", kind="confirm", message="Sure?")
    answers = [verdict(check, events)[0] for events in ([Seen(dialog, "caused")], [], [lost("remark")])]
    assert answers == ["yes", "no", "unknown"]
    assert "asked{words}" in grammar_in_brief() and grammar()["asked"] == ["since", "words"]


@pytest.mark.parametrize(
    ("event", "listed", "looks_again"),
    [
        (post(200, id="r"), ["r"], True),
        (post(200, id="r"), [], False),
        (post(200, document_id="d", seq=8), [], True),
        (post(200, document_id="d", seq=7), [], False),
        (post(200, document_id="earlier", seq=8), [], False),
        (Seen(post(200, document_id="d", seq=8, started=1).event, "ambient"), [], False),
    ],
)
@pytest.mark.parametrize("polls", [False, True])
def test_a_list_of_pending_work_that_events_have_overtaken_is_read_again(event, listed, looks_again, polls):
    pending = [
        Work(origin="a", traced=not polls, from_poll=polls, kind="request", due_ms=0, id=each) for each in listed
    ]
    story = Story([event], PageStatus(url=PAGE, document_id="d", seq=7, pending=pending))
    assert bool(outstanding(story, parse_predicate(POSTED).names, Deadlines(0, 0))) is looks_again


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        (1, True, False), ("1", 1, False), (1, 1.0, True), ("*", None, True), ({"a": 1}, {"a": 1, "b": 2}, False),
        ({"a.0.b": "*"}, {"a": [{"b": 0}]}, True), ({"a.b": "*"}, {"a": {}}, False), ({"$gt": 1, "$lt": 3}, 3, False),
        ({"$gte": 1}, "2", False), ({"$contains": "el"}, "hello", True), ({"$contains": 2}, [1, 2], True), ({"$length": 0}, [], True),
    ],
)  # fmt: skip
def test_matching(pattern, value, expected):
    assert matches(pattern, value) is expected


def nested(depth):
    return clause("not", predicate=nested(depth - 1)) if depth else SAVED


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        ({"kind": "net", "urlContain": "/x"}, "did you mean `urlContains`"),
        ({"kind": "txet"}, "must be one of signal"),
        (all_of(), "at least 1"),
        (text(" "), "blank"),
        (clause("state", path="a", equals={"$eq": 1}), "is not an operator"),
        (nested(16), "nested 16 deep"),
        (all_of(*[SAVED] * 100), "100 clauses"),
    ],
)
def test_a_malformed_predicate_is_refused_with_an_example(predicate, words):
    with pytest.raises(ValueError, match="A predicate looks like") as refusal:
        parse_predicate(predicate)
    assert words in str(refusal.value)


def events_of(causes):
    cause = st.sampled_from(causes)
    posts = st.builds(post, st.sampled_from([None, 200, 202, 400, 500]), cause, st.sampled_from(["/save", "/other"]))
    kinds = st.sampled_from(["error.uncaught", "console.error"])
    return st.lists(posts | st.builds(signal, cause) | st.builds(error, cause, kinds), max_size=5, unique_by=repr)


LEAVES = [
    SAVED,
    POSTED,
    QUIET,
    net("/save", count=1),
    net("/other", count=0),
    net("/save", status=500),
    clause("signal", count=1),
]
PREDICATES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(clause, st.just("not"), predicate=inner)
        | st.builds(clause, st.sampled_from(["allOf", "anyOf"]), predicates=st.lists(inner, min_size=1, max_size=3))
    ),
    max_leaves=5,
)


@given(PREDICATES, events_of(["caused", "untraced"]), st.integers(0, 4))
def test_losing_evidence_never_turns_a_verdict_into_yes(predicate, events, index):
    thinned = [lost(CHANNELS[each.event.type]) if at == index else each for at, each in enumerate(events)]
    assert verdict(predicate, thinned)[0] != "yes" or verdict(predicate, events)[0] == "yes"


@given(PREDICATES, events_of(["caused"]), events_of(["ambient"]))
def test_ambient_events_neither_veto_nor_prove(predicate, own, ambient):
    alone, beside = verdict(predicate, own)[0], verdict(predicate, own + ambient)[0]
    assert beside in (alone, "unknown")


@given(st.integers(1, 6))
def test_inconclusive_survives_not(depth):
    predicate = clause("state", path="a")
    for _ in range(depth):
        predicate = clause("not", predicate=predicate)
    outcome = parse_predicate(predicate).evaluate(Story([], PageStatus(url=PAGE)))
    assert outcome.inconclusive and not outcome.passed
