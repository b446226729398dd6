"""`reticle run` as a launcher, and the agent as a guest in another's process."""

import json
import os
import signal
import socket
import subprocess
import sys
import textwrap

import pytest

from tests.support.back_end import RUN
from tests.support.servers import PYTHON
from tests.support.services import python_of

FOLLOWED = "import sqlite3; print(type(sqlite3.connect(':memory:')) is not sqlite3.Connection)"
REQUEST = """
import contextlib, importlib, pkgutil, sqlite3, sys, wsgiref.util
from reticle.inject import _agent, _servers, asgi, wsgi

for package in (_agent, _servers):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith(("_templates", "flask_hooks", "psycopg2")):
            importlib.import_module(module.name)

def app(environ, start_response):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection, connection:
        connection.execute("create table a (x)").execute("insert into a values ('private')")
    start_response("200 OK", [("Content-Type", "text/html")])
    return [b"<!doctype html><p>Hello"]

environ = {"REMOTE_ADDR": "127.0.0.1", "HTTP_HOST": "app.test"}
wsgiref.util.setup_testing_defaults(environ)
body = wsgi.ReticleMiddleware(app)(environ, lambda *_: None)
print(b"".join(body))
body.close()
"""


def run(root, *command, **options):
    env = os.environ | options.pop("env", {})
    return subprocess.run([*RUN, *command], cwd=root, env=env, capture_output=True, text=True, timeout=60, **options)


def test_the_input_the_output_and_the_exit_code_pass_through(tmp_path):
    done = run(
        tmp_path, PYTHON, "-c", "import sys; print(input(), sys.argv[1:]); sys.exit(7)", "--help", "--", input="hi"
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, "hi ['--help', '--']\n", "")


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGPIPE])
def test_a_signal_reaches_the_command_itself(tmp_path, sent):
    with subprocess.Popen(
        [*RUN, "sh", "-c", "echo up; exec sleep 60"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.send_signal(sent)
        assert process.wait() == -sent


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ([], 2, "after `--`"),
        (["no-such-server"], 127, "was not found"),
        (["python manage.py runserver"], 127, "no quotes"),
        (["./app.py"], 126, "python ./app.py"),
    ],
)
def test_a_command_that_cannot_run_is_explained(tmp_path, command, code, words):
    (tmp_path / "app.py").touch()
    done = run(tmp_path, *command)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (code, True, False), done


def test_an_existing_sitecustomize_and_path_still_hold(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "sitecustomize.py").write_text("MARK = 'own'; print('ran')")
    script = (
        f"import sitecustomize, sys; print(sitecustomize.MARK, any('_boot' in each for each in sys.path)); {FOLLOWED}"
    )
    done = run(tmp_path, *RUN, "sh", "-c", f'"$0" -c "{script}"', PYTHON, env={"PYTHONPATH": str(tmp_path / "own")})
    assert done.stdout.split()[-4:] == ["ran", "own", "False", "True"], done


def test_the_agent_can_be_switched_off(tmp_path):
    assert run(tmp_path, PYTHON, "-c", FOLLOWED, env={"RETICLE_DISABLE": "1"}).stdout == "False\n"


def test_an_apps_module_with_a_standard_name_is_still_its_own(tmp_path):
    (tmp_path / "app").mkdir()
    for name in ("secrets", "email", "logging", "calendar"):
        (tmp_path / "app" / f"{name}.py").write_text("OWN = 1")
    script = f"{FOLLOWED}; import secrets, email, logging, calendar; print(secrets.OWN + email.OWN + logging.OWN + calendar.OWN)"
    (tmp_path / "app" / "main.py").write_text(script)
    assert run(tmp_path, PYTHON, "app/main.py").stdout == "True\n4\n"


def test_sqlite_behaves_as_it_does_without_the_agent(tmp_path):
    script = """
    import sqlite3
    class Own(sqlite3.Connection):
        def cursor(self, *args): return print("own") or super().cursor(*args)
    connection = sqlite3.connect(database=":memory:", factory=Own, detect_types=1)
    connection.row_factory = sqlite3.Row
    connection.executescript("create table a (x unique); insert into a values (1)")
    for sql in ("insert into a values (2)", "insert into a values (1)", 7):
        try:
            with connection:
                print(connection.execute(sql).lastrowid)
        except Exception as error:
            print(repr(error), connection.in_transaction)
    print([dict(row) for row in connection.cursor().execute("select * from a")], isinstance(connection, Own))
    """
    command = [PYTHON, "-c", textwrap.dedent(script)]
    assert run(tmp_path, *command).stdout == subprocess.check_output(command, text=True) != ""


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13", "3.14"])
def test_the_agent_needs_only_the_standard_library(tmp_path, version):
    python = sys.executable if sys.version.startswith(version) else python_of(version)
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (tmp_path / ".reticle").mkdir()
    (tmp_path / ".reticle" / "config.toml").write_text('origins = ["http://app.test"]')
    with socket.create_server(("127.0.0.1", 0)) as host:
        (tmp_path / ".reticle" / "host.json").write_text(json.dumps({"agents": host.getsockname()[1], "token": "t"}))
        done = run(tmp_path, tmp_path / "env" / "bin" / "python", "-W", "error", "-c", REQUEST)
        assert ("bootstrap.js" in done.stdout, done.stderr) == (True, "")
        with host.accept()[0] as line:
            token, *messages = line.makefile().read().splitlines()
    process, report = (
        next(each for each in map(json.loads, messages[::-1]) if each["kind"] == kind)
        for kind in ("process", "handled")
    )
    assert (token, process["failedTaps"], "sqlite3" in process["watched"]) == ("t", [], True)
    assert [(each["sql"], each["committed"]) for each in report["sql"]][1:] == [("insert into a values (?)", True)]
