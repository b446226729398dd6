"""The extension in real Chromium, on apps with no middleware."""

import json
import os
import signal
from pathlib import Path

import pytest

from reticle._scripts import ASSETS
from tests.apps.corpus.cases import ALL
from tests.support.agent import agent_in, cli, click, text
from tests.support.corpus import judge_briefly, twins, write_page
from tests.support.journeys import ADD_USER, ADMIN_LOGIN, drive
from tests.support.own_browser import attach, own_chromium
from tests.support.processes import processes
from tests.support.servers import copy_app, fetch, gunicorn, wait_for
from tests.support.shop import Shop

# The extension cannot tap an app's worker, so those verdicts are unknown there.
SAMPLE = [
    case
    for index, case in enumerate(ALL)
    if case.category != "workers" and (case.category == "page loads" or index % 8 == 1)
]


def devtools(profile, path):
    port = wait_for(
        lambda: [file.read_text().split() for file in profile.glob("DevToolsActivePort") if file.read_text()]
    )[0][0]
    return fetch(f"http://127.0.0.1:{port}/json/{path}", "PUT").body


def worker_in(profile):
    return next(
        (each for each in json.loads(devtools(profile, "list")) if each["url"].endswith("extension-background.js")),
        None,
    )


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return tmp_path_factory.mktemp("profile")


@pytest.fixture(scope="module")
def strict(root):
    with gunicorn("awkward_pages:bare_wsgi", copy_app("python", root / "strict")) as url:
        yield f"{url}/self"


@pytest.fixture(scope="module", autouse=True)
def browser(root, agent, profile, strict):
    folder = cli(root, "extension", "install", "--user-data-dir", profile).stdout.splitlines()[-1]
    with own_chromium("about:blank", f"--load-extension={folder}", profile=profile):
        wait_for(lambda: worker_in(profile))  # A page that opens before the extension has loaded goes without it.
        devtools(profile, f"new?{strict}")
        yield attach(agent, strict, "extension")


def test_a_page_with_a_strict_policy_is_listed_and_doctor_agrees(root, browser, strict):
    assert (browser["via"], browser["url"]) == ("extension", strict)
    assert cli(root, "doctor", strict).stdout.endswith("a tab is connected through the extension\n")


def test_the_admin_journey(agent, tmp_path):
    with Shop(tmp_path).running(SHOP_MIDDLEWARE="0") as shop:
        drive(agent, [{"url": f"{shop.url}/admin/"}, *ADMIN_LOGIN, {"url": "/admin/auth/user/add/"}, *ADD_USER])
    assert [each["via"] for each in agent.session()["sessions"]] == ["extension"]


@pytest.mark.parametrize(
    ("case", "twin", "expected"),
    [pytest.param(case, *twin, id=f"{case.name}-{twin[0]}") for case in SAMPLE for twin in twins(case)],
)
def test_the_corpus_gives_the_same_verdicts(agent, pages, case, twin, expected):
    verdict = judge_briefly(agent, pages, case, twin, expected)
    assert expected.as_given(verdict) == expected, verdict


def test_a_large_upload_arrives_whole(root, agent, show):
    data = bytes(range(251)) * 12_000
    (root / "large.bin").write_bytes(data)
    summing = "files[0].bytes().then((all) => say(`${all.length} ${all.reduce((sum, byte, at) => (sum + byte * at) % 999983, 0)}`))"
    show(f'<input type=file aria-label=File onchange="{summing}">')
    total = sum(byte * at for at, byte in enumerate(data)) % 999983
    agent.proved(
        {"target": {"label": "File"}, "action": "upload", "args": {"path": "large.bin"}}, text(f"{len(data)} {total}")
    )


def kill_the_relay(profile):
    [relay] = [pid for pid, _, command in processes() if f"native --bindings {profile}" in command]
    os.kill(relay, signal.SIGKILL)


def stop_the_worker(profile):
    devtools(profile, f"close/{worker_in(profile)['id']}")


@pytest.mark.parametrize("fault", [kill_the_relay, stop_the_worker])
def test_a_broken_line_makes_an_open_verdict_unknown_and_then_heals(agent, show, profile, fault):
    show(
        "<button onclick=\"save({delay: 1500}).then(() => say('Saved'))\">Save</button><button onclick=\"say('Again')\">More</button>"
    )
    since = agent.act(target={"text": "Save"}, action="focus")["since"]
    answer = agent.client.submit("reticle_act_and_wait", {**click("Save"), "until": text("Saved"), "timeout_ms": 8000})
    wait_for(lambda: agent.observe(action="network", since=since)["calls"])
    fault(profile)
    assert answer.result().result["verified"] == "unknown"
    agent.proved(click("More"), text("Again"))


def test_a_project_that_lists_an_origin_gets_its_tabs(root, agent, pages, profile, tmp_path):
    theirs = pages.replace("localhost", "127.0.0.1")
    with agent_in(tmp_path) as other:
        (tmp_path / ".reticle" / "config.toml").write_text(f'origins = ["{theirs}"]')
        for project in (tmp_path, root):
            cli(project, "extension", "install", "--user-data-dir", profile)
        agent.open(pages + write_page(root, f'<a href="{theirs}/landing">Leave</a>'))
        wait_for(lambda: cli(tmp_path, "doctor").returncode == 0)  # By then the relay has found that host.
        agent.act(**click("Leave", "link"))
        assert attach(other, theirs, "extension")
    assert json.loads(next(Path(profile).rglob("*.projects")).read_text()) == [str(root), str(tmp_path)]
    for project in (tmp_path, root):
        cli(project, "extension", "uninstall")
    assert list((profile / "NativeMessagingHosts").iterdir()) == []


@pytest.mark.parametrize("attempt", range(3))
def test_a_new_profile_loads_the_address_that_it_was_started_with(tmp_path, strict, attempt):
    with own_chromium(f"{strict}?{attempt}", f"--load-extension={ASSETS}", profile=tmp_path):
        assert wait_for(lambda: "T" in [each["title"] for each in json.loads(devtools(tmp_path, "list"))])
