"""A stage's copy is the same as its original, a reset puts all of it back, and a dead server is named."""

import asyncio
import itertools
import random
import subprocess
from contextlib import nullcontext
from datetime import date

import psycopg
import pytest

from reticle.host.errors import ToolError
from reticle.host.rows import postgres as row_reader
from reticle.host.rows.pairing import UnreadableError
from reticle.host.stage.kept.dumps import read_dump
from reticle.host.stage.postgres import health, kept, programs
from reticle.host.stage.postgres.copy import MOST_ROWS_MOVED
from reticle.host.stage.postgres.servers import name_prefix
from tests.support import postgres, services
from tests.support.postgres_stage import database, staged
from tests.support.servers import free_port

_numbers = itertools.count()


@pytest.fixture(scope="module")
def server():
    services.require_postgres()
    with postgres.cluster() as server:
        server.run("postgres", "create role app login createdb")
        yield server


def original(server, *statements, options="", user="postgres"):
    server.run("postgres", f"create database {(name := f'shop_{next(_numbers)}')} {options}")
    server.run(name, *(each.format(name=name) for each in statements), user=user)
    return name


def copies_for(server, project):
    return server.run("postgres", f"select datname from pg_database where datname ^@ '{name_prefix(project)}'")


EDITS = [
    "update notes set text = text where id % 7 = {}",
    "update notes set text = 'new' where id = 1 + {}",
    "delete from notes where id % 11 = {}",
    "insert into notes (text) values (repeat('y', 30 * {}))",
]


@pytest.mark.parametrize(
    ("count", "gaps", "keeps_order"),
    [(8, False, True), (600, False, True), (600, True, True), (MOST_ROWS_MOVED + 500, False, False)],
    ids=["one page", "many pages", "with gaps", "too long to move"],
)
def test_rows_come_back_in_their_order(server, root, count, gaps, keeps_order):
    choices = random.Random(count)
    name = original(
        server,
        "create table notes (id serial primary key, text text)",
        f"insert into notes (text) select repeat('x', i % 90) from generate_series(1, {count}) i",
        f"delete from notes where {gaps} and id % 5 = 0",
        "vacuum",
    )
    with staged(root, server.port, database(server, name)) as stage, stage.connect(name) as app:

        def rows():
            return (list if keeps_order else sorted)(app.execute("select * from notes").fetchall())

        scenes = [(None, rows())]
        for nth in range(15):
            for edit in choices.sample(EDITS, 2):
                app.execute(edit.format(choices.randrange(7)))
            scenes += [(stage.wait(stage.servers.save()), rows())] if nth % 5 == 0 else []
            state, wanted = choices.choice(scenes)
            assert stage.reset(state) and rows() == wanted


AWKWARD = """
create table notes (id serial primary key, text text); insert into notes (text) values ('a'), ('B'), ('c');
create table secrets (owner text, note int references notes); insert into secrets values ('app', 1), ('else', 2);
alter table secrets enable row level security, force row level security;
create policy own on secrets using (owner = current_user);
alter database {name} set search_path = "$user", public, "Odd, one";
alter role app in database {name} set work_mem = '7MB';
"""
BY_THE_ADMINISTRATOR = """
create extension pg_stat_statements; create extension pg_trgm; create extension postgres_fdw;
create server home foreign data wrapper postgres_fdw; create foreign table far (id int) server home;
create view near as select * from far; grant all on near to app;
"""
ABOUT = """select (select array_agg(text order by text) from notes), (select count(*) from secrets), 'a' <-> 'b',
    current_setting('search_path'), current_setting('work_mem'), datcollate, encoding, datdba
    from pg_database where datname = current_database()"""


@pytest.mark.parametrize("maker", ["app", "postgres"])
@pytest.mark.parametrize("is_in_use", [False, True], ids=["idle", "in use"])
def test_the_copy_is_the_same_as_the_original(server, root, maker, is_in_use):
    options = "owner app template template0 locale_provider icu icu_locale 'sv' locale 'C' encoding 'LATIN1'"
    name = original(server, AWKWARD, options=options, user="app")
    server.run(name, BY_THE_ADMINISTRATOR)
    with (
        server.connect(name) if is_in_use else nullcontext(),
        staged(root, server.port, database(server, name, maker)) as stage,
    ):
        assert stage.run(name, ABOUT, user="app") == server.run(name, ABOUT, user="app")
        for query in ("select * from secrets", "select relforcerowsecurity from pg_class where relname = 'secrets'"):
            assert stage.run(name, query) == server.run(name, query) != [(False,)]
        assert stage.run(name, "select count(*) from pg_foreign_server") == [(0,)]
        with pytest.raises(psycopg.errors.UndefinedTable):
            stage.run(name, "select * from near")
        assert stage.stopped == ["a use of near"]


def test_an_older_pg_dump_is_named(server, tmp_path, monkeypatch):
    (old := tmp_path / "pg_dump").write_text("#!/bin/sh\necho 'pg_dump (PostgreSQL) 9.6.1'")
    old.chmod(0o755)
    name, installed = original(server, "create table notes ()"), programs.installed_folders()
    with server.connect(name):
        monkeypatch.setattr(programs, "installed_folders", lambda: [tmp_path, *installed])
        with staged(tmp_path, server.port, database(server, name)) as stage:
            assert stage.run(name, "select * from notes") == []
        monkeypatch.setattr(programs, "installed_folders", lambda: [tmp_path])
        with (
            pytest.raises(ToolError, match="the newest here is version 9"),
            staged(tmp_path, server.port, database(server, name)),
        ):
            pass
    assert copies_for(server, tmp_path) == []


STATEFUL = """
create table notes (id serial primary key, text text); insert into notes (text) values ('first');
create table plain (text text); create table audit (text text); create table watched (text text);
create materialized view counted as select count(*) from plain; create unique index on counted (count);
create function audit() returns trigger language plpgsql as $$ begin insert into public.audit values (tg_op); return null; end $$;
create trigger audit after insert or delete on watched for each row execute function audit();
alter table watched enable always trigger audit;
create sequence tickets; alter sequence tickets restart 100; select lo_from_bytea(4242, 'kept');
"""


@pytest.fixture(scope="module", params=["postgres", "app"])
def stateful(request, server, root):
    name = original(server, STATEFUL, options="owner app", user="app")
    with staged(root, server.port, database(server, name, request.param)) as stage:
        yield stage, name


@pytest.mark.parametrize(
    ("change", "keeps_the_copy"),
    [
        ("insert into notes (text) values ('new'); create temporary table scratch (id serial primary key)", True),
        ("select nextval('tickets')", True),
        ("alter sequence notes_id_seq restart 50", False),
        ("insert into plain values ('new'); refresh materialized view concurrently counted", False),
        ("select lo_from_bytea(0, 'new')", False),
        ("select lo_put(4242, 0, 'edit')", False),
        ("insert into watched values ('new')", False),
        ("alter table notes alter text set default 'new'", False),
    ],
)
def test_a_reset_puts_all_back(server, stateful, change, keeps_the_copy):
    stage, name = stateful

    def dump():
        command = [postgres.program("pg_dump"), "-h", server.folder, "-p", str(server.port), "-U", "postgres"]
        output = subprocess.run([*command, stage.servers.databases[0].name], capture_output=True, check=True).stdout
        return [line for line in output.splitlines() if b"restrict " not in line]

    before = dump()
    with stage.connect(name, user="app") as app:
        app.execute(change)
        assert stage.reset() == keeps_the_copy
    assert dump() == before
    assert stage.run(name, "select * from counted") == [(0,)]


def test_a_server_that_is_down_is_named(server, root):
    down = database(server, "shop", port=free_port())
    with pytest.raises(ToolError, match="is down: nothing listens"), staged(root, down.port, down):
        pass


def test_a_server_that_dies_is_named_before_the_app_hears_of_it(server, root):
    name = original(server, "create table notes ()")
    with staged(root, server.port, database(server, name)) as stage, stage.connect(name) as app:
        stage.servers.check()
        server.stop()
        try:
            with pytest.raises(psycopg.OperationalError):
                app.execute("select 1")
            for attempt in (stage.servers.check, stage.reset):
                with pytest.raises(ToolError, match="is down"):
                    attempt()
        finally:
            server.start()
        stage.reset()
        stage.servers.check()
        assert stage.run(name, "select * from notes") == []


def test_nothing_waits_for_a_frozen_server(server, tmp_path, monkeypatch):
    monkeypatch.setattr(row_reader, "_ANSWER_SECONDS", 1)
    name = original(server, "create table notes ()")
    with staged(tmp_path, server.port, database(server, name)) as stage, stage.connect(name) as app:
        reader = row_reader.PostgresReader(stage.servers.databases[0])
        stage.wait(reader.mark(False))
        monkeypatch.setattr(health, "ANSWER_SECONDS", 0.5)
        with server.frozen():
            resetting = asyncio.run_coroutine_threadsafe(stage.servers.restore(None), stage.loop)
            with pytest.raises(UnreadableError, match="has not answered"):
                stage.wait(reader.version())
            stage.wait(reader.close())
            with pytest.raises(psycopg.OperationalError):
                app.execute("select 1")
            for attempt in (resetting.result, stage.servers.check):
                with pytest.raises(ToolError, match="has not answered"):
                    attempt()
            stage.wait(stage.servers.drop())
        monkeypatch.undo()
        stage.wait(stage.servers.prepare())
        assert copies_for(server, tmp_path) == [(stage.servers.databases[0].name,)]


KEPT = r"""create schema "my shop"; create type mood as enum ('glad', 'sad');
    create table "my shop".notes (id int generated always as identity primary key, text text, data bytea, tags int[],
        mood mood, about jsonb, at timestamptz, size float8, is_new bool, twice int generated always as (id * 2) stored);
    insert into "my shop".notes (text, data, tags, mood, about, at, size, is_new)
        values (E'a\tb\n\\N é', '\x00ff', array[1, 2], 'sad', '[1]', '2020-01-02', 0.1, true), (null, '', null, null, 'null', null, 'nan', false);
    create table uses (note int references "my shop".notes) partition by list (note);
    create table first_uses partition of uses for values in (1); insert into uses values (1);
    create materialized view counts as select count(*) from uses;
    create function refuse() returns trigger language plpgsql as $$ begin raise 'No'; end $$;
    create trigger closed before insert on first_uses for each row execute function refuse();
    create table hidden as select 1 as id; alter table hidden enable row level security, force row level security"""


@pytest.mark.parametrize("user", ["postgres", "app"])
def test_kept_data_comes_back_whole_whatever_became_of_the_original(server, tmp_path, user):
    name, file = original(server, KEPT, options=f"owner {user}", user=user), tmp_path / "shop.jsonl"
    queries = [
        'select n::text from "my shop".notes n',
        "table uses",
        "table counts",
        "select nextval('\"my shop\".notes_id_seq')",
    ]
    with staged(tmp_path, server.port, database(server, name, user)) as stage:
        stage.wait(kept.write_dump(stage.servers.copies[name], name, file))
        before = [stage.run(name, each, user=user) for each in queries]
    server.run("postgres", f"drop database {name} with (force)")

    def fill(own):
        return kept.load_dump(file, read_dump(file), own)

    with staged(tmp_path, server.port, database(server, name, user), filler=fill) as stage:
        assert [stage.run(name, each, user=user) for each in queries] == before
        assert stage.run(name, "alter table hidden disable row level security", "table hidden", user=user) == [(1,)]
    file.write_text(file.read_text() + '{"sql": "drop database postgres"}')
    with (
        pytest.raises(ToolError, match="did not take it"),
        staged(tmp_path, server.port, database(server, name, user), filler=fill),
    ):
        pass
    assert not copies_for(server, tmp_path)


def test_a_copy_reads_the_stages_clock_in_statements_and_in_what_it_has_stored(server, tmp_path):
    stored = """create table notes (made timestamptz default now(), day date default current_date, edited timestamptz);
        create function stamp() returns trigger language plpgsql as $$ begin new.edited := current_timestamp; return new; end $$;
        create trigger stamps before insert on notes for each row execute function stamp();
        create view today as select localtimestamp(0) as at"""
    name, days = original(server, stored, options="owner app", user="app"), [-400]
    asked = """select made::date, day, edited::date, at::date, pg_catalog.now()::date, clock_timestamp()::date,
        current_timestamp(3)::date, later::date from notes, today, more"""
    with staged(
        tmp_path, server.port, database(server, name, "app"), clock_offset=lambda: days[0] * 86_400_000
    ) as stage:
        for days[0] in (-400, -30):
            stage.reset()
            more = "create table more (later timestamp default CURRENT_TIMESTAMP); insert into more default values"
            [row] = stage.run(name, more, "insert into notes default values", asked, user="app")
            assert len(set(row)) == 1 and abs((row[0] - date.today()).days - days[0]) <= 1
        days[0] = 0
        assert not stage.reset()
        days[0] = -7
        assert stage.reset() and stage.run(name, "select 'now()', now() < 'now'", user="app") == [("now()", True)]
