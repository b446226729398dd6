import json
import sys

import pytest

from reticle.host.cli.detect.app import find_app
from reticle.host.settings import App
from reticle.host.stage.migrations import migrator_for, node_migrator_for

API = "from fastapi import FastAPI\napp = FastAPI()\n"
FLASK = "from flask import Flask\napp = Flask(__name__)\n"
FACTORY = "from flask import Flask\ndef create_app(settings=None):\n    return Flask(__name__)\n"
VITE = {"web/vite.config.ts": "", "web/index.html": ""}
UVICORN = "python -m uvicorn main:app --port {port}"
COMPOSE = """\ufeffservices:\r
  db:\r
    image: postgres:16-alpine\r
    ports: !override ["${DB_PORT:-5433}:5432"]\r
    environment: {POSTGRES_USER: shop, POSTGRES_PASSWORD: "%s", POSTGRES_DB: shop}\r
  cache:\r
    image: redis:7\r
"""
WEB = """  web:
    build: .
    environment:
      - DATABASE_URL=postgresql+psycopg://shop:${DB_PASSWORD:-open}@db:5432/shop
      - REDIS_HOST=cache
      - MEDIA=/app/media
"""
READS_URL = f"{API}url = os.environ['DATABASE_URL']"
MANAGE = """import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "own.settings")
if __name__ == "__main__":
    execute_from_command_line(sys.argv)
"""


@pytest.fixture
def plan_of(tmp_path, monkeypatch):
    for name in ("DATABASE_URL", "VIRTUAL_ENV", "PGPORT", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def plan_of(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode())
        App.model_validate((plan := find_app(tmp_path)).table())
        return plan

    return plan_of


def flask(target):
    return f"python -m flask --app {target} run --port {{port}}"


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"app.py": "from shop import create_app\napp = create_app('dev')", "shop/__init__.py": FACTORY}, flask("app")),
        ({"run.py": "import shop\nsite = shop.create_app()", "shop/__init__.py": FACTORY}, flask("run:site")),
        ({"wsgi.py": "from shop.web import app", "shop/web.py": FLASK, "shop/__init__.py": ""}, flask("wsgi")),
        ({".flaskenv": "\ufeffFLASK_APP=shop:create_app('x')\r\n", "shop.py": FACTORY}, flask("""'shop:create_app('"'"'x'"'"')'""")),
        ({"shop/__init__.py": FACTORY, "worker.py": "app = create_app()", "conftest.py": FLASK}, flask("shop")),
        ({"main.py": "def build():\n    return FastAPI()\napp = build()"}, UVICORN),
        ({"main.py": "def build(\n):\n    return FastAPI()"}, UVICORN.replace("app", "build --factory")),
        ({"admin.py": API, "main.py": API, "examples/app.py": FLASK}, UVICORN),
        ({"app/main.py": f"from app.db import x\n{API}"}, UVICORN.replace("main", "app.main")),
        ({"app/main.py": f"from .db import x\n{API}"}, UVICORN.replace("main", "app.main")),
        ({"api/main.py": f"import db\n{API}", "api/db.py": "", "api/__init__.py": ""}, f"cd api && {UVICORN}"),
        ({"main.py": API, "docs/package.json": '{"dependencies": {"next": "16"}}'}, UVICORN),
        ({"main.py": API, "vite.config.js": ""}, UVICORN),
        ({"package.json": '{"dependencies": {"next": "16"}}'}, "npx --no-install next dev --port {port}"),
        (
            {"package.json": json.dumps({"dependencies": {"next": "1"}, "scripts": {"dev": "next dev -p 4000 --webpack"}})},
            "npx --no-install next dev --webpack --port {port}",
        ),
        (VITE | {"web/package.json": "[1"}, "cd web && npx --no-install vite --port {port}"),
    ],
)  # fmt: skip
def test_it_starts_what_the_developer_would(plan_of, files, start):
    assert plan_of(files).start == start


def test_a_src_layout_runs_from_the_projects_folder(plan_of):
    plan = plan_of({"src/shop/__init__.py": "", "src/shop/main.py": API, "shop.db": "x"})
    start = UVICORN.replace("main", "shop.main")
    assert plan.table() == {"start": start, "database": "sqlite:///shop.db", "env": {"PYTHONPATH": "src"}}


def test_a_front_end_and_its_api_are_wired(plan_of):
    config = "server: {port: 3001, proxy: {'/api': process.env.API_URL ?? 'http://localhost:8001'}}"
    back = {"backend/main.py": f"{API}URL = 'sqlite:///./own.db'", "backend/alembic.ini": ""}
    plan = plan_of(VITE | back | {"web/vite.config.ts": config, "web/pnpm-lock.yaml": ""})
    assert plan.table() == {
        "start": "cd web && npx --no-install vite --port {port}",
        "workers": ["cd backend && python -m uvicorn main:app --port {port2}"],
        "database": "sqlite:///backend/own.db",
        "usual_ports": [3001, 8001],
        "env": {"API_URL": "http://127.0.0.1:{port2}"},
    }
    assert plan.to_install == ["cd web && pnpm install"]


def test_the_api_behind_a_front_end_is_migrated():
    app = App(start="npx vite --port {port}", workers=["cd api && poetry run python -m flask run --port {port2}"])
    assert (
        migrator_for(app, ["api/migrations/alembic.ini"]).command == "cd api && poetry run python -m flask db upgrade"
    )


CELERY = "celery -A {} worker --concurrency 1"


@pytest.mark.parametrize(
    ("files", "workers"),
    [
        ({"app.py": f"{FLASK}celery = Celery(app.name)"}, [CELERY.format("app:celery")]),
        ({"app.py": f"{FLASK}def make(app):\n    return Celery()\njobs = make(app)"}, [CELERY.format("app:jobs")]),
        (
            {"shop.py": f"{FACTORY}    Celery()", "make_celery.py": "jobs = create_app().x\nown = app.extensions['celery']"},
            [CELERY.format("make_celery:own")],
        ),
        (
            {"shop.py": f"celery = Celery()\n{FACTORY}", "worker.py": "from shop import celery\napp = create_app()"},
            [CELERY.format("worker:celery")],
        ),
        ({"app.py": f"{FLASK}c = Celery()\n@c.task(queue='mail')"}, [CELERY.format("app:c") + " -Q celery,mail"]),
        ({"app.py": f"{FLASK}c = Celery(broker='amqp://localhost')"}, []),
        (
            {"app.py": f"{FLASK}from rq import Queue\nq = Queue('mail')", ".env": "REDIS_URL=redis://localhost/2"},
            ["rq.cli worker --url redis://localhost/2 mail default"],
        ),
        ({"app.py": f"{FLASK}from queue import Queue\nq = Queue()"}, []),
        ({"app.py": FLASK, "jobs.py": "import dramatiq\n@dramatiq.actor"}, ["dramatiq jobs --processes 1"]),
        ({"app.py": FLASK, "jobs.py": "huey = RedisHuey()"}, ["huey.bin.huey_consumer jobs.huey"]),
    ],
)  # fmt: skip
def test_it_finds_the_workers(plan_of, files, workers):
    assert plan_of(files).workers == [f"python -m {each}" for each in workers]


LOCAL = "postgresql://shop@localhost:5433/shop"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            {"compose.yaml": COMPOSE % "open"},
            {"database": LOCAL, "env": {"DATABASE_URL": "postgresql://shop:open@localhost:5433/shop"}},
            id="only the services are in containers",
        ),
        pytest.param(
            {"docker-compose.yml": COMPOSE % "${DB_PASSWORD}" + WEB, ".env": "\ufeffDB_PASSWORD=hush-hush\r\n"},
            {
                "database": LOCAL,
                "env_file": [".env"],
                "env": {
                    "DATABASE_URL": "postgresql+psycopg://shop:${DB_PASSWORD}@localhost:5433/shop",
                    "REDIS_HOST": "localhost",
                },
            },
            id="the app is in one too",
        ),
        pytest.param(
            {"compose.yml": COMPOSE % "x", ".env": "DATABASE_URL=postgres://shop:hush-hush@db/shop"},
            {"database": LOCAL, "env_file": [".env"], "env": {"DATABASE_URL": "postgres://shop@localhost:5433/shop"}},
            id="a password that only .env has",
        ),
        pytest.param(
            {".env": 'export DATABASE_URL="postgres://shop:hush-hush@localhost:5433/shop"', "a.py": "load_dotenv()"},
            {"database": LOCAL},
            id="the app loads .env",
        ),
        pytest.param(
            {".env": "DATABASE_URL=postgres://shop:hush-hush@db.example.test/shop"},
            {"env_file": [".env"]},
            id="a remote database is never named",
        ),
        pytest.param(
            {"compose.yaml": COMPOSE % "open" + WEB, "own.db": "x"},
            {"database": "sqlite:///own.db"},
            id="the developer works on SQLite",
        ),
        pytest.param({"compose.yaml": "services: ["}, {}, id="a broken compose file"),
    ],
)
def test_it_finds_the_services_and_writes_no_secret(plan_of, files, expected):
    assert plan_of({"main.py": READS_URL} | files).table() == {"start": UVICORN} | expected


def test_the_settings_read_variables_from_env_files(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfOWN_URL=sqlite:///a.db\r\nRETICLE_SECRET_PIN=1234\r\n")
    app = App(database="${OWN_URL}", env_file=".env")
    assert [app.urls(tmp_path, env) for env in ({}, {"OWN_URL": "x"})] == [["sqlite:///a.db"], ["x"]]
    assert app.file_variables(tmp_path) == {"OWN_URL": "sqlite:///a.db"}


@pytest.mark.parametrize(
    ("files", "start", "to_install"),
    [
        ({"uv.lock": "", "main.py": API}, UVICORN, ["uv sync"]),
        (
            {"backend/uv.lock": "", "backend/.venv/pyvenv.cfg": "", "backend/main.py": API},
            f"cd backend && {UVICORN}",
            [],
        ),
        ({"shop/.venv/pyvenv.cfg": "", "shop/main.py": API}, f"cd shop && .venv/bin/{UVICORN}", []),
        ({"poetry.lock": "", "main.py": API}, f"poetry run {UVICORN}", []),
    ],
)
def test_it_uses_the_projects_own_python(plan_of, tmp_path, monkeypatch, files, start, to_install):
    (tmp_path / ".venv").unlink()
    monkeypatch.setattr("shutil.which", lambda name, path=None: name)
    plan = plan_of(files)
    assert (plan.start, plan.to_install) == (start, to_install)


@pytest.mark.parametrize("write", ["os.makedirs('data/logs')", "open('key.txt', 'w')", "os.remove('manage.py')"])
def test_settings_that_write_as_they_load_change_nothing(plan_of, tmp_path, write):
    files = {"manage.py": MANAGE, "own/__init__.py": "", "own/settings.py": f"import os\n{write}"}
    assert "runserver" in plan_of(files).start
    assert {each.relative_to(tmp_path).as_posix() for each in tmp_path.rglob("*")} == {".venv", "own", *files}


def test_django_is_asked_for_its_settings_and_its_apps_never_start(plan_of, tmp_path):
    settings = """import os
INSTALLED_APPS = ["own.writes"]
CELERY_BROKER_URL = "redis://localhost"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["OWN_FILE"]}}
"""
    files = {
        "manage.py": MANAGE,
        "own/__init__.py": "",
        "own/settings/__init__.py": settings,
        "own/writes.py": "open('written', 'w')",
        "own/celery.py": "from celery import Celery\napp = Celery()",
        ".env": "OWN_FILE=own.db",
    }
    plan = plan_of({f"backend/{name}": text for name, text in files.items()})
    assert (plan.database, plan.seed, plan.workers, plan.env_file) == (
        "sqlite:///backend/own.db",
        "cd backend && python manage.py migrate --run-syncdb",
        [f"cd backend && python -m {CELERY.format('own.celery:app')}"],
        ["backend/.env"],
    )
    back = tmp_path / "backend"
    assert {each.relative_to(back).as_posix() for each in back.rglob("*") if each.is_file()} == set(files)


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_vite_that_only_serves_scripts_runs_only_if_it_is_installed(plan_of, is_installed):
    files = {"app.py": f"{FLASK}import flask_vite", "editor/vite.config.js": ""}
    plan = plan_of(files | ({"editor/node_modules/vite/package.json": "{}"} if is_installed else {}))
    assert (len(plan.workers), plan.to_install) == (is_installed, [])
    assert any("cd editor && npm install" in each for each in plan.notes) != is_installed


def package(*packages, **scripts):
    named = {name.replace("_", ":"): script for name, script in scripts.items()}
    return {"package.json": "\ufeff" + json.dumps({"dependencies": dict.fromkeys(packages, "1"), "scripts": named})}


NPX = "npx --no-install"


@pytest.mark.parametrize(
    ("files", "start"),
    [
        (package("express", start="node ./bin/www"), "node ./bin/www"),
        (package("express") | {"server.js": ""}, "node server.js"),
        (package("express", dev="nodemon --watch src -e js,ejs src/app.js", start="node x.js"), "node src/app.js"),
        (package("express", "tsx", dev="nodemon src/app.ts"), f"{NPX} tsx src/app.ts"),
        (package("express", dev='nodemon --exec "ts-node src/app.ts"'), f"{NPX} ts-node src/app.ts"),
        (package("express", dev="ts-node-dev --respawn --transpile-only app.ts"), f"{NPX} ts-node --transpile-only app.ts"),
        (package("fastify", dev="node --watch --inspect --env-file=.env app.js"), "node --env-file=.env app.js"),
        (package("@hono/node-server", dev="tsx watch src/index.ts"), f"{NPX} tsx src/index.ts"),
        (package("@nestjs/core", start_dev="nest start --watch", start="nest start"), f"{NPX} nest start"),
        (package("express", dev='concurrently "npm:css" "npm run api"', css="sass -w a", api="nodemon app.js"), "node app.js"),
        (package("express", dev="tsc -w & nodemon dist/app.js", start="node dist/app.js"), "npm run dev"),
        (package("express", build="tsc", start="node dist/app.js") | {"yarn.lock": ""}, "yarn run build && yarn run start"),
        (package("express", dev="npm run dev"), "npm run dev"),
        (package("next", "express", dev="node server.js"), "node server.js"),
        (package("next", "express", dev="next dev", start="node server.js"), f"{NPX} next dev --port {{port}}"),
        (package("next") | {".pnp.cjs": "", "yarn.lock": ""}, "yarn next dev --port {port}"),
        (package("@react-router/dev", "express", dev="react-router dev"), f"{NPX} react-router dev --port {{port}}"),
        (package("@sveltejs/kit", dev="vite dev") | {"vite.config.ts": ""}, f"{NPX} vite dev --port {{port}}"),
    ],
)  # fmt: skip
def test_it_starts_a_node_server_without_its_watcher(plan_of, files, start):
    assert plan_of(files).start == start


def test_a_node_api_behind_a_front_end_gets_the_second_port(plan_of):
    scripts = package("express", "bullmq", dev="cross-env NODE_ENV=dev PORT=1 nodemon app.js", worker="node jobs.js")
    api = {"api/package.json": scripts["package.json"], "api/app.js": "const PORT = process.env.PORT || 4000;"}
    plan = plan_of(VITE | api | {"api/.env": "\ufeffDATABASE_URL=postgres://shop:secret@localhost/shop\r\n"})
    assert plan.table() == {
        "start": f"cd web && {NPX} vite --port {{port}}",
        "workers": ["cd api && node app.js", "cd api && node jobs.js"],
        "database": "postgresql://shop@localhost:5432/shop",
        "usual_ports": [5173, 4000],
        "env_file": ["api/.env"],
        "env": {"NODE_ENV": "dev", "PORT": "{port2}"},
    }


PRISMA = {".env.local": 'DATABASE_URL="file:./dev.db"', "prisma/schema.prisma": ""}
DRIZZLE = {".env": "DATABASE_URL=local.db", "drizzle.config.ts": ""}


@pytest.mark.parametrize(
    ("files", "database", "command"),
    [
        (PRISMA, "dev.db", "prisma db push --accept-data-loss"),
        (PRISMA | {"prisma/migrations/1_init/migration.sql": ""}, "dev.db", "prisma migrate deploy"),
        (DRIZZLE, "local.db", "drizzle-kit push --force"),
        (DRIZZLE | {"lib/db/migrations/meta/_journal.json": ""}, "local.db", "drizzle-kit migrate"),
    ],
)
def test_a_node_apps_own_tool_makes_and_migrates_its_database(plan_of, files, database, command):
    plan = plan_of(files := files | package("next", db_seed="tsx seed.ts"))
    assert (plan.database, plan.seed) == (f"sqlite:///{database}", f"{NPX} {command} && npm run db:seed")
    assert node_migrator_for(App(start=plan.start), list(files)).command == f"{NPX} {command} < /dev/null"


def test_a_database_of_prismas_that_is_there_needs_no_seed(plan_of):
    plan = plan_of(PRISMA | package("next") | {"prisma/dev.db": "rows"})
    assert (plan.database, plan.seed) == ("sqlite:///prisma/dev.db", None)
