"""The server corpus in Node: the page says "Saved" whatever the server did."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from tests.apps.corpus.verdicts import doubted, missed, unknown, vetoed
from tests.support import services
from tests.support.agent import all_of, clause, click, db
from tests.support.back_end import CHARGE, NO_MAIL, RECEIPT, SAVED
from tests.support.corpus import twins
from tests.support.node import corpus_server, node_of, row_at, surroundings, watched_by
from tests.support.server_corpus import ServerCase
from tests.support.servers import copy_app

ROW = db("insert", "note", count=1)
OF_A_STORE = [
    ServerCase("crashes", SAVED, vetoed("server-error"), blames="order.id"),
    ServerCase("swallowed", SAVED, vetoed("server-error"), blames="insert"),
    ServerCase("swallowed_in_silence", SAVED, doubted("exception-swallowed"), blames="insert"),
    ServerCase("swallowed_in_silence", ROW, missed("db.absent"), blames="insert"),
    ServerCase("recovers_from_a_conflict", ROW, None),
    ServerCase("rolled_back", SAVED, doubted("write-rolled-back"), blames="insert"),
    ServerCase("updates_nothing", db("update", "note"), missed("db.absent"), blames="update"),
    ServerCase("inserts_twice", db("insert", "note", count=1, values={"text": {"$contains": "private"}}), missed("db.count")),
]  # fmt: skip
OF_NODE = [
    ServerCase("swallowed_by_a_callback", SAVED, doubted("exception-swallowed"), blames="insert"),
    ServerCase("swallows_a_type_error", SAVED, doubted("exception-swallowed"), blames="form.title"),
    ServerCase("swallows_a_failed_file", SAVED, doubted("exception-swallowed"), blames="writeFile"),
    ServerCase("swallows_a_failed_file_at_once", SAVED, doubted("exception-swallowed"), blames="writeFileSync"),
    ServerCase("falls_back_on_bad_json", ROW, None),
    ServerCase("aborted_transaction", ROW, missed("db.absent")),
    ServerCase("missing_commit", ROW, missed("db.absent"), blames="insert"),
    ServerCase("query_in_a_loop", db("select", "note", count=1), missed("db.count"), blames="select"),
    ServerCase("timer_fails", SAVED, vetoed("server-error"), blames="later.insert"),
    ServerCase("promise_is_not_awaited", SAVED, vetoed("server-error"), blames="insert"),
    ServerCase("writes_much_later", ROW, unknown("unclean_capture")),
    ServerCase("logs_an_error", SAVED, vetoed("server-error"), blames="provider is down"),
    ServerCase("logs_with_winston", SAVED, vetoed("server-error"), blames="winston"),
    ServerCase("logs_with_pino", SAVED, vetoed("server-error"), blames="no such card"),
    ServerCase("node_prints_a_warning", ROW, None),
    ServerCase("unsent_mail", RECEIPT, missed("mail.absent")),
    ServerCase("refused_mail", SAVED, doubted("mail-not-sent"), blames="sendMail"),
    ServerCase("fetch_fails", all_of(SAVED, CHARGE), missed("call-failed"), blames="fetch("),
    ServerCase("http_call_fails", all_of(SAVED, CHARGE), missed("call-failed"), blames="http.request"),
    ServerCase("job_fails", SAVED, vetoed("job-failed"), blames="insert"),
    ServerCase("runs_a_child", NO_MAIL, unknown("absence_blind_spot")),
]
CASES = {"pg": [*OF_A_STORE, *OF_NODE], "sqlite": OF_A_STORE}


@pytest.fixture(scope="module")
def server(root, agent, postgres_port):
    with ExitStack() as stack:
        env = stack.enter_context(surroundings(postgres_port)) | {"REDIS_URL": stack.enter_context(services.redis())}
        command = [node_of(), "--import", "tsx", "jobs.ts", "work"]
        worker = subprocess.Popen(
            command, cwd=copy_app("node_corpus", root), env=watched_by(root) | env, stdout=subprocess.PIPE
        )
        stack.enter_context(worker)
        stack.callback(worker.kill)
        urls = {store: stack.enter_context(corpus_server(root, store=store, **env)) for store in CASES}
        assert worker.stdout.readline() == b"ready\n"
        yield urls


def verdict_on(agent, url, until):
    """A miss is waited for until its time is up, so the check comes once the page has answered."""
    agent.open(url)
    first = agent.prove(click("Save"), SAVED, timeout_ms=30_000)
    if until == SAVED:
        return first
    checked = agent.assert_(predicate=until, since=first["since"])
    return checked | {"verdict": checked, "since": first["since"]}


@pytest.mark.parametrize(
    ("store", "case", "twin", "expected"),
    [
        pytest.param(store, case, *twin, id=f"{store}-{case.name}-{case.until['kind']}-{twin[0]}")
        for store, cases in CASES.items()
        for case in cases
        for twin in twins(case)
    ],
)
def test_verdict_on_a_node_server(agent, server, root, store, case, twin, expected):
    verdict = verdict_on(agent, f"{server[store]}/cases/{case.name}/{twin}", case.until)
    assert expected.as_given(verdict) == expected, verdict
    if twin == "bug" and case.blames:
        assert case.blames in row_at(root, verdict["serverSource"])
    assert "private-" not in json.dumps(agent.observe(action="server", since=verdict["since"]))


@pytest.mark.parametrize(("twin", "verified"), [("ok", "yes"), ("bug", "no")])
def test_work_that_outlasts_a_stream_of_trpcs_is_waited_for(agent, server, twin, verified):
    assert verdict_on(agent, f"{server['pg']}/streamed/timer_fails/{twin}?batch=1", SAVED)["verified"] == verified


def test_a_logged_refusal_counts_as_its_answer_does_and_not_as_a_crash(agent, server):
    verdict = verdict_on(agent, f"{server['pg']}/streamed/refused/bug?batch=1", SAVED)
    assert [each["kind"] for each in verdict["contradictions"]] == ["failure-in-ok-response"]


def test_a_job_is_followed_to_its_row(agent, server):
    done = all_of(clause("job", name="save", ok=True, count=1), ROW)
    assert verdict_on(agent, f"{server['pg']}/cases/job_fails/ok", done)["verified"] == "yes"


def test_a_link_in_a_mail_is_read(agent, server):
    verdict_on(agent, f"{server['pg']}/cases/unsent_mail/ok", SAVED)
    (mail,) = agent.observe(action="server")["requests"][-1]["mail"]
    assert mail["links"] == ["http://shop.test/r?a=1&b=2"]


@pytest.mark.parametrize("store", CASES)
def test_a_misspelt_table_is_refused(agent, server, store):
    verdict_on(agent, f"{server[store]}/cases/crashes/ok", SAVED)
    refusal = agent.refusal("reticle_act_and_wait", **click("Save"), until=db("insert", "noet", absent=True))
    assert "the nearest: note" in json.dumps(refusal)


def test_a_connection_of_an_unknown_kind_is_a_gap(agent, server):
    """It is last, since the gap lasts as long as the process."""
    verdict = verdict_on(agent, f"{server['sqlite']}/cases/speaks_its_own_protocol/ok", NO_MAIL)
    assert verdict["verified"] == "unknown" and "has opened a connection to 127.0.0.1" in verdict["because"]
