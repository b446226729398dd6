"""Flows with several people, and the step that sends a request."""

import json
import subprocess

import pytest

from tests.support.agent import agent_in, cli, click, text
from tests.support.club import ENV, club, save, step
from tests.support.kiosk import edited
from tests.support.person import recording_command
from tests.support.servers import PYTHON

BO = {"as": "log-in-bo"}
RENAME = {"method": "post", "url": "/notes/2/rename"}
REFUSED = {
    "kind": "allOf",
    "predicates": [{"kind": "net", "status": 403}, {"kind": "db", "table": "notes", "absent": True}],
}
NO_OWNER_CHECK = ("app.py", '!= session["user"] and not CARELESS', "< 0")


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with club(tmp_path_factory.mktemp("club"), "sqlite:///club.db", "") as (root, _):
        for file in (root / ".reticle" / "flows").glob("*.json"):
            if file.stem != "log-in":
                file.unlink()
        typed = (
            (root / ".reticle/flows/log-in.json").read_text().replace("{{env.RETICLE_SECRET_PASSWORD}}", "tea-for-bo")
        )
        password = json.loads(typed)["steps"][1]
        save(
            root,
            "log-in-bo",
            [step("fill", "textbox", "Name", value="bo"), password, step("click", "button", "Log in")],
            "Club",
            [],
        )
        (root / ".env").write_text("".join(f"{name}={value}\n" for name, value in ENV.items()))
        with agent_in(root) as own:
            yield own


def test_a_flow_proves_that_one_user_cannot_rename_anothers_note(agent):
    agent.open("/")
    agent.record(action="start", recordingName="owner-only", needs=["log-in"])
    assert agent.prove(click("The summer fair", role="link"), text("Rename"))["verified"] == "yes"
    assert agent.request(**BO, **RENAME, until=REFUSED)["verified"] == "yes"
    assert agent.prove(click("Rename"), text("The note was saved"))["verified"] == "yes"
    agent.navigate(**BO, reload=True)
    assert agent.call("reticle_assert", **BO, predicate=text("Another title"))["verified"] == "yes"
    assert agent.find(text="Log in", **{"as": "nobody"}) and not agent.find(text="A private diary", **BO)
    saved = agent.flow_save(flowName="owner-only")
    assert saved["footprint"]["status"] == "new", saved
    flow = json.loads((agent.root / ".reticle/flows/owner-only.json").read_text())
    assert (flow["version"], [each.get("as") for each in flow["steps"]]) == (
        3,
        [None, "log-in-bo", None, "log-in-bo", "log-in-bo"],
    )
    footprint = (agent.root / ".reticle/footprints/owner-only.txt").read_text()
    assert "step 1: send POST /notes/2/rename as log-in-bo" in footprint and "-> 403" in footprint
    assert agent.flow_replay(flowName="owner-only")["status"] == "ok"
    with edited(agent.root, NO_OWNER_CHECK):
        run = cli(agent.root, "verify")
    assert run.returncode == 1 and "as log-in-bo" in run.stdout, run.stdout


def test_one_person_records_two_users_in_two_windows(agent, peer):
    with recording_command(peer, agent.root, "two", "--needs", "log-in", "--as", "log-in-bo") as (*people, command):
        bo, ada = sorted(people, key=lambda each: each.page.get_by_text("A private diary").count())
        ada.page.get_by_role("link", name="The summer fair").click()
        ada.page.get_by_role("button", name="Rename").click()
        bo.page.get_by_role("link", name="Home").click()
        bo.page.get_by_role("link", name="Another title").click()
        bo.page.get_by_role("button", name="Reply").click()
        ada.sees_steps("summer fair", "Rename", "log-in-bo: click", "log-in-bo: click", "log-in-bo: click")
        bo.presses("Save")
        said = command.communicate(timeout=120)[0]
    flow = json.loads((file := agent.root / ".reticle/flows/two.json").read_text())
    file.unlink()
    assert command.returncode == 0 and [each.get("as") for each in flow["steps"]] == [None] * 2 + ["log-in-bo"] * 3, (
        said
    )
    assert {"kind": "db", "op": "insert", "table": "replies"} in flow["steps"][-1]["expect"]["predicates"]


@pytest.mark.parametrize("url", ["//localhost:1/a", "http://localhost:1/a", "/\\localhost:1", "/\t/localhost:1"])
def test_a_request_goes_only_to_the_pages_own_origin(agent, url):
    assert agent.refusal("reticle_request", method="GET", url=url)["code"] == "invalid_arguments"


def test_a_text_that_was_there_already_proves_no_request(agent):
    agent.open("/")
    assert agent.request(**BO, method="GET", url="/notes/2", until=text("Club"))["verified"] != "yes"


def test_a_pytest_test_names_its_actors(agent):
    (agent.root / "test_club.py").write_text(
        f"""def test_refused(reticle):
    reticle.request(as_="log-in-bo", **{RENAME}, until={REFUSED})
    reticle.navigate(as_="log-in", url="/notes/1")
    reticle.assert_(as_="log-in", predicate={text("A private diary")})"""
    )
    run = subprocess.run([PYTHON, "-m", "pytest", "-q", "test_club.py"], cwd=agent.root, capture_output=True, text=True)
    assert "1 passed" in run.stdout, run.stdout
