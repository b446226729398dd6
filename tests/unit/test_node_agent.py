"""The Node agent's rules, each in a small script of its own."""

import json
import subprocess

import pytest

from reticle._project import Project
from reticle.host.agent_environment import agent_environment
from reticle.host.lines.script_code import function_at, functions_of
from reticle.host.lines.server_scripts import ServerScripts
from reticle.host.lines.text_code import only_declares_types
from reticle.host.mail_services import mail_sent_by
from reticle.host.protocol.server import LINES, Call, Process
from reticle.host.timeline.server_log import ServerLog
from reticle.inject._agent.sql_text import shape_of
from reticle.inject._html import find_place
from reticle.inject._policy import PolicyAdditions
from tests.support.node import as_on_a_stage, listening, node_of, row_at, watched_by
from tests.support.servers import APPS, ROOT, fetch, serving, wait_for


def evaluate(module, expression, inputs):
    """`it` is the module, and `each` one of the inputs."""
    script = f"import * as it from './bootstrap_js/node/{module}'; console.log(JSON.stringify({json.dumps(inputs)}.map((each) => ({expression}) ?? null)))"
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=ROOT))


def test_tools_are_told_from_the_app():
    tools = [
        "/usr/bin/npm", "/usr/lib/node_modules/npm/bin/npx-cli.js", "/a/node_modules/.bin/tsx", "/a/.yarn/releases/yarn-4.1.0.cjs",
        "/a/node_modules/.pnpm/next@16/node_modules/next/dist/bin/next", "C:\\a\\node_modules\\nodemon\\bin\\nodemon.js",
        "/a/node_modules/vite/bin/vite.js", "/a/.next/dev/build/postcss.js", "/a/node_modules/@nestjs/cli/bin/nest.js",
    ]  # fmt: skip
    apps = [
        "/a/server.js", "/a/bin/www", "/a/prisma/seed.ts", "/a/node_modules/next/dist/server/lib/start-server.js",
        "/a/node_modules/.bin/ts-node", "/a/node_modules/.bin/react-router", "/home/npm/app/index.js", "",
    ]  # fmt: skip
    answers = evaluate("tools.js", "it.isTool(['node', each, 'dev'])", tools + apps)
    assert dict(zip(tools + apps, answers, strict=True)) == dict.fromkeys(tools, True) | dict.fromkeys(apps, False)


def test_next_is_left_with_one_require():
    options = ['--require "/a b.cjs"', '--require /pnp.cjs --require "/a b.cjs"']
    given = evaluate("tools.js", "it.withOneRequire(each, '/a b.cjs')", options)
    assert given == [options[0], "--require /pnp.cjs --import file:///a%20b.cjs"]


def test_both_agents_take_the_same_values_out_of_a_statement():
    statements = [
        "insert into \"a1\" (b) values ('it''s', E'\\'', 12.5, $1, x'ff') -- private",
        "select /* private */ $tag$private$tag$, `b`::text from t2 where c = ?1;",
        "insert into t values " + ", ".join(["(1, 'a', now())"] * 500),
    ]
    shapes = evaluate("sql/text.js", "Object.values(it.shapeOf(each))", statements)
    assert shapes == [list(shape_of(each, "postgres")) for each in statements]


def test_both_agents_loosen_a_policy_alike():
    policies = [
        "default-src 'none'", "script-src 'self'", "script-src 'nonce-abc' 'strict-dynamic'; worker-src 'none'",
        "script-src 'unsafe-inline'; trusted-types app", "img-src *", "sandbox allow-forms",
    ]  # fmt: skip
    ours = evaluate(
        "http/policy.js",
        "((own) => [own.loosen(each), own.nonce, own.obstacle, own.changes])(new it.PolicyAdditions('http://a/'))",
        policies,
    )
    for policy, given in zip(policies, ours, strict=True):
        text = (python := PolicyAdditions("http://a/")).apply([("Content-Security-Policy", policy)])[0][1]
        assert given == [text, python.nonce or "", python.obstacle or "", python.changes]


def test_both_agents_put_the_script_in_the_same_place():
    starts = [
        "<!DOCTYPE html><html a='>'><head><meta charset=utf-8><script>",
        "<!-- <head> --><p>A fragment of a page",
        "<html><he",
        "",
    ]
    cases = [[each, is_all] for each in starts for is_all in (True, False)]
    places = (find_place(each.encode(), is_all) for each, is_all in cases)
    assert evaluate("http/html.js", "it.findPlace(...each)", cases) == [each and each.offset for each in places]


CATCHES = {
    "try {\n  HERE\n} catch {}": [3, False, False],
    "try {\n  HERE\n}\ncatch (e) {\n  log(e.message);\n}": [4, False, False],
    "try {\n  if (a) {\n    HERE\n  }\n} catch (e) {\n  if (e.code !== 'P2002') throw e;\n}": [5, True, False],
    "try {\n  HERE\n} catch (e) {\n  if (e instanceof Conflict && e.code === 'P2025') return;\n}": [3, False, False],
    "try {\n  HERE\n} catch (e) {\n  if (e instanceof ZodError) return 400;\n}": [3, False, False],
    "try {\n  HERE\n} catch (e) {\n  if (e instanceof Conflict) return;\n}": [3, True, False],
    "try {\n  HERE\n} catch (e) {\n  return e instanceof Error ? e.message : '';\n}": [3, False, False],
    "try {\n  HERE\n} catch (e) {\n  if (isDuplicate(e)) return;\n}": [3, True, False],
    "try { HERE } catch {}": [1, False, False],
    "try {\n  a = JSON.parse(HERE);\n} catch {}": [3, False, True],
    "try {\n  await save(JSON.parse(HERE));\n} catch {}": [3, False, False],
    "await db\n  .insert(HERE)\n  .catch(() => {});": [3, False, False],
    "await HERE({\n  a: 1,\n}).catch((e) => e.code);": [3, True, False],
    "function a() {\n  HERE;\n  try {\n    b();\n  } catch {}\n}": None,
    "function a() {\n  HERE;\n  b().catch(() => {});\n}": None,
    "function a() {\n  HERE;\n}\nmain().catch(() => {});": None,
}


def test_the_catch_around_a_line_is_read_from_the_source():
    found = "((rows) => it.catchAround(rows, rows.findIndex((row) => row.includes('HERE'))))(each.split('\\n'))"
    told = (
        "(own) => own && [own.line, it.expects(own, {classes: ['Conflict', 'Error'], codes: ['P2002']}), own.onlyAsks]"
    )
    catches = evaluate("errors/catch-clauses.js", f"({told})({found})", list(CATCHES))
    assert dict(zip(CATCHES, catches, strict=True)) == CATCHES


SERVER = """const http = require("node:http");
const server = http.createServer((request, response) => {
  if (request.url === "/body") return void request.resume().on("end", () => (console.error("at the end"), response.end()));
  if (request.url === "/crash") return void response.end(() => setImmediate(() => request.no.such));
  if (request.url === "/mongo") require("mongodb");
  if (request.url === "/caught") try { request.no.such } catch {}
  response.writeHead(200, ["Content-Type", "text/html", "Set-Cookie", "a=1", "Set-Cookie", "b=2", "Server-Timing", "db;dur=1"]);
  response.write("<!doc");
  response.end("type html><p>é");
}).listen(process.argv[2]);"""


@pytest.mark.parametrize("version", [20, 22, 24, 26])
def test_a_plain_server_is_watched_and_answers_as_before(tmp_path, version):
    (root := tmp_path.resolve() / "my app").mkdir()
    (root / "server.js").write_bytes(b"\xef\xbb\xbf" + SERVER.replace("\n", "\r\n").encode())
    (root / "node_modules" / "mongodb").mkdir(parents=True)
    (root / "node_modules" / "mongodb" / "index.js").write_text("exports.name = 'mongodb';")
    with listening(root) as host, serving(node_of(version), "server.js", "{port}", cwd=root, **watched_by(root)) as url:
        page = fetch(url)
        assert page.body.decode() == '<!doctype html><script src="/__reticle/bootstrap.js"></script><p>é'
        assert page.headers.get_all("Set-Cookie") == ["a=1", "b=2"] and "db;dur=1" in page.headers.get_all(
            "Server-Timing"
        )
        stranger = fetch(url, Host="shop.example")
        assert b"script" not in stranger.body and stranger.headers.get_all("Server-Timing") == ["db;dur=1"]
        (logged,) = host.unit_of(fetch(f"{url}/body", "POST", b"x" * 300_000)).logs
        assert (logged.level, logged.source) == ("error", "server.js:3")
        assert [each.caught_at for each in host.post(f"{url}/caught").caught] == ["server.js:6"]
        process = host.processes[host.post(f"{url}/mongo").process]
        assert [each.hides for each in process.unwatched] == ["sql"] and list(process.loaded) == ["server.js"]
        fetch(f"{url}/crash")
        (raised,) = wait_for(lambda: [each for unit in list(host.units.values()) for each in unit.exceptions])
        assert "no.such" in row_at(root, raised.source) and url.process.wait() == 1


TYPED = """import http from "node:http";

interface Note {
  title: string;
}
const LIMIT = 10;

function query(isAll: boolean): string {
  if (isAll) {
    return `
      select * from note`;
  }
  return `
    select * from note
    where id < ${LIMIT}
    order by id`;
}
http.createServer((_request, response) => response.end(query(false))).listen(process.argv[2]);
"""


def test_lines_are_those_of_the_typescript_source(tmp_path):
    (root := tmp_path.resolve()).joinpath("server.mts").write_text(TYPED)
    (root / "node_modules").symlink_to(APPS / "node_modules")
    command, scripts = [node_of(), "--import", "tsx", "server.mts", "{port}"], ServerScripts()
    with listening(root) as host, serving(*command, cwd=root, **as_on_a_stage(root)) as url:
        host.post(url)
        host.ask(LINES)
    start_up, request = (scripts.count(each) for each in host.answers[:2])

    def whole(lines):
        return sorted(each for each in lines["server.mts"] if each > 0)

    assert whole(start_up.loading) == [1, 6, 18] and not request.loading
    assert whole(request.in_functions) == [8, 9, 13, 14, 15, 16]
    assert {10, 11} <= request.runnable["server.mts"] and 4 not in request.runnable["server.mts"]


@pytest.mark.parametrize(
    ("source", "is_types"),
    [
        ('import { A } from "./a";\n// Notes.\nexport interface Note {\n  title: A;\n}\ntype Id = number;', True),
        ("export type Id = number;\nexport const LIMIT = 10;", False),
        ('import "./sets-something-up";', False),
    ],
)
def test_a_file_of_types_need_not_run(source, is_types):
    assert only_declares_types(source.encode()) == is_types


def test_the_agent_changes_neither_the_output_nor_the_end_of_a_script(tmp_path):
    (tmp_path / "script.mjs").write_text("import pg from 'node:fs'; console.log(typeof pg); process.exitCode = 3;")
    with listening(tmp_path):
        done = subprocess.run([node_of(), "script.mjs"], cwd=tmp_path, env=watched_by(tmp_path), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"object\n", b"")


def test_the_users_own_options_stay_and_the_agent_is_named_once(tmp_path):
    once = agent_environment(Project(tmp_path), {"NODE_OPTIONS": "--no-warnings"})
    assert once["NODE_OPTIONS"].startswith("--no-warnings --require ")
    assert agent_environment(Project(tmp_path), once) == once


@pytest.mark.parametrize(
    ("change", "is_mail"),
    [
        ({}, True),
        ({"status": 422}, False),
        ({"request_cut": True}, False),
        ({"url": "https://shop.test/emails"}, False),
    ],
)
def test_a_call_that_a_mail_service_accepted_is_a_mail(change, is_mail):
    body = json.dumps({"to": ["ada@example.test"], "subject": "Welcome", "html": "<p>Hello</p>"})
    call = Call(method="POST", url="https://api.resend.com/emails", status=200, request_body=body, source="mail.ts:4")
    mail = mail_sent_by(call.model_copy(update=change))
    assert (mail and (mail.to, mail.subject, mail.source)) == (
        (["ada@example.test"], "Welcome", "mail.ts:4") if is_mail else None
    )


def test_the_time_of_compiling_is_counted_for_its_own_stage():
    log = ServerLog()
    for now, is_compiling in ((100, True), (400, False), (900, True)):
        log.add_process(Process(id="next", stage="one", is_compiling=is_compiling), now)
    assert (log.time_compiling("one", 1000), log.time_compiling("other", 1000)) == (400, 0)


def test_a_scripts_handlers_are_found_by_their_lines():
    rows = (APPS / "express_shop" / "server.js").read_text().split("\n")
    line = next(at for at, row in enumerate(rows, 1) if row.startswith('app.post("/order"'))
    (order,) = [each for each in functions_of(rows) if each.name == function_at(rows, line)]
    assert (order.name, order.statements) == ("post /order", [line + 1, line + 2, line + 3])
