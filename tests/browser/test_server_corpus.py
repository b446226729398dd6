import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support import postgres, services
from tests.support.agent import Agent, agent_in, click, text
from tests.support.corpus import twins
from tests.support.server_corpus import SERVER_CASES, corpus_server, judge_server_case


@pytest.fixture(scope="module")
def server(root):
    started, ports = {}, []

    def url_of(kind):
        if kind.endswith("postgres") and not ports:
            services.require_postgres()
            ports.append(stack.enter_context(postgres.postgres()))
        if kind not in started:
            started[kind] = stack.enter_context(corpus_server(kind, root, *ports))
        return started[kind]

    with ExitStack() as stack:
        yield url_of


@pytest.mark.parametrize(
    ("kind", "case", "twin", "expected"),
    [
        pytest.param(kind, case, *twin, id=f"{kind}-{case.name}-{twin[0]}")
        for kind, cases in SERVER_CASES.items()
        for case in cases
        for twin in twins(case)
    ],
)
def test_verdict_on_the_servers_side(agent, server, root, kind, case, twin, expected):
    verdict = judge_server_case(agent, server(kind), case, twin)
    assert expected.as_given(verdict) == expected, verdict
    if twin == "bug" and case.blames:
        file, line = verdict["serverSource"].split(":")
        assert case.blames in (root / file).read_text().splitlines()[int(line) - 1]
    assert "private-" not in json.dumps(agent.observe(action="server", since=verdict["since"]))


def test_a_query_in_a_loop_is_a_warning(agent, server):
    case = SERVER_CASES["django"][7]._replace(until={"kind": "text", "contains": "Saved"})
    verdicts = [judge_server_case(agent, server("django"), case, twin) for twin in ("ok", "bug")]
    assert [each["verified"] for each in verdicts] == ["yes", "yes"]
    assert [[warning["kind"] for warning in each.get("warnings", [])] for each in verdicts] == [[], ["repeated-query"]]


@pytest.mark.parametrize("kind", ["django", "fastapi"])
def test_tabs_that_act_at_once_never_get_each_others_evidence(root, agent, server, kind):
    def verdicts(twin):
        own = Agent(root)
        own.lease(action="acquire", url=f"{url}/inserts_twice/{twin}")
        given = {own.prove(click("Save"), case.until)["verified"] for _ in range(8)}
        own.client.close()
        return given

    url, case = server(kind), next(each for each in SERVER_CASES[kind] if each.name == "inserts_twice")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(verdicts, ["ok", "bug"])) == [{"yes"}, {"no"}]


@pytest.mark.parametrize("until", [text("Saved"), text("Never shown"), {"kind": "db", "op": "insert"}])
def test_a_server_that_reports_to_another_project_is_named(agent, server, tmp_path, until):
    case = next(each for each in SERVER_CASES["django"] if each.name == "inserts_twice")._replace(until=until)
    own = judge_server_case(agent, server("django"), case, "ok", timeout_ms=2000)
    assert own["verified"] != "unknown" and "another project" not in json.dumps(own), own
    (tmp_path / ".reticle").mkdir()
    with agent_in(tmp_path) as stranger:
        verdict = judge_server_case(stranger, server("django"), case, "ok", timeout_ms=2000)
    assert verdict["verified"] == "unknown" and "another project" in verdict["because"], verdict
