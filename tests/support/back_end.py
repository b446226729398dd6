"""Apps that know nothing of Reticle, started with `reticle run`."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from tests.support import postgres, services
from tests.support.agent import clause, click, db, text
from tests.support.servers import APPS, PYTHON, free_port, gunicorn, serving, wait_for

RUN = [PYTHON, "-m", "reticle.host", "run", "--"]
SAVED, ROW = text("Saved"), db("insert", "orders", count=1)
RECEIPT = clause("mail", to="ada@example.test", bodyContains="You paid 19.99", count=1)
CHARGE = clause("call", method="POST", urlContains="/pay/", status=201, requestBodyMatches={"cents": 1999}, count=1)
NO_MAIL = clause("mail", absent=True)


def copy_back_end(root):
    shutil.copytree(APPS / "back_end", root, dirs_exist_ok=True)
    shutil.copy(APPS / "server_corpus" / "page.py", root)


@contextmanager
def surroundings(root):
    """PostgreSQL, a mail server and a payment service. Yields the variables that name them."""
    services.require_postgres()
    copy_back_end(root)
    with ExitStack() as stack:
        port = stack.enter_context(postgres.postgres())
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres") as connection:
            connection.execute("create table orders (id serial primary key, text text not null)")
        yield {
            "PG_PORT": str(port),
            "SMTP_PORT": str(stack.enter_context(services.smtp_server())),
            "PAY_URL": stack.enter_context(gunicorn("outside:app", root)).replace("localhost", "127.0.0.1"),
            "CLOSED_PORT": str(free_port()),
            "PYTHONPATH": str(root),
        }


def watched(*arguments, cwd, python=PYTHON, **env):
    return serving(*RUN, python, *arguments, cwd=cwd, **env)


@contextmanager
def worker(root, arguments, ready, env, *, is_watched=True):
    """`ready` is what it prints once it takes jobs."""
    log, command = root / f"worker-{free_port()}.log", [*RUN * is_watched, PYTHON, "-u", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=root, env=os.environ | env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        wait_for(lambda: ready in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def save_at(agent, url, until, **limits):
    agent.open(url)
    return agent.prove(click("Save"), until, **limits)


def blamed_line(root, verdict):
    file, line = verdict["serverSource"].split(":")
    return (root / file).read_text().splitlines()[int(line) - 1]
