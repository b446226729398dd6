"""What the Node agent reports of each driver and framework, read off its line with no browser."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reticle.host.protocol.server import ROUTES
from reticle.host.timeline.sql import queries_of
from tests.support.node import corpus_server, listening, row_at, surroundings
from tests.support.servers import copy_app, fetch

# Each driver meets another framework and another Node, so that one start tries all three.
SERVERS = {
    "pg": ("express", "pg", 20, {}),
    "postgres.js 3": ("fastify", "postgres", 20, {}),
    "postgres.js 4": ("hono", "postgres", 24, {"POSTGRES_JS": "postgres4"}),
    "Drizzle": ("express", "drizzle", 24, {"EXPRESS": "express4"}),
    "Kysely": ("hono", "kysely", 24, {}),
    "Knex": ("fastify", "knex", 24, {}),
    "better-sqlite3": ("express", "sqlite", 24, {}),
    "node:sqlite": ("express", "sqlite", 24, {"SQLITE_DRIVER": "node:sqlite"}),
}


@pytest.fixture(scope="module")
def host(root):
    with listening(copy_app("node_corpus", root)) as listener:
        yield listener


@pytest.fixture(scope="module")
def variables(postgres_port):
    with surroundings(postgres_port) as given:
        yield given


@pytest.fixture(scope="module", params=SERVERS)
def server(request, root, host, variables):
    framework, store, version, env = SERVERS[request.param]
    with corpus_server(root, framework, store, version, **variables, **env) as url:
        url.framework, url.store = framework, store
        yield url


def writes(unit):
    return [(each.op, each.rows, each.committed) for each in queries_of(unit, reads=False)]


@pytest.mark.parametrize(
    ("case", "healthy", "broken"),
    [
        ("inserts_twice", [("insert", 1, True)], [("insert", 1, True)] * 2),
        ("updates_nothing", [("insert", 1, True), ("update", 1, True)], [("insert", 1, True), ("update", 0, True)]),
        ("rolled_back", [("insert", 1, True)], [("insert", 1, False)]),
        ("swallowed_in_silence", [("insert", 1, True)], [("insert", 0, False)]),
    ],
)
def test_a_write_has_its_rows_and_says_whether_it_was_kept(host, server, case, healthy, broken):
    assert [writes(host.post(f"{server}/cases/{case}/{twin}")) for twin in ("ok", "bug")] == [healthy, broken]


def test_an_error_within_a_transaction_undoes_it_only_on_postgresql(host, server):
    unit = host.post(f"{server}/cases/aborted_transaction/bug")
    assert writes(unit) == [("insert", 1, server.store == "sqlite"), ("insert", 0, False)]


def test_no_statement_is_given_to_another_request(root, host, server):
    with ThreadPoolExecutor(20) as pool:
        units = list(pool.map(host.post, [f"{server}/cases/reads_then_writes/ok"] * 60))
    for unit in units:
        assert [each.op for each in queries_of(unit)] == ["select", "insert", "update"]
        assert unit.sql[1].values[0] in unit.sql[2].values
        assert all(
            word in row_at(root, each.source)
            for word, each in zip(("select", "insert", "update"), unit.sql, strict=True)
        )
        assert not unit.failed_taps and not unit.unwatched and "private-" not in "".join(each.sql for each in unit.sql)
    process = host.processes[units[0].process]
    assert not process.unwatched and not process.failed_taps and len(process.databases) == 1


def test_a_swallowed_statement_has_its_line_and_its_handlers(root, host, server):
    (caught,) = host.post(f"{server}/cases/swallowed_in_silence/bug").caught
    assert (caught.nature, caught.by) == ("mistake", "blanket")
    assert "insert" in row_at(root, caught.source) and caught.source.startswith(f"stores/{server.store}.ts")
    assert "catch {}" in row_at(root, caught.caught_at)
    (expected,) = host.post(f"{server}/cases/recovers_from_a_conflict/ok").caught
    assert expected.by == "name" and "private-" not in expected.message


def test_a_crash_has_its_line_and_its_handler(root, host, server):
    unit = host.post(f"{server}/cases/crashes/bug")
    assert (unit.status, [each.type for each in unit.exceptions]) == (500, ["TypeError"])
    assert "order.id" in row_at(root, unit.exceptions[0].source)
    assert unit.handler.name == "POST /cases/<name>/<twin>" and ".post(" in row_at(root, unit.handler_at)


def test_a_page_gains_the_script_and_its_route_is_listed(root, host, server):
    reply = fetch(f"{server}/cases/any/ok", Accept_Encoding="gzip")
    assert reply.body.startswith(b'<!doctype html><script src="/__reticle/bootstrap.js"></script><link')
    assert reply.body.endswith(b"</script>") and b"bootstrap.start" in fetch(f"{server}/__reticle/bootstrap.js").body
    (route,) = host.ask(ROUTES).routes
    assert (route.path, route.takes_get, route.handler) == ("/cases/<name>/<twin>", True, host.unit_of(reply).handler)
    assert "function show" in row_at(root, host.unit_of(reply).handler_at)
