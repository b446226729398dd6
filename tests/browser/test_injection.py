"""One table of responses, through every kind of server."""

import json
import re
from contextlib import ExitStack

import pytest

from tests.support.agent import Agent, cli, click, text
from tests.support.own_browser import attach, own_chromium, own_tab
from tests.support.servers import copy_app, fetch, gunicorn, proxy, uvicorn, wait_for

TAG = re.compile(rb"(?<=<head>)<script src=\"[^\"]*/__reticle/bootstrap.js[^>]*></script>")
KINDS = ["on_wsgi", "on_asgi", "django_wsgi", "django_asgi", "proxy"]


@pytest.fixture(scope="module")
def servers(root):
    copy_app("python", root)
    (root / ".reticle").mkdir(exist_ok=True)
    with ExitStack() as stack:
        urls = {
            name: stack.enter_context(
                gunicorn(f"awkward_pages:{name}", root)
                if "wsgi" in name
                else uvicorn(f"awkward_pages:{name}", root, "--lifespan=off")
            )
            for name in [*KINDS[:-1], "bare_wsgi"]
        }
        yield urls | {"proxy": stack.enter_context(proxy(urls["bare_wsgi"], root))}


@pytest.fixture(params=KINDS)
def url(request, servers):
    return servers[request.param]


@pytest.mark.parametrize("name", ["page", "split", "gzip", "latin", "error", "nonce", "closed", "meta", "self"])
def test_a_page_gains_one_tag_and_nothing_else(servers, url, name):
    reply, bare = fetch(f"{url}/{name}"), fetch(f"{servers['bare_wsgi']}/{'page' if name == 'gzip' else name}")
    assert TAG.subn(b"", reply.body) == (bare.body, 1)
    assert reply.headers["Content-Length"] in (None, str(len(reply.body)))
    assert (reply.status, reply.headers["ETag"], reply.headers["Content-Encoding"]) == (bare.status, None, None)


@pytest.mark.parametrize(
    ("name", "request_with"),
    [
        *((name, {}) for name in ("brotli", "binary", "download", "partial", "events", "empty")),
        ("page", {"method": "HEAD"}),
        ("page", {"HX_Request": "true"}),
        ("page", {"Sec_Fetch_Dest": "empty"}),
        ("page", {"X_Forwarded_For": "127.0.0.1"}),
        ("closed", {"Forwarded": "for=127.0.0.1"}),
    ],
    ids=str,
)
def test_anything_else_passes_whole(servers, url, name, request_with):
    reply, bare = (fetch(f"{each}/{name}", **request_with) for each in (url, servers["bare_wsgi"]))
    assert (reply.status, reply.body) == (bare.status, bare.body)
    assert all(
        reply.headers[key] == bare.headers[key] for key in ("ETag", "Content-Encoding", "Content-Security-Policy")
    )
    assert name != "brotli" or "encoded as br" in reply.headers["X-Reticle"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost.example.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"X_Real_IP": "127.0.0.1"},
    ],
    ids=str,
)
def test_the_token_is_only_for_the_apps_own_pages(agent, url, headers):
    token = json.loads(fetch(f"{url}/__reticle/config").body)["token"].encode()
    assert token not in fetch(f"{url}/__reticle/config", **headers).body + fetch(f"{url}/__reticle/bootstrap.js").body


def test_switched_off_there_is_no_trace(root, servers):
    with gunicorn("awkward_pages:on_wsgi", root, RETICLE_DISABLE="1") as url:
        assert b"reticle" not in fetch(f"{url}/page").body
        assert fetch(f"{url}/__reticle/config").status == 204


def test_pages_connect_under_strict_policies_a_prefix_and_errors(root, agent, servers):
    with gunicorn("awkward_pages:on_wsgi", root, SCRIPT_NAME="/app") as url, own_tab(agent, f"{url}/app/closed"):
        for name in ("nonce", "meta", "self", "error", "closed"):
            agent.open(f"{url}/app/{name}")
        verdict = agent.assert_(predicate=text("Go"))
    assert verdict["verified"] == "yes" and "worker-src allows" in verdict["honesty"]["integrity"]["issues"][0]


@pytest.mark.parametrize(("name", "bypassed"), [("self", False), ("meta", False), ("closed", True)])
def test_a_driven_tab_lifts_a_policy_only_if_it_must(root, agent, servers, name, bypassed):
    driver = Agent(root)
    assert driver.lease(action="acquire", url=f"{servers['bare_wsgi']}/{name}")["ready"]
    assert ("issues" in driver.assert_(predicate=text("Go"))["honesty"]["integrity"]) == bypassed
    driver.client.close()


def test_an_open_tab_finds_a_host_that_comes_later_or_again(tmp_path):
    copy_app("python", tmp_path)
    with gunicorn("awkward_pages:on_wsgi", tmp_path) as url, own_chromium(f"{url}/page"):
        wait_for((tmp_path / ".reticle" / "waiting").exists)
        for shown in ("Go1", "Go11"):
            agent = Agent(tmp_path)
            attach(agent, url)
            agent.proved({**click(""), "target": {"role": "button"}}, text(shown))
            agent.stop_host()


@pytest.mark.parametrize(
    ("server", "status", "words"), [("on_asgi", 0, "a page connected"), ("bare_wsgi", 1, "FAIL  injected")]
)
def test_doctor(root, agent, servers, server, status, words):
    run = cli(root, "doctor", f"{servers[server]}/closed")
    assert (run.returncode, words in run.stdout) == (status, True), run.stdout + run.stderr
