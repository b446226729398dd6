"""A stage through edits, migrations, a fence that does not hold, and services that die. Most need no browser."""

import os
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from reticle.host.stage.fence import wrapping
from tests.support import postgres, services
from tests.support.agent import agent_in, cli, click, text
from tests.support.developer import hashes_under, make_sqlite, stage_output, write_app_settings
from tests.support.ledger import Ledger
from tests.support.servers import APPS, PYTHON, copy_app, fetch, free_port, wait_for

SERVE = """import sys
from wsgiref.simple_server import make_server
{}
def app(environ, respond):
    respond("200 OK", [])
    return [str(answer(environ["PATH_INFO"])).encode()]
make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
"""


@pytest.fixture
def root(tmp_path):
    (root := tmp_path.resolve() / "project").mkdir()
    return root


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


@contextmanager
def staged(root, code=None, **app):
    """Yields a function that brings the stage up to date, and gives a page of it or the error."""
    if code:
        write(root, {"app.py": SERVE.format(code)})
    write_app_settings(root, **{"start": f"{PYTHON} app.py {{port}}"} | app)
    with agent_in(root) as agent:

        def page(path=""):
            stage, failed = agent.client.call("_up", kind="private")
            page.kind = stage.get("stage")
            return f"{stage['error']} {stage['recovery']}" if failed else fetch(stage["url"] + path).body.decode()

        page.agent = agent
        yield page


def test_the_app_never_runs_older_code_or_settings_than_the_files(root):
    write(root, {"uploads/views.py": "WORD = 'old'", "shop/prices.yaml": "4"})
    code = "from uploads.views import WORD\nPRICE = open('shop/prices.yaml').read()\nanswer = lambda _: WORD + PRICE"
    with staged(root, code) as page:
        seen = [page()]
        for edit in ({"uploads/views.py": "WORD = 'new'"}, {"shop/prices.yaml": "5"}):
            write(root, edit)
            seen.append(page())
    assert seen == ["old4", "new4", "new5"]


def test_a_server_whose_workers_cannot_boot_shows_why(root):
    write(root, {"shop.py": "import no_such_library"})
    with staged(root, start=f"{PYTHON} -m gunicorn -w 2 -b 127.0.0.1:{{port}} shop:app") as page:
        assert "No module named 'no_such_library'" in page()


def test_trust_is_never_offered_for_the_projects_own_files(root):
    write(root, {"where.txt": f"{root}/media.txt"})
    with staged(root, "open(open('where.txt').read(), 'w')") as page:
        said = page()
    assert "your own file" in said and "app.trust" not in said and not (root / "media.txt").exists()


FINDER = """import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["a path", "a finder"])
def test_an_editable_install_imports_the_copy(root, kind):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    packages = next(root.glob(".venv/lib/*/site-packages"))
    write(
        root,
        {
            "src/shop/__init__.py": "",
            "src/shop/data.py": "import pathlib\nNOTES = pathlib.Path(__file__).with_name('notes.txt')",
        },
    )
    finder = {
        "shop.pth": "import __editable___shop",
        "__editable___shop.py": FINDER.format(file=str(root / "src/shop/__init__.py")),
    }
    write(packages, finder if kind == "a finder" else {"shop.pth": str(root / "src")})
    with staged(
        root, "from shop.data import NOTES\nanswer = lambda _: NOTES.write_text('milk')", start="python app.py {port}"
    ) as page:
        assert page() == "4" and not (root / "src/shop/notes.txt").exists()


def test_a_project_in_a_larger_repository_has_the_rest_of_it(tmp_path):
    write(top := tmp_path.resolve(), {".git/HEAD": "", "common/rate.txt": "1", "web/.reticle/config.toml": ""})
    code = "RATE = open('../common/rate.txt').read()\nanswer = lambda _: (open('../common/seen.txt', 'w').close(), RATE)[1]"
    with staged(top / "web", code) as page:
        first = page()
        write(top, {"common/rate.txt": "2"})
        assert (first, page(), (top / "common/seen.txt").exists()) == ("1", "2", False)


MIGRATION = """from django.db import migrations
class Migration(migrations.Migration):
    dependencies, operations = {}, [migrations.RunSQL("{}")]
"""
DJANGO = {
    "manage.py": "import os, sys, django.core.management as m\nos.environ['DJANGO_SETTINGS_MODULE'] = 'own'\nm.execute_from_command_line(sys.argv)",
    "own.py": """from django.http import HttpResponse
from django.urls import path
SECRET_KEY, DEBUG, ROOT_URLCONF, INSTALLED_APPS = "test", True, "own", ["notes"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
def page(request):
    from django.db import connection
    return HttpResponse(str(connection.cursor().execute("select * from rows").fetchall()), 'text/plain')
urlpatterns = [path("", page)]
""",
    "notes/migrations/__init__.py": "",
    "notes/migrations/0001_first.py": MIGRATION.format([], "create table rows as select 'a' as text"),
}
ADD_COLUMN = "alter table rows add column colour default 'teal'"


def test_pending_django_migrations_are_applied_to_the_copy(root):
    write(root, DJANGO)
    subprocess.run([PYTHON, "manage.py", "migrate", "-v0"], cwd=root, check=True)
    own, second = (root / "db.sqlite3").read_bytes(), "notes/migrations/0002_colour.py"
    with staged(
        root, start=f"{PYTHON} manage.py runserver --noreload {{port}}", database="sqlite:///db.sqlite3"
    ) as page:
        assert page() == "[('a',)]"
        write(root, {second: MIGRATION.format([("notes", "0001_first")], "alter table missing add column colour")})
        assert "no such table: missing" in (error := page()) and "Fix the migration" in error
        write(root, {second: MIGRATION.format([("notes", "0001_first")], ADD_COLUMN)})
        for _ in range(2):
            assert page() == "[('a', 'teal')]"
            page.agent.client.call("_down", kind="private")
    assert (root / "db.sqlite3").read_bytes() == own


def test_a_django_app_with_no_database_starts(root):
    settings = "SECRET_KEY = 'x'\nDEBUG = True\nROOT_URLCONF = __name__\nurlpatterns = []"
    write(root, {"bare.py": settings})
    with staged(root, start=f"{PYTHON} -m django runserver --settings bare --noreload {{port}}") as page:
        assert "The install worked" in page()


ALEMBIC = {
    "alembic.ini": "[alembic]\nscript_location = alembic\n[loggers]\nkeys = root\n",
    "alembic/env.py": """import logging, sqlalchemy
from alembic import context
logging.basicConfig(level="INFO")
with sqlalchemy.create_engine("sqlite:///db.sqlite3").begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()
""",
}
READ_ROWS = "import sqlite3\nanswer = lambda _: sqlite3.connect('db.sqlite3').execute('select * from rows').fetchone()"


@pytest.mark.parametrize(
    ("sql", "row"),
    [(ADD_COLUMN, "('a', 'teal')"), ("create table rows (text)", "('a',)")],
    ids=["pending", "of a database that was made without Alembic"],
)
def test_alembic_migrations_are_applied_to_the_copy(root, sql, row):
    revision = f'from alembic import op\nrevision, down_revision = "one", None\nupgrade = lambda: op.execute("{sql}")'
    write(root, ALEMBIC | {"alembic/versions/one.py": revision})
    make_sqlite(root / "db.sqlite3")
    own = (root / "db.sqlite3").read_bytes()
    with staged(root, READ_ROWS) as page:
        assert page() == row and (root / "db.sqlite3").read_bytes() == own


BROKEN_FENCES = {
    "the kernel has none": "def restrict_writes(_): raise OSError('not here')",
    "it is silently open": "def restrict_writes(_): _libc.prctl(38, 1, 0, 0, 0)",
    "it holds": "",
}


@pytest.mark.parametrize("fence", BROKEN_FENCES)
def test_a_stage_is_sealed_only_if_its_fence_holds(root, tmp_path, monkeypatch, fence):
    fault = f"import sys; sys.path.append(sys.argv[1]); from reticle.host.stage.fence import landlock; exec({BROKEN_FENCES[fence]!r}, vars(landlock)); "
    patch = f"import {wrapping.__name__} as wrapping\nwrapping._SUPERVISE = {fault!r} + wrapping._SUPERVISE"
    write(tmp_path, {"site/sitecustomize.py": f"import os\nif 'RETICLE_STAGE' not in os.environ:\n    exec({patch!r})"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with staged(root, "answer = str") as page:
        assert (page(), page.kind) == ("/", "sealed" if fence == "it holds" else "unfenced")


def test_mysql_is_refused_by_name_unless_it_is_trusted(root):
    with services.mariadb() as port:
        code = f"import pymysql\npymysql.connect(host='127.0.0.1', port={port}, user='root')\nanswer = str"
        with staged(root, code) as page:
            assert f"a connection to MySQL at localhost:{port}" in (error := page()) and "`app.trust`" in error
            write_app_settings(root, start=f"{PYTHON} app.py {{port}}", trust=["pymysql"])
            page.agent.client.call("_down", kind="private")
            assert page() == "/"


def test_redis_needs_no_server_of_the_developers_and_is_put_back(root):
    services.program("redis-server", "redis-server")
    code = (
        "import os, redis\ncache = redis.Redis.from_url(os.environ['CACHE'])\nanswer = lambda _: cache.incr('visits')"
    )
    with staged(root, code, env={"CACHE": f"redis://localhost:{free_port()}/1{{slot}}"}) as page:
        assert [page(), page()] == ["2", "3"]
        page.agent.client.call("_begin_test", kind="private")
        assert page() == "2"
        host = psutil.Process(page.agent.client.call(kind="status").value()["pid"])
        [server] = [each for each in host.children(recursive=True) if each.name() == "redis-server"]
        supervisor = server.parent()
        server.kill()
        wait_for(lambda: not supervisor.is_running() or supervisor.status() == psutil.STATUS_ZOMBIE)
        assert page() == "2"


@pytest.mark.parametrize("moment", ["before", "during"])
def test_verify_names_a_postgres_server_that_is_down(root, moment):
    services.require_postgres()
    with postgres.postgres() as port:
        ledger = Ledger(root, port).configure()
        ledger.flow("order", "/order", text("never"))
        [(backend,)] = ledger.on_server("select pid from pg_stat_activity where backend_type = 'checkpointer'")
        server = psutil.Process(backend).parent()
        family = []
        if moment == "before":
            ledger.configure(database=f"postgresql://postgres@127.0.0.1:{free_port()}/shop")
        with subprocess.Popen(
            [PYTHON, "-m", "reticle.host", "verify"], cwd=root, stdout=subprocess.PIPE, text=True
        ) as run:
            if moment == "during":
                wait_for(lambda: "POST /order" in stage_output(root))
                family = [server, *server.children()]
                for each in family:
                    each.send_signal(signal.SIGSTOP)
            try:
                said = run.communicate(timeout=100)[0]
            finally:
                for each in (each for each in family if each.is_running()):
                    os.kill(each.pid, signal.SIGCONT)
    cli(root, "stop")
    assert run.returncode == 1 and "PostgreSQL" in said, said


def test_vite_runs_on_a_stage_and_leaves_the_project_as_it_was(root):
    copy_app("frontends", root)
    write(root, {"vite.config.js": 'import react from "@vitejs/plugin-react";\nexport default { plugins: [react()] };'})
    before = hashes_under(root), sorted((APPS / "node_modules").iterdir())
    with staged(root, start="npx vite --port {port}") as page:
        assert page.agent.open("/react.html")["stage"] == "sealed"
        assert page.agent.act(**click("Add"))["result"]["source"]["file"] == "src/Counter.jsx"
    assert (hashes_under(root), sorted((APPS / "node_modules").iterdir())) == before


def test_no_process_outlasts_its_stage_even_as_a_zombie(root):
    code = """import os, subprocess
large = "import time; held = b'x' * 100_000_000; print(flush=True); time.sleep(600)"
children = [subprocess.Popen([sys.executable, "-c", large], stdout=-1, start_new_session=own) for own in (False, True)]
[each.stdout.readline() for each in children]
answer = lambda _: " ".join(map(str, [os.getpid(), *(each.pid for each in children)]))"""
    with staged(root, code) as page:
        pids = list(map(int, page().split()))
        (root / "app.py").write_text(SERVE.format("answer = lambda _: 'new'"))
        assert page() == "new"
        assert len(pids) == 3 and not any(map(psutil.pid_exists, pids))
