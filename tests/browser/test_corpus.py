import json
from functools import partial

import pytest

from tests.apps.corpus.cases import ALL
from tests.support.corpus import is_right, judge_briefly, judge_case, twins

EVERY_TWIN = [pytest.param(case, *twin, id=f"{case.name}-{twin[0]}") for case in ALL for twin in twins(case)]
# Elsewhere these may be unknown: only a driven tab always learns the status of a frame's page.
NO_WHEN_DRIVEN = {
    "form-into-a-frame-500",
    "frame-page-500",
    "new-frame-page-500",
    "frame-moves-to-a-500",
    "blank-frame-moves-to-a-500",
}


def test_the_corpus_is_as_large_as_promised():
    assert sum(bool(case.broken) for case in ALL) >= 80
    assert sum(not case.broken for case in ALL) >= 20


@pytest.mark.parametrize(("case", "twin", "expected"), EVERY_TWIN)
def test_verdict_in_a_driven_tab(agent, pages, case, twin, expected):
    if twin == "bug" and case.name in NO_WHEN_DRIVEN:
        expected = "no"
    verdict = judge_briefly(partial(judge_case, agent, pages, case, twin), expected)
    assert is_right(verdict["verified"], expected), verdict
    assert twin == "ok" or case.says in json.dumps(verdict)
