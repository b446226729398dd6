"""Node back ends: what the agent costs a request, and how many mutants the footprints of a crawled suite catch."""

import http.client
import os
import random
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from statistics import median
from urllib.parse import urlsplit

import psycopg

from reticle._project import Project
from reticle.host.lines.not_yet_run import run_by_flows
from tests.bench.measuring import heading, row
from tests.bench.outside.install import NO_TELEMETRY, installed
from tests.bench.outside.node_apps import NODE_APPS, T3
from tests.support.agent import agent_in, cli
from tests.support.kiosk import commit_all, edited
from tests.support.node import listening, node_of, path_with_node, surroundings, watched_by
from tests.support.postgres import postgres
from tests.support.servers import APPS, copy_app, serving

OPERATORS = [
    (r"\btrue\b", "false"), (r"\bfalse\b", "true"), (r"===", "!=="), (r"\?\?", "&&"), (r"\bif \((?!!)", "if (!"),
    (r"\bif \(!", "if ("), (r'"desc"', '"asc"'), (r"\.min\(1\)", ".min(100)"), (r"\.trim\(\)", ".toUpperCase()"),
    (r"^(\s*)(await \w+\.|redirect\(|revalidatePath\(|after\().*;$", r"\1"), (r"(?<=: )(input\.\w+)", r"\1 + '!'"),
    (r"\breturn (await )?(?=\w+\.)", "return null && "), (r"(?<=, )(input\.id|id)\)", r"\1 + 1)"),
    (r"\$\{([\w.]+)\}", "${0}"), (r"\bdb\.delete\(", "db.select().from("),
]  # fmt: skip


def _request_ms(line, method, path):
    began = time.perf_counter()
    line.request(method, path)
    answer = line.getresponse()
    answer.read()
    assert answer.status == 200
    return (time.perf_counter() - began) * 1000


def _compare(work, urls, method, path, runs):
    """In turns of a few requests, so that what the agent does after an answer delays only its own server's next."""
    with ExitStack() as stack:
        lines = [stack.enter_context(closing(http.client.HTTPConnection(urlsplit(each).netloc))) for each in urls]
        rounds = [[sum(_request_ms(line, method, path) for _ in range(5)) / 5 for line in lines] for _ in range(runs)]
    row(work, *(median(column) for column in zip(*rounds[runs // 2 :], strict=True)), 1.1)


def cost(root, port, options):
    heading()
    with surroundings(port) as env, agent_in(root), ExitStack() as stack:
        command, both = [node_of(), "--import", "tsx", "express.ts", "{port}"], (watched_by(root), {})
        folder = copy_app("node_corpus", root / "corpus")
        urls = [stack.enter_context(serving(*command, cwd=folder, STORE="pg", **env, **each)) for each in both]
        for work, case in (("three statements", "reads_then_writes/ok"), ("12 reads", "query_in_a_loop/bug")):
            _compare(f"Express and pg, {work}", urls, "POST", f"/cases/{case}", options.runs or 300)
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres") as connection:
            connection.execute("drop table note;" + (APPS / "next_notes" / "db" / "schema.sql").read_text())
        command, urls = [node_of(), "node_modules/next/dist/bin/next", "dev", "-p", "{port}"], []
        for number, variables in enumerate(both):
            folder = copy_app("next_notes", root / f"next{number}")
            (folder / "next.config.mjs").write_text('export default { agentRules: false, turbopack: { root: "/" } };')
            variables["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{port}/postgres"
            urls.append(stack.enter_context(serving(*command, cwd=folder, **variables)))
        _compare("A page of `next dev`, with Drizzle", urls, "GET", "/", options.runs or 40)


def batches(root, port, _options):
    """Prisma makes one statement of the reads that come in one tick."""
    folder = shutil.copytree(installed(T3.name, T3.fetch), root / "batches", symlinks=True)
    shutil.copy(APPS / "node_corpus" / "prisma.cjs", folder)
    with psycopg.connect(url := f"postgresql://postgres@localhost:{port}/postgres") as connection:
        connection.execute(T3.schema)
    check_batches(folder, url)


def check_batches(folder, database):
    command = [node_of(), "prisma.cjs", "{port}"]
    with listening(folder) as host, serving(*command, cwd=folder, DATABASE_URL=database, **watched_by(folder)) as url:
        units = list(ThreadPoolExecutor(20).map(host.post, [f"{url}/{number}" for number in range(60)]))
    for number, unit in enumerate(units):
        assert [each.source for each in unit.sql] == ["prisma.cjs:13", "prisma.cjs:14"]
        assert f"/{number}" in unit.sql[1].values
    print(
        f"All 60 requests had their own statements, and {sum(' IN ' in each.sql[0].sql for each in units)} shared a read"
    )


def mutants(folder, files, count):
    """Of the server's lines that the suite runs."""
    ran = run_by_flows(Project(folder), [each.stem for each in folder.glob(".reticle/flows/*.json")])
    found = []
    for file in sorted(each for each in ran if re.search(files, each)):
        rows = (folder / file).read_text().split("\n")
        for line in sorted(each for each in ran[file] if each > 0):
            for pattern, new in OPERATORS:
                if (mutated := re.sub(pattern, new, rows[line - 1], count=1)) != rows[line - 1]:
                    found.append((file, line, mutated, "\n".join([*rows[: line - 1], mutated, *rows[line:]])))
    return random.Random(1).sample(found, min(count, len(found)))


def count_caught(folder, files, count):
    caught = 0
    with agent_in(folder) as agent:
        assert agent.verify(action="flows")["status"] == "pass"
        for file, line, mutated, text in (tried := mutants(folder, files, count)):
            with edited(folder, (file, "", text)):
                result = agent.client.call("reticle_verify", {"action": "flows"}).result
            caught += (is_caught := result.get("status") != "pass")
            print(f"  {'caught  ' if is_caught else 'survived'} {file}:{line} {mutated.strip()}", flush=True)
    print(f"{caught} of {len(tried)} mutants were caught")


def apps(root, port, options):
    for app in (each for each in NODE_APPS if options.only in f"apps {each.name}"):
        folder = shutil.copytree(installed(app.name, app.fetch), root / app.name, symlinks=True)
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as server:
            server.execute(f'create database "{app.name}"')
        url = f"postgresql://postgres@localhost:{port}/{app.name}"
        with psycopg.connect(url) as connection:
            connection.execute(app.schema)
        (folder / app.env_file).write_text(f"{app.variables}DATABASE_URL={url}\n")
        (folder / ".reticle").mkdir()  # Or the folder above would be taken for the project.
        commit_all(folder)
        for command in (["init"], ["verify", "--crawl"], ["verify"], ["gate"]):
            began, done = time.monotonic(), cli(folder, *command)
            said = done.stdout.splitlines()[-1] if done.stdout else done.stderr
            print(f"{app.name}: {' '.join(command)} ({time.monotonic() - began:.0f} s): {said}", flush=True)
        count_caught(folder, app.server_files, options.runs or 12)


def run(root, options):
    os.environ.update(NO_TELEMETRY, CHECKPOINT_DISABLE="1", VARLOCK_TELEMETRY_DISABLED="1", PATH=path_with_node())
    with postgres() as port:
        for part in (each for each in (cost, batches, apps) if each.__name__.startswith(options.only[:4])):
            part(root, port, options)
