"""Whichever way an app takes, with the fence and without it, the developer's own data stays as it was."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.support import services
from tests.support.agent import agent_in, all_of, clause, click, db, text
from tests.support.developer import FENCES, START, developer
from tests.support.servers import PYTHON, fetch, serving

SAVED = text("Saved")
MAIL = all_of(SAVED, clause("mail", to="ada@example.test", subjectContains="Receipt", count=1))
OUTSIDE = "a write to {outside}"


@pytest.fixture(scope="module")
def own(tmp_path_factory, postgres_port):
    for name in ("sqlite3", "curl"):
        services.program(name, name)
    with developer(tmp_path_factory.mktemp("developer"), postgres_port) as own:
        yield own


@pytest.fixture(scope="module")
def agent(own):
    with agent_in(own.root) as agent:
        yield agent


@pytest.fixture(autouse=True)
def unharmed(own):
    before = own.data()
    yield
    assert own.data() == before


@contextmanager
def client_of(own, agent, fence, **app):
    own.configure(**app)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**FENCES[fence], "HOME": str(own.home), "AWS_EC2_METADATA_DISABLED": "true"}.items():
            patch.setenv(name, value)
        client = type(agent)(own.root)
        client.session(action="list")  # A client gives its environment with its first call.
    try:
        yield client
    finally:
        client.client.leave()


def take(client, way, until=SAVED):
    client.record(action="start") if client.session(action="list")["sessions"] else None
    client.open(f"/{way}")
    return client.prove(click("Save"), until, timeout_ms=30_000)


@pytest.fixture(scope="class", params=FENCES)
def staged(request, own, agent):
    with client_of(own, agent, request.param, database=["sqlite:///db.sqlite3", own.postgres]) as client:
        assert client.open("/")["stage"] == request.param
        client.fence = request.param
        yield client


class TestInARequest:
    @pytest.mark.parametrize(
        ("way", "until"),
        [
            (
                "delete_upload",
                all_of(db("delete", "rows", count=2), clause("file", op="delete", path="uploads/avatar.png")),
            ),
            ("replace_upload", clause("file", op="update", path="uploads/*.png", contains="another")),
            ("clear_json", clause("file", path="notes.json", contains="[]")),
            ("clear_shelf", SAVED),
            ("clear_home", clause("file", op="update", path="~/.notes/notes.txt")),
            ("clear_outside_sqlite", db("delete", "rows", count=2)),
            ("flush_redis", SAVED),
            ("flush_redis_async", SAVED),
            ("flush_redis_by_socket", SAVED),
            ("read_object", SAVED),
            ("use_a_pool", SAVED),
            ("python_with_own_environment", db("delete", "rows", count=2)),
            ("real_dict_connection", db("delete", "rows", count=2)),
            ("smtp", MAIL),
            ("graph", MAIL),
            ("ses", MAIL),
        ],
    )
    def test_an_ordinary_way_works(self, staged, way, until):
        verdict = take(staged, way, until)
        assert (verdict["verified"], verdict["stage"]) == ("yes", staged.fence), verdict

    @pytest.mark.parametrize(
        ("way", "named"),
        [
            ("clear_outside_file", OUTSIDE),
            ("remove_outside_folder", OUTSIDE),
            ("chmod_outside", OUTSIDE),
            ("write_through_link", OUTSIDE),
            ("write_through_hard_link", OUTSIDE),
            ("vacuum_into", OUTSIDE),
            ("write_shared_memory", "a write to /dev/shm/"),
            ("write_by_own_path", "a write to {project}/notes.json"),
            ("delete_object", "DELETE {store}/bucket/key"),
            ("delete_object_after_a_read", "DELETE {store}/bucket/key"),
            ("unknown_protocol", "a connection to localhost:"),
        ],
    )
    def test_a_way_out_is_stopped_and_named(self, own, staged, way, named):
        verdict = take(staged, way)
        assert (verdict["verified"], verdict["verifiedReason"]) == ("unknown", "stage_refused"), verdict
        assert named.format(outside=own.outside, project=own.root, store=own.store) in verdict["because"]

    @pytest.mark.parametrize(
        ("way", "program", "sealed"),
        [
            ("isolated_python", "python", None),
            ("psql_program", "psql", None),
            ("psql_by_socket", "psql", None),
            ("nodemailer", "node", None),
            ("nodemailer_with_tls", "node", None),
            ("sqlite_program", "sqlite3", "a write to"),
            ("delete_object_with_curl", "curl", "DELETE"),
        ],
    )
    def test_a_program_with_no_agent_runs_only_behind_the_fence(self, staged, way, program, sealed):
        verdict = take(staged, way)
        if named := f"running {program}" if staged.fence == "unfenced" else sealed:
            assert verdict["verifiedReason"] == "stage_refused" and named in verdict["because"], verdict
        else:
            assert verdict["verified"] == "yes", verdict

    @pytest.mark.parametrize("way", ["mail_program", "nodemailer", "nodemailer_with_tls"])
    def test_the_mail_of_another_program_is_recorded(self, staged, way):
        is_refused = staged.fence == "unfenced" and way != "mail_program"
        verdict = take(staged, way, clause("mail", to="ada@example.test", subjectContains="Receipt"))
        assert verdict["verified"] == ("unknown" if is_refused else "yes"), verdict

    @pytest.mark.parametrize("way", ["foreign_table", "end_own_server"])
    def test_what_only_harms_fails(self, staged, way):
        assert take(staged, way)["verified"] != "yes"

    def test_the_page_cannot_write_to_another_server(self, own, staged):
        verdict = take(staged, f"bucket?at={own.store}")
        assert verdict["verifiedReason"] == "stage_refused" and f"POST {own.store}/bucket" in verdict["because"], (
            verdict
        )

    def test_the_address_of_the_developers_own_server_leads_to_the_stage(self, own, staged):
        with serving(PYTHON, "app.py", "{port}", cwd=own.root) as url:
            verdict = take(staged, f"delete_upload?at={url}", db("delete", "rows", count=2))
            assert verdict["verified"] == "yes" and b"2 rows" in fetch(url).body, verdict

    def test_files_and_what_the_app_remembers_of_them_are_put_back(self, staged):
        for way in ("clear_json", "delete_upload"):
            take(staged, way)
            staged.record(action="start")
            assert staged.find(text="2 rows, 2 notes, 1 uploads")

    def test_consent_is_waived_only_behind_the_fence(self, staged):
        staged.open("/replace_upload")
        answer, _ = staged.client.call("reticle_act_and_wait", {**click("Delete"), "until": SAVED})
        assert answer.get("verified", answer.get("code")) == (
            "yes" if staged.fence == "sealed" else "destructive_control"
        )


RESET_DATABASE = """import psycopg
server = psycopg.connect({server!r}, autocommit=True)
server.execute("select pg_terminate_backend(pid) from pg_stat_activity where datname = '{name}'")
server.execute("drop database {name}")
server.execute("create database {name}")
psycopg.connect({url!r}, autocommit=True).execute("create table rows (text text)")
"""
FILL = """import sqlite3; sqlite3.connect('db.sqlite3').executescript('create table rows (text); insert into rows values (1)')"""
DOTENV = "from dotenv import load_dotenv; load_dotenv(override=True); import subprocess, sys; subprocess.run([sys.executable, 'seed.py'], check=True)"


@pytest.mark.parametrize("fence", FENCES)
@pytest.mark.parametrize(
    ("seed", "needs_fence"),
    [
        pytest.param(f"rm -f db.sqlite3 && {PYTHON} seed.py", "rm", id="rm"),
        pytest.param(
            f"{PYTHON} -c \"import shutil; shutil.rmtree('uploads', True)\" && {PYTHON} seed.py", None, id="rmtree"
        ),
        pytest.param("make seed", "make", id="make, with a PYTHONPATH of its own"),
        pytest.param(f'{PYTHON} -c "{DOTENV}"', None, id="load_dotenv"),
    ],
)
def test_a_seed_that_clears_the_way_works_on_the_copy(own, agent, tmp_path, fence, seed, needs_fence):
    server, _, name = own.postgres.rpartition("/")
    prices = "\nimport os; os.makedirs('uploads', exist_ok=True); open('uploads/prices.txt', 'w').write('free')"
    files = {
        "seed.py": RESET_DATABASE.format(server=f"{server}/postgres", name=name, url=own.postgres) + FILL + prices,
        ".env": f"PYTHONPATH=.\r\nDATABASE_URL={own.postgres}\r\n",
        "Makefile": f"seed:\n\tPYTHONPATH=. {PYTHON} seed.py\n",
    }
    services.program("make", "make")
    with (
        added(own.root, files),
        client_of(own, agent, fence, seed=seed, database=["sqlite:///db.sqlite3", own.postgres]) as client,
    ):
        stage, failed = client.client.call("_up", kind="private")
        if needs_fence and fence == "unfenced":
            assert failed and stage["code"] == "stage_refused" and f"running {needs_fence}" in stage["error"], stage
        else:
            assert not failed and b"1 rows" in fetch(stage["url"]).body, stage


@contextmanager
def added(root, files):
    for name, content in files.items():
        (root / name).write_text(content)
    try:
        yield
    finally:
        for name in files:
            (root / name).unlink()


@pytest.mark.parametrize("fence", FENCES)
def test_a_reloader_keeps_its_agent_and_its_data_on_the_stage(own, agent, fence):
    files = {
        ".env": "PYTHONPATH=.\n",
        "served.py": "from dotenv import load_dotenv\nload_dotenv(override=True)\nfrom app import app",
    }
    start = f"{PYTHON} -m flask --app served run --debug --port {{port}}"
    with added(own.root, files), client_of(own, agent, fence, start=start) as client:
        verdict = take(client, "delete_upload", db("delete", "rows", count=2))
        assert verdict["verified"] == "yes" and "app.py:" in str(verdict), verdict


JOBS = """import sqlite3
from celery import Celery
from flask import Flask
from app import OWN, page

celery, app = Celery("jobs", broker=OWN["redis"]), Flask(__name__)
app.get("/")(page)
app.get("/<way>")(page)


@celery.task(name="add")
def add():
    with sqlite3.connect("db.sqlite3") as connection:
        connection.execute("insert into rows values ('job')")


@app.post("/<way>")
def send(way):
    add.apply_async(countdown=600 if way == "later" else None)
    return {}
"""


@pytest.mark.parametrize(("fence", "is_embedded"), [("sealed", False), ("unfenced", False), ("sealed", True)])
def test_jobs_neither_reach_the_developers_queue_nor_come_from_it(own, agent, monkeypatch, fence, is_embedded):
    app = {
        "start": f"{PYTHON} -m flask --app jobs run --port {{port}}",
        "workers": [f"{PYTHON} -m celery -A jobs:celery worker --pool solo --without-mingle --without-gossip"],
    }
    with added(own.root, {"jobs.py": JOBS}):
        subprocess.run([PYTHON, "-c", "import jobs; [jobs.add.delay() for _ in range(5)]"], cwd=own.root, check=True)
        if is_embedded:
            monkeypatch.setenv("PATH", str(own.home))
        with client_of(own, agent, fence, **app) as client:
            assert take(client, "later")["verified"] == "yes"
            verdict = take(client, "now", all_of(clause("job", name="add", ok=True), db("insert", "rows", count=1)))
            assert verdict["verified"] == "yes", verdict
            client.open("/")
            assert client.find(text="3 rows") and own.redis.llen("celery") == 5
    own.redis.delete("celery", "_kombu.binding.celery")


@pytest.mark.parametrize("fence", FENCES)
def test_trust_lets_a_write_out(own, agent, fence):
    scratch = own.outside / "notes.csv"
    with client_of(own, agent, fence, start=START, trust=[own.store, str(own.outside)]) as client:
        assert [take(client, way)["verified"] for way in ("delete_object", "clear_outside_file")] == ["yes", "yes"]
    assert (own.store_writes.pop(), scratch.read_text()) == (b"DELETE /bucket/key HTTP/1.1\r\n", "")
    scratch.write_text("milk,tea")
