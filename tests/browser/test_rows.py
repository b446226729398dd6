"""What a verdict says of the rows, on real databases."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.agent import Agent, agent_in, all_of, click, db
from tests.support.back_end import SAVED, blamed_line, save_at, watched
from tests.support.ledger import Ledger
from tests.support.servers import PYTHON, serving

ORDER = db("insert", "orders", values={"total": 1999, "user_id": 1}, count=1)
SOLD = db("update", "stock", values={"id": 2, "qty": 4}, was={"qty": 5}, count=1)
TYPES = {
    "price": 19.9, "paid": True, "extra.box.size": 2, "extra": {"tags": {"$contains": "gift"}},
    "placed": "2026-03-01T12:30:00Z", "photo": "\\x000102", "note": None,
}  # fmt: skip
# What is done, the check, its verdict, and words that the verdict has.
CASES = [
    ("order", ORDER, "yes", "orders +1 {user_id: 1, total: 1999, "),
    ("cheap", SAVED, "yes", "total: 19, "),
    ("cheap", ORDER, "no", "the nearest is orders +1 {total: 19, user_id: 1, "),
    ("order", db("insert", "orders", values={"note": "*"}), "no", "note: null"),
    ("order", db("insert", "orders", values={"totl": 1999}, absent=True), "unknown", "the nearest: total"),
    ("order", db("insert", "orders", values={"total": {"$lt": 0}}, absent=True), "yes", ""),
    ("paid", db("update", "orders", values={"paid": True}), "yes", ""),
    ("undone", ORDER, "no", "no row of orders changed"),
    ("nothing", ORDER, "no", "no row of orders changed"),
    ("sell", SOLD, "yes", "stock id=2 qty 5 -> 4"),
    ("sell-all", db("update", "stock", values={"qty": 4}, count=1), "no", "saw 3"),
    ("same", db("update", "stock", values={"qty": 5}), "unknown", "held those values before"),
    ("same", SOLD, "no", "though the server ran update stock"),
    ("sell-out", db("insert", "audit", values={"what": "sold out"}, count=1), "yes", "audit +1"),
    ("sell-out", db("insert", "audit", absent=True), "no", "sold out"),
    ("sell", db("insert", "audit", absent=True), "yes", ""),
    ("leave", db("delete", "orders", count=2), "yes", "users -1 {id: 2"),
    ("leave", db("delete", "orders", values={"total": 30}), "yes", ""),
    ("join", db("insert", "users", values={"password": "*"}), "yes", "password: [REDACTED]"),
    ("count", db("update", "tally", values={"amount": 3}, was={"amount": 2}), "yes", "tally amount 2 -> 3"),
    ("count-again", db("insert", "tally", values={"name": "a"}, count=1), "yes", ""),
    ("seat", db("update", "tickets", values={"seat": 2}), "yes", "seat 1 -> 2"),
    ("bulk", db("insert", "stock", count=1500), "yes", "1499 more inserts"),
    ("bulk", db("insert", "stock", values={"qty": -1}, absent=True), "unknown", "more rows changed than are kept"),
    ("types", db("insert", "orders", values=TYPES), "yes", "photo: <3 bytes>"),
    ("types", db("insert", "orders", values={"price": "19.90"}), "yes", ""),
    ("types", db("insert", "orders", values={"placed": "2026-03-01T12:31:00Z"}), "no", ""),
    ("long", db("insert", "orders", values={"note": {"$contains": "y"}}, absent=True), "unknown", "too long"),
    ("second", db("insert", "notes", values={"text": "second"}), "yes", "notes +1"),
]
ON_POSTGRES = [
    ("archive", db("insert", "archive.orders", values={"total": 7}), "yes", "archive.orders +1"),
    ("archive", db("insert", "public.orders", values={"total": 7}), "no", ""),
    ("function", db("insert", "tickets", absent=True), "no", "tickets +1"),
    ("empty", db("delete", "stock", values={"qty": 5}), "unknown", "emptied"),
]


@pytest.fixture(scope="module", params=["sqlite", "wal", "postgres"])
def staged(request, tmp_path_factory):
    """On a stage, each case begins from the same data."""
    port = request.getfixturevalue("postgres_port") if request.param == "postgres" else None
    ledger = Ledger(tmp_path_factory.mktemp("ledger").resolve(), port, wal=request.param == "wal").configure()
    before = ledger.contents()
    with agent_in(ledger.root) as own:
        own.open("/")
        yield ledger, own
    assert ledger.contents() == before


@pytest.mark.parametrize(("what", "until", "expected", "words"), CASES + ON_POSTGRES)
def test_verdict_on_rows(staged, what, until, expected, words):
    ledger, own = staged
    if (what, until, expected, words) in ON_POSTGRES and ledger.url.startswith("sqlite"):
        pytest.skip("only PostgreSQL has that")
    own.record(action="start")
    verdict = save_at(own, f"/{what}", until, timeout_ms=10_000 if expected == "yes" else 700)
    said = "\n".join([verdict["because"], *verdict["summary"].get("rows", [])])
    assert (verdict["verified"], words in said) == (expected, True), said
    assert "hunter2" not in json.dumps(verdict)
    assert "nearest is" not in said or "# the statement" in blamed_line(ledger.root, verdict)


@pytest.fixture(params=["sqlite", "postgres"])
def ledger(request, tmp_path):
    return Ledger(tmp_path.resolve(), request.getfixturevalue("postgres_port") if request.param == "postgres" else None)


def test_on_the_developers_own_server_each_action_has_its_own_rows(ledger):
    with watched("app.py", "{port}", cwd=ledger.root, **ledger.env) as url, agent_in(ledger.root) as own:
        own.open(f"{url}/sell")
        for was in (5, 4, 3):
            own.proved(click("Save"), db("update", "stock", was={"qty": was}, values={"qty": was - 1}, count=1))
        ledger.execute("update stock set qty = 9")
        since = own.proved(click("Save"), db("update", "stock", was={"qty": 9}, count=1))["since"]
        own.act(**click("Save"))
        both = own.assert_(action="wait", predicate=db("update", "stock", was={"id": 2}, count=2), since=since)
        assert both["verified"] == "yes", both["because"]
        with closing(ledger.connect()) as migration:  # Nothing that was read stays locked.
            migration.execute("set lock_timeout = 2000" if ledger.url.startswith("postgres") else "select 1")
            migration.execute("alter table stock add column colour text")
        assert own.proved(click("Save"), db("update", "stock", values={"colour": None}))


def test_tabs_that_write_at_once_never_get_each_others_rows(ledger):
    def verdicts(what):
        own = Agent(ledger.root)
        own.lease(action="acquire", url=f"{url}/{what}")
        given = [own.prove(click("Save"), ORDER, timeout_ms=300 if what == "cheap" else 20_000) for _ in range(12)]
        own.client.close()
        return {
            each["because"] if each["verified"] == "unknown" and what == "order" else each["verified"] for each in given
        }

    with (
        watched("app.py", "{port}", cwd=ledger.root, **ledger.env) as url,
        agent_in(ledger.root),
        ThreadPoolExecutor(3) as pool,
    ):
        *healthy, cheap = pool.map(verdicts, ["order", "order", "cheap"])
    assert healthy == [{"yes"}, {"yes"}] and "yes" not in cheap and "no" in cheap


def test_a_back_end_that_is_not_python_has_its_rows_read(tmp_path, postgres_port):
    ledger = Ledger(tmp_path.resolve(), postgres_port).configure(start=None)
    with serving("node", "server.cjs", "{port}", cwd=ledger.root, **ledger.env) as url, agent_in(ledger.root) as own:
        checks = [
            ("order", all_of(ORDER, db("delete", "orders", absent=True)), "yes"),
            ("cheap", ORDER, "no"),
            ("nothing", db("insert", "orders"), "no"),
            ("order", db("insert", "orders", absent=True), "no"),
            ("order", db("select", "orders", absent=True), "unknown"),
        ]
        assert [save_at(own, f"{url}/{what}", until, timeout_ms=1500)["verified"] for what, until, _ in checks] == [
            each for *_, each in checks
        ]
        assert own.refusal("act_and_wait", **click("Save"), until=db("insert", "ordrs"))["code"] == "table_not_found"


def test_with_no_database_to_read_values_are_unknown(tmp_path):
    ledger = Ledger(tmp_path.resolve())
    with serving(PYTHON, "app.py", "{port}", cwd=ledger.root) as url, agent_in(ledger.root) as own:
        assert save_at(own, f"{url}/order", ORDER, timeout_ms=300)["verified"] == "unknown"
