"""The data that a suite is accepted on: what is kept, what is shared of it, and what a damaged file says."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.contrib.auth.hashers import MD5PasswordHasher, PBKDF2PasswordHasher
from werkzeug.security import check_password_hash, generate_password_hash

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.flows.model import Flow
from reticle.host.settings import App, Redact
from reticle.host.stage.kept.data_files import data_files
from reticle.host.stage.kept.restoring import Restorer
from reticle.host.stage.kept.sharing import share
from reticle.host.stage.kept.store import DataStore, Index
from reticle.host.stage.layout import Layout
from reticle.host.tools.seeding import logins_of
from tests.support.surface import RELEASED

KEY, PASSWORD, VARIABLE = "9944b09199c62bcf9418ad846dd0e4bbdfc6ee4b", "correct-horse", "RETICLE_SECRET_PASSWORD"


def keep(root, script, files=()):
    store = DataStore(Project(root))
    with store.writing(store.private, Index(format=1, sqlite={"app.db": "1-app.sqlite3"})) as kept:
        with closing(sqlite3.connect(kept.folder / "1-app.sqlite3")) as connection:
            connection.executescript(script)
        for name, data in dict(files).items():
            (kept.files_folder / name).parent.mkdir(parents=True, exist_ok=True)
            (kept.files_folder / name).write_bytes(data)
    return store.load()


def shared(root, script, files=(), env=None, logins=None):
    return share(Project(root), keep(root, script, files), Redact(), env or {}, logins or {})


def on_stage(root, *queries, **env):
    restorer = Restorer(DataStore(Project(root)).load(), Layout(root, root, root / "slot", root / "logs"), env)
    [fill] = restorer.sqlite().values()
    fill(root / "slot" / "app.db")
    with closing(sqlite3.connect(root / "slot" / "app.db")) as connection:
        return [connection.execute(each).fetchall() for each in queries]


def for_git(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    names = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", ".reticle"], cwd=root, text=True)
    return {name: (root / name).read_bytes() for name in names.split()}


@pytest.mark.parametrize(
    ("name", "is_data"),
    [
        *(
            (each, True)
            for each in ("media/a.png", "uploads/page.html", "shop/static/uploads/a.png", "data/notes.json")
        ),
        *((each, True) for each in ("notes.json", "var/exports/a.csv")),
        *(
            (each, False)
            for each in ("media/tracked.png", "uploads/views.py", "dist/app.js", "build/static/media/a.png")
        ),
        *((each, False) for each in ("instance/config.py", "instance/.env", "data/app.log", "data/db.sqlite3-wal")),
        *((each, False) for each in ("storage/not-ignored.json", "webpack-stats.json", "notes.json.example")),
    ],
)
def test_which_files_are_data(tmp_path, name, is_data):
    (tmp_path / "media").mkdir()
    (tmp_path / "media" / "tracked.png").touch()
    (tmp_path / ".gitignore").write_text("data\ninstance\ndist\nbuild\nshop/static/uploads\nwebpack-stats.json\n")
    subprocess.run("git init -q && git add media", shell=True, cwd=tmp_path, check=True)
    assert data_files(tmp_path, [name], ["notes.json", "./var/exports/"]) == ({name} if is_data else set())


@pytest.mark.parametrize("path", ["/var/files", "../files", "."])
def test_data_is_named_within_the_project(path):
    with pytest.raises(ValueError, match="within the project"):
        App(data=path)


def test_git_sees_only_what_was_shared(tmp_path):
    (tmp_path / ".gitignore").write_text("media/\n*.json\n")
    keep(tmp_path, "create table notes (text)", {"media/a.png": b"\0"})
    assert list(for_git(tmp_path)) == [".reticle/.gitignore"]
    shared(tmp_path, "create table notes (text)", {"media/a.png": b"\0"})
    assert {".reticle/seed/index.json", ".reticle/seed/files/media/a.png"} < for_git(tmp_path).keys()
    assert not any("data/" in name or "replaced" in name for name in for_git(tmp_path))


def test_a_shared_database_is_the_same_as_its_original(tmp_path):
    script = """pragma user_version = 7;
        create table "a ""b" (id integer primary key autoincrement, data blob, size real, twice as (size * 2), text);
        insert into "a ""b" (data, size, text) values (x'00ff', 0.1, 'é' || char(10, 8232)), (null, 9e999, 5), (1, 1, 1);
        delete from "a ""b" where id = 3;
        create table tags (name primary key) without rowid; create table plain (name); create index named on plain (name);
        insert into tags values ('x'); insert into plain (rowid, name) values (9, 'b'), (12, 'a');
        create virtual table found using fts5(text); insert into found values ('green tea');
        create view every as select * from plain;
        create trigger logs after insert on plain begin insert into tags values (new.name); end;"""
    queries = [
        'select * from "a ""b"',
        "select * from sqlite_sequence",
        "select rowid, * from plain",
        "pragma user_version",
    ]
    queries += ["select * from tags", "select * from found('tea')", "select name, sql from sqlite_master order by 1"]
    keep(tmp_path, script)
    original = on_stage(tmp_path, *queries)
    assert shared(tmp_path, script) == {} and on_stage(tmp_path, *queries) == original


@pytest.mark.parametrize(
    ("table", "column", "value", "is_secret"),
    [
        ("django_session", "data", "anything at all", True),
        ("authtoken_token", "key", KEY, True),
        ("tickets", "secret_key", "3f2b8c1e-7a4d-4e0b-9c55-0d1f6a7b8c9d", True),
        ("queues", "email_box_pass", "hunter2", True),
        ("users", "pw", "hunter2", True),
        ("users", "hashed", "$2b$12$" + "a" * 53, True),
        ("checks", "ping_key", "x7k2mq9d0w3n5b8v1c4z6a", True),
        ("notes", "text", "Use sk_live_abcdef123456 to pay", True),
        ("channels", "value", '{"url": "x", "api_key": "hunter2"}', True),
        ("links", "url", "postgres://ada:hunter2@db/shop", True),
        ("cards", "pin", 482913, True),
        ("devices", "secret", b"hunter2", True),
        ("tokens", "token_type", "bearer", False),
        ("tokens", "token_expires", "2026-01-02 03:04:05.678901+00", False),
        ("talks", "session_id", 4821, False),
        ("sessions", "title", "The opening talk", False),
        ("django_migrations", "name", "0008_alter_user_password_length", False),
        ("pages", "key", "home", False),
        ("users", "email", "ada@lovelace.org", False),
    ],
)
def test_no_secret_is_shared_and_all_else_is(tmp_path, table, column, value, is_secret):
    spelt = f"x'{value.hex()}'" if isinstance(value, bytes) else repr(value)
    report = shared(tmp_path, f"create table {table} ({column}); insert into {table} values ({spelt})")
    committed = b"".join(for_git(tmp_path).values()).decode()
    text = value.hex() if isinstance(value, bytes) else json.dumps(value).strip('"')
    assert (text not in committed) == ("replaced" in report) == is_secret and "hunter2" not in committed


def test_a_replaced_key_still_joins_its_tables(tmp_path):
    script = f"""create table api_tokens (key primary key); create table uses (by, note);
        insert into api_tokens values ('{KEY}'); insert into uses values ('{KEY}', 'with {KEY}.')"""
    shared(tmp_path, script)
    [[(key, note)]] = on_stage(tmp_path, "select key, note from api_tokens join uses on by = key")
    assert key != KEY and len(bytes.fromhex(key)) == 20 and note == f"with {key}."


def test_a_key_in_the_schema_is_not_shared(tmp_path):
    report = shared(tmp_path, "create table calls (by default 'sk_live_abcdef123456')")
    assert report == {"replaced": {"the schema": 1}} and b"sk_live" not in b"".join(for_git(tmp_path).values())


def test_a_file_with_a_secret_is_left_out(tmp_path):
    files = {"data/secretkey.txt": b"x", "media/a.txt": b"api_key=hunter2-hunter2", "media/b.txt": b"Tea"}
    assert shared(tmp_path, "", files) == {"leftOut": ["data/secretkey.txt", "media/a.txt"]}
    assert list(DataStore(Project(tmp_path)).load().files()) == ["media/b.txt"]


def werkzeug(method):
    return lambda password: generate_password_hash(password, method), check_password_hash


def django(hasher, *more):
    return lambda password: hasher.encode(
        password, "salt", *more
    ), lambda made, password: "$" in made and hasher.verify(password, made)


@pytest.mark.parametrize(
    ("make", "fits"),
    [
        werkzeug("scrypt:1024:8:1"),
        werkzeug("pbkdf2:sha256:20"),
        django(PBKDF2PasswordHasher(), 20),
        django(MD5PasswordHasher()),
        (str, str.__eq__),
    ],
)
def test_in_a_clone_a_user_has_the_password_that_the_flows_type(tmp_path, make, fits):
    hashes = [make(PASSWORD), make("another-horse")]
    script = (
        f"create table users (name, password); insert into users values ('Ada', '{hashes[0]}'), ('Bob', '{hashes[1]}')"
    )
    env, logins = (
        {VARIABLE: PASSWORD, f"{VARIABLE}_2": "wrong"},
        {"ada": [f"{VARIABLE}_2", VARIABLE], "bob": [VARIABLE]},
    )
    assert shared(tmp_path, script, env=env, logins=logins)["variables"] == [VARIABLE]
    assert not any(each.encode() in b"".join(for_git(tmp_path).values()) for each in hashes)
    assert on_stage(tmp_path, "select password from users") == [[(each,) for each in hashes]]
    shutil.rmtree(tmp_path / ".reticle" / "hashes")
    [[(ada,), (bob,)]] = on_stage(tmp_path, "select password from users", **{VARIABLE: "in-ci"})
    assert fits(ada, "in-ci") and not fits(bob, "in-ci")


@pytest.fixture
def sample(tmp_path):
    shutil.copytree(RELEASED / "seed-v1", tmp_path / ".reticle" / "seed")
    return tmp_path / ".reticle" / "seed"


@pytest.mark.parametrize("edit", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")])
def test_format_1_opens_whole(tmp_path, sample, edit):
    for file in sample.glob("*.json*"):
        file.write_bytes(edit(file.read_bytes()))
    assert on_stage(tmp_path, "select * from users", **{VARIABLE: "tea"}) == [[(1, "Ada", "tea", b"\0\xff")]]
    assert list(DataStore(Project(tmp_path)).load().files()) == ["media/note.txt"]


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("index.json", b'"format": 1', b'"format": 2', "format 2"),
        ("index.json", b'"format"', b"format", "index.json"),
        ("index.json", b"1-app.jsonl", b"../../app.db", "sqlite"),
        ("index.json", b"1-app.jsonl", b"2-app.jsonl", "it is missing"),
        ("1-app.jsonl", b'[1, "Ada"', b"[1", "line 3"),
        ("1-app.jsonl", b"[1,", b"<<<<<<< HEAD\n[1,", "merge conflict"),
        ("1-app.jsonl", b"Ada", b"Ad\xe9", "UTF-8"),
        ("1-app.jsonl", b"00ff", b"zz", "line 3"),
        ("1-app.jsonl", b"CREATE", b"CRATE", "syntax error"),
        ("1-app.jsonl", b'{"sql"', b'{"sql": "attach \':memory:\' as other"}\n{"sql"', "not authorized"),
    ],
)
def test_a_damaged_file_says_what_to_do(tmp_path, sample, file, old, new, said):
    (sample / file).write_bytes((sample / file).read_bytes().replace(old, new))
    with pytest.raises(ToolError, match=said) as caught:
        on_stage(tmp_path)
    assert caught.value.code == "data_invalid" and caught.value.recovery


def test_a_login_that_has_only_a_password_gets_its_variable(tmp_path):
    steps = [{"tool": "reticle_act", "anchor": {"kind": "testid", "value": "code"}, "action": "fill", "args": {"value": "{{env.RETICLE_SECRET_CODE}}"}}]  # fmt: skip
    logins = logins_of([Flow.model_validate({"version": 1, "name": "log-in", "createdAt": 0, "steps": steps})])
    script = f"create table rooms (name, password); insert into rooms values ('Hall', '{werkzeug('pbkdf2:sha256:9')[0]('tea')}')"
    assert shared(tmp_path, script, logins=logins)["variables"] == ["RETICLE_SECRET_CODE"]
    shutil.rmtree(tmp_path / ".reticle" / "hashes")
    [[(unknown,)]] = on_stage(tmp_path, "select password from rooms")
    assert unknown.startswith("pbkdf2:") and not check_password_hash(unknown, "")
