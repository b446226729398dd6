"""What the crawl types, learns, takes for one page, and keeps."""

import re

import pytest

from reticle.host.crawl.keeping import smallest_set
from reticle.host.crawl.lessons import lessons
from reticle.host.crawl.places import Journey
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.values import FUTURE, PAST, Rules, fitting_value
from reticle.host.explore.results import as_text, for_tools, within
from reticle.host.protocol.server import Handler, Route
from reticle.host.protocol.survey import Offer


def field(name, tag="input", **attrs):
    return Offer(ref="e1", tag=tag, role="textbox", name=name, attrs=attrs, is_field=True)


@pytest.mark.parametrize(
    ("offer", "shape"),
    [
        (field("Work e-mail"), r"\{\{unique\}\}@example\.test"),
        (field("Guests", type="number", min="4", max="8"), "4"),
        (field("Price", type="number", min="0.5", max="3", step="0.5"), r"3"),
        (field("Code", pattern=r"[A-Z]{2}-\d{4}"), r"[A-Z]{2}-\d{4}"),
        (field("Code", pattern=r"\p{L}+"), "Sample code"),
        (field("Initials", maxlength="3"), ".{3}"),
        (field("Story", "textarea", minlength="50"), r".{49}\S"),
        (field("Date of birth", type="date"), PAST),
        (field("Arrival", type="date", max="2001-01-01"), "2001-01-01"),
        (field("Reference", placeholder="e.g. INV-2041"), "INV-2041"),
    ],
    ids=lambda each: each if isinstance(each, str) else each.name,
)
def test_a_value_fits_its_field(offer, shape):
    assert re.fullmatch(shape, fitting_value(offer, Rules.of(offer)))


@pytest.mark.parametrize(
    ("message", "shape"),
    [
        ("Ensure this value has at least 30 characters (it has 12).", ".{30}"),
        ("Must be no more than 4 characters", ".{1,4}"),
        ("Must be between 100 and 200.", "100"),
        ("Must be greater than 40", "41"),
        ("Ensure this value is less than or equal to 1.", "1"),
        ("Enter a whole number.", "2"),
        ("Enter a valid URL.", "https://.*"),
        ("The date must be in the future.", FUTURE),
        ("Must start with SKU-", "SKU-.+"),
        ("Must be exactly 6 digits", r"\d{6}"),
        ("Must be one of: red, green", "red"),
        ("That is already taken.", "Sample thing b"),
        ("Welcome back, 5 notes", "Sample thing"),
    ],
)
def test_a_refusal_teaches_the_next_value(message, shape):
    fields = [field("Other"), field("Thing")]
    other, thing = lessons(fields, list(map(Rules.of, fields)), [("Thing", message)])
    assert re.fullmatch(shape, fitting_value(fields[1], thing)) and other == Rules.of(fields[0])


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/orders/1", "/orders/2", True),
        ("/orders/1", "/orders/1/edit", False),
        ("/a/6f1c2a9e-77b1-4c55-9d3e-0a1b2c3d4e5f", "/a/7", True),
        ("/#/todo/1", "/#/todo/2", True),
        ("/#/active", "/#/done", False),
        ("/posts/tea", "/posts/rain", True),
        ("/posts/tea", "/posts/new", False),
        ("/about", "/help", False),
    ],
)
def test_records_share_a_page(one, other, is_same):
    shapes = Shapes(
        [
            Route(path=path, handler=Handler(name="view"), takes_get=True)
            for path in ("/posts/<text>", "/posts/new", "/<path>")
        ]
    )
    assert (shapes.page(one) == shapes.page(other)) == is_same


def test_the_fewest_journeys_keep_all_that_was_reached():
    journeys = [Journey(None, reach=frozenset(reach), name=reach) for reach in ("bcde", "abc", "def", "a", "z")]
    assert [each.name for each in smallest_set(journeys, frozenset("z"))] == ["abc", "def"]


@pytest.mark.parametrize(
    "bulk", ["é\ud83d" * 9000, [{"text": "x" * 90}] * 900, {str(key): "x" * 50 for key in range(900)}], ids=type
)
def test_a_long_result_stays_whole_json_for_the_model(bulk):
    shown = within({"verified": "no", "bulk": bulk}, 8000)
    assert len(as_text(shown).encode().decode()) <= 8000 and shown["verified"] == "no" and "cut" in shown


def test_the_model_gets_no_advice_that_it_cannot_follow():
    result = {"recovery": "Call reticle_look. Or mock it with reticle_network_mock."}
    assert for_tools(result, ["reticle_look"]) == {"recovery": "Call reticle_look."}
