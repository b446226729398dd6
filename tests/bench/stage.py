"""What rows and a stage cost, and the README's way on apps that we did not write."""

import asyncio
import os
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from functools import partial

import psycopg

from tests.bench.measuring import heading, medians, row, timed
from tests.bench.outside.install import installed, pip
from tests.bench.outside.sites import SITES
from tests.support.agent import agent_in, cli, click, db
from tests.support.back_end import watched
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.ledger import Ledger
from tests.support.own_browser import chromium_path
from tests.support.postgres import postgres
from tests.support.servers import PYTHON, serving, wait_for
from tests.support.shop import PASSWORD

_, FLASKR, TODO = SITES
HOST_WITHOUT_ROWS = """import sys; import asyncio; from reticle.host.rows.watch import RowWatch; RowWatch.mark = lambda *_, **__: asyncio.sleep(0)
from reticle.host.cli.main import main; sys.argv[1:] = ["serve"]; main()"""
MANY = "insert into {} with recursive n(i) as (select 1 union all select i + 1 from n where i < {}) select i from n"
SCRIPT = f"""import pytest
from playwright.sync_api import expect
@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{{{"executable_path": {{browser!r}}}}}}
@pytest.mark.parametrize("again", range(50))
def test_add_list(page, again):
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("{PASSWORD}")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("Garden")).to_be_visible()
    page.goto("/add_list/")
    page.get_by_label("List Name").fill(f"Shed {{{{again}}}}")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("A new list has been added")).to_be_visible()
"""


def _in_thread(work, *args, **more):
    return partial(asyncio.to_thread, work, *args, **more)


def _ledger_agent(stack, root, port, filling, reads_rows=True):
    ledger = Ledger(root, port)
    ledger.execute(MANY.format(*filling))
    if not reads_rows:
        stack.enter_context(subprocess.Popen([PYTHON, "-c", HOST_WITHOUT_ROWS], cwd=root, stdout=subprocess.DEVNULL))
        wait_for((root / ".reticle" / "host.json").exists)
    agent = stack.enter_context(agent_in(root))
    agent.open(stack.enter_context(watched("app.py", "{port}", cwd=root, **ledger.env)) + "/order")
    return agent


def rows(root, port):
    for name, own in (("SQLite", None), ("PostgreSQL", port)):
        with ExitStack() as stack:
            cases = [
                (("orders (total)", 100_000), True), (("orders (total)", 100_000), False),
                (("stock (qty)", 1_000_000), True), (("stock (qty)", 1), True),
            ]  # fmt: skip
            agents = [_ledger_agent(stack, root / f"{name}{at}", own, *case) for at, case in enumerate(cases)]
            assert "rows" in agents[0].proved(click("Save"), db("insert", "orders"))["summary"]
            clicks = (timed(_in_thread(each.proved, click("Save"), db("insert", "orders"))) for each in agents)
            read, unread, crowded, bare = asyncio.run(medians(60, *clicks))
        row(f"A verdict with 100,000 rows in the table, beside one that reads no rows ({name})", read, unread, 1.1)
        row(f"With 1,000,000 rows in an untouched table, beside none ({name})", crowded, bare, 1.1)


def todo_project(root, port=None):
    if port:
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as connection:
            connection.execute(f"create database {root.name}")
    return TODO.set_up(
        root, postgres=port and {"NAME": root.name, "HOST": "127.0.0.1", "PORT": port, "USER": "postgres"}
    )


def _connect(site, root, port):
    if port:
        return closing(psycopg.connect(host="127.0.0.1", port=port, user="postgres", dbname=root.name))
    return closing(sqlite3.connect(root / site.database))


def reset(root, port):
    for name, own in (("SQLite", None), ("PostgreSQL", port)):
        project = todo_project(root / f"reset_{name.lower()}", own)
        with _connect(TODO, project, own) as connection:
            connection.execute("create table padding (text text)")
            connection.execute(
                MANY.format("padding", 100_000).replace("select i from n", f"select i || '{'x' * 90}' from n")
            )
            connection.commit()
        with agent_in(project) as agent:
            record_on_stage(agent, "log-in", TODO.journeys["log-in"])

            def write():
                agent.lease(action="acquire", url="/accounts/login/")
                agent.act(steps=TODO.journeys["log-in"].moves[0])
                agent.proved(*TODO.journeys["log-in"].moves[1])
                agent.lease(action="release")

            async def log_in():
                return (await asyncio.to_thread(agent.client.call, "_suite", {}, kind="private")).value()["flows"][0][
                    "durationMs"
                ]

            put_back = timed(_in_thread(agent.client.call, "_begin_test", {}, kind="private"), _in_thread(write))
            row(f"A reset of 10 MB, beside a replayed login ({name})", *asyncio.run(medians(7, put_back, log_in)), 0.1)


def logins(root, _port):
    project, peer = (
        todo_project(root / "logins"),
        installed("pytest-playwright", lambda folder: pip(folder, "pytest-playwright")),
    )
    with agent_in(project) as agent:
        for name in ("log-in", "add-list"):
            record_on_stage(agent, name, TODO.journeys[name])
    flow = project / ".reticle" / "flows" / "add-list.json"
    for number in range(49):
        flow.with_stem(f"again-{number}").write_text(flow.read_text())
    began = time.monotonic()
    assert "51 of 51" in cli(project, "verify", **SECRETS).stdout
    ours = time.monotonic() - began
    cli(project, "stop")
    (root / "test_lists.py").write_text(SCRIPT.format(browser=chromium_path()))
    with serving("env/bin/python", "manage.py", "runserver", "--noreload", "{port}", cwd=project) as url:
        began = time.monotonic()
        command = [peer / "env/bin/python", "-m", "pytest", "-q", "--base-url", url, "test_lists.py"]
        subprocess.run(command, cwd=root, env=os.environ, check=True, stdout=subprocess.DEVNULL)
        row("50 flows that need a login, beside pytest-playwright", ours, time.monotonic() - began, 0.4, "s")


def first_use(root, port):
    cases = [
        (FLASKR, FLASKR.set_up(root / "flaskr"), None, "post"),
        (TODO, todo_project(root / "todo"), None, "todo_task"),
    ]
    for site, project, own, table in [*cases, (TODO, todo_project(root / "todo_postgres", port), port, "todo_task")]:

        def contents(site=site, project=project, own=own, table=table):
            with _connect(site, project, own) as connection:
                return connection.execute(f"select * from {table}").fetchall(), own or (
                    project / site.database
                ).read_bytes()

        before = contents()
        with agent_in(project) as agent:
            for name, journey in site.journeys.items():
                record_on_stage(agent, name, journey)
        runs = [cli(project, "verify", *flags, **SECRETS) for flags in ([], [], ["--parallel", 2], ["--parallel", 2])]
        cli(project, "stop")
        assert not any(each.returncode for each in runs) and contents() == before, [each.stdout for each in runs]
        print(f"{project.name}: {'; '.join(each.stdout.splitlines()[-1] for each in runs)}; its own data is unchanged")


def run(root, options):
    heading()
    with postgres() as port:
        for part in [each for each in (rows, reset, logins, first_use) if options.only in each.__name__]:
            part(root, port)
