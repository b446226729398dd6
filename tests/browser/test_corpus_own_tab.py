import pytest

from tests.apps.corpus.cases import ALL
from tests.support.corpus import judge_briefly, twins

# What the middleware and synthetic input take part in. `build.py bench verdicts --own-tab` runs them all.
SAMPLE = [
    case
    for index, case in enumerate(ALL)
    if case.category in ("page loads", "workers") or "frame" in case.name or index % 6 == 0
]


@pytest.mark.parametrize(
    ("case", "twin", "expected"),
    [pytest.param(case, *twin, id=f"{case.name}-{twin[0]}") for case in SAMPLE for twin in twins(case)],
)
def test_verdict_in_a_persons_own_tab(agent, own_pages, case, twin, expected):
    verdict = judge_briefly(agent, own_pages, case, twin, expected)
    assert expected.as_given(verdict) == expected, verdict
