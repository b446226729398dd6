"""A person's real input becomes a flow that replays unedited."""

import json
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.agent import cli, text
from tests.support.corpus import corpus_pages, write_page
from tests.support.person import Person, own_page, recording_command
from tests.support.servers import APPS
from tests.support.shop import PASSWORD, Shop
from tests.support.viewer import axe_violations


def flow_in(root, name):
    return json.loads((root / ".reticle" / "flows" / f"{name}.json").read_text())


def actions_of(flow):
    return [step.get("action") or step["tool"].removeprefix("reticle_") for step in flow["steps"]]


def test_a_journey_in_django_admin_is_recorded_on_the_stage(tmp_path, peer):
    shop = Shop(tmp_path.resolve()).staged()
    with recording_command(peer, shop.root, "add-user", "/admin/") as (person, command):
        page = person.page
        person.types(page.get_by_label("Username"), "admon")
        for key in ("Backspace", "Backspace", "i", "n", "Tab"):
            page.keyboard.press(key)
        page.keyboard.type(f"{PASSWORD}\n")
        page.get_by_role("row", name="Users").get_by_role("link", name="Add").click()
        page.get_by_role("heading", name="Add user").click()
        person.types(page.get_by_label("Username"), "gracie")
        for label in ("Password:", "Password confirmation"):
            person.types(page.get_by_label(label), "Quiet-harbour-7")
        page.get_by_label("Username").fill("grace")
        page.get_by_role("button", name="Save", exact=True).first.click()
        page.get_by_text("Staff status").click()
        page.locator("[name=_save]").click()
        expect(page.get_by_text("was changed successfully")).to_be_visible()
        person.presses("Save")
        said = command.communicate(timeout=120)[0]
    flow, secrets = flow_in(shop.root, "add-user"), {"RETICLE_SECRET_PASSWORD": PASSWORD}
    assert command.returncode == 0 and "RETICLE_SECRET_PASSWORD, RETICLE_SECRET_PASSWORD_2" in said
    assert actions_of(flow) == ["fill", "fill", "press", "click", "fill", "fill", "fill", "click", "check", "click"]
    assert [flow["steps"][at]["args"]["value"] for at in (0, 4)] == ["admin", "grace"]
    assert {"kind": "db", "op": "insert", "table": "auth_user"} in flow["steps"][7]["expect"]["predicates"]
    assert not any(word in json.dumps(flow) for word in (PASSWORD, "harbour", "degraded"))
    run = cli(shop.root, "verify", **secrets, RETICLE_SECRET_PASSWORD_2="Quiet-harbour-7")
    cli(shop.root, "stop")
    assert run.returncode == 0 and (shop.root / ".reticle" / "footprints" / "add-user.txt").exists(), run.stdout


@pytest.fixture(scope="module")
def url(root, agent):
    (root / "todomvc").symlink_to(APPS / "node_modules" / "todomvc" / "examples")
    with corpus_pages(root, "with_middleware") as url:
        yield url


@pytest.fixture
def recording(root, agent, peer, url):
    """Begins to record a person in their own tab."""
    with ExitStack() as stack:

        def begin(name, path=None, body=None):
            page = stack.enter_context(own_page(peer, agent, url + (path or write_page(root, body))))
            agent.record(action="start", recordingName=name, human=True)
            return Person(page)

        yield begin


def test_a_journey_in_a_react_app_is_recorded_in_a_persons_own_tab(root, agent, url, recording):
    person = recording("todos", "/files/todomvc/react/")
    page = person.page
    for title in ("Milk", "Tea", "Jam"):
        person.types(page.get_by_placeholder("What needs to be done?"), f"{title}\n")
    page.locator("#todo-list").get_by_text("Tea").dblclick()
    page.keyboard.type("pot\n")
    page.locator("#todo-list li", has_text="Milk").get_by_role("checkbox").click()
    page.locator("#todo-list li", has_text="Jam").hover()
    page.locator("#todo-list li", has_text="Jam").get_by_role("button").click()
    page.get_by_role("link", name="Active").click()
    assert "is saved as todos" in person.saves()
    flow = flow_in(root, "todos")
    assert actions_of(flow) == [*["fill", "press"] * 3, "dblclick", "fill", "press", "check", "hover", "click", "click"]
    assert flow["steps"][1]["expect"] == text("Milk")
    assert agent.record(action="stop")["saved"]["replayed"]
    assert agent.flow_replay(flowName="todos", url=url, sessionId=None)["status"] == "ok"


CONTROLS = """<h1>Desk</h1><p id="said"></p><script>const say = (words) => (said.textContent = words)</script>
<label>Size <select onchange="say('Size is ' + this.value)"><option>Small<option>Large</select></label>
<label>Day <input type="date"></label>
<input type="file" hidden id="file" onchange="say('Got ' + this.files[0].name)"><button onclick="file.click()"><b>Attach</b></button>
<p draggable="true" style="width: 6em">Card</p>
<div role="region" aria-label="Done" style="height: 4em" ondragover="event.preventDefault()" ondrop="say('Dropped')"></div>
<button onclick="confirm('Sure?') && say('Archived')">Archive</button>
<button onclick="sheet.showModal()">Open</button><dialog id="sheet"><h2>Inside</h2><button onclick="sheet.close()">Close</button></dialog>
<script>addEventListener("keydown", (event) => event.ctrlKey && event.key === "k" && say("Palette"))</script>"""


def test_selects_uploads_drags_dialogs_keys_and_a_pointed_check(root, agent, url, recording, tmp_path):
    person, photo = recording("desk", body=CONTROLS), tmp_path / "photo.png"
    page = person.page
    photo.write_bytes(bytes(range(256)))
    page.get_by_label("Size").focus()
    page.keyboard.press("ArrowDown")
    page.get_by_label("Day").click(position={"x": 8, "y": 8})
    page.keyboard.type("01022030")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Attach").click()
    chooser.value.set_files(photo)
    expect(page.locator("#said")).to_have_text("Got photo.png")
    page.get_by_text("Card").drag_to(page.get_by_role("region", name="Done"), steps=5)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Archive", exact=True).click()
    page.keyboard.press("Control+k")
    page.get_by_text("Open", exact=True).click()
    expect(page.locator("dialog reticle-recorder")).to_be_attached()
    person.presses("Add check")
    page.get_by_role("heading", name="Inside").click()
    page.keyboard.press("Escape")
    assert "is saved as desk" in person.saves()
    flow = flow_in(root, "desk")
    assert actions_of(flow) == ["select", "fill", "upload", "drag", "click", "press", "click", "assert", "press"]
    assert [flow["steps"][at]["expect"] for at in (3, 4, 5, 7)] == list(
        map(text, ["Dropped", "Archived", "Palette", "Inside"])
    )
    assert (root / flow["steps"][2]["args"]["path"]).read_bytes() == photo.read_bytes()


SLIDER = """<a href="/landing?next=a%3Db%2F1">Onward</a><p id="said"></p>
<div style="width: 200px; height: 20px; cursor: pointer" onpointerdown="level.value = event.offsetX / 2">
<input id="level" type="range" aria-label="Volume" style="opacity: 0; pointer-events: none"></div>
<button onclick="said.textContent = level.value > 70 ? 'Loud' : 'Quiet'">Listen</button>"""


def test_the_back_button_and_a_slider_that_the_app_draws(root, recording):
    person = recording("slider", body=SLIDER)
    person.page.get_by_text("Onward", exact=True).click()
    person.sees_steps("goes to")
    person.page.go_back()
    person.sees_steps("Onward", "go back")
    person.page.locator("body > div").click(position={"x": 160, "y": 10})
    person.page.get_by_role("button", name="Listen").click()
    assert "is saved" in person.saves()
    flow = flow_in(root, "slider")
    assert actions_of(flow) == ["click", "navigate", "fill", "click"] and flow["steps"][3]["expect"] == text("Loud")


WATCHFUL = """<h1>Desk</h1><button onclick="said.textContent = 'Thanks'">Send</button><p id="said"></p>
<button style="position: fixed; right: 30px; bottom: 30px" onclick="said.textContent = 'Under'">Corner</button>
<script>let heard = 0; for (const type of ["click", "keydown", "pointerdown"]) addEventListener(type, () => heard++, true)</script>"""


def test_the_bar_is_no_part_of_the_page_and_undo_takes_a_step_back(agent, recording):
    person = recording("bar", body=WATCHFUL)
    page = person.page
    page.get_by_text("Send", exact=True).click()
    person.sees_steps('click button "Send"✓ shows "Thanks"')
    assert axe_violations(page, "reticle-recorder") == []
    heard, since = page.evaluate("heard"), agent.assert_(predicate=text("Desk"))
    person.presses("Remove the check")
    assert "checks nothing" in person.saves()
    person.presses("Undo")
    person.sees_steps()
    assert page.evaluate("heard") == heard and since["verified"] == "yes"
    assert "Recording" not in str(agent.look()) and not agent.find(role="button", name="Undo")
    assert agent.assert_(predicate=text("Add check", absent=True))["verified"] == "yes"
    agent.proved({"target": {"text": "Corner"}, "action": "click"}, text("Under"))
    agent.record(action="stop")
    expect(person.bar).to_have_count(0)


def test_a_flow_that_does_not_replay_is_not_called_saved(root, agent, recording):
    once = """<button onclick="this.after(localStorage.seen ? 'Welcome back' : 'Hello')">Greet</button>"""
    person = recording("once", body=once)
    person.page.evaluate("localStorage.seen = 1")
    person.page.get_by_role("button", name="Greet").click()
    person.sees_steps("Welcome back")
    assert "Not saved. Its replay did not pass" in person.saves()
    assert "once" not in str(agent.flow())
    saved = agent.flow_save(flowName="once")
    assert (saved["status"], saved["replayed"]) == ("draft", False)


def test_closing_the_window_keeps_a_draft(tmp_path, peer):
    (tmp_path / ".reticle").mkdir()
    with (
        corpus_pages(tmp_path) as url,
        recording_command(peer, tmp_path, url + write_page(tmp_path, WATCHFUL)) as (person, command),
    ):
        person.page.get_by_text("Send", exact=True).click()
        person.page.goto(f"{url}/landing")
        person.sees_steps("Send", "go to /landing")
        person.page.close()
        assert "draft recording" in command.communicate(timeout=60)[0] and command.returncode == 1
    cli(tmp_path, "stop")
    assert flow_in(tmp_path, "recording")["status"] == "draft"


def test_a_field_that_its_focus_renames_is_found_as_it_was_before(root, recording):
    body = """<input id=q placeholder="Search" onfocus="placeholder = 'Type a name'">
        <button onclick="out.textContent = 'Found ' + q.value">Go</button>"""
    person = recording("renamed", body=body)
    person.types(person.page.get_by_placeholder("Search"), "Ada")
    person.page.get_by_role("button", name="Go").click()
    assert "is saved as" in person.saves()
    assert "Search" in json.dumps(flow_in(root, "renamed")["steps"][0]["anchor"])
