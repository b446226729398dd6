"""The viewer, in a file and from the host."""

import base64
import json
import re
import subprocess
import zlib
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.agent import agent_in, cli, click, fill, text
from tests.support.corpus import corpus_pages, write_page
from tests.support.journeys import SECRETS, link
from tests.support.kiosk import commit_all, edited, kiosk
from tests.support.servers import PYTHON
from tests.support.shop import PASSWORD, line_of
from tests.support.viewer import axe_violations, drawn, lines, open_line

CRASH = ("jobs.py", "insert into parcels", "insert into crates")
WRONG_TOTAL = ("app.py", "cents * 2", "cents * 3")


@pytest.fixture(scope="module")
def own(root):
    with kiosk(root) as own:
        commit_all(root)
        yield own


@pytest.fixture(scope="module")
def reports(own, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, edits in {"pass": [], "crash": [CRASH], "changed": [WRONG_TOTAL]}.items():
        with edited(own.root, *edits):
            assert cli(own.root, "verify", "--html", folder / f"{name}.html", **SECRETS).returncode == bool(edits)
    with edited(
        own.root, ("app.py", "    charge(total)\n", "    if not note:\n        return {}\n    charge(total)\n")
    ):
        assert cli(own.root, "gate", **SECRETS).returncode == 1
        assert cli(own.root, "show", "--html", folder / "gate.html").returncode == 0
    return {each.stem: each for each in folder.iterdir()}


@pytest.fixture
def page(peer):
    """It is offline, and any fault of the viewer's fails the test."""
    context, faults = peer.context.browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    yield page
    context.close()
    assert faults == []


def test_a_passing_step_shows_its_way_from_the_click_to_the_rows(own, reports, page):
    page.goto(reports["pass"].as_uri() + "#order")
    assert lines(page) == [
        (0, "click"), (1, "request"), (2, "view"), (3, "sql"), (3, "sql"), (4, "row"), (3, "sql"), (4, "row"),
        (3, "call"), (3, "mail"), (3, "job"), (4, "worker"), (5, "sql"), (6, "row"), (1, "page"),
    ]  # fmt: skip
    assert open_line(page, "row", "qty").locator(".differs", has_text="qty").inner_text().split() == ["qty", "5", "3"]
    expect(open_line(page, "mail")).to_contain_text("Thank you.")
    call = open_line(page, "call")
    expect(call.locator("mark")).to_contain_text("urlopen")
    place = line_of(own.root, "app.py", "urlopen")
    assert call.get_by_role("link").get_attribute("href") == f"vscode://file{own.root}/{place}"
    before, after = drawn(page)
    expect(before.locator("#note")).to_have_value("No bag")
    expect(before.locator("[role=status]")).to_be_empty()
    expect(after.locator("[role=status]")).to_contain_text("Saved as")
    mark, button = page.locator(".target").bounding_box(), before.locator("#order").bounding_box()
    assert abs(mark["x"] - button["x"]) < 2 and abs(mark["y"] - button["y"]) < 2


def test_a_load_does_not_list_what_later_steps_caused(reports, page):
    page.goto(reports["pass"].as_uri() + "#order/step-0")
    assert {kind for _, kind in lines(page)} & {"request", "row", "job", "mail"} == {"request"}


@pytest.mark.parametrize("address", ["#refund", "#order/step-9"])
def test_a_dead_link_shows_no_other_step(reports, page, address):
    page.goto(reports["pass"].as_uri() + address)
    expect(page.locator("h2")).to_have_text("Not in this run")


def test_enter_and_the_arrows_lead_from_the_search_to_its_matches(reports, page):
    page.goto(reports["crash"].as_uri())
    page.keyboard.type("/users\n")
    expect(page.locator("h2")).to_have_text("join")
    page.get_by_role("searchbox").fill("")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2")).to_have_text("order")


def test_a_failure_opens_on_its_cause_with_no_click(own, reports, page):
    page.goto(reports["crash"].as_uri())
    assert page.locator(".flow > a .words").all_inner_texts() == ["order", "join"]
    cause = page.locator(".cause")
    expect(cause).to_contain_text("no such table: crates")
    expect(cause).to_contain_text(line_of(own.root, "jobs.py", "insert into"))
    expect(cause.locator("mark")).to_contain_text("insert into crates")


def test_a_changed_footprint_shows_the_difference_and_the_command(reports, page):
    page.goto(reports["changed"].as_uri())
    assert page.locator(".difference").first.locator(".side mark").all_inner_texts() == ["600", "900"]
    expect(page.locator(".command code")).to_have_text("reticle accept order")


def test_the_gate_shows_the_lines_that_never_ran(reports, page):
    page.goto(reports["gate"].as_uri())
    expect(page.locator("mark")).to_have_text(re.compile(r"return \{\}"))


def test_search_filters_and_steps_work_by_keyboard(reports, page):
    page.goto(reports["crash"].as_uri())
    names = page.locator(".flow > a .words")
    page.keyboard.type("/USERS")
    expect(names).to_have_text(["join"])
    page.keyboard.press("Escape")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(names).to_have_text(["order"])
    page.keyboard.press("k")
    expect(page.locator("h3").first).to_contain_text("fill")
    page.get_by_role("link", name="Next").press("Enter")
    page.locator(".entry summary").first.press("Enter")
    assert page.url.endswith("#order/step-2")
    expect(page.locator(".opened")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 360)])
def test_each_view_passes_axe_and_fits_its_window(reports, page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for report in reports.values():
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        expect(page.locator(".opened")).to_have_count(page.locator(".entry").count())
        assert (report.stem, axe_violations(page)) == (report.stem, [])
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def all_text_in(report):
    whole = report.read_text()
    blobs = json.loads(re.search(r'id="run">(.*?)</script>', whole)[1])["blobs"].values()
    return whole + "".join(zlib.decompress(base64.b64decode(each)).decode() for each in blobs)


def test_no_secret_is_in_the_file(reports):
    whole = all_text_in(reports["pass"])
    assert "No bag" in whole and PASSWORD not in whole and "hunter2" not in whole


HOSTILE = "</script><img src=x onerror=alert(1)><!--"
AWKWARD = """<style>.loud { color: rgb(200, 0, 0) }</style>
<input name="api_key" value="k-81723-abc"><input type="hidden" name="state" value="hidden-9911">
<p data-csrf-token="t0k3n-4455">token: <!-- -->abcd1234efgh</p><p hidden>unseen-7788</p>
<div id="host"></div><canvas width="40" height="40"></canvas><iframe srcdoc="<b>framed</b>"></iframe>
<dialog><p class="loud"></p></dialog>
<button onclick="fetch(`/landing`); document.querySelector('.loud').textContent = this.title; document.querySelector('dialog').showModal()"
  title="{}">Save</button>
<script>
  for (let rule = 0; rule < 400; rule++) document.head.append(Object.assign(document.createElement("style"), {textContent: `p { order: ${rule} }`}));
  host.attachShadow({mode: "open"}).innerHTML = "<i>in the shadow</i>";
  document.querySelector("canvas").getContext("2d").fillRect(0, 0, 20, 20);
</script>"""


def test_a_picture_is_true_to_the_page_and_text_stays_text(tmp_path, page):
    with corpus_pages(tmp_path) as url, agent_in(tmp_path) as own:
        own.open(url + write_page(tmp_path, AWKWARD.replace("{}", HOSTILE.replace("<", "&lt;"))))
        own.record(action="start", recordingName="awkward")
        own.proved(click("Save"), text(HOSTILE))
        own.flow_save(flowName="awkward")
        report = tmp_path / "r.html"
        assert cli(tmp_path, "verify", url, "--html", report).returncode == 0
    page.goto(report.as_uri())
    _, after = drawn(page)
    expect(page.locator(".cause")).to_contain_text(HOSTILE)
    expect(page.locator(".sight .doubt")).to_contain_text("The server")
    expect(after.locator("dialog:modal .loud")).to_have_text(HOSTILE)
    expect(after.locator(".loud")).to_have_css("color", "rgb(200, 0, 0)")
    expect(after.locator(".loud")).to_have_css("order", "399")
    expect(after.locator("#host i")).to_have_text("in the shadow")
    expect(after.frame_locator("iframe").locator("b")).to_have_text("framed")
    assert after.locator("img").evaluate("image => image.naturalWidth") == 40 and not page.locator("img").count()
    assert re.findall("k-81723|hidden-9911|t0k3n|abcd1234|unseen-7788", all_text_in(report)) == []


@pytest.fixture
def shown(own, reports):
    command = [PYTHON, "-m", "reticle.host", "show", "--no-open"]
    with subprocess.Popen(command, cwd=own.root, stdout=subprocess.PIPE, text=True) as show:
        yield show.stdout.readline().strip()
        show.terminate()
    assert show.returncode == 0


def test_show_opens_the_last_run_and_follows_an_agent(own, shown, peer):
    peer.goto(shown)
    expect(peer.locator("h1")).to_contain_text("flows passed")
    own.lease(action="acquire", url="/")
    own.act(**fill("Note", "Live one"))
    own.proved(click("Order"), text("Saved"))
    expect(peer.locator("h3").first).to_have_text('click button "Order"')
    expect(peer.locator(".entry[data-kind=row]").first).to_contain_text("Live one")
    expect(drawn(peer)[1].locator("[role=status]")).to_contain_text("Saved as")
    own.assert_(predicate=text("Refunded"))
    expect(peer.locator(".cause.bad")).to_contain_text("Refunded")
    assert axe_violations(peer) == []
    with edited(own.root, CRASH):
        cli(own.root, "verify", **SECRETS)
    expect(peer.locator("h1")).to_have_text("1 of 2 flows passed")
    expect(peer.locator(".cause.bad")).to_contain_text("no such table")
    peer.goto("about:blank")


def test_a_live_no_stays_as_it_was_once_the_code_is_fixed(own, shown, peer):
    peer.goto(shown)
    expect(peer.get_by_text("● Live")).to_be_visible()
    with edited(own.root, ("app.py", "    charge(total)\n", "    charge(totl)\n")):
        own.lease(action="acquire", url="/")
        assert own.prove(click("Order"), text("Saved"))["verified"] == "no"
    peer.reload()
    expect(peer.locator(".cause.bad mark")).to_contain_text("charge(totl)")
    assert len(drawn(peer)) == 2
    peer.locator(".flow > a").last.click()
    own.navigate(url="/")
    own.proved(link("Join"), text("Join now"))
    peer.get_by_role("link", name="Follow the newest").click()
    expect(peer.locator(".cause.good")).to_contain_text("Join now")
    expect(peer.locator(".flow > a").first.get_by_role("img")).to_have_accessible_name("no")
    peer.goto("about:blank")


def test_it_shows_the_last_commands_result_also_where_no_flow_ran(own, shown, peer):
    peer.goto(shown)
    with edited(own.root, ("app.py", "def charge(", "def charge(:")):
        assert cli(own.root, "verify", **SECRETS).returncode == 1
        expect(peer.locator(".cause.bad .output")).to_contain_text("SyntaxError")
        assert cli(own.root, "gate", **SECRETS).returncode == 1
    expect(peer.locator("header .badge")).to_have_text("failed")
    assert cli(own.root, "gate", **SECRETS).returncode == 0
    expect(peer.locator("header .badge")).to_have_text("passed")
    peer.goto("about:blank")


@pytest.mark.parametrize("name", ["Save", "Delete"])
def test_a_live_picture_has_the_pages_style(tmp_path, peer, name):
    (tmp_path / "look.css").write_text("h1 { color: rgb(200, 0, 0) }")
    body = f"<link rel=stylesheet href=look.css><h1>Cart</h1><form action=#done><button>{name}</button></form>"
    with corpus_pages(tmp_path) as url, agent_in(tmp_path) as own:
        peer.goto(own.client.call(kind="viewer").value()["url"])
        expect(peer.get_by_text("● Live")).to_be_visible()
        own.open(url + write_page(tmp_path, body))
        own.prove(click(name, confirmDangerous=True), text("Cart"))
        for picture in drawn(peer):
            expect(picture.locator("h1")).to_have_css("color", "rgb(200, 0, 0)")
        peer.goto("about:blank")


def test_the_viewer_needs_its_token_and_its_own_origin(own, shown):
    host, token = shown.split("/view")
    news, others = f"ws{host[4:]}/view/news", json.loads((own.root / ".reticle" / "host.json").read_text())
    with connect(news + token, origin=host) as socket:
        assert "run" in json.loads(socket.recv())
    refused = [
        (news + token, "http://127.0.0.1:1"), (news + token, None), (news, host),
        (f"{news}?token={others['page']['token']}", host), (f"ws{host[4:]}/page{token}", host),
    ]  # fmt: skip
    for address, origin in refused:
        with pytest.raises(InvalidStatus):
            connect(address, origin=origin)
    for request in (f"{host}/view", Request(shown, headers={"Origin": "http://127.0.0.1:1"})):
        with pytest.raises(HTTPError, match="403"):
            urlopen(request)
