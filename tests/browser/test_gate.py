"""The gate, in a git repository with a stage, a worker and a page's script."""

import json
import os
import subprocess
import sysconfig

import pytest

from reticle._project import Project
from reticle.host.lines.store import LineStore
from tests.support.agent import agent_in, cli, click, fill, text
from tests.support.journeys import SECRETS, Journey, record_on_stage
from tests.support.kiosk import commit_all, edited, gate, kiosk
from tests.support.servers import PYTHON, copy_app
from tests.support.services import python_of

BRANCH = ("app.py", "    total = cents * 2\n", '    total = cents * 2\n    if note == "Half":\n        total = cents\n')


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with kiosk(tmp_path_factory.mktemp("kiosk").resolve()) as agent:
        commit_all(agent.root)
        yield agent


def never_ran(result):
    return [(each["file"], each["code"], each.get("nearestFlow")) for each in result.get("neverRan", [])]


def hook(root, event, **env):
    command = [PYTHON, "-m", "reticle.host", "gate", "--hook"]
    given = event if isinstance(event, str) else json.dumps(event)
    return subprocess.run(
        command, cwd=root, input=given, env=os.environ | SECRETS | env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("edit", "affected"),
    [
        pytest.param(("app.py", "cents * 2", "2 * cents"), ["order"], id="a view"),
        pytest.param(("app.py", "if request.method ==", "if request.method.upper() =="), ["join"], id="another view"),
        pytest.param(
            ("app.py", "isolation_level=None", "isolation_level=None, timeout=9"), ["join", "order"], id="a helper"
        ),
        pytest.param(("jobs.py", "[label]", "(label,)"), ["order"], id="a job in a worker"),
        pytest.param(("templates/join.html", "<button>", '<button class="go">'), ["join"], id="a template"),
        pytest.param(("static/order.js", "Saved as", "Saved, as"), ["order"], id="a script's function"),
        pytest.param(("static/order.js", '"#order"', '"button"'), ["join", "order"], id="a script's top level"),
        pytest.param(("jobs.py", "import sqlite3", "import sqlite3, os"), ["join", "order"], id="module level"),
        pytest.param(("static/site.css", None, "p { color: red }"), ["join", "order"], id="a style sheet"),
        pytest.param(("app.py", "def order():", 'def order():  # Sells.\n    """Sells."""\n'), [], id="a comment"),
        pytest.param(("test_app.py", None, "def test_it():\n    assert True"), [], id="a unit test"),
        pytest.param(("README.md", None, "Kiosk"), [], id="a document"),
    ],
)
def test_a_change_affects_the_flows_that_ran_it(own, edit, affected):
    with edited(own.root, edit):
        assert own.verify(action="affected")["affected"] == affected


def test_with_no_change_nothing_runs(own):
    run = cli(own.root, "gate")
    assert (run.returncode, run.stdout.strip()) == (0, "PASS  nothing has changed that could matter")


def test_changed_lines_that_ran_pass_in_every_language(own):
    result = gate(
        own,
        ("app.py", "cents * 2", "2 * cents"),
        ("jobs.py", "[label]", "(label,)"),
        ("templates/items.html", "<li>", '{# One each. #}<li class="item">'),
        ("static/order.js", "const body =", "// The note.\n  let body ="),
    )
    assert (result["status"], result["because"]) == ("pass", "2 affected flows passed, and 4 changed lines ran")


def test_a_branch_that_no_flow_takes_is_named_in_every_language(own):
    result = gate(
        own,
        ("jobs.py", "    with closing", "    if not label:\n        return\n    with closing"),
        ("templates/items.html", "<ul>", "{% if not items %}\n<p>None</p>\n{% endif %}\n<ul>"),
        (
            "static/order.js",
            '  document.querySelector("[role',
            '  if (!answer.ok) {\n    return;\n  }\n  document.querySelector("[role',
        ),
    )
    assert (result["status"], result["suite"]["status"]) == ("fail", "pass")
    assert [each[:2] for each in never_ran(result)] == [
        ("jobs.py", "return"), ("static/order.js", "return;"), ("templates/items.html", "<p>None</p>"),
    ]  # fmt: skip


def test_a_new_branch_is_blocked_with_its_line_until_a_flow_takes_it(own):
    line = (own.root / "app.py").read_text().splitlines().index("    total = cents * 2") + 3
    with edited(own.root, BRANCH):
        assert own.verify(action="change")["verified"] == "unknown"
        run = cli(own.root, "gate", "--github", **SECRETS)
        assert run.returncode == 1 and f"app.py:{line}  total = cents" in run.stdout
        assert "next: this journey runs it" in run.stdout or "the flow order" in run.stdout  # Its search is timed.
        assert f"::error file=app.py,line={line},title=Reticle::" in run.stdout
        blocked = hook(own.root, {"stop_hook_active": False, "cwd": str(own.root)})
        assert blocked.returncode == 2 and f"app.py:{line}" in blocked.stderr and len(blocked.stderr) < 400
        assert hook(own.root, {"stop_hook_active": True}).returncode == 0
        record_on_stage(own, "half", Journey("/", [[fill("Note", "Half")], (click("Order"), text("Saved"))]))
        assert own.verify(action="gate")["flowsRun"] == ["half", "order"]
        assert hook(own.root, {}, RETICLE_BROWSER="/no/such/browser").stderr == ""  # It knows that this passed.
        own.flow(action="delete", flowName="half")


def test_lines_after_a_flows_last_check_prove_nothing(own):
    flow = json.loads((own.root / ".reticle/flows/order.json").read_text())
    *before, last = flow["steps"]
    unchecked = {key: each for key, each in last.items() if key != "expect"} | {"tool": "reticle_act"}
    before[1]["args"] = {"value": "Half"}
    lazy = flow | {"steps": [before[0], {"tool": "reticle_assert", "expect": text("Items")}, before[1], unchecked]}
    result = gate(own, BRANCH, (".reticle/flows/lazy.json", None, json.dumps(lazy)))
    assert result["suite"]["status"] == "pass" and [each[1] for each in never_ran(result)] == ["total = cents"]


def test_a_flow_that_the_change_breaks_fails_the_gate(own):
    result = gate(own, ("jobs.py", "[label]", "[label.lower()]"))
    assert (result["verified"], result["flowsRun"]) == ("no", ["order"]) and "tea" in json.dumps(
        result["suite"]["changed"]
    )
    assert gate(own, ("app.py", '"GET":', '"GET".upper():'))["flowsRun"] == ["join", "order"], (
        "it is not passed over next"
    )


def test_a_weaker_suite_needs_a_persons_word(own):
    with edited(own.root, (".reticle/flows/order.json", '"contains": "Saved"', '"contains": "Save"')):
        [weakened] = own.verify(action="gate")["weakened"]
        assert "loosened" in weakened["what"] and own.refusal("reticle_verify", action="gate", approve=True)
        assert cli(own.root, "gate", "--approve", **SECRETS).returncode == 0
        assert own.verify(action="gate")["approved"] == [weakened]


def test_the_hook_blocks_on_the_changes_fault_and_never_on_ours(own, tmp_path):
    with edited(own.root, ("app.py", "def order():", "def order(:")):
        said = hook(own.root, '\ufeff{"status": "completed", "loop_count": 0}')
        assert said.returncode == 0 and "SyntaxError" in json.loads(said.stdout)["followup_message"]
        assert hook(own.root, "not JSON", RETICLE_SKIP_GATE="1").returncode == 0
    with edited(own.root, BRANCH):
        ours = hook(own.root, {}, RETICLE_BROWSER="/no/such/browser")
    assert ours.returncode == 0 and "nothing is proved" in ours.stderr
    (tmp_path / ".reticle").mkdir()
    assert hook(tmp_path, {}).returncode == 0


def test_a_python_with_sys_monitoring_gives_the_same_lines_and_caught_exceptions(own, tmp_path):
    subprocess.run([python_of("3.13"), "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    # The app's libraries are pure Python, so it can borrow ours.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "ours.pth").write_text(sysconfig.get_path("purelib"))
    with kiosk(tmp_path.resolve() / "kiosk", tmp_path / "env/bin/python") as newer:
        commit_all(newer.root)
        assert own.verify(action="flows", names=["order"])["status"] == "pass"
        old_lines, new_lines = (LineStore(Project(each.root)).load("order").own for each in (own, newer))
        assert new_lines == old_lines and {"app.py", "jobs.py"} <= new_lines.keys()
        assert never_ran(gate(newer, BRANCH)) == [("app.py", "total = cents", "order")]
        swallowing = "    try:\n        charge(totl)\n    except Exception:\n        pass\n"
        with edited(newer.root, ("app.py", "    charge(total)\n", swallowing)):
            newer.navigate(url="/")
            assert "swallowed NameError" in newer.prove(click("Order"), text("Saved"))["because"]


def test_compiled_scripts_are_gated_through_their_source_maps(tmp_path):
    root = copy_app("frontends", tmp_path.resolve())
    (root / "vite.config.js").write_text(
        'import react from "@vitejs/plugin-react";\nexport default { cacheDir: ".vite", plugins: [react()] };'
    )
    (root / "react.html").rename(root / "index.html")
    (root / ".reticle").mkdir()
    start = "node node_modules/vite/bin/vite.js --host 127.0.0.1 --port {port}"
    settings = root / ".reticle" / "config.toml"
    settings.write_text(f'[app]\nstart = "{start}"')
    with agent_in(root) as agent:
        saved = record_on_stage(agent, "add", Journey("/", [(click("Add"), text("Count 1"))]))
        assert saved["footprint"]["status"] == "new"  # A second stage ran it, in a folder of its own.
    commit_all(root)
    with agent_in(root) as agent:
        result = gate(
            agent,
            ("src/Counter.jsx", "    dispatch(", "    if (count > 5) {\n      return;\n    }\n    dispatch("),
            ("src/Counter.jsx", "    </main>", "      {count > 5 && (\n        <p>A lot</p>\n      )}\n    </main>"),
        )
    assert never_ran(result) == [("src/Counter.jsx", "return;", "add"), ("src/Counter.jsx", "<p>A lot</p>", "add")]
