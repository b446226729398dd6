"""Which SQL the relay to PostgreSQL passes on, redirects or refuses."""

import pytest

from reticle.host.stage.postgres.relay import wire
from reticle.host.stage.postgres.relay.names import real_name
from reticle.host.stage.postgres.relay.refusals import MARK
from reticle.host.stage.postgres.relay.session import Session
from reticle.host.stage.postgres.relay.statements import Rewriter, is_ordinary

PREFIX = "reticle_stage_0_0_"


def do(body):
    return f"do $$ begin {body}; end $$"


@pytest.mark.parametrize(
    "sql",
    [
        "select 'drop database shop; create role x' -- ; alter system",
        "/* a /* nested */ ; create role x */ select 1",
        r"select e'\'; create role x; --', $a$; create role x $$ $a$",
        'create table "role" (dblink text, database text); insert into dblink (a) values (1)',
        "grant select on all tables in schema public to app",
        "alter default privileges grant select on tables to app",
        "copy (select a from t) to stdout",
        "copy t (a) from '/srv/rows.csv'",
        "drop server if exists home cascade",
        "create extension if not exists postgres_fdw",
        "create table t (owner text default current_database())",
        do("raise exception 'create user failed'"),
        do("insert into log values ('create user')"),
        do("execute 'grant select on ' || name || ' to ' || quote_ident(who)"),
        do("execute format('alter database %I set timezone to utc', current_database())"),
        do("execute 'alter database ' || quote_ident(current_database()) || ' set timezone to utc'"),
    ],
)
def test_what_stays_within_the_database_is_not_changed(sql):
    assert Rewriter(PREFIX).rewrite(sql) == sql


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("DROP DATABASE IF EXISTS Shop WITH (FORCE)", ["shop"]),
        ('drop/**/database"My ""Shop"""', ['My "Shop"']),
        ("create database a with owner = app template = 'shop'", ["a", "shop"]),
        ("create database template template template0", ["template"]),
        ("alter database a rename to shop", ["a", "shop"]),
        ("alter role app in database shop set work_mem = 64", ["shop"]),
        ("revoke connect on database a, shop from public", ["a", "shop"]),
        (f"create database {'x' * 70}", ["x" * 63]),
        (do("if true then alter database shop set jit = off; end if"), ["shop"]),
    ],
)
def test_a_databases_name_becomes_its_copys(sql, names):
    text = (rewriter := Rewriter(PREFIX)).rewrite(sql)
    assert rewriter.claimed == names and not is_ordinary(sql.encode())
    assert "shop" not in text.lower() and all(real_name(PREFIX, name) in text for name in names)


@pytest.mark.parametrize(
    ("sql", "what"),
    [
        ("select 1;drop user app", "DROP USER"),
        ("alter role app set work_mem = 64", "ALTER ROLE"),
        ("grant admins to app", "GRANT of a role"),
        ("grant create on tablespace fast to app", "GRANT ON TABLESPACE"),
        ("create tablespace fast location '/srv'", "CREATE TABLESPACE"),
        ("drop owned by app", "DROP OWNED"),
        ("prepare transaction 'a'", "PREPARE TRANSACTION"),
        ("copy t from program 'ls'", "COPY FROM PROGRAM"),
        ("create subscription s connection '' publication p", "CREATE SUBSCRIPTION"),
        ("create user mapping for app server home", "CREATE USER MAPPING"),
        ("import foreign schema a from server home into b", "IMPORT FOREIGN SCHEMA"),
        ('create extension if not exists "dblink"', "CREATE EXTENSION dblink"),
        ('SELECT pg_catalog."lo_export"(1, 2)', "lo_export()"),
        ("with gone as (delete from only pg_catalog.pg_authid returning 1) select 1", "a write to pg_authid"),
        ('drop database U&"shop"', "DROP of a database whose name it cannot read"),
        ("do language plpython3u $$ pass $$", "code in plpython3u"),
        ("do 'begin create role a password ''b''; end'", "CREATE ROLE"),
        (do("execute 'create ' || 'role ' || name"), "CREATE ROLE"),
        (do("execute 'grant ' || quote_ident(a) || ' to ' || b"), "GRANT of a role"),
        (do("query := format('drop role %I', name); execute query"), "DROP ROLE"),
        (do("execute 'alter database ' || name || ' set jit = off'"), "ALTER of a database, in a statement"),
        (do("execute 'select pg_terminate_backend(1)'"), "pg_terminate_backend()"),
        (do("perform dblink_connect('home')"), "dblink_connect()"),
        ("create procedure p() language plpgsql as $$ begin copy t to '/srv/t'; end $$", "COPY TO a file"),
    ],
)
def test_what_reaches_past_the_database_raises_instead(sql, what):
    assert MARK + what in Rewriter(PREFIX).rewrite(sql) and not is_ordinary(sql.encode())


@pytest.mark.parametrize(("setting", "is_refused"), [(b"on", False), (b"off", True)])
@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_a_query_is_read_as_the_server_would_however_it_arrives(setting, is_refused, piece):
    class Host:
        def ask(self, *_, **__):
            pass

    session = Session(Host(), {"prefix": PREFIX, "names": {}, "columns": {}, "left_out": [], "holds_clock": False})
    session.from_server(wire.message(b"S", b"standard_conforming_strings\0" + setting + b"\0"))
    sent = wire.message(b"Q", rb"select 'it\'s'; create role a; --'" + b"\0") + wire.message(b"S", b"")
    passed = b"".join(session.from_client(sent[at : at + piece]) for at in range(0, len(sent), piece))
    assert MARK.encode() in passed if is_refused else passed == sent
