"""What a diff takes for a difference, how bad it is, and how it is told."""

import base64
import json
from datetime import date

import pytest

from reticle.host.diff.contrast import contrasts, hidden_by_noise
from reticle.host.diff.markup import markup_lines
from reticle.host.diff.observation import Observation, Veto
from reticle.host.diff.starting_data import data_differences
from reticle.host.diff.values import content_lines, cookie_lines
from reticle.host.diff.words import in_plain_words
from reticle.host.engine.findings.base import Finding
from reticle.host.footprints.lines import line
from reticle.host.footprints.masks import Masks
from reticle.host.redaction import Redactor
from reticle.host.reports.diff import diff_annotations, diff_lines, diff_summary

MASKS = Masks(date(2027, 1, 4), Redactor(), keeps_dates=True)
CRASH = Veto(Finding("veto", "server-error", "", "the server raised KeyError: 7"), "app.py:3")


def seen(*texts, **more):
    return Observation((), "/", [line(each) for each in texts], **more)


def page(html):
    return Observation((), "/", markup_lines(html, "http://localhost:1/", MASKS))


def answer(text):
    return Observation((), "/", content_lines("request GET /a", text, MASKS))


def session(held):
    value = base64.urlsafe_b64encode(json.dumps(held).encode()).decode().rstrip("=") + ".time.signature"
    cookie = {"name": "session", "value": value, "httpOnly": True, "secure": False, "expires": -1, "sameSite": "Lax"}
    return Observation((), "/", list(cookie_lines([cookie], MASKS)))


def told(bases, work):
    return [(each.severity.name.lower(), in_plain_words(each, "GET /a")) for each in contrasts(bases, work)]


@pytest.mark.parametrize(
    ("base", "work", "kind", "words"),
    [
        (seen('row notes added {colour: "teal"}'), seen("row notes added {colour: null}"), "lost", 'now stores notes.colour = null (was "teal")'),
        (seen("row notes id=1 {n: 1 -> 2}"), seen("row notes id=1 {n: 1 -> 3}"), "changed", "now stores notes.n = 3 (was 2)"),
        (seen("row notes id=1 {n: 1 -> 2}"), seen(), "lost", "no longer changes notes.n from 1 to 2"),
        (seen(), seen("row notes deleted {id: 2}"), "lost", "now deletes a row of notes: {id: 2}"),
        (seen(), seen("row log added {by: null}"), "new", "now adds a row to log: {by: null}"),
        (seen('mail to a@example.test "Hi"'), seen(), "stopped", 'no longer mails a@example.test "Hi"'),
        (seen('page gains text "Hi"'), seen(vetoes=[CRASH]), "crash", "now fails: the server raised KeyError: 7"),
        (seen(vetoes=[CRASH]), seen('page gains text "Hi"'), "fixed", "no longer fails: the server raised KeyError: 7"),
        (seen(), seen(obstacle="nothing matches"), "stopped", "can no longer be used: nothing matches"),
        (seen(obstacle="nothing matches"), seen("job pack ok"), "new", "now runs the job pack ok"),
        (seen("page at /a", 'page gains text "A"'), seen("page at /b", 'page gains text "B"'), "changed", "now leads to /b (was /a)"),
        (seen("page at /a", 'request POST /c | header location: "/a"'), seen("page at /b", 'request POST /c | header location: "/b"'), "changed", "now leads to /b (was /a)"),
        (seen("request GET /a -> 404", "warning read-refused"), seen("request GET /a -> 200"), "changed", "now has the status 200 (was 404)"),
        (answer('{"lines": [{"cents": 600}]}'), answer('{"lines": [{"cents": 60}]}'), "changed", "now answers with lines[0].cents: 60 (was lines[0].cents: 600)"),
        (answer("a\nb"), answer("b\na"), "changed", "now answers with its lines in another order"),
        (answer('{"due": "2027-01-18"}'), answer('{"due": "2027-01-19"}'), "changed", 'now answers with due: "2027-01-19" (was due: "2027-01-18")'),
        (page("<p>At 09:30</p>"), page("<p>At 10:30</p>"), "changed", 'now holds the text "At 10:30" (was "At 09:30")'),
        (page("<input name=a maxlength=9>"), page("<input name=a maxlength=5>"), "changed", 'now has the field name="a" maxlength="5" (was name="a" maxlength="9")'),
        (page("<a hidden href=/a>A</a>"), page("<a hidden href=/b>A</a>"), "changed", "now has the link href=/b (was href=/a)"),
        (page("<p>&lt;b&gt;A</p>"), page("<p><b>A</p>"), "changed", 'now holds the text "A" (was "<b>A")'),
        (session({"cart": 2}), session({"cart": 3}), "changed", "now keeps in the session cart: 3 (was cart: 2)"),
    ],
)  # fmt: skip
def test_a_difference_is_told_in_plain_words_and_its_healthy_twin_is_none(base, work, kind, words):
    assert told([base], work) == [(kind, words)]
    assert told([base], base) == []


@pytest.mark.parametrize(
    ("bases", "work"),
    [
        ([page("<p>A <b>b</b></p>")], page('<div class="x" data-testid="y"><span>A</span> b</div>')),
        ([page("<span>A</span> <span>b</span>")], page("<div>A</div><div>b</div>")),
        ([page("<p>At 09:59:58</p>")], page("<p>At 10:00:03</p>")),
        ([page("<input name=csrf_token value=abc>")], page("<input name=csrf_token value=def>")),
        ([answer('{"pin": 1, "a": 2}'), answer('{"pin": 5, "a": 2}')], answer('{"a": 2, "pin": 7}')),
        ([seen(vetoes=[CRASH]), seen()], seen(vetoes=[CRASH])),
    ],
    ids=["wrappers", "blocks", "the clock", "a token", "chance", "a crash that the base has at times"],
)
def test_noise_is_no_difference(bases, work):
    assert told(bases, work) == []


def test_noise_hides_nothing_beside_it():
    bases = [answer('{"code": 1, "total": 2}'), answer('{"code": 5, "total": 2}')]
    assert told(bases, answer('{"code": 7, "total": 3}')) == [("changed", "now answers with total: 3 (was total: 2)")]


def test_two_numbers_that_differ_are_two_differences():
    found = contrasts([page("<p>Price 3</p><p>Stock 5</p>")], page("<p>Price 4</p><p>Stock 6</p>"))
    assert len({each.key for each in found}) == 2


def test_what_only_a_script_reads_or_always_varies_is_not_taken_for_the_same():
    assert [each.is_inert for each in contrasts([page("<script>go(1)</script>")], page("<script>go(2)</script>"))] == [
        True
    ]
    assert hidden_by_noise([answer("%PDF 1"), answer("%PDF 2")]) and not hidden_by_noise([answer("%PDF 1")] * 2)


def test_a_migration_that_drops_data_is_told_and_one_that_adds_a_column_is_not():
    base = {"notes": {"id": 1, "colour": "teal"}, "django_migrations": {"id": 1}}
    assert [words for _, words in data_differences(base, {"notes": {"id": 1}}, MASKS)] == [
        'leave no column notes.colour (it held "teal")'
    ]
    assert not list(data_differences(base, {"notes": {"id": 1, "colour": "teal", "stars": 0}}, MASKS))


def test_an_apps_text_stays_text_in_each_report():
    what = "Go now shows `` <img src=x> @ada\n::error::forged\x1b[2J"
    result = {"status": "different", "because": "1", "differences": [{"kind": "new", "what": what, "journey": []}]}
    assert "- ``` Go now shows `` <img src=x> @ada ::error::forged\ufffd[2J ```" in diff_summary(result).split("\n")
    assert not any(row.strip().startswith("::") or "\x1b" in row for row in "\n".join(diff_lines(result)).split("\n"))
    assert [each.count("\n") for each in diff_annotations(result, "")] == [0]
