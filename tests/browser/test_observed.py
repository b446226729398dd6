"""Files, mail and refusals on a real stage, from a back end that has no agent."""

import json

import pytest

from tests.support.agent import agent_in, clause, cli, click, text
from tests.support.journeys import Journey, record_on_stage
from tests.support.kiosk import edited, payments
from tests.support.servers import copy_app, free_port

NOTES = clause("file", op="write", path="notes.json", contains="Buy milk")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    root = copy_app("notebook", tmp_path_factory.mktemp("notebook").resolve())
    (root / "notes.json").write_text("[]")
    with payments() as url, agent_in(root) as agent:
        smtp = free_port()
        start = f"RETICLE_DISABLE=1 node server.cjs {{port}} {smtp} {url.removesuffix('/charges')}"
        (root / ".reticle" / "config.toml").write_text(
            f'[app]\nstart = "{start}"\nenv = {{ SMTP_HOST = "127.0.0.1", SMTP_PORT = "{smtp}" }}\n'
        )
        if agent.open("/").get("stage") != "sealed":
            pytest.skip("this machine has no fence")
        yield agent
    assert (root / "notes.json").read_text() == "[]"


def answer(own, name, check):
    own.open("/")
    verdict = own.prove(click(name), check, timeout_ms=1000)
    return verdict["verified"], verdict["verifiedReason"], verdict


def test_a_steps_files_are_checked_and_summed_up(own):
    *said, verdict = answer(own, "Save", NOTES)
    assert said == ["yes", "proved"], verdict
    assert [each.partition("/")[0] for each in verdict["summary"]["files"]] == ["update notes.json", "create uploads"]
    assert answer(own, "Nothing", NOTES)[:2] == ("no", "assertion_failed")
    assert answer(own, "Nothing", clause("file", absent=True))[:2] == ("yes", "proved")
    own.act(**click("Remove"))
    assert own.assert_(predicate=clause("file", op="delete", path="*.json", count=1))["verified"] == "yes"


def test_mail_is_seen_and_its_link_is_followed(own):
    assert answer(own, "Nothing", clause("mail", absent=True))[:2] == ("unknown", "absence_blind_spot")
    *said, verdict = answer(own, "Invite", clause("mail", to="ada@example.test", bodyContains="Open"))
    assert said == ["yes", "proved"] and verdict["summary"]["server"]["mail"] == ["Join us to ada@example.test"]
    assert own.navigate(mail={"to": "ada@example.test"})["url"].endswith("/joined")


@pytest.mark.parametrize(
    ("name", "expected"), [("Sync", "stage_refused"), ("Upload", "stage_refused"), ("Count", "proved")]
)
def test_what_the_stage_stopped_is_named(own, name, expected):
    _, reason, verdict = answer(own, name, text(f"Saved {name}"))
    assert reason == expected, verdict
    assert name == "Count" or (f"/{name.lower()}" in verdict["because"] and "app.trust" in verdict["because"])


def test_a_footprint_holds_files_and_mail_and_an_older_one_still_passes(own):
    steps = [(click("Invite"), clause("mail", to="ada@example.test")), (click("Save"), text("Saved Save"))]
    record_on_stage(own, "save", Journey("/", steps))
    written = (file := own.root / ".reticle" / "footprints" / "save.txt").read_text()
    for line in ('file update "notes.json"', 'file create "uploads/<varies>"', 'mail to ada@example.test "Join us"'):
        assert line in written
    assert "server.log" not in written

    with edited(own.root, ("server.cjs", 'fs.writeFileSync("notes.json"', 'void ("notes.json"')):
        run = cli(own.root, "verify")
        assert run.returncode == 1 and '- file update "notes.json"' in run.stdout + run.stderr
    older = [each for each in written.splitlines(True) if not each.startswith(("  file", "  mail"))]
    file.write_text("".join(older).replace("format 2", "format 1"))
    assert cli(own.root, "verify").returncode == 0
    assert cli(own.root, "accept").returncode == 0 and file.read_text() == written


def step(name, **more):
    return {
        "tool": "reticle_act",
        "anchor": {"kind": "role", "role": "button", "name": name},
        "action": "click",
        **more,
    }


def replayed(own, start, *steps):
    """The last step that ran."""
    (own.root / ".reticle" / "flows").mkdir(exist_ok=True)
    flow = {"version": 1, "name": "sync", "createdAt": 0, "startPath": start, "steps": steps}
    (own.root / ".reticle" / "flows" / "sync.json").write_text(json.dumps(flow))
    return own.flow_replay(flowName="sync")["steps"][-1]


def test_a_replayed_step_with_no_check_does_not_pass_past_a_refusal(own):
    result = replayed(own, "/", step("Sync"), step("Save", expect=text("Saved Save")))
    assert (result["ok"], result["verified"], result["verifiedReason"]) == (False, "unknown", "stage_refused")


@pytest.mark.parametrize(("start", "expected"), [("/partly", "stage_refused"), ("/", "assertion_failed")])
def test_a_failure_after_a_refusal_on_the_first_page_is_not_the_apps(own, start, expected):
    result = replayed(own, start, step("Nothing", expect=text("Synced"), timeoutMs=300))
    assert result["verifiedReason"] == expected


def test_a_page_that_a_refusal_broke_names_it(own):
    refusal = own.refusal("reticle_navigate", url="/sync")
    assert refusal["code"] == "stage_refused" and "PUT http://" in refusal["error"], refusal


def test_a_timers_write_is_not_the_actions(own):
    own.open("/")
    own.proved(click("Tick"), text("Saved Tick"))
    assert answer(own, "Nothing", clause("file", path="ticks.json"))[:2] == ("unknown", "inconclusive")
