import json
import re
import shutil

import pytest

from tests.support.agent import Agent, cli, click, fill, text
from tests.support.journeys import ADMIN_LOGIN, INVITE, JOIN, SIGN_UP, drive
from tests.support.model import KEY, model_playing
from tests.support.shop import PASSWORD, Shop, line_of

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


THINKS = {"type": "thinking", "thinking": "Hm.", "signature": "s"}


def test_a_drive_goes_on_after_cut_and_empty_replies_and_an_overloaded_api(shop):
    def stumbling():
        yield {"content": [THINKS], "stop_reason": "max_tokens"}
        yield {"content": [], "stop_reason": "end_turn"}
        yield {"content": [THINKS], "stop_reason": "end_turn"}
        for _ in range(5):
            yield 529
        assert "predicateGrammar" in (yield "reticle_tools", {"names": ["reticle_act_and_wait"]})
        assert "error" in (yield "reticle_look", {"\ud83d": "x" * 20_000})
        yield from forgetful()

    result, requests = explore(shop, stumbling(), persona="sign up")
    assert (result["stopReason"], result["savedFlows"]) == ("finished", ["sign-up"])
    assert [each["max_tokens"] for each in requests[:2]] == [4096, 8192]


def test_what_was_driven_outlasts_a_broken_api(shop):
    def cut_off():
        yield from walk(SIGN_UP[:1])
        yield from repeating(529)

    result, _ = explore(shop, cut_off())
    assert (result["stopReason"], [each["flow"] for each in result["drafts"]]) == ("broken", ["unfinished"])


def test_a_key_goes_only_to_the_server_that_its_caller_named(tmp_path, shop):
    with model_playing(repeating(FINISH)) as other, model_playing(repeating(FINISH)) as meant:
        (tmp_path / ".reticle").mkdir()
        address = meant.env["RETICLE_HARNESS_BASE_URL"]
        cli(
            tmp_path,
            "call",
            "navigate",
            json.dumps({"url": shop.url}),
            RETICLE_HARNESS_BASE_URL=other.env["RETICLE_HARNESS_BASE_URL"],
        )
        cli(tmp_path, "verify", shop.url, "--explore", ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=address)
        cli(tmp_path, "stop")
    assert (len(meant.requests), other.requests) == (1, [])


def test_on_a_stage_it_is_shown_rows_and_the_lines_that_never_ran(tmp_path):
    def thorough():
        verdict = yield "reticle_act_and_wait", {**click("Add Mug"), "until": text("1 in your cart")}
        assert "shop_cartline +1" in verdict["summary"]["rows"][0]
        assert "add_to_cart" not in str((yield "reticle_unrun", {}))
        yield FINISH

    own = Shop(tmp_path.resolve()).staged()
    before = (own.root / "db.sqlite3").read_bytes()
    with model_playing(thorough()) as model:
        run = cli(own.root, "verify", "--persona", "shop", **model.env)
    cli(own.root, "stop")
    assert run.returncode == 0 and "in add_to_cart" in model.requests[0]["messages"][0]["content"], run.stdout
    assert (own.root / ".reticle/footprints/shop.txt").exists() and (own.root / "db.sqlite3").read_bytes() == before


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
