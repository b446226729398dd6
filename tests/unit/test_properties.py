"""The properties of `satisfies`, and the numbers and patterns that they read."""

import json
import subprocess
from decimal import Decimal

import pytest

from reticle.host.answers.base import MISSING
from reticle.host.engine.clauses.satisfies import Satisfies, Unsure
from reticle.host.engine.js_patterns import is_found
from reticle.host.engine.predicates import parse_predicate
from reticle.host.engine.scalars import sole_number


def by(op, value, **more):
    return {"by": {"op": op, "value": value, **more}}


@pytest.mark.parametrize(
    ("name", "fields", "before", "passing", "failing", "unsure"),
    [
        ("nonEmpty", {}, None, [0, False, "a", [None]], [None, " ", [], {}], []),
        ("oneOf", {"values": [1, "a", [True]]}, None, [1, 1.0, "a", [True]], ["1", True, [1], "*"], []),
        ("withinTolerance", {"of": 0.3, "tolerance": 0.1}, None, [0.2, 0.4], [0.41, "0.3", None], []),
        ("matchesPattern", {"pattern": r"\d left"}, None, ["only 2 left!"], ["none left", 2], []),
        ("matchesPattern", {"pattern": "^(a|a)+$"}, None, ["aa"], ["ab"], ["a" * 60 + "b"]),
        ("type", {"is": "number"}, None, [1, 0.5], [True, "1"], []),
        ("type", {"is": "object"}, None, [{}], [None, []], []),
        ("changed", {}, {"a": [1]}, [{"a": [True]}, {}], [{"a": [1]}], []),
        ("changed", {}, MISSING, [None], [], []),
        ("unchanged", {}, "*", ["*"], ["a"], []),
        ("increased", {}, "$1,200", ["$1,201", 1300], ["$1,200", "$999"], ["free", "1 of 2", True]),
        ("increased", by("equals", 0.2), 0.1, [0.3], [0.31], []),
        ("increased", by("equals", 1, tolerance=2), 5, [8], [5, 4, 9], []),
        ("decreased", by("at-least", 2), 5, [3, -1], [4, 7], []),
        ("decreased", by("at-most", 2), 5, [3, 4], [2, 5, 6], []),
        ("decreased", {}, MISSING, [], [], [1]),
    ],
)
def test_properties(name, fields, before, passing, failing, unsure):
    satisfies = Satisfies.model_validate({"property": name, **fields})
    answers = [satisfies.holds(value, before) for value in (*passing, *failing, *unsure)]
    expected = [True] * len(passing) + [False] * len(failing) + [None] * len(unsure)
    assert [None if isinstance(each, Unsure) else each for each in answers] == expected


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("nonEmpty", {}, "nonEmpty"),
        ("oneOf", {"values": ["é", None]}, 'oneOf ["é", null]'),
        ("withinTolerance", {"of": 1200000, "tolerance": 0.1}, "withinTolerance 1200000 ± 0.1"),
        ("matchesPattern", {"pattern": r"\d left"}, r"matchesPattern /\d left/"),
        ("increased", by("equals", 1), "increased by 1"),
        ("decreased", by("at-least", 2.5), "decreased by at least 2.5"),
    ],
)
def test_how_a_miss_names_its_property(name, fields, words):
    assert str(Satisfies.model_validate({"property": name, **fields})) == words


@pytest.mark.parametrize(
    ("shown", "number"),
    [("-$1,200.50", "-1200.5"), ("$-3", "-3"), ("\u22125 °C", "-5"), ("Item-5", "5"), ("No.5.", "5"), (".5", "0.5"), ("1.200,50", None), ("1,5", None)],
)  # fmt: skip
def test_the_number_in_a_text(shown, number):
    assert sole_number(shown) == (number and Decimal(number))


PATTERNS = r"""^a$ a.b \d+ \w\s\S [\s\d]b [^\s]$ \bé \A \Z \p{L} a{,2} a{e} [[:alpha:]] [] [^] (?<n>a)\k<n> (a)\1 \cJ
\u00e9 \x61 (?<!a)b (?=a)a a+?b [\]-] \/ [\b] a{2} [a\-z] (?i)a a++ (?P<n>a) ( [z-a] (?>a)""".split()
TEXTS = ["a", "a\n", "a\rb", "aab", "\u0663", "a\xa0b", " é", "A", "Z", "p{L}", "a{,2}", "a{e}", "a]", "-/", "\b", ""]


def test_patterns_mean_what_they_do_in_javascript():
    def ours(pattern):
        try:
            return [is_found(pattern, text) for text in TEXTS]
        except ValueError:
            return None

    script = f"{json.dumps(PATTERNS)}.map(p => {{ try {{ return {json.dumps(TEXTS)}.map(t => RegExp(p).test(t)) }} catch {{}} }})"
    theirs = json.loads(subprocess.check_output(["node", "-p", f"JSON.stringify({script})"]))
    assert {each: ours(each) for each in PATTERNS} == dict(zip(PATTERNS, theirs, strict=True))


STATE, FULL = {"from": "state", "path": "a"}, {"property": "nonEmpty"}


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        ({"kind": "text", "satisfies": FULL}, "with a `scope`"),
        ({"kind": "text", "contains": "a", "count": 1, "satisfies": FULL}, "`count`"),
        ({"kind": "state", "path": "a", "satisfies": {"property": "oneOf"}}, "needs `values`"),
        ({"kind": "state", "path": "a", "satisfies": FULL | by("equals", 1)}, "does not take `by`"),
        (
            {"kind": "state", "path": "a", "satisfies": {"property": "matchesPattern", "pattern": "("}},
            "regular expression",
        ),
        ({"kind": "compare", "left": STATE, "right": STATE}, "always agree"),
        ({"kind": "net", "repeatable": True}, "needs a `urlContains`"),
    ],
)
def test_a_check_that_could_only_mislead_is_refused(predicate, words):
    with pytest.raises(ValueError, match=words):
        parse_predicate(predicate)
