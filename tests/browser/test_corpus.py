import json

import pytest

from tests.apps.corpus.cases import ALL
from tests.support.corpus import judge_briefly, twins

EVERY_TWIN = [pytest.param(case, *twin, id=f"{case.name}-{twin[0]}") for case in ALL for twin in twins(case)]


def test_the_corpus_is_as_large_as_promised():
    assert sum(bool(case.broken) for case in ALL) >= 80
    assert sum(not case.broken for case in ALL) >= 20


@pytest.mark.parametrize(("case", "twin", "expected"), EVERY_TWIN)
def test_verdict_in_a_driven_tab(agent, pages, case, twin, expected):
    verdict = judge_briefly(agent, pages, case, twin, expected)
    assert expected.as_given(verdict) == expected, verdict
    assert twin == "ok" or case.says in json.dumps(verdict)
