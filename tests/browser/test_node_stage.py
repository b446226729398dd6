"""Node apps on a stage, from `init` to the gate."""

import shutil

import psycopg
import pytest

from tests.support.agent import agent_in, clause, cli, click, db, fill, text
from tests.support.developer import hashes_under, write_app_settings
from tests.support.journeys import Journey, record_on_stage
from tests.support.kiosk import commit_all, edited, gate
from tests.support.node import path_with_node, row_at
from tests.support.servers import APPS, PYTHON, copy_app
from tests.support.surface import RELEASED


@pytest.fixture(scope="module", autouse=True)
def newer_node():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", path_with_node())
        yield


def require_fence(agent):
    if agent.open("/").get("stage") != "sealed":
        pytest.skip("this machine has no fence")


def never_ran(result):
    return [(each["file"], each["line"]) for each in result.get("neverRan", ())]


class TestExpress:
    @pytest.fixture(scope="class")
    @classmethod
    def own(cls, tmp_path_factory):
        root = copy_app("express_shop", tmp_path_factory.mktemp("shop").resolve())
        assert "usual_ports = [3456]" in cli(root, "init", "--no-start").stdout
        api = f"{PYTHON} -m gunicorn quotes:app --bind 127.0.0.1:{{port2}}"
        settings = root / ".reticle" / "config.toml"
        settings.write_text(settings.read_text().replace("[3456]", f'[3456, 8000]\nworkers = ["{api}"]'))
        shutil.copy(RELEASED / "clock-v1.json", root / ".reticle" / "clock.json")
        with agent_in(root) as agent:
            require_fence(agent)
            record_on_stage(agent, "order", Journey("/", [(click("order"), text("1 orders"))]))
            record_on_stage(agent, "quote", Journey("/", [(click("quote"), db("insert", "quotes"))]))
            commit_all(root)
            yield agent
        assert not list(root.glob("*.db"))

    def test_the_server_and_sqlite_are_on_the_suites_clock(self, own):
        own.open("/")
        own.proved(click("order"), db("insert", "orders", values={"day": "2020-02-29", "made": "2020-02-29"}))
        assert own.assert_(predicate=text("seen=yes"))["pass"]

    def test_a_mock_answers_the_servers_call(self, own):
        own.open("/")
        assert own.prove(click("refund"), text("orders"))["verifiedReason"] == "stage_refused"
        own.network_mock(mocks=[{"urlContains": "pay.invalid", "status": 201, "body": {"id": "re_1"}}])
        own.proved(click("refund"), clause("call", requestBodyMatches={"cents": 400}, bodyMatches={"id": "re_1"}))
        own.network_mock(clear=True)

    def test_a_call_to_a_python_api_is_one_story(self, own):
        own.open("/")
        verdict = own.proved(click("quote"), db("insert", "quotes", values={"cents": 400}))
        assert "insert into quotes" in row_at(own.root, verdict["verdict"]["evidence"]["source"])

    def test_the_gate_needs_each_changed_line_of_the_servers_to_run(self, own):
        assert gate(own, ("prices.js", "return PRICE;", "return 0 + PRICE;"))["verified"] == "yes"
        assert never_ran(gate(own, ("prices.js", "PRICE - 50", "PRICE - 60"))) == [("prices.js", 5)]
        assert gate(own, ("prices.js", "PRICE = 400", "PRICE = 401"))["verified"] == "no"

    @pytest.mark.parametrize(
        ("edit", "flows"),
        [
            (("prices.js", "return PRICE;", "return 1;"), ["order"]),
            (("server.js", "8000/quotes", "8000/quotes/"), ["quote"]),
            (("prices.js", "PRICE = 400", "PRICE = 401"), ["order", "quote"]),
        ],
    )
    def test_a_change_affects_the_flows_that_ran_it(self, own, edit, flows):
        assert own.verify(action="flows")["status"] == "pass"
        with edited(own.root, edit):
            assert own.verify(action="affected")["affected"] == flows


COUNTER = """let count = 0;
require("node:http").createServer((request, response) => {
  count += request.method === "POST";
  response.setHeader("Content-Type", "text/html").end(`<p>Count ${count}</p><form method="post"><button>Add</button></form>`);
}).listen(process.argv[2]);"""


def test_data_in_a_variable_does_not_reach_the_next_flow(tmp_path):
    (tmp_path / "server.js").write_text(COUNTER)
    write_app_settings(tmp_path, start="node server.js {port}")
    with agent_in(tmp_path.resolve()) as own:
        require_fence(own)
        for name in ("first", "second"):
            record_on_stage(own, name, Journey("/", [(click("Add"), text("Count 1"))]))
        assert own.verify(action="flows")["status"] == "pass"


def test_next_with_server_actions_and_drizzle(tmp_path, postgres_port):
    root = copy_app("next_notes", tmp_path.resolve() / "notes")
    # Turbopack follows a link to the packages only within its root.
    (root / "next.config.mjs").write_text('export default { agentRules: false, turbopack: { root: "/" } };')
    (root / ".env").write_text(f"DATABASE_URL=postgres://postgres@localhost:{postgres_port}/postgres")
    with psycopg.connect(host="127.0.0.1", port=postgres_port, user="postgres") as connection:
        connection.execute((APPS / "next_notes" / "db" / "schema.sql").read_text())
    assert cli(root, "init", "--no-start").returncode == 0
    commit_all(root)
    before = hashes_under(root / "app")
    with agent_in(root) as own:
        require_fence(own)
        own.act(**fill("Title", "Buy milk"))
        swallowed = own.prove(click("Add"), clause("net", method="POST", status=200))
        assert swallowed["verified"] == "unknown" and "db.insert" in row_at(root, swallowed["serverSource"])
        own.proved(click("Buy milk", "link"), clause("route", pathname="/notes/1"))
        own.proved(click("Share"), clause("mail", to="ada@example.test", count=1))
        record_on_stage(
            own, "finish", Journey("/notes/1", [(click("Finish"), db("update", "note", values={"done": True}))])
        )
        commit_all(root)
        edits = [
            ("app/actions.js", "done: true", "done: !false"),
            ("app/actions.js", "db.delete(notes)", "db.delete((0, notes))"),
        ]
        assert never_ran(gate(own, *edits, ("db/index.js", "max: 2", "max: 3"))) == [("app/actions.js", 29)]
        assert (root / ".reticle" / "lines" / "finish.json").exists()
    assert hashes_under(root / "app") == before and not (root / ".next").exists()
