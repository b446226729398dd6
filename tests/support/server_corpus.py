"""The corpus's server bugs, and the servers that hold them."""

import shutil
from contextlib import contextmanager
from typing import NamedTuple

from tests.support.agent import all_of, clause, click, db, text
from tests.support.servers import APPS, PYTHON, serving, uvicorn
from tests.support.smtp import smtp_server

SAVED = text("Saved")
RECEIPT = clause("mail", to="ada@example.test", subjectContains="Receipt", count=1)


class ServerCase(NamedTuple):
    name: str
    until: dict
    broken: str | None = "no"
    blames: str = ""
    """Words on the line that `serverSource` must name."""


_DJANGO = [
    ServerCase("swallowed", SAVED, blames="text=None if bug"),
    ServerCase("swallowed_in_silence", db("insert", "note")),
    ServerCase("rolled_back", db("insert", "note"), blames='text=f"private'),
    ServerCase("savepoint_rolled_back", SAVED, "unknown"),
    ServerCase("updates_nothing", db("update", "note"), blames="pk=-1 if bug"),
    ServerCase("inserts_twice", db("insert", "note", count=1), blames="bulk_create"),
    ServerCase("unsent_mail", RECEIPT),
    ServerCase("query_in_a_loop", db("select", "note", count=1), blames="pk=number"),
    ServerCase("on_commit_fails", db("insert", "note"), blames="on_commit(lambda"),
    ServerCase("thread_fails", all_of(SAVED, db("insert", "note")), blames="// (not bug)"),
    ServerCase("logs_an_error", all_of(SAVED, clause("log", level="error", absent=True)), blames="payment provider"),
    ServerCase("recovers_from_a_conflict", db("insert", "note", count=1), None),
]
_FLASK = [
    ServerCase("missing_commit", db("insert", "memo"), blames="session.flush()"),
    ServerCase("swallowed", SAVED, blames="private-twin"),
    ServerCase("crashes", SAVED, blames="1 // 0"),
    ServerCase("updates_nothing", db("update", "memo", count=1), blames="update(Note)"),
    ServerCase("inserts_twice", db("insert", "memo", count=1)),
    ServerCase("pool_forgets_to_commit", db("insert", "memo"), blames="session.flush()"),
    ServerCase("unsent_mail", RECEIPT),
]
_FASTAPI = [
    ServerCase("missing_commit", db("insert", "memo", count=1), blames="session.flush()"),
    ServerCase("crashes", db("insert", "memo"), blames="1 / (not bug)"),
    ServerCase("background_fails", SAVED, blames="1 / (not bug)"),
    ServerCase("task_fails", db("insert", "memo"), blames="1 / (not bug)"),
    ServerCase("inserts_twice", db("insert", "memo", count=1)),
]
SERVER_CASES = {
    "django": _DJANGO,
    "django-asgi": [_DJANGO[index] for index in (0, 2, 9)],
    "django-postgres": [
        *(_DJANGO[index] for index in (2, 3, 4, 5, 11)),
        ServerCase("aborted_transaction", db("insert", "note")),
    ],
    "flask": _FLASK,
    "flask-postgres": [_FLASK[0], _FLASK[1], _FLASK[4], ServerCase("aborted_transaction", db("insert", "memo"))],
    "fastapi": _FASTAPI,
    "fastapi-postgres": _FASTAPI[:1],
}


@contextmanager
def corpus_server(kind, root, postgres_port=None):
    shutil.copytree(APPS / "server_corpus", root, dirs_exist_ok=True)
    with smtp_server() as smtp_port:
        env = {"SMTP_PORT": str(smtp_port)} | ({"PG_PORT": str(postgres_port)} if kind.endswith("postgres") else {})
        if kind.startswith("fastapi") or kind == "django-asgi":
            server = uvicorn("django_app:asgi" if kind == "django-asgi" else "fastapi_app:app", root, **env)
        else:
            app = "flask_app:app" if kind.startswith("flask") else "django_app:wsgi"
            options = ["--preload", "--workers=2", "--threads=2", "--graceful-timeout=1", "--bind=127.0.0.1:{port}"]
            server = serving(PYTHON, "-m", "gunicorn", *options, app, cwd=root, **env)
        with server as url:
            yield url


def judge_server_case(agent, url, case, twin, **limit):
    agent.open(f"{url}/{case.name}/{twin}")
    return agent.prove(click("Save"), case.until, **limit)
