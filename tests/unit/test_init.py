import json
import sys
import tomllib

import pytest

from tests.support.agent import cli


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("site/settings.py", "MIDDLEWARE = []", '"reticle.inject.django.ReticleMiddleware"'),
        ("app.py", "app = Flask(__name__)", "app.wsgi_app = ReticleMiddleware(app.wsgi_app)"),
        ("main.py", "app = FastAPI()", "app.add_middleware(ReticleMiddleware)"),
        ("vite.config.ts", "", 'from "./.reticle/vite.mjs"'),
        ("package.json", '{"dependencies": {"next": "16"}}', "reticle run -- npm run dev"),
    ],
)
def test_a_dry_run_shows_the_line_and_writes_nothing(tmp_path, file, content, words):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(content)
    assert words in cli(tmp_path, "init", "--dry-run").stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / file]


@pytest.mark.parametrize(
    ("file", "key"), [(".mcp.json", "mcpServers"), (".cursor/mcp.json", "mcpServers"), (".vscode/mcp.json", "servers")]
)
def test_it_keeps_what_is_there_and_is_safe_to_repeat(tmp_path, file, key):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(json.dumps({"inputs": [], key: {"other": {}}}), encoding="utf-8-sig")
    written = [(cli(tmp_path, "init").returncode, (tmp_path / file).read_text()) for _ in range(2)]
    config = json.loads(written[0][1])
    assert (written[1], list(config), list(config[key])) == ((0, written[0][1]), ["inputs", key], ["other", "reticle"])


def test_a_file_with_comments_is_left_alone(tmp_path):
    (tmp_path / ".mcp.json").write_text("// mine\n{}")
    run = cli(tmp_path, "init")
    assert (run.returncode, (tmp_path / ".mcp.json").read_text(), '"reticle": {' in run.stderr) == (
        1,
        "// mine\n{}",
        True,
    )


FACTORY = "from flask import Flask\ndef create_app():\n    return Flask(__name__)"


@pytest.mark.parametrize(
    ("files", "app"),
    [
        ({"app.py": "app = Flask(__name__)"}, {"start": "python -m flask --app app run --port {port}"}),
        (
            {"blog/__init__.py": FACTORY, "instance/blog.sqlite": ""},
            {"start": "python -m flask --app blog run --port {port}", "database": "sqlite:///instance/blog.sqlite"},
        ),
        (
            {"cli.py": "def made():\n    return Flask(__name__)", "web.py": "def create_app():\n    return made()"},
            {"start": "python -m flask --app web run --port {port}"},
        ),
        (
            {"back end/api/__init__.py": "", "back end/api/main.py": "api: FastAPI = FastAPI()"},
            {"start": "cd 'back end' && python -m uvicorn api.main:api --port {port}"},
        ),
        (
            {"main.py": "app = FastAPI()\nURL = 'sqlite+aiosqlite:///./own.db'\njobs = Celery()", "own.db": ""},
            {
                "start": "python -m uvicorn main:app --port {port}",
                "database": "sqlite:///own.db",
                "workers": ["python -m celery -A main:jobs worker --concurrency 1"],
            },
        ),
    ],
)
def test_it_writes_how_to_start_the_app_once_and_keeps_the_other_settings(tmp_path, files, app):
    own = '\ufeff# mine\r\nignore = ["/metrics"]\r\n'
    for name, content in (files | {".reticle/config.toml": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())
    assert [cli(tmp_path, "init", "--no-start").returncode for _ in range(2)] == [0, 0]
    written = (tmp_path / ".reticle" / "config.toml").read_bytes().decode()
    assert written.startswith(own) and tomllib.loads(written[1:]) == {"ignore": ["/metrics"], "app": app}


SQLITE = {"ENGINE": "django.db.backends.sqlite3", "NAME": "own.db"}
MANAGE = """import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "own"
execute_from_command_line(sys.argv)
"""


@pytest.mark.parametrize(
    ("settings", "commands"),
    [
        ("DEBUG = True", []),
        ("TASKS = {'default': {'BACKEND': 'django_tasks_db.DatabaseBackend'}}", ["run_huey", "db_worker"]),
    ],
)
def test_no_worker_is_started_for_jobs_that_run_at_once(tmp_path, settings, commands):
    (tmp_path / "manage.py").write_text(MANAGE)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    apps = "INSTALLED_APPS = ['huey.contrib.djhuey', 'django_tasks_db']\nHUEY = {'huey_class': 'huey.MemoryHuey'}"
    (tmp_path / "own.py").write_text(f"{apps}\nDATABASES = {{'default': {SQLITE}}}\n{settings}")
    cli(tmp_path, "init", "--no-start")
    app = tomllib.loads((tmp_path / ".reticle" / "config.toml").read_text())["app"]
    assert (app["database"], [each.split()[2] for each in app.get("workers", ())]) == ("sqlite:///own.db", commands)


def test_hooks_and_each_clients_files_hold_no_absolute_path_and_keep_what_was_there(tmp_path):
    own = {"model": "x", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    old = {"mcpServers": {"other": {"command": "other-server"}}}
    given = {
        ".claude/settings.json": json.dumps(own),
        ".mcp.json": json.dumps(old),
        ".codex/config.toml": "# Mine\r\na = 1",
    }
    for name, content in {**given, "mcp.py": "1 / 0", "build.py": "1 / 0", "argparse.py": "1 / 0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())
    clients = [word for each in ("claude", "cursor", "vscode", "Codex", "gemini") for word in ("--client", each)]

    def written():
        run = cli(tmp_path, "init", *clients, "--hooks")
        assert run.returncode == 0 and "until .reticle/config.toml has `[app]`" in run.stdout
        return {
            path.relative_to(tmp_path).as_posix(): path.read_text() for path in tmp_path.rglob("*") if path.is_file()
        }

    files = written()
    assert files == written() and not any('"/' in text for name, text in files.items() if not name.endswith(".md"))
    settings = json.loads(files[".claude/settings.json"])
    assert settings["model"] == "x"
    assert [each["hooks"][0]["command"] for each in settings["hooks"]["Stop"]] == ["say done", "reticle gate --hook"]
    assert json.loads(files[".cursor/hooks.json"])["hooks"]["stop"][0]["command"] == "reticle gate --hook"
    assert tomllib.loads(files[".codex/config.toml"])["mcp_servers"]["reticle"]["args"] == ["mcp"]
    assert (
        files[".codex/config.toml"].startswith("# Mine") and "name: reticle" in files[".claude/skills/reticle/SKILL.md"]
    )
    for name in (".mcp.json", ".gemini/settings.json"):
        assert json.loads(files[name])["mcpServers"]["reticle"]["command"] == "reticle"
