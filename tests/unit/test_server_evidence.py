import threading

import pytest

from reticle._project import Project
from reticle.inject._agent.record import CURRENT, LIMITS, Record
from reticle.inject._agent.sql.ledger import Ledger


def record_of(root, statements):
    record, ledger = Record(Project(root), {"id": "r1"}), Ledger("postgres")
    token = CURRENT.set(record)
    for sql in statements:
        ledger.failed("select", 0, None) if sql == "fails" else ledger.ran(sql, 0, 1, None)
    CURRENT.reset(token)
    return record.to_json()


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
    assert [each.get("committed", False) for each in record_of(tmp_path, script.split("; "))["sql"]] == kept


def test_a_flood_of_reads_is_cut_and_hides_no_write(tmp_path):
    report = record_of(tmp_path, ["select 1"] * (LIMITS["read"] + 1) + ["insert into a"])
    assert (report["cut"], len(report["sql"]), report["sql"][-1]["sql"]) == (True, LIMITS["read"] + 1, "insert into a")


def test_requests_in_threads_never_mix(tmp_path):
    tables, meeting = {}, threading.Barrier(4)

    def statements(name):
        for _ in range(20):
            meeting.wait()
            yield f"insert into {name}"

    def handle(name):
        tables[name] = {each["sql"].split()[-1] for each in record_of(tmp_path, statements(name))["sql"]}

    threads = [threading.Thread(target=handle, args=(name,)) for name in "abcd"]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert tables == {name: {name} for name in "abcd"}
