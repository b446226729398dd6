"""Flow files of the TypeScript Reticle, replayed as they are."""

import json
import shutil

import pytest

from tests.support.agent import clause, net, text
from tests.support.servers import ROOT, fetch, uvicorn

LOOK_ALIKES = ROOT.parent / "shared/inputs/typescript-flows"
TICKING, ARCHIVING = "drive-ticking-a-to-do-lowers-the-counter", "add-rename-and-archive"


@pytest.fixture(scope="module")
def todos():
    with uvicorn("tests.apps.todos.app:app", ROOT) as url:
        yield url


@pytest.fixture
def replay(root, agent, todos):
    def replayed(name, bug="none"):
        fetch(f"{todos}/bug/{bug}")
        files = {path: path.read_bytes() for path in (root / ".reticle/flows").rglob("*.json")}
        result = agent.flow_replay(flowName=name, url=todos)
        assert files == {path: path.read_bytes() for path in (root / ".reticle/flows").rglob("*.json")}
        return result

    yield replayed
    shutil.rmtree(root / ".reticle/flows")


@pytest.mark.skipif(not LOOK_ALIKES.is_dir(), reason="the look-alike flows are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "bug", "words"),
    [
        ("add-todo", "none", None),
        ("drive-the-sort-menu-closes", "none", None),
        ("drive-the-sort-menu-closes", "menu-stays", "By due date"),
        (TICKING, "none", None),
        (TICKING, "no-count", "some left"),
        (TICKING, "tick-fails", "500"),
        (ARCHIVING, "none", None),
        (ARCHIVING, "title-not-saved", '"Repot the ferns", and the second "Water the ferns"'),
        (ARCHIVING, "archives-two", "it is 2, and was 4"),
    ],
)
def test_the_look_alikes_replay(root, replay, name, bug, words):
    shutil.copytree(LOOK_ALIKES, root / ".reticle/flows")
    result = replay(name, bug)
    assert result["status"] == ("error" if words else "ok") and "unverifiable" not in result, result
    assert (words or "") in result["decision"].get("whatChanged", "")


def step(action, anchor, expect=None, **args):
    return {"tool": "reticle_act", "anchor": anchor, "action": action, "args": args, "expect": expect, "page": "/"}


def role(name, role="button", **more):
    return {"kind": "role", "role": role, "name": name, **more}


LOOKING = step("hover", role("Add"), text("Home jobs"))
ADDING = step("click", role("Add"), net("/api/todos", method="POST"))
TICKED = net("/api/todos/2", method="PATCH")
MORE = clause("state", path="openCount", satisfies={"property": "increased", "by": {"op": "equals", "value": 2}})


@pytest.mark.parametrize(
    ("flow", "status", "words"),
    [
        pytest.param({"steps": [LOOKING, ADDING]}, "ok", "", id="a look beside a proof"),
        pytest.param({"steps": [LOOKING]}, "unknown", "held before", id="only a look"),
        pytest.param({"steps": [LOOKING], "success": text("Home jobs")}, "unknown", "held before", id="old success"),
        pytest.param({"steps": [LOOKING, ADDING | {"expect": None}], "success": text("4 left")}, "ok", "", id="new"),
        pytest.param({"steps": [ADDING | {"expect": clause("pixels", like="a.png")}]}, "unknown", "pixels", id="kind"),
        pytest.param({"steps": [ADDING], "success": net("/api", within=9)}, "unknown", "`within`", id="unknown key"),
        pytest.param({"steps": [step("check", role("Done", "checkbox", nth=2, of=3), TICKED)]}, "ok", "", id="nth"),
        pytest.param({"steps": [step("check", role("Done", "checkbox", nth=2, of=4), TICKED)]}, "drift", "several", id="of"),
        pytest.param({"steps": [step("click", role("Add", "unresolved"), TICKED)]}, "drift", "", id="unresolved"),
        pytest.param({"steps": [ADDING], "requires": [text("Home jobs")]}, "ok", "", id="met"),
        pytest.param({"steps": [ADDING], "requires": [text("Logged in")]}, "unknown", "requires", id="unmet"),
        pytest.param({"steps": [{"tool": "reticle_act_sequence", "steps": [ADDING, ADDING | {"expect": MORE}]}]}, "ok", "", id="sequence"),
    ],
)  # fmt: skip
def test_their_rules(root, replay, flow, status, words):
    (root / ".reticle/flows/shop-1").mkdir(parents=True)
    (root / ".reticle/flows/shop-1/a.json").write_text(json.dumps({"version": 2, "name": "a", "startPath": "/"} | flow))
    result = replay("a")
    assert (result["status"], "unverifiable" in result) == (status, status == "unknown"), result
    assert words in result["decision"].get("whatChanged", "")
