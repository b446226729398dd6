"""The corpus's server bugs, and the servers that hold them."""

import shutil
from contextlib import contextmanager
from typing import NamedTuple

from tests.apps.corpus.verdicts import Right, doubted, missed, vetoed
from tests.support.agent import all_of, clause, click, db, text
from tests.support.servers import APPS, PYTHON, serving, uvicorn
from tests.support.services import smtp_server

SAVED = text("Saved")
RECEIPT = clause("mail", to="ada@example.test", subjectContains="Receipt", count=1)


class ServerCase(NamedTuple):
    name: str
    until: dict
    broken: Right | None
    blames: str = ""
    """Words on the line that `serverSource` must name."""


_DJANGO = [
    ServerCase("swallowed", SAVED, vetoed("server-error"), blames="text=None if bug"),
    ServerCase("swallowed_in_silence", db("insert", "note"), missed("db.absent")),
    ServerCase("rolled_back", db("insert", "note"), missed("db.absent"), blames='text=f"private'),
    ServerCase("savepoint_rolled_back", SAVED, doubted("write-rolled-back")),
    ServerCase("updates_nothing", db("update", "note"), missed("db.absent"), blames="pk=-1 if bug"),
    ServerCase("inserts_twice", db("insert", "note", count=1), missed("db.count"), blames="bulk_create"),
    ServerCase("unsent_mail", RECEIPT, missed("mail.absent")),
    ServerCase("query_in_a_loop", db("select", "note", count=1), missed("db.count"), blames="pk=number"),
    ServerCase("on_commit_fails", db("insert", "note"), vetoed("server-error"), blames="on_commit(lambda"),
    ServerCase("thread_fails", all_of(SAVED, db("insert", "note")), missed("server-error"), blames="// (not bug)"),
    ServerCase(
        "logs_an_error",
        all_of(SAVED, clause("log", level="error", absent=True)),
        missed("server-error"),
        blames="payment provider",
    ),
    ServerCase("recovers_from_a_conflict", db("insert", "note", count=1), None),
]
_FLASK = [
    ServerCase("missing_commit", db("insert", "memo"), missed("db.absent"), blames="session.flush()"),
    ServerCase("swallowed", SAVED, vetoed("server-error"), blames="private-twin"),
    ServerCase("crashes", SAVED, vetoed("server-error"), blames="1 // 0"),
    ServerCase("updates_nothing", db("update", "memo", count=1), missed("db.absent"), blames="update(Note)"),
    ServerCase("inserts_twice", db("insert", "memo", count=1), missed("db.count")),
    ServerCase("pool_forgets_to_commit", db("insert", "memo"), missed("db.absent"), blames="session.flush()"),
    ServerCase("unsent_mail", RECEIPT, missed("mail.absent")),
]
_FASTAPI = [
    ServerCase("missing_commit", db("insert", "memo", count=1), missed("db.absent"), blames="session.flush()"),
    ServerCase("crashes", db("insert", "memo"), missed("server-error"), blames="1 / (not bug)"),
    ServerCase("background_fails", SAVED, vetoed("server-error"), blames="1 / (not bug)"),
    ServerCase("task_fails", db("insert", "memo"), missed("server-error"), blames="1 / (not bug)"),
    ServerCase("inserts_twice", db("insert", "memo", count=1), missed("db.count")),
]
SERVER_CASES = {
    "django": _DJANGO,
    "django-asgi": [_DJANGO[index] for index in (0, 2, 9)],
    "django-postgres": [
        *(_DJANGO[index] for index in (2, 3, 4, 5, 11)),
        ServerCase("aborted_transaction", db("insert", "note"), missed("db.absent")),
    ],
    "flask": _FLASK,
    "flask-postgres": [
        _FLASK[0],
        _FLASK[1],
        _FLASK[4],
        ServerCase("aborted_transaction", db("insert", "memo"), missed("db.absent")),
    ],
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
