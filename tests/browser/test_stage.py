"""The stage: flows on the same data each time, and the developer's own never written."""

import json
import os
import signal
import subprocess
import textwrap
from contextlib import closing

import psutil
import pytest

from tests.support import services
from tests.support.agent import agent_in, all_of, clause, cli, click, db, text
from tests.support.back_end import CHARGE, RECEIPT, SAVED, save_at, surroundings, worker
from tests.support.developer import FENCES, stage_output
from tests.support.ledger import START, Ledger
from tests.support.servers import PYTHON, fetch, is_listening, wait_for
from tests.support.shop import Shop

FOURTH = db("insert", "orders", values={"id": 4}, count=1)
RETICLE = [PYTHON, "-m", "reticle.host"]


def with_flows(ledger):
    ledger.flow("a-order", "/order", all_of(FOURTH, text("3 orders for a guest")))
    ledger.flow("b-leave", "/leave", db("delete", "orders", count=2), button="Delete")
    ledger.flow("c-join", "/join", db("insert", "users"))
    ledger.flow("d-member", "/order", all_of(FOURTH, text("3 orders for cy")), needs=["c-join"])
    ledger.flow(
        "e-again",
        "/order",
        all_of(db("insert", "orders", values={"id": 5}), text("4 orders for cy")),
        needs=["d-member"],
    )
    ledger.flow("f-second", "/second", db("insert", "notes", count=1))
    ledger.flow("g-member", "/order", all_of(FOURTH, text("3 orders for cy")), needs=["c-join"])
    return ledger


def left_running(root):
    """Whatever was started for a stage of this project."""
    found = psutil.process_iter(["environ", "cmdline"])
    marks = ((each, f"{(each.info['environ'] or {}).get('RETICLE_STAGE')} {each.info['cmdline']}") for each in found)
    return [each for each, mark in marks if f"{root}/.reticle/stage/" in mark]


@pytest.fixture
def on_sqlite(tmp_path):
    ledger = Ledger(tmp_path.resolve())
    before = ledger.contents()
    yield ledger
    cli(ledger.root, "stop")
    assert ledger.contents() == before


@pytest.mark.parametrize(
    ("kind", "app"),
    [
        ("sqlite", {}),
        ("sqlite", {"seed": f"{PYTHON} app.py seed"}),
        ("postgres", {}),
        ("postgres in use", {"database": None}),
        ("postgres with no superuser", {"seed": f"{PYTHON} app.py seed"}),
    ],
)
def test_a_bare_verify_passes_twice_and_leaves_nothing(request, tmp_path, kind, app):
    port, user = request.getfixturevalue("postgres_port") if "postgres" in kind else None, "postgres"
    if "superuser" in kind:
        Ledger(tmp_path / "other", port).on_server(f"create role {(user := 'developer')} login createdb")
    ledger = with_flows(Ledger(tmp_path.resolve() / "own", port, user=user).configure(**app))
    before = ledger.contents()
    with closing(ledger.connect()) as developer:
        developer.close() if "in use" not in kind else None
        runs = [cli(ledger.root, "verify"), cli(ledger.root, "verify", "--parallel", "2")]
    assert all("7 of 7 flows passed" in each.stdout for each in runs), [each.stdout + each.stderr for each in runs]
    assert (ledger.contents(), ledger.copies(), left_running(ledger.root)) == (before, [], [])
    cli(ledger.root, "stop")


def test_a_flow_that_changes_the_schema_does_not_reach_the_next(on_sqlite):
    for name in ("first", "second"):
        on_sqlite.configure().flow(name, "/reshape", FOURTH)
    assert "2 of 2 flows passed" in cli(on_sqlite.root, "verify").stdout


@pytest.mark.parametrize("phase", ["seed", "start", "flow"])
def test_nothing_outlives_a_killed_host_and_the_next_drops_its_copies(tmp_path, postgres_port, phase):
    ledger = Ledger(tmp_path.resolve(), postgres_port)
    pause = f"{PYTHON} -c \"import os, time; os.setsid(); print('paused'); time.sleep(600)\" && "
    seed = f"{PYTHON} app.py seed"
    ledger.configure(seed=pause * (phase == "seed") + seed, start=pause * (phase == "start") + START)
    ledger.flow("slow", "/order", text("never"))
    ledger.on_server(f"create database reticle_stage_{phase}")
    before, others = ledger.contents(), ledger.copies()
    with subprocess.Popen([*RETICLE, "verify"], cwd=ledger.root, stdout=subprocess.DEVNULL):
        wait_for(lambda: ("POST /order" if phase == "flow" else "paused") in stage_output(ledger.root))
        assert left_running(ledger.root)
        os.kill(json.loads((ledger.root / ".reticle" / "host.json").read_text())["pid"], signal.SIGKILL)
    wait_for(lambda: not left_running(ledger.root))
    assert ledger.contents() == before and len(ledger.copies()) == len(others) + 1
    ledger.configure(seed=seed).flow("slow", "/order", FOURTH)
    assert (cli(ledger.root, "verify").returncode, ledger.copies()) == (0, others)
    ledger.on_server(f"drop database reticle_stage_{phase}")
    cli(ledger.root, "stop")


UNSEEN = f"env -u PYTHONPATH {START}"


@pytest.mark.parametrize(
    ("fence", "app", "words"),
    [
        ("unfenced", {"start": f"{PYTHON} -I app.py {{port}}"}, "running python"),
        ("unfenced", {"start": "node server.cjs {port}"}, 'add "node" to `app.trust`'),
        ("unfenced", {"start": UNSEEN}, "RETICLE_FENCE is off"),
        (
            "unfenced",
            {"start": f"{PYTHON} -c 'import ctypes; ctypes.CDLL(\"libpq.so.5\")' {{port}}"},
            "loading libpq.so.5",
        ),
        ("sealed", {"seed": "rm $OWN", "env": {}}, "The stage stopped a write to"),
        ("sealed", {"start": f"{PYTHON} -c 'import nothing_like_it' {{port}}"}, "No module named 'nothing_like_it'"),
        ("sealed", {"start": f"{PYTHON} app.py 8000"}, "must listen on {port}"),
        ("sealed", {"database": "mysql://localhost/shop"}, "other databases are not read"),
        ("sealed", {"database": "${NO_SUCH_URL}"}, "NO_SUCH_URL"),
    ],
)
def test_a_stage_that_cannot_start_says_why_and_plays_no_step(on_sqlite, fence, app, words):
    on_sqlite.configure(**app).flow("order", "/order", SAVED)
    # Spelt so that it is not taken for a path of the project's.
    own = f"{on_sqlite.root.parent}/./{on_sqlite.root.name}/ledger.db"
    run = cli(on_sqlite.root, "verify", OWN=own, **FENCES[fence])
    assert (run.returncode, words in run.stdout, "Traceback" in run.stderr) == (1, True, False), run.stdout + run.stderr
    assert not left_running(on_sqlite.root) and "/.cache/" not in run.stdout


@pytest.mark.parametrize("env", [{"DATABASE_URL": "{database}"}, {}], ids=["given its URL", "by its own path"])
def test_an_app_with_no_agent_runs_on_the_copy(on_sqlite, env):
    on_sqlite.configure(start=UNSEEN, env=env).flow("order", "/order", FOURTH)
    assert cli(on_sqlite.root, "verify").returncode == 0


@pytest.mark.parametrize(("fence", "url"), [("sealed", "{database}"), ("sealed", None), ("unfenced", None)])
def test_a_node_app_runs_on_the_copy(tmp_path, postgres_port, fence, url):
    ledger = Ledger(tmp_path.resolve(), postgres_port)
    trust = ["node"] if fence == "unfenced" else None
    ledger.configure(start="node server.cjs {port}", env={"DATABASE_URL": url or ledger.url}, trust=trust)
    before = ledger.contents()
    for name in ("first", "second"):
        ledger.flow(name, "/order", FOURTH)
    run = cli(ledger.root, "verify", **FENCES[fence])
    assert "2 of 2 flows passed" in run.stdout and ledger.contents() == before, run.stdout
    cli(ledger.root, "stop")


class TestLive:
    @pytest.fixture(scope="class")
    @classmethod
    def own(cls, tmp_path_factory):
        ledger = with_flows(Ledger(tmp_path_factory.mktemp("ledger").resolve()))
        # Nothing listens there, so a mail that left would fail.
        before = ledger.configure(env={"SMTP_PORT": "1"}).contents()
        with agent_in(ledger.root) as own:
            own.open("/")
            yield own
        assert ledger.contents() == before

    def test_mail_is_recorded_and_not_delivered(self, own):
        assert save_at(own, "/mail", clause("mail", to="ada@example.test", count=1))["verified"] == "yes"

    def test_an_attached_database_is_a_copy_too(self, own):
        assert save_at(own, "/attached", SAVED)["verified"] == "yes"

    def test_a_connection_that_the_agent_does_not_see_is_never_found_to_have_written_nothing(self, own):
        assert save_at(own, "/behind", db("delete", "stock", count=0))["verified"] != "yes"
        (own.root / "notes.txt").write_text("A restart ends what that process was blind to.")

    def test_a_write_to_another_machine_is_stopped_unless_it_is_mocked(self, own):
        own.open("/order")
        own.proved(click("Delete"), db("insert", "orders"))
        own.open("/refund")
        verdict = own.prove(click("Delete"), SAVED)
        assert verdict["verifiedReason"] == "stage_refused" and "POST https://pay.invalid/refunds" in verdict["because"]
        own.network_mock(mocks=[{"urlContains": "pay.invalid", "status": 201, "body": {"id": "re_1"}}])
        own.proved(
            click("Delete"), clause("call", urlContains="https://pay.invalid/refunds", bodyMatches={"id": "re_1"})
        )
        own.network_mock(clear=True)

    def test_a_recording_begins_where_its_replay_will(self, own):
        save_at(own, "/order", SAVED)
        own.open("/order")
        assert "c-join" in own.record(action="start", recordingName="new", needs=["c-join"])["reset"]
        own.proved(click("Save"), all_of(FOURTH, text("3 orders for cy")))
        own.flow_save(flowName="new")
        assert own.flow_replay(flowName="new")["status"] == "ok"
        own.record(action="start")
        assert own.find(text="3 orders for a guest")

    def test_it_never_serves_older_code_and_keeps_its_data(self, own):
        own.record(action="start")
        save_at(own, "/order", FOURTH)
        file = own.root / "app.py"
        file.write_text(file.read_text().replace("orders for", "sales for"))
        assert "app.py changed" in own.open("/")["note"] and own.find(text="4 sales for")
        file.write_text(file.read_text().replace("sales for", "orders for"))


def test_up_keeps_one_that_the_tools_share(on_sqlite):
    root = on_sqlite.configure().root
    with subprocess.Popen([*RETICLE, "up"], cwd=root, stdout=subprocess.PIPE, text=True) as up:
        url = up.stdout.readline().strip()
        fetch(f"{url}order", "POST")
        with agent_in(root) as own:
            assert own.open("/")["url"] == url and own.find(text="4 orders")
            up.terminate()
            assert up.wait() == 0
    assert not is_listening(int(url.rpartition(":")[2].strip("/"))) and on_sqlite.copies() == []


def pytest_in(root, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    run = subprocess.run([PYTHON, "-m", "pytest", "-q", *arguments], cwd=root, env=env, capture_output=True, text=True)
    return run.stdout + run.stderr


def test_pytest_gives_each_worker_a_stage_and_each_test_the_same_data(on_sqlite):
    with_flows(on_sqlite.configure())
    test = f"""
        import pytest
        @pytest.mark.parametrize("again", range(3))
        def test_order(reticle, again):
            reticle.navigate(url="/order")
            reticle.act_and_wait(**{click("Save")}, until={FOURTH})"""
    (on_sqlite.root / "test_order.py").write_text(textwrap.dedent(test))
    said = pytest_in(on_sqlite.root, "--reticle", "-n", "2")
    assert "10 passed" in said, said


@pytest.mark.parametrize("name", [None, "test.sqlite3"], ids=["in memory", "in a file"])
def test_the_live_server_of_pytest_django_is_watched(tmp_path, name):
    shop = Shop(tmp_path.resolve())
    with (shop.root / "shop" / "settings.py").open("a") as settings:
        settings.write(f"DATABASES['default']['TEST'] = {{'NAME': {name!r}}}\n")
    (shop.root / ".reticle" / "config.toml").write_text('[app]\ndatabase = "sqlite:///db.sqlite3"')
    test = f"""
        from shop.models import Product
        def test_cart(live_server, reticle):
            Product.objects.create(name="Jug", price=4)
            reticle.act_and_wait(**{click("Add Jug")}, until={db("insert", "shop_cartline", count=1)})
            rows = reticle.act_and_wait(**{click("Add Jug")}, until={db("insert", "shop_cartline", values={"quantity": 1})}, check=False)
            assert rows["verified"] == {"yes" if name else "unknown"!r}"""
    (shop.root / "test_cart.py").write_text(textwrap.dedent(test))
    said = pytest_in(shop.root, "--ds=shop.settings", "--no-migrations")
    cli(shop.root, "stop")
    assert "1 passed" in said, said


class TestWithServices:
    @pytest.fixture(scope="class")
    @classmethod
    def env(cls, root, agent):
        with surroundings(root) as env, services.redis() as redis_url:
            yield env | {"REDIS_URL": redis_url, "DJANGO_SETTINGS_MODULE": "settings", "MYSQL_PORT": "1"}

    @staticmethod
    def configure(root, start, env, workers=()):
        table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in env.items())
        (root / ".reticle" / "config.toml").write_text(
            f"[app]\nstart = '{PYTHON} {start}'\nworkers = {json.dumps(workers)}\nenv = {{ {table} }}"
            f"\ntrust = ['{env['PAY_URL']}']"
        )

    @pytest.mark.parametrize("has_own_broker", [True, False])
    def test_jobs_stay_on_the_stage(self, root, agent, env, has_own_broker):
        celery = ["-m", "celery", "-A", "on_celery", "worker", "-c", "1", "-l", "info", "--without-mingle"]
        own = {"REDIS_URL": env["REDIS_URL"][:-1] + "1{slot}"} if has_own_broker else {}
        self.configure(root, "manage.py runserver --noreload {port}", env | own, [" ".join([PYTHON, *celery])])
        agent.client.call("_down", kind="private")
        with worker(root, celery, "ready.", env, is_watched=False):
            agent.lease(action="acquire", url="/celery/well")
            until = all_of(CHARGE, RECEIPT, db("insert", "orders", values={"id": 1}))
            agent.proved(click("Save"), until, timeout_ms=30_000)

    @pytest.fixture(scope="class")
    @classmethod
    def api(cls, root, agent, env):
        cls.configure(root, "-m uvicorn api:app --port {port}", env | {"SMTP_PORT": "1"})
        agent.lease(action="acquire", url="/none/none")
        return agent

    @pytest.mark.parametrize(
        "driver", ["sqlite3", "aiosqlite", "psycopg", "psycopg_async", "psycopg2", "asyncpg", "sqlalchemy_asyncpg"]
    )
    def test_each_driver_is_led_to_the_copy(self, api, driver):
        api.record(action="start")
        verdict = save_at(api, f"/{driver}/commits", db("insert", "orders", values={"id": 1}), timeout_ms=20_000)
        assert verdict["verified"] == "yes", verdict

    @pytest.mark.parametrize("client", ["urllib", "requests", "httpx", "httpx_async", "aiohttp"])
    @pytest.mark.parametrize("mock", [{"status": 402, "body": {"why": "mocked"}}, {"abort": True}])
    def test_a_mock_reaches_each_client(self, api, client, mock):
        api.network_mock(mocks=[{"urlContains": "/pay/", **mock}])
        until = clause("call", urlContains="/pay/201", **{"ok": False} if "abort" in mock else {"status": 402})
        verdict = save_at(api, f"/{client}/201", until, timeout_ms=20_000)
        api.network_mock(clear=True)
        assert verdict["verified"] == "yes", verdict

    @pytest.mark.parametrize("client", ["smtplib", "aiosmtplib"])
    def test_no_mail_client_delivers(self, api, client):
        assert save_at(api, f"/{client}/up", clause("mail", count=1))["verified"] == "yes"
