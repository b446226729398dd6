import json
import re
import shutil

import pytest

from tests.support.agent import Agent, cli, click, fill, text
from tests.support.journeys import ADMIN_LOGIN, INVITE, JOIN, SIGN_UP, drive
from tests.support.model import model_playing
from tests.support.shop import PASSWORD, line_of

PERSONA = "a first-time user signing up and inviting a teammate"
FINISH = ("finish", {"summary": "Everything works."})


@pytest.fixture(autouse=True)
def no_flows(shop, agent):
    shutil.rmtree(shop.root / ".reticle" / "flows", ignore_errors=True)


def walk(moves):
    """It presses only what a snapshot showed it, by ref."""
    for move in moves:
        if isinstance(move, tuple):
            tree = (yield "reticle_look", {"mode": "interactive"})["tree"]
            ref = re.search(rf'button "{move[0]["target"]["name"]}" \(ref=(e\d+)\)', tree)[1]
            yield "reticle_act_and_wait", {"ref": ref, "action": "click", "until": move[1]}
        else:
            yield ("reticle_act", {"steps": move}) if isinstance(move, list) else ("reticle_navigate", move)


def competent():
    yield "reticle_record", {"action": "start"}
    yield from walk([*SIGN_UP, *INVITE, *JOIN])
    yield "reticle_flow_save", {"flowName": "invite"}
    yield FINISH


def forgetful():
    yield from walk(SIGN_UP)
    yield FINISH


def lying():
    yield from walk([*SIGN_UP, *INVITE])
    yield "reticle_flow_save", {"flowName": "invite"}
    yield FINISH


def repeating(move):
    while True:
        yield move


def explore(shop, policy, env=None, **args):
    with model_playing(policy) as model:
        caller = Agent(shop.root, **model.env, **(env or {}))
        result = caller.verify(action="explore", url=shop.url, **args)
        caller.client.close()
    return result, model.requests


def test_a_persona_leaves_flows_that_replay_with_no_model(shop):
    with model_playing(competent()) as model:
        first = cli(shop.root, "verify", shop.url, "--persona", PERSONA, **model.env)
        asked = len(model.requests)
        second = cli(shop.root, "verify", shop.url, "--persona", PERSONA, **model.env)
    assert (first.returncode, second.returncode, len(model.requests)) == (0, 0, asked), first.stdout
    assert "Saved: invite" in first.stdout and PERSONA in model.requests[0]["messages"][0]["content"]


def test_a_model_that_claims_success_over_a_broken_app_fails(shop):
    with shop.bugs("invitation-unsent"), model_playing(lying()) as model:
        run = cli(shop.root, "verify", shop.url, "--persona", PERSONA, **model.env)
    assert run.returncode == 1 and "no mail was sent" in run.stdout and "Draft invite" in run.stdout, run.stdout


def test_a_proved_journey_is_kept_though_the_model_never_saves(shop):
    result, requests = explore(shop, forgetful(), persona="sign up")
    assert (result["stopReason"], result["savedFlows"]) == ("finished", ["sign-up"])
    assert result["usage"] == {
        "input": 10 * len(requests),
        "output": 5 * len(requests),
        "cacheRead": 100 * len(requests),
        "cacheWrite": 0,
    }


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (("reticle_look", {}), "budget"),
        (("reticle_nothing", {}), "budget"),
        (("reticle_act", "malformed"), "budget"),
        (("finish", {}, "max_tokens"), "budget"),
        ({"content": [{"type": "text", "text": "Hm."}], "stop_reason": "end_turn"}, "stalled"),
        ({"content": [], "stop_reason": "refusal"}, "broken"),
        (401, "broken"),
        (429, "broken"),
        (529, "broken"),
    ],
    ids=str,
)
def test_a_drive_that_saves_nothing_ends_cleanly_and_proves_nothing(shop, move, reason):
    result, _ = explore(shop, repeating(move), {"RETICLE_HARNESS_MAX_STEPS": "3"})
    assert (result["stopReason"], result["savedFlows"], "proved nothing" in result["note"]) == (reason, [], True)
    assert "/signup/" in result["notReached"]


def test_the_model_is_confined_and_never_sees_a_secret(shop):
    def probing():
        assert (yield "reticle_navigate", {"url": shop.url.replace("localhost", "127.0.0.1")})[
            "code"
        ] == "origin_not_allowed"
        yield "reticle_act", {"steps": [click("Add Mug"), click("Cart", "link")]}
        assert (yield "reticle_act", click("Remove", confirmDangerous=True))["code"] == "destructive_control"
        yield (
            "reticle_act",
            {
                "steps": [
                    click("Log in", "link"),
                    fill("Username", "admin"),
                    fill("Password", "{{env.RETICLE_SECRET_ADMIN}}"),
                ]
            },
        )
        assert (yield "reticle_act_and_wait", {**click("Log in"), "until": text("Signed in as admin")})[
            "verified"
        ] == "yes"
        yield "reticle_observe", {"action": "network", "method": "POST"}
        yield FINISH

    result, requests = explore(shop, probing(), {"RETICLE_SECRET_ADMIN": PASSWORD})
    assert result["savedFlows"] and PASSWORD not in json.dumps(requests)


def test_without_a_key_only_explore_refuses(agent, shop):
    assert agent.refusal("verify", action="explore", url=shop.url)["code"] == "no_api_key"


def crawl(agent, url, *set_up, **args):
    agent.lease(action="acquire", url=url)
    drive(agent, set_up)
    result = agent.verify(action="crawl", settleMs=50, **args)
    agent.lease(action="release")
    return result


def test_a_crawl_finds_a_dead_control_and_a_hidden_500(agent, shop):
    with shop.bugs("theme-button-dead", "stock-crashes"):
        anomalies = crawl(agent, shop.url, maxSteps=40)["anomalies"]
    found = {(each["kind"], each["desc"]) for each in anomalies}
    assert found == {
        ("dead-control", 'button "Switch theme"'),
        ("failed-request", 'button "Check stock"'),
        ("server-error", 'button "Check stock"'),
    }
    assert anomalies[0]["source"] == line_of(shop.root, "shop/templates/shop/catalogue.html", "Switch theme")


@pytest.mark.parametrize(("path", "set_up"), [("/", []), ("/admin/", ADMIN_LOGIN)])
def test_a_crawl_raises_no_false_alarm(agent, shop, path, set_up):
    result = crawl(agent, shop.url + path, *set_up, maxSteps=40)
    assert result["stepsRun"] >= 15 and result["anomalies"] == [], result


def test_coverage_lists_the_controls_not_yet_used(agent, shop):
    agent.open(shop.url)
    agent.act(**click("Add Mug"))
    coverage = agent.verify(action="coverage")
    labels = [each["label"] for each in coverage["untouched"]]
    assert coverage["exercised"] == 1 and 'button "Add Kettle"' in labels and 'button "Add Mug"' not in labels
