"""The inputs that a diff thinks of, from the code of a change and from what a try has shown."""

from types import SimpleNamespace

import pytest

from reticle.host.crawl.parameters import Records
from reticle.host.crawl.tasks import Rank, Task
from reticle.host.crawl.values import Rules
from reticle.host.diff.guesses import (
    form_guesses,
    lookup_guesses,
    record_guesses,
    search_terms,
    smaller_requests,
    undoing_guesses,
)
from reticle.host.diff.input_hints import MARKUP, clues_for
from reticle.host.protocol.survey import Offer
from reticle.host.redaction import Redactor
from reticle.host.session.direct_request import DirectRequest
from tests.unit.test_diff_code import goals_of, in_view

SEND = Task(Rank.NEW_FORM, ("save",), None, families=("form",))


def clues_of(root, old, new):
    goals = goals_of(root, {"app.py": (in_view(old), in_view(new))})
    return clues_for(goals.edits, goals.definitions("work", goals.edits), goals.sides["work"].code)


def field(name, tag="input", **more):
    return Offer(ref=name, tag=tag, role="textbox", name=name, attrs={"name": name}, is_field=True, **more)


def tried_with(*fields, rows=(), sent=True):
    outcome = SimpleNamespace(story=SimpleNamespace(redactor=Redactor()), sent=[1] * sent, writes=[])
    page = SimpleNamespace(offers=[SimpleNamespace(row=each) for each in rows])
    return SimpleNamespace(fields=fields, rules=tuple(map(Rules.of, fields)), outcome=outcome, before=page)


def likeliest(guesses):
    return min(guesses, key=lambda each: each[0])[1].given_values


def test_a_constant_that_a_dropped_statement_names_comes_first(tmp_path):
    rest = 'return ordered(rows, ["made", "total"])'
    assert clues_of(tmp_path, f'rows = rows.alias(total=Sum("cents"))\n{rest}', rest).values[0] == "total"


@pytest.mark.parametrize(("new", "is_first"), [("return mark_safe(user)", True), ("return title(user)", False)])
def test_markup_is_typed_first_where_the_edit_is_about_escaping(tmp_path, new, is_first):
    guesses = form_guesses(SEND, tried_with(field("link", "textarea")), clues_of(tmp_path, "return user", new))
    assert [unlikely for unlikely, each in guesses if each.given_values == {0: MARKUP}] == [0 if is_first else 0.6]


@pytest.mark.parametrize(
    ("rows", "is_address", "terms"),
    [
        (["", "7 Green teapot"], False, ["apot", "TEAPOT", "teapot"]),
        (["Ada ada@example.test 2"], True, ["a@example.test", "ADA@EXAMPLE.TEST", "ada@example.test"]),
        (["7", ""], False, []),
    ],
)
def test_a_search_is_given_a_word_that_the_page_lists(rows, is_address, terms):
    assert search_terms(rows, is_address=is_address) == terms


def test_the_other_fields_of_a_search_are_left_alone(tmp_path):
    clues = clues_of(tmp_path, "return find(title__icontains=user)", "return find(title__startswith=user)")
    tried = tried_with(field("maker"), field("title"), rows=["teapot"], sent=False)
    assert likeliest(form_guesses(SEND, tried, clues)) == {0: None, 1: "apot"}


@pytest.mark.parametrize(
    ("name", "typed"),
    [("coupon", ["TEA10"]), ("coupon_code", ["TEA10"]), ("share-username", ["ada"]), ("id", ["demo"]), ("name", []), ("token", [])],
)  # fmt: skip
def test_a_field_that_looks_a_record_up_is_given_one_that_exists(tmp_path, name, typed):
    rows = {
        "shop_coupon": {"id": 4, "code": "TEA10"},
        "users": {"id": 1, "username": "ada", "token": "k3y"},
        "project": {"id": "demo", "name": "A demo"},
    }
    clues = clues_of(tmp_path, "return user", "return other")
    guesses = lookup_guesses(SEND, tried_with(field(name)), clues, Records(Redactor(), rows))
    assert [each.given_values[0] for _, each in guesses] == typed


def test_a_field_that_the_edit_speaks_of_is_put_back(tmp_path):
    clues = clues_of(tmp_path, "if nickname and nickname != other:\n    save()", "if nickname != other:\n    save()")
    tried = tried_with(field("title", value="Tea"), field("nickname"))
    assert [each.given_values for each in undoing_guesses(SEND, tried, clues)] == [{1: ""}]


@pytest.mark.parametrize(
    ("status", "answer", "bodies"),
    [
        (400, '{"due": ["Not a date."]}', [{"title": "a", "owner": 1}]),
        (422, '{"detail": [{"loc": ["body", "due"]}]}', [{"title": "a", "owner": 1}]),
        (400, "Bad request", []),
        (201, '{"due": null}', [{"title": "a", "due": "x"}]),
        (403, '{"due": "no"}', []),
    ],
)
def test_a_direct_request_is_sent_again_with_fewer_fields(tmp_path, status, answer, bodies):
    request = DirectRequest(method="POST", url="/a", body={"title": "a", "owner": 1, "due": "x"})
    answered = SimpleNamespace(status=status, response_body=answer, ok=status < 400)
    clues = clues_of(tmp_path, "save(owner=user)", "save()")
    assert [each.body for each in smaller_requests(request, answered, clues)] == bodies


def test_another_kind_of_file_is_uploaded(tmp_path):
    upload = field("scan").model_copy(update={"attrs": {"name": "scan", "type": "file"}})
    guesses = form_guesses(SEND, tried_with(field("title"), upload), clues_of(tmp_path, "return user", "return other"))
    [task] = [each for _, each in guesses if each.variant == "another kind of file"]
    assert (task.given_values, [each.attempt for each in task.rules]) == ({1: True}, [0, 1])


def test_a_child_under_another_parent_comes_before_another_record(tmp_path):
    clues = clues_of(tmp_path, "return user", "return other")
    assert min(record_guesses("/a/3/b/3", clues))[0] < min(record_guesses("/a/3", clues))[0]
