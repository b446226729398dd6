"""What is read from a statement, and what of its text leaves the app's process."""

import pytest

from reticle.host.protocol.server import Handled, Statement
from reticle.host.timeline.sql import is_same_table, queries_of
from reticle.inject._agent.sql_text import shape_of

UNSURE = None


def read(sql, dialect="postgres", rows=2, **more):
    statement = Statement(sql=shape_of(sql, dialect)[1], dialect=dialect, rows=rows, committed=True, **more)
    return [(each.op, *each.tables, each.took_effect) for each in queries_of(Handled(id="", sql=[statement]))]


@pytest.mark.parametrize(
    ("sql", "dialect", "text"),
    [
        (
            "INSERT OR IGNORE INTO \"a1\" (x) VALUES ('it''s', 42)",
            "sqlite",
            'INSERT OR IGNORE INTO "a1" (x) VALUES (?, ?)',
        ),
        ("/* 7 */ update public.b set x = $$7$$ -- 7", "postgres", "update public.b set x = ?"),
        (
            r"select E'a\'b', '\', x'0f' from f where y = $1 and z = %(z)s;",
            "postgres",
            "select ?, ?, ? from f where y = ? and z = ?",
        ),
        (r"""insert into `t` values ('a\'b', "c\"d", _binary'e') # 7""", "mysql", "insert into `t` values (?, ?, ?)"),
        (
            "insert into t values " + ", ".join(["(1, now(), 'a')"] * 5000),
            "postgres",
            "insert into t values (?, now(), ?), (?, now(), ?)",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_no_value_leaves_the_process(sql, dialect, text):
    assert shape_of(sql, dialect)[1] == text


@pytest.mark.parametrize(
    ("sql", "dialect", "expected"),
    [
        ("SELECT EXTRACT(year FROM created) FROM orders WHERE a ? 'k'", "postgres", [("select", "orders", True)]),
        (
            "select a from x join s.y on 1 = 1 where b > now() - interval '1 day' limit %s",
            "postgres",
            [("select", "x", "s.y", True)],
        ),
        ("with c as (select 1 from d) select * from c for update", "postgres", [("select", "d", True)]),
        ("select cast(a as varchar(20)) from x where b in %s", "postgres", [("select", "x", True)]),
        ("WITH c AS (SELECT x FROM d) DELETE FROM `e`", "mysql", [("delete", "e", True)]),
        (
            "with m as (delete from a returning *) insert into b select * from m",
            "postgres",
            [("delete", "a", True), ("insert", "b", True)],
        ),
        ("with m as (update a set x = 1 returning x) select count(*) from m", "postgres", [("update", "a", UNSURE)]),
        (
            "with m as (insert into a values (1) returning x) select count(*) from m",
            "postgres",
            [("insert", "a", True)],
        ),
        ("TRUNCATE a, b RESTART IDENTITY CASCADE", "postgres", [("delete", "a", True), ("delete", "b", True)]),
        ("truncate table `a`", "mysql", [("delete", "a", True)]),
        ("merge into a using b on a.i = b.i when matched then update set x = 1", "postgres", [("update", "a", True)]),
        (
            "merge into a using b on a.i = b.i when matched then delete when not matched then insert values (1)",
            "postgres",
            [("delete", "a", UNSURE), ("insert", "a", UNSURE)],
        ),
        ("COPY a (x, y) FROM STDIN WITH (FORMAT csv, DELIMITER ',')", "postgres", [("insert", "a", True)]),
        ("COPY a TO STDOUT", "postgres", [("select", "a", True)]),
        ("COPY (select x from a) TO STDOUT", "postgres", [("select", "a", True)]),
        (
            "insert into a values (1) on conflict (i) do update set x = 2",
            "postgres",
            [("insert", "a", True), ("update", "a", UNSURE)],
        ),
        ("insert into a values (1) on conflict do nothing", "sqlite", [("insert", "a", True)]),
        (
            "insert into a values (1) on duplicate key update x = 2",
            "mysql",
            [("insert", "a", True), ("update", "a", UNSURE)],
        ),
        ("REPLACE INTO a VALUES (:x, ?2)", "sqlite", [("insert", "a", True)]),
        ("replace into a (x) values (1)", "mysql", [("insert", "a", True)]),
        ("update or ignore a set x = 1", "sqlite", [("update", "a", True)]),
        ("update only a set x = b.x from b", "postgres", [("update", "a", True)]),
        ("update a p join b q on p.i = q.i set q.x = 1", "mysql", [("update", "b", True)]),
        ("delete p from a p join b on 1", "mysql", [("delete", "a", True)]),
        (
            "begin; insert into a values (1); rollback; insert into b values (';')",
            "sqlite",
            [("insert", "a", False), ("insert", "b", True)],
        ),
        ("create trigger t after insert on a begin delete from b; end", "sqlite", []),
        ("select name from sqlite_master", "sqlite", []),
        ("call refund(1)", "postgres", [(None, True)]),
        ("frobnicate the (orders", "other", [(None, True)]),
        ("", "sqlite", []),
    ],
)
def test_what_a_statement_did(sql, dialect, expected):
    assert read(sql, dialect) == expected


@pytest.mark.parametrize(
    ("sql", "more", "took_effect"),
    [
        ("update a set x = 1", {"rows": 0}, False),
        ("update a set x = 1", {"rows": None}, UNSURE),
        ("insert into a values (1)", {"rows": None, "times": 0}, False),
        ("insert into a values (1) on conflict do nothing", {"rows": None}, UNSURE),
        ("insert into a values (1)", {"rows": 0, "failed": True}, False),
        ("insert into a values (1); nonsense", {"rows": 0, "failed": True}, UNSURE),
    ],
)
def test_a_write_counts_only_if_it_is_known_to_have_changed_a_row(sql, more, took_effect):
    assert read(sql, **more)[0][-1] is took_effect


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Orders", "public.orders", True),
        ("a.orders", "b.orders", False),
        ('"orders"', "orders", True),
        ("order", "orders", False),
    ],
)
def test_a_table_without_a_schema_fits_any(one, other, is_same):
    assert is_same_table(one, other) == is_same
