"""A stage beside a server of the developer's own: each tab, replay and report belongs to the right one."""

import json
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from reticle.host.browser.proxy import proxy_settings
from tests.support.agent import Agent, agent_in, cli, click, db, text
from tests.support.ledger import START, Ledger
from tests.support.person import Person, own_page
from tests.support.servers import PYTHON, is_listening, serving, wait_for

KINDS = ("sealed", "unfenced")
ORDERED = db("insert", "orders", count=1)


@pytest.fixture(scope="module")
def ledger(root):
    return Ledger(root).configure()


@pytest.fixture(scope="module")
def own_url(root, ledger, agent):
    with serving(PYTHON, "-m", "reticle.host", "run", "--", PYTHON, "app.py", "{port}", cwd=root) as url:
        yield url


@pytest.fixture
def client(root, own_url):
    client = Agent(root)
    yield client
    for tab in client.session()["sessions"]:
        client.session(action="end", sessionId=tab["sessionId"])
    client.client.leave()


@pytest.mark.parametrize("is_leased", [False, True], ids=["shared", "leased"])
def test_a_tab_never_changes_its_environment(client, ledger, own_url, is_leased):
    before = ledger.contents()
    first = client.lease(action="acquire", url="/join") if is_leased else client.open("/join")
    assert first["stage"] in KINDS and client.proved(click("Save"), text("Saved"))["stage"] == first["stage"]
    again = client.open("/order")
    assert again["sessionId"] == first["sessionId"] and client.find(text="orders for cy")

    own = client.open(f"{own_url}/order")
    assert "stage" not in own and own["sessionId"] != first["sessionId"]
    assert client.refusal("act", **click("Delete"))["code"] == "destructive_control"
    assert "stage" not in client.assert_(predicate=text("for a guest"))

    back = client.open(again["url"] if is_leased else "/order")
    assert back["stage"] == first["stage"] and back["url"] == again["url"] and back["sessionId"] != own["sessionId"]
    assert [each["leased"] for each in client.session()["sessions"]] == [is_leased]
    assert ledger.contents() == before


def test_a_stages_tabs_end_with_it(root, client):
    leaver = Agent(root)
    tab = leaver.open("/")["sessionId"]
    leaver.client.leave()
    wait_for(lambda: tab not in [each["sessionId"] for each in client.session()["sessions"]])


def test_the_next_host_waits_until_the_last_ones_stages_have_ended(tmp_path):
    ledger = Ledger(tmp_path.resolve()).configure(start=f"trap '' TERM; {START}")
    first = Agent(ledger.root)
    port = urlsplit(first.open("/")["url"]).port
    with subprocess.Popen([PYTHON, "-m", "reticle.host", "stop"], cwd=ledger.root, stdout=subprocess.DEVNULL):
        wait_for(lambda: not (ledger.root / ".reticle" / "host.json").exists())
        with agent_in(ledger.root) as second:
            assert not is_listening(port) and second.open("/")["stage"] in KINDS
    first.client.close()


def test_each_report_says_which_kind_of_stage_it_was(tmp_path):
    ledger = Ledger(tmp_path.resolve()).configure()
    ledger.flow("order", "/order", ORDERED)
    run = cli(ledger.root, "verify", "--json", "--html", "report.html")
    kind = json.loads(run.stdout)["stage"]
    [stored] = ledger.root.glob(".reticle/runs/*/run.json")
    assert kind in KINDS and json.loads(stored.read_text())["stage"] == kind
    assert f"Stage: {kind}." in run.stderr and f"Stage: {kind}." in (ledger.root / "report.html").read_text()
    with agent_in(ledger.root) as own, serving(PYTHON, "app.py", "{port}", cwd=ledger.root) as url:
        assert own.verify(action="flows")["stage"] == own.flow_replay(flowName="order")["stage"] == kind
        assert "stage" not in own.verify(action="flows", url=url)


def test_the_reset_command_is_not_run_for_the_address_of_a_stage(root, client, ledger, own_url):
    settings, mark = root / ".reticle" / "config.toml", root / "was-reset"
    ledger.flow("look", "/join", text("Saved"))
    settings.write_text(f'reset = "touch {mark}"\n{settings.read_text()}')
    try:
        assert client.verify(action="flows", names=["look"], url=client.open("/")["url"])["stage"] in KINDS
        assert not mark.exists()
        ledger.flow("look", "/unknown", text("Saved"))
        client.verify(action="flows", names=["look"], url=own_url)
        assert mark.exists()
    finally:
        ledger.configure()


@pytest.mark.parametrize("has_stage", [True, False])
def test_what_a_person_recorded_in_their_own_tab_is_replayed_on_the_stage(
    root, client, ledger, own_url, peer, has_stage
):
    name, orders = f"order-{has_stage}", "select count(*) from orders"
    if not has_stage:
        (root / ".reticle" / "config.toml").write_text("")
    try:
        with own_page(peer, client, f"{own_url}/order") as page:
            client.record(action="start", human=True, recordingName=name)
            person = Person(page)
            page.locator("body > button", has_text="Save").click()
            person.sees_steps("insert in orders")
            before, [(count,)] = ledger.contents(), ledger.execute(orders)
            assert "is saved" in person.saves()
    finally:
        ledger.configure()
    assert (ledger.contents() == before, ledger.execute(orders)) == (has_stage, [(count + (not has_stage),)])


@contextmanager
def saying(words):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(words.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_only_a_stages_own_ports_and_the_hosts_go_round_its_proxy(peer, name):
    with ExitStack() as stack:
        ports = {words: stack.enter_context(saying(words)) for words in ("proxy", "stage", "host", "other")}
        proxy = proxy_settings(SimpleNamespace(proxy_port=ports["proxy"], ports=[ports["stage"]]), ports["host"])
        page = stack.enter_context(
            peer.context.browser.new_context(proxy={"server": proxy["proxyServer"], "bypass": proxy["proxyBypassList"]})
        ).new_page()
        said = {words: page.goto(f"http://{name}:{ports[words]}/").text() for words in ("stage", "host", "other")}
    assert said == {"stage": "stage", "host": "host", "other": "proxy"}
