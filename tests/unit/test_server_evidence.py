import threading
from types import SimpleNamespace

import pytest

from reticle._project import Project
from reticle.inject._evidence.ledger import Ledger
from reticle.inject._evidence.record import CURRENT, LIMITS, Record
from reticle.inject._evidence.sql_text import shape_of
from reticle.inject._http import Request

ONE_ROW = SimpleNamespace(rowcount=1, description=None)


@pytest.mark.parametrize(
    ("sql", "shape"),
    [
        (
            "INSERT OR IGNORE INTO \"a1\" (x) VALUES ('it''s', 42)",
            ("insert", "a1", 'INSERT OR IGNORE INTO "a1" (x) VALUES (?, ?)'),
        ),
        ("/* 7 */ update public.b set x = $$7$$ -- 7", ("update", "b", "update public.b set x = ?")),
        ("WITH c AS (SELECT x FROM d) DELETE FROM `e`", ("delete", "e", "WITH c AS (SELECT x FROM d) DELETE FROM `e`")),
        ("SELECT x FROM f WHERE y = $1 FOR UPDATE", ("select", "f", "SELECT x FROM f WHERE y = $1 FOR UPDATE")),
    ],
)
def test_a_statement_is_read_without_its_values(sql, shape):
    assert shape_of(sql) == shape


def record_of(root, statements, vendor="postgresql"):
    record, ledger = Record(Project(root), Request("POST", "http", "/", "", "", None, {})), Ledger(vendor)
    token = CURRENT.set(record)
    for sql in statements:
        ledger.failed(sql, in_transaction=False) if sql == "fails" else ledger.ran(sql, ONE_ROW, in_transaction=False)
    CURRENT.reset(token)
    return record._to_json()


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("insert into a", [True]),
        ("begin; insert into a", [False]),
        ("begin; insert into a; commit", [True]),
        ("begin; insert into a; rollback; insert into b", [False, True]),
        ("begin; insert into a; savepoint s; insert into b; rollback to savepoint s; commit", [True, False]),
        ("begin; insert into a; fails; commit", [False]),
        ("begin; insert into a; savepoint s; fails; rollback to s; commit", [True]),
    ],
)
def test_a_write_is_kept_only_by_its_commit(tmp_path, script, kept):
    assert [each["committed"] for each in record_of(tmp_path, script.split("; "))["sql"]] == kept


def test_a_flood_of_reads_is_cut_and_hides_no_write(tmp_path):
    report = record_of(tmp_path, ["select 1"] * (LIMITS["read"] + 1) + ["insert into a"])
    assert (report["cut"], len(report["sql"]), report["sql"][-1]["op"]) == (True, LIMITS["read"] + 1, "insert")


def test_requests_in_threads_never_mix(tmp_path):
    tables, meeting = {}, threading.Barrier(4)

    def statements(name):
        for _ in range(20):
            meeting.wait()
            yield f"insert into {name}"

    def handle(name):
        tables[name] = {each["table"] for each in record_of(tmp_path, statements(name))["sql"]}

    threads = [threading.Thread(target=handle, args=(name,)) for name in "abcd"]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert tables == {name: {name} for name in "abcd"}
