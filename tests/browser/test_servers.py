"""`reticle run` in front of each kind of server, and of its sockets."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.agent import Agent, agent_in, all_of, click, db, text
from tests.support.back_end import NO_MAIL, ROW, SAVED, blamed_line, copy_back_end, save_at, watched
from tests.support.own_browser import own_tab
from tests.support.servers import fetch
from tests.support.shop import Shop

GUNICORN = ["-m", "gunicorn", "--bind=127.0.0.1:{port}", "--graceful-timeout=1"]
SERVERS = {
    "gunicorn": [*GUNICORN, "--threads=2", "servers:wsgi"],
    "gunicorn-asgi": [*GUNICORN, "--worker-class=asgi", "servers:asgi"],
    "uvicorn": ["-m", "uvicorn", "servers:asgi", "--port={port}", "--reload", "--timeout-graceful-shutdown=1"],
    "flask": ["servers.py", "flask", "{port}"],
    "starlette": ["servers.py", "starlette", "{port}"],
    "django-asgi": ["servers.py", "django_asgi", "{port}"],
    "aiohttp": ["servers.py", "aiohttp", "{port}"],
    "tornado": ["servers.py", "tornado", "{port}"],
}


@pytest.fixture(scope="module")
def started(root, agent):
    copy_back_end(root)
    return lambda kind: watched(*SERVERS[kind], cwd=root)


@pytest.mark.parametrize("kind", SERVERS)
def test_a_request_is_followed_and_a_page_gets_the_probe(root, agent, started, kind):
    with started(kind) as url:
        agent.open(f"{url}/ok")
        agent.proved(click("Save"), all_of(ROW, NO_MAIL))
        verdict = save_at(agent, f"{url}/bug", SAVED)
        assert verdict["verified"] == "no" and "raises after the write" in blamed_line(root, verdict), verdict
        page = fetch(f"{url}/ok")
        assert page.body.count(b"/__reticle/bootstrap.js") == 1 and page.body.endswith(b"</script>")
        assert fetch(f"{url}/__reticle/bootstrap.js").headers["Content-Type"].startswith("text/javascript")


def test_an_async_orm_has_its_line(root, agent, started):
    with started("django-asgi") as url:
        verdict = save_at(agent, f"{url}/ok", db("insert", "django_content_type", absent=True))
    assert "the async ORM" in blamed_line(root, verdict)


def test_with_the_middleware_too_there_is_one_report(tmp_path):
    shop = Shop(tmp_path.resolve())
    with watched("manage.py", "runserver", "--noreload", "{port}", cwd=shop.root) as url, agent_in(shop.root) as own:
        assert fetch(url).body.count(b"/__reticle/bootstrap.js") == 1
        own.open(url)
        verdict = own.proved(click("Add Mug"), db("insert", "shop_cartline", count=1))
        assert len(own.observe(action="server", since=verdict["since"])["requests"]) == 1


def test_a_persons_own_tab_connects_with_no_middleware(root, started):
    with started("tornado") as url, own_tab(agent := Agent(root), f"{url}/ok"):
        agent.proved(click("Save"), ROW)


@pytest.fixture(scope="module", params=["uvicorn", "tornado"])
def sockets(request, started):
    with started(request.param) as url:
        yield f"{url}/socket"


@pytest.mark.parametrize("how", ["raises", "logs", "prints", "thread"])
def test_a_handler_that_shows_its_text_and_then_raises_is_a_no(root, agent, sockets, how):
    healthy, broken = (
        save_at(agent, f"{sockets}/{how}/ok", all_of(SAVED, ROW)),
        save_at(agent, f"{sockets}/{how}/bug", SAVED),
    )
    assert (healthy["verified"], broken["verified"]) == ("yes", "no"), (healthy, broken)
    assert "raises after the write" in blamed_line(root, broken)


@pytest.mark.parametrize(("twin", "expected"), [("ok", "yes"), ("bug", "no")])
def test_a_handler_that_an_answer_wakes_counts_against_that_answer(agent, sockets, twin, expected):
    agent.open(f"{sockets}/waits/{twin}")
    agent.act(**click("Save"))
    assert agent.prove(click("Save"), text("SavedSaved"))["verified"] == expected


def test_tabs_that_send_at_once_never_get_each_others_messages(root, sockets):
    def verdicts(pair):
        own, twin = pair
        given = [own.prove(click("Save"), ROW, timeout_ms=20_000) for _ in range(5)]
        return {each["because"] if each["verified"] == "unknown" else each["verified"] for each in given}, twin

    tabs = [(Agent(root), twin) for twin in ("ok", "bug")]
    for own, twin in tabs:
        own.lease(action="acquire", url=f"{sockets}/logs/{twin}")
        own.act(target={"text": "Save"}, action="hover")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(verdicts, tabs)) == [({"yes"}, "ok"), ({"no"}, "bug")]
    for own, _ in tabs:
        own.client.close()


@pytest.mark.parametrize(
    ("file", "reason"), [("page.py", "stale_code"), ("work.py", "proved")], ids=["read", "never read"]
)
def test_code_that_is_newer_than_its_server_proves_nothing(root, agent, started, file, reason):
    with started("gunicorn") as url:
        agent.open(f"{url}/ok")
        os.utime(root / file)
        assert agent.prove(click("Save"), SAVED)["verifiedReason"] == reason
