"""An unedited FastAPI app, on each database driver, HTTP client and mail client."""

import json

import pytest

from tests.apps.corpus.verdicts import PROVED, doubted, missed, unknown, vetoed
from tests.support import services
from tests.support.agent import all_of, clause, click, db, net
from tests.support.back_end import CHARGE, NO_MAIL, RECEIPT, ROW, SAVED, blamed_line, save_at, surroundings, watched
from tests.support.corpus import write_page
from tests.support.servers import fetch

POSTGRES = ["psycopg", "psycopg_async", "psycopg2", "asyncpg", "sqlalchemy_asyncpg"]
DRIVERS = ["sqlite3", "aiosqlite", *POSTGRES, "pymysql", "mysqlclient"]
CLIENTS = ["urllib", "requests", "httpx", "httpx_async", "aiohttp"]
THREE = db("insert", "orders", count=3)
STATEMENTS = [
    ("commits", ROW, PROVED, DRIVERS),
    ("forgets", ROW, missed("db.absent"), DRIVERS),
    ("forgets", SAVED, doubted("write-rolled-back"), DRIVERS),
    ("savepoint", ROW, PROVED, DRIVERS),
    ("fails", ROW, missed("db.absent"), DRIVERS),
    ("misses", db("update", "orders"), missed("db.absent"), DRIVERS),
    ("many", THREE, PROVED, DRIVERS),
    ("returning", ROW, PROVED, DRIVERS),
    ("reads", db("select", "orders", count={"$lte": 3}), PROVED, DRIVERS),
    ("reads", db("select", "orders", count={"$lt": 3}), missed("db.count"), DRIVERS),
    ("aborts", ROW, missed("db.absent"), POSTGRES),
    ("aborts", ROW, PROVED, ["sqlite3", "pymysql"]),
    ("cte", ROW, PROVED, POSTGRES),
    ("copy", THREE, PROVED, POSTGRES[:-1]),
]


@pytest.fixture(scope="module")
def api(root, agent):
    with surroundings(root) as env, services.mariadb() as port:
        options = ["--port", "{port}", "--log-level", "warning", "--timeout-graceful-shutdown", "1"]
        with watched("-m", "uvicorn", "api:app", *options, cwd=root, MYSQL_PORT=str(port), **env) as url:
            yield url


def limit_for(expected):
    """A miss waits out its limit. Work that is under way is waited for all the same."""
    return {"timeout_ms": 20_000 if expected.reason != "assertion_failed" else 1500}


@pytest.mark.parametrize(("twin", "expected"), [("ok", PROVED), ("bug", vetoed("server-error"))])
def test_one_verdict_holds_raw_asyncpg_and_a_background_tasks_call_and_mail(root, agent, api, twin, expected):
    verdict = save_at(agent, f"{api}/whole/{twin}", all_of(ROW, CHARGE, RECEIPT), timeout_ms=20_000)
    assert expected.as_given(verdict) == expected, verdict
    assert twin == "ok" or "1 / (not bug)" in blamed_line(root, verdict)


@pytest.mark.parametrize(
    ("driver", "what", "until", "expected"), [(driver, *case) for *case, drivers in STATEMENTS for driver in drivers]
)
def test_verdict_on_a_drivers_statements(root, agent, api, driver, what, until, expected):
    if driver == "mysqlclient":
        services.require_mysqlclient()
    verdict = save_at(agent, f"{api}/{driver}/{what}", until, **limit_for(expected))
    assert expected.as_given(verdict) == expected, verdict
    assert expected == PROVED or "# the statement" in blamed_line(root, verdict)
    assert "private-" not in json.dumps(agent.observe(action="server", since=verdict["since"]))


@pytest.mark.parametrize(
    ("table", "code"), [("ordrs", "table_not_found"), ("nonsense", "table_not_found"), ("Orders", None)]
)
def test_a_table_that_does_not_exist_is_refused_before_the_action(agent, api, table, code):
    agent.open(f"{api}/child/none")
    result, _ = agent.client.call(
        "reticle_act_and_wait", {**click("Save"), "until": clause("db", table=table, absent=True)}
    )
    assert (result.get("code"), result.get("verified")) == (code, None if code else "yes"), result
    assert table != "ordrs" or "nearest: orders" in result["error"]
    assert bool(agent.find(text="Saved")) == (code is None)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("what", "until", "expected"),
    [
        ("201", CHARGE | {"bodyMatches": {"charge": "ch_1"}}, PROVED),
        ("201", CHARGE | {"requestBodyMatches": {"cents": 19}}, missed("call.match")),
        ("201", net("/pay/", count=0), unknown("inconclusive")),
        ("500", SAVED, doubted("call-failed")),
        ("500", all_of(SAVED, clause("call", urlContains="/pay/", status=500)), PROVED),
        ("declined", SAVED, doubted("call-failed")),
        ("down", SAVED, doubted("call-failed")),
    ],
)
def test_verdict_on_a_call(root, agent, api, client, what, until, expected):
    verdict = save_at(
        agent, f"{api}/{client}/{what}", until, timeout_ms=1500 if what == "201" and expected != PROVED else 20_000
    )
    assert expected.as_given(verdict) == expected, verdict
    assert expected.ground is None or "# the call" in blamed_line(root, verdict)


@pytest.mark.parametrize(("what", "expected"), [("once", "yes"), ("503", "unknown")])
def test_a_call_that_was_made_good_is_no_doubt(agent, api, what, expected):
    assert save_at(agent, f"{api}/retrying/{what}", SAVED)["verified"] == expected


@pytest.mark.parametrize("client", ["smtplib", "aiosmtplib"])
@pytest.mark.parametrize(
    ("what", "until", "expected"),
    [
        ("up", RECEIPT | {"bodyContains": "You paid 19.99 & more"}, PROVED),
        ("up", RECEIPT | {"bodyContains": "You paid 9.99"}, missed("mail.absent")),
        ("down", SAVED, doubted("mail-not-sent")),
    ],
)
def test_verdict_on_mail(agent, api, client, what, until, expected):
    verdict = save_at(agent, f"{api}/{client}/{what}", until, **limit_for(expected))
    assert expected.as_given(verdict) == expected, verdict


@pytest.mark.parametrize(
    ("child", "until", "expected", "words"),
    [
        ("none", NO_MAIL, "yes", ""),
        ("python", all_of(ROW, NO_MAIL), "yes", ""),
        ("fork", all_of(ROW, NO_MAIL), "yes", ""),
        ("cat", NO_MAIL, "unknown", "the child process cat"),
        ("cat", SAVED, "yes", ""),
        ("queue", NO_MAIL, "unknown", "in-process queue at api.py"),
        ("rpush", NO_MAIL, "unknown", "queue in Redis at api.py"),
        ("set", NO_MAIL, "yes", ""),
        ("socket", NO_MAIL, "unknown", "opened a connection at api.py"),
        ("socket", SAVED, "yes", ""),
    ],
)
def test_work_that_is_handed_on_is_followed_or_is_a_blind_spot(agent, api, child, until, expected, words):
    verdict = save_at(agent, f"{api}/child/{child}", until, timeout_ms=20_000)
    assert (verdict["verified"], words in verdict["because"]) == (expected, True), verdict["because"]


@pytest.mark.parametrize("twin", ["ok", "bug"])
def test_a_view_that_raises_for_a_page_on_another_port_is_named(root, agent, api, pages, twin):
    body = f"""<button onclick="fetch('{api}/view/{twin}', {{method: 'POST'}}).finally(() => say('Saved')).catch(() => {{}})">Save</button>"""
    verdict = save_at(agent, pages + write_page(root, body), SAVED)
    assert verdict["verified"] == ("yes" if twin == "ok" else "no")
    assert twin == "ok" or "raises in the view" in blamed_line(root, verdict)


@pytest.mark.parametrize(
    ("headers", "is_followed"),
    [
        ({"X_Forwarded_Host": "localhost:3000", "X_Forwarded_For": "::1", "X_Forwarded_Proto": "http"}, True),
        ({"Forwarded": 'for="[::1]:5000";host=localhost:3000'}, True),
        ({"X_Forwarded_Host": "localhost:3000", "X_Forwarded_For": "203.0.113.7"}, False),
        ({"X_Forwarded_Host": "shop.example.test"}, False),
        ({"Via": "1.1 tunnel"}, False),
    ],
)
def test_a_local_proxys_request_is_followed_but_never_gets_the_probe(api, headers, is_followed):
    reply = fetch(f"{api}/child/none", **headers)
    assert ("Server-Timing" in reply.headers, b"__reticle" in reply.body) == (is_followed, False)
    assert b"token" not in fetch(f"{api}/__reticle/config", **headers).body
