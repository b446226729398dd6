"""An app on a stage uses PostgreSQL as always, and the developer's server stays as it was."""

import asyncio
import threading
from contextlib import closing

import asyncpg
import psycopg
import psycopg2
import pytest

from reticle.host.errors import ToolError
from reticle.host.stage.resource import Address
from tests.support import postgres, services
from tests.support.postgres_stage import certificate, database, staged
from tests.support.servers import free_port, serving, wait_for

PASSWORD = "pä ss'ⅸ"
LOGINS = b"""
local all by_peer peer map=tests
hostssl all by_tls 127.0.0.1/32 scram-sha-256
host all by_tls 127.0.0.1/32 reject
host all by_md5 127.0.0.1/32 md5
host all by_text 127.0.0.1/32 password
host all by_scram,app 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 trust
host replication all 127.0.0.1/32 trust
local all all trust
"""
SHOP = """
create table notes (id serial primary key, text text); insert into notes (text) values ('mine');
create function make_role() returns void language plpgsql as $$ begin execute 'create role ' || 'made'; end $$;
create function export() returns int language sql as $$ select lo_export(lo_create(0), 'exported') $$;
create extension postgres_fdw; create extension dblink;
create server home foreign data wrapper postgres_fdw options (host '127.0.0.1', port '{port}', dbname 'shop');
create user mapping for public server home options (user 'postgres');
create foreign table far_notes (text text) server home options (table_name 'notes');
"""
NOTES = "select text from notes order by id"


@pytest.fixture(scope="module")
def server():
    services.require_postgres()
    files = {"pg_hba.conf": LOGINS, "pg_ident.conf": b"tests /.* by_peer", "postgresql.auto.conf": b"ssl = on\n"}
    with postgres.cluster(files | dict.fromkeys(["server.crt", "server.key"], certificate())) as server:
        password = PASSWORD.replace("'", "''")
        roles = [
            f"create role by_{way} login superuser password '{password}'" for way in ("scram", "tls", "text", "peer")
        ]
        roles += ["set password_encryption = md5", f"create role by_md5 login superuser password '{password}'"]
        server.run("postgres", "create role app login createdb password 'app'", *roles)
        server.run("postgres", "create database shop", "create database other", "create database mine owner app")
        server.run("shop", SHOP.format(port=server.port))
        for name, user in (("other", "postgres"), ("mine", "app")):
            server.run(
                name, "create table notes (id serial, text text); insert into notes (text) values ('mine')", user=user
            )
        before = server.dump()
        yield server
        assert server.dump() == before


@pytest.fixture(scope="module")
def shared(server, root):
    with staged(root, server.port, database(server, "shop")) as stage:
        yield stage


@pytest.fixture
def stage(shared):
    yield shared
    shared.stopped.clear()
    shared.reset()


def write_with_psycopg(stage):
    with stage.connect("shop") as app:
        with app.pipeline():
            app.cursor().executemany("insert into notes (text) values (%s) returning text", [["x" * 5000]] * 2000)
        with app.cursor().copy("copy notes (text) from stdin") as rows:
            rows.write("drop database shop;\n" * 50_000)
        assert len(app.execute("select * from notes").fetchall()) == 52_001
        app.execute("delete from notes where id > 1")
        app.execute("insert into notes (text) values (%s)", ["staged"])


def write_with_psycopg2(stage):
    with closing(psycopg2.connect(**stage.login("shop", sslmode="disable"))) as app, app:
        app.cursor().execute("insert into notes (text) values ('staged')")
        large = app.lobject()
        assert large.write(b"data") == 4
        large.unlink()


def write_with_asyncpg(stage):
    async def write():
        app = await asyncpg.connect(host="127.0.0.1", port=stage.port, user="postgres", database="shop")
        await app.copy_records_to_table("notes", records=[("staged",)], columns=["text"])
        await app.close()

    asyncio.run(write())


def write_with_psql(stage):
    assert stage.program("psql", "-X", "shop", "-c", "insert into notes (text) values ('staged')").returncode == 0


@pytest.mark.parametrize("write", [write_with_psycopg, write_with_psycopg2, write_with_asyncpg, write_with_psql])
def test_each_client_writes_to_the_copy(server, stage, write):
    write(stage)
    assert stage.run("shop", NOTES) == [("mine",), ("staged",)]
    assert server.run("shop", NOTES) == [("mine",)] and not stage.stopped


@pytest.mark.parametrize("way", ["scram", "md5", "text", "tls", "peer"])
def test_the_login_is_learnt_from_the_app(server, tmp_path, way):
    user = f"by_{way}"
    named = [] if way == "peer" else [database(server, "other", user)]
    with staged(tmp_path, server.port, *named) as stage:
        if way == "peer":
            stage.port = stage.lead_to(Address(server.socket))
        else:
            with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
                stage.connect("other", user=user, password="wrong")
        login = {"user": user, "password": PASSWORD, "sslmode": "require" if way == "tls" else "prefer"}
        assert stage.run("other", "delete from notes returning text, current_user", **login) == [("mine", user)]
        if way != "peer":
            with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
                stage.connect("other", user=user, password="wrong")
        stage.servers.check()


def test_a_socket_and_a_port_lead_to_one_copy(server, stage):
    stage.run("shop", "delete from notes")
    assert stage.run("shop", NOTES, port=stage.lead_to(Address(server.socket))) == []


@pytest.mark.parametrize("name", ["other", "postgres", "template1"])
def test_a_database_that_is_not_named_is_copied_too(server, stage, name):
    stage.run(name, "create table added ()")
    assert server.run(name, "select to_regclass('added')") == [(None,)]


def test_a_server_elsewhere_is_refused_before_it_is_reached(stage):
    with pytest.raises(psycopg.OperationalError, match=r"app\.database"):
        stage.connect("shop", port=stage.lead_to(Address("db.invalid", 5432)), sslmode="disable")
    assert stage.stopped == ["the database shop on db.invalid, which is not this machine"]


def test_a_query_can_be_cancelled(server, stage):
    def cancel():
        wait_for(lambda: server.run("postgres", "select pid from pg_stat_activity where wait_event = 'PgSleep'"))
        app.cancel_safe()

    with stage.connect("shop") as app, pytest.raises(psycopg.errors.QueryCanceled):
        threading.Thread(target=cancel).start()
        app.execute("select pg_sleep(50)")


EXISTS = "select count(*) from pg_database where datname = %s"
END_SESSIONS = """select pg_terminate_backend(pg_stat_activity.pid) from pg_stat_activity
    where pg_stat_activity.datname = '{}' and pid <> pg_backend_pid();"""


@pytest.mark.parametrize(("name", "login"), [("other", {}), ("mine", {"user": "app", "password": "app"})])
def test_a_seed_drops_and_creates_only_the_copy(server, tmp_path, name, login):
    with (
        staged(tmp_path, server.port, database(server, name, **login)) as stage,
        server.connect(name, login.get("user", "postgres")) as developer,
        stage.connect(name, **login) as app,
        stage.connect("template1", **login) as seed,
    ):

        def exists(each):
            return seed.execute(EXISTS, [each], prepare=True).fetchone() == (1,)

        assert exists(name) and not exists("fresh")
        assert seed.execute(END_SESSIONS.format(name)).fetchall()
        with pytest.raises(psycopg.OperationalError):
            app.execute("select 1")
        seed.execute("select pg_terminate_backend(%s)", [developer.info.backend_pid])
        seed.execute(f"do $$ begin perform pg_terminate_backend({developer.info.backend_pid}, 100); end $$")
        with pytest.raises(psycopg.errors.DuplicateDatabase, match=f'database "{name}" already exists'):
            seed.execute(f"create database {name}")

        seed.execute(f"create database fresh template = '{name}'")
        seed.execute(f'DROP DATABASE "{name}" WITH (FORCE);')
        assert exists("fresh") and not exists(name)
        with pytest.raises(psycopg.OperationalError, match=f'database "{name}" does not exist'):
            stage.connect(name, **login)
        seed.execute(f"alter database fresh rename to {name}")
        seed.execute(f"alter database {name} set timezone = 'Asia/Tokyo'")
        seed.execute(f"grant connect on database {name} to by_md5")
        about = "select current_database(), current_setting('timezone'), text from notes"
        assert stage.run(name, about, **login) == [(name, "Asia/Tokyo", "mine")]

        seed.execute(f"drop database {name}")
        seed.execute(f"CREATE DATABASE {name} ENCODING 'utf8' TEMPLATE template1")
        assert stage.run(name, "select to_regclass('notes')", **login) == [(None,)]
        assert developer.execute(NOTES).fetchall() == [("mine",)] and not stage.stopped
        assert not stage.reset() and stage.run(name, NOTES, **login) == [("mine",)]


def test_postgresqls_own_programs_see_the_apps_names(stage):
    dump = stage.program("pg_dump", "other").stdout
    assert "mine" in dump and "reticle" not in dump
    for command in (["dropdb", "other"], ["createdb", "other"], ["psql", "-X", "-vON_ERROR_STOP=1", "other"]):
        assert stage.program(*command, input=dump).stderr == ""
    assert stage.program("createdb", "fresh").returncode == 0
    listed = "\n" + stage.program("psql", "-XAt", "-c", r"\l+").stdout
    assert "\nother|" in listed and "\nfresh|" in listed and "\nshop|" in listed and "\nreticle_stage" not in listed
    tables = "select count(*) from information_schema.tables t where table_name = 'notes' and t.table_catalog = "
    assert stage.run("other", f"{tables} 'other'") == stage.run("other", f"{tables} current_database()") == [(1,)]


@pytest.mark.parametrize(
    ("statement", "what"),
    [
        ("create role made", "CREATE ROLE"),
        ("select 1; /* x */ ALTER USER app PASSWORD 'new'", "ALTER USER"),
        ("alter system set work_mem = '1MB'", "ALTER SYSTEM"),
        ("copy notes to '{folder}/copied'", "COPY TO a file"),
        ("copy (select 1) to program 'touch copied'", "COPY TO PROGRAM"),
        ("select lo_export(lo_create(0), 'exported')", "lo_export()"),
        ("select dblink_exec('port={port} dbname=shop', 'delete from notes')", "dblink_exec()"),
        ("create server again foreign data wrapper postgres_fdw", "CREATE SERVER"),
        ("update pg_database set datallowconn = false where datname = 'shop'", "a write to pg_database"),
        ("select pg_create_physical_replication_slot('slot')", "pg_create_physical_replication_slot()"),
        ("do $$ begin if true then create role made; end if; end $$", "CREATE ROLE"),
        ("select make_role()", "CREATE ROLE"),
        ("select export()", "lo_export()"),
        ("do $$ begin execute 'select lo_' || 'export(lo_create(0), ''exported'')'; end $$", "lo_export()"),
    ],
)
def test_what_would_reach_past_the_copy_is_refused_by_name(server, stage, statement, what):
    with stage.connect("shop") as app:
        with pytest.raises(psycopg.errors.InsufficientPrivilege) as raised:
            app.execute(statement.format(folder=server.folder, port=server.port))
        assert what in str(raised.value) and stage.stopped == [what]
        assert app.execute(NOTES).fetchall() == [("mine",)]


def test_a_refusal_keeps_a_pipeline_in_step(stage):
    with stage.connect("shop") as app:
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="lo_export"), app.pipeline():
            app.execute("delete from notes where id = %s", [1])
            app.execute("select lo_export(%s, %s)", [1, "exported"])
        assert app.execute(NOTES).fetchall() == [("mine",)]


def test_a_refusal_is_known_even_if_it_is_caught(stage):
    stage.run(
        "shop",
        "do $$ begin if not exists(select from pg_roles where rolname = 'app') then create role app; end if; end $$",
    )
    assert not stage.stopped
    stage.run("shop", "do $$ begin create role made; exception when others then null; end $$")
    assert stage.stopped == ["CREATE ROLE"]


def test_replication_is_refused(stage):
    with pytest.raises(psycopg.OperationalError, match="replication"):
        stage.connect("shop", replication="database", sslmode="disable")
    assert stage.stopped == ["a replication connection"]


def test_the_copy_keeps_no_foreign_server(stage):
    assert stage.run("shop", "select count(*) from pg_foreign_server") == [(0,)]
    with pytest.raises(psycopg.errors.UndefinedTable):
        stage.run("shop", "insert into far_notes values ('staged')")
    assert stage.stopped == ["a use of far_notes"]


@pytest.mark.parametrize("is_reachable", [True, False])
def test_pgbouncer_in_front(server, tmp_path, is_reachable):
    bouncer, port = services.program("pgbouncer", "pgbouncer"), free_port()
    # Only the pooler knows the server's password, unless it is the app's too.
    password = "app" if is_reachable else "pooled"
    (tmp_path / "users").write_text(f'"app" "{password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\nalias = host=127.0.0.1 port={server.port} dbname=mine user=app password=app\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = transaction\n"
        "auth_type = scram-sha-256\nauth_file = users\n"
    )
    tmp_path.chmod(0o755)
    named = database(server, "alias", "app", password=password, port=port)
    with serving(bouncer, *(["-u", server.owner] if server.owner else []), "pgbouncer.ini", cwd=tmp_path, port=port):
        if is_reachable:
            with staged(tmp_path, port, named) as stage:
                assert stage.run("alias", "delete from notes returning text", user="app", password="app") == [("mine",)]
                assert stage.reset()
        else:
            with pytest.raises(ToolError, match="connection pooler"), staged(tmp_path, port, named):
                pass
    assert server.run("mine", NOTES) == [("mine",)]
