"""What a recording keeps, and what a replay finds and says."""

import json
import shutil
import subprocess

import pytest

from tests.support.agent import cli, click, fill, net, text
from tests.support.corpus import write_page
from tests.support.servers import PYTHON
from tests.support.shop import line_of

SAVE = "<button onclick=\"save().then(() => say('Saved'))\">Save</button>"
NAMED = '<label>Name <input id="who"></label><button onclick="save({who: who.value})">Save</button>'
PRESS = {"tool": "reticle_act_and_wait", "anchor": {"kind": "text", "value": "Save"}, "action": "click"}
SAVES = {**PRESS, "expect": net("/api/save")}


@pytest.fixture
def write_flow(root, agent):
    def write(file, start, *steps, **more):
        path = root / ".reticle" / "flows" / f"{file}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        head = {"version": 1, "name": path.stem, "createdAt": 0, "startPath": start}
        path.write_text(json.dumps({**head, "steps": steps, **more}))

    shutil.rmtree(root / ".reticle" / "flows", ignore_errors=True)
    return write


def pytest_run(root, url):
    command = [PYTHON, "-m", "pytest", "-q", "--reticle-url", url]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=120).stdout


@pytest.mark.parametrize(
    ("file", "status", "code"), [("shop/cart", 200, 0), ("shop/cart", 500, 1), ("shop/top", 200, 1)]
)
def test_a_flow_in_a_folder_is_run_and_a_second_of_one_name_is_reported(root, pages, write_flow, file, status, code):
    write_flow("top", write_page(root, SAVE), SAVES)
    write_flow(file, write_page(root, SAVE.replace("save()", f"save({{status: {status}}})")), SAVES)
    run = cli(root, "verify", pages)
    assert run.returncode == code and f"{2 - code} of 2 flows passed" in run.stdout, run
    assert f"{2 - code} passed" in pytest_run(root, pages)


@pytest.mark.parametrize(("entry", "is_refused"), [("", True), (" ", True), ("/metrics", False)])
def test_a_blank_ignore_entry_is_refused(root, agent, entry, is_refused):
    settings = root / ".reticle" / "config.toml"
    settings.write_text(f'ignore = ["{entry}"]')
    result, _ = agent.client.call("reticle_session")
    settings.unlink()
    assert (result.get("code") == "settings_invalid") == is_refused


@pytest.mark.parametrize("is_checked", [True, False])
def test_a_replay_shows_its_warnings(root, agent, pages, write_flow, tmp_path, is_checked):
    noisy = write_page(root, SAVE.replace("save()", "console.error('careful'); save()"))
    steps = [SAVES] if is_checked else [{**PRESS, "tool": "reticle_act"}]
    write_flow("noisy", noisy, *steps, success=text("Saved"))
    write_flow("quiet", write_page(root, SAVE), SAVES)
    assert agent.flow_replay(flowName="noisy", url=pages)["steps"][0]["warnings"][0]["kind"] == "console-error"
    suite = agent.verify(action="flows", url=pages)
    assert (suite["status"], [each["flow"] for each in suite["warnings"]]) == ("pass", ["noisy"])
    run = cli(root, "verify", pages, "--junit", tmp_path / "r.xml", "--html", tmp_path / "r.html")
    told = [run.stdout, pytest_run(root, pages), *(path.read_text() for path in tmp_path.iterdir())]
    assert [each.count("step 0, console-error") for each in told] == [1] * 4


@pytest.mark.parametrize("handler", ["boom()", "save().then(boom)", "save({status: 500})"])
def test_a_failed_replay_names_the_line_that_threw(root, agent, pages, write_flow, handler):
    (root / "app.js").write_text("function boom() {\n  throw new Error('boom');\n}\n")
    page = f'<script src="/files/app.js"></script><button onclick="{handler}">Save</button>'
    write_flow("throws", write_page(root, page), {**PRESS, "expect": text("Saved"), "timeoutMs": 500})
    place = "app.js:2" if "boom" in handler else None
    assert agent.flow_replay(flowName="throws", url=pages)["decision"].get("whereInSource") == place
    assert ("thrown at: app.js:2" in cli(root, "verify", pages).stdout) == bool(place)


@pytest.mark.parametrize("tool", ["reticle_act", "reticle_act_and_wait"])
def test_a_failed_replay_names_the_line_of_the_view(agent, shop, write_flow, tool):
    step = {"tool": tool, "anchor": {"kind": "text", "value": "Check stock"}, "action": "click"}
    write_flow("stock", "/products/1/", step | ({"expect": text("In stock")} if "wait" in tool else {}))
    with shop.bugs("stock-crashes"):
        place = agent.flow_replay(flowName="stock", url=shop.url)["decision"]["whereInSource"]
    file, line = place.split(":")
    assert file == "shop/store.py" and abs(int(line) - int(line_of(shop.root, file, "stock-crashes").split(":")[1])) < 2


@pytest.mark.parametrize(("name", "args"), [("Delete", {"confirmDangerous": True}), ("Save", {})])
def test_the_save_names_a_destructive_step(agent, show, name, args):
    show(SAVE.replace(">Save", f">{name}"))
    agent.record(action="start", recordingName="risky")
    agent.proved(click(name, **args), net("/api/save"))
    assert agent.flow_save(flowName="risky").get("destructive", {}).get("steps") == ([0] if args else None)


def test_ignore_excuses_what_a_script_at_that_address_throws(root, agent, show):
    (root / "theme.js").write_text("addEventListener('click', () => null.open)")
    show(f"{SAVE}<script src=theme.js></script>")
    assert agent.prove(click("Save"), net("/api/save"))["verified"] == "no"
    (settings := root / ".reticle" / "config.toml").write_text('ignore = ["theme.js"]')
    try:
        assert "excused by `ignore`: theme.js" in str(agent.proved(click("Save"), net("/api/save")))
    finally:
        settings.unlink()


def test_a_moving_control_is_pressed_though_a_library_has_replaced_object_keys(agent, show):
    show(
        f"{SAVE}<style>@keyframes in {{ from {{ opacity: 0.5 }} }} button {{ animation: in 60s }}</style><script>"
        "const keys = Object.keys; Object.keys = (of, each) => (each && each.call(of), keys(of))</script>"
    )
    agent.proved(click("Save"), net("/api/save"))


def test_a_field_with_no_label_is_found_again_by_its_name(agent, show):
    show("<div><textarea name=title></textarea></div><div><textarea name=note-body></textarea></div>")
    agent.record(action="start", recordingName="unlabelled")
    agent.act(target={"css": "[name=note-body]"}, action="fill", args={"value": "Tea"})
    agent.flow_save(flowName="unlabelled")
    [step] = agent.flow(action="load", flowName="unlabelled")["steps"]
    assert 'textarea[name="note-body"]' in step["anchor"].values()


def test_a_recording_with_no_steps_replaces_no_flow(agent, show):
    show(SAVE)
    agent.record(action="start", recordingName="kept")
    agent.proved(click("Save"), net("/api/save"))
    agent.flow_save(flowName="kept")
    agent.record(action="start", recordingName="kept")
    assert agent.refusal("flow_save", flowName="kept")["code"] == "flow_no_recording"
    assert len(agent.flow(action="load", flowName="kept")["steps"]) == 1


@pytest.mark.parametrize(
    ("status", "asked", "expected"),
    [(200, "Saved", (2, None, 0)), (200, "Stored", (1, None, 1)), (500, "Stored", (2, "draft", 0))],
    ids=["held", "missed", "met a failure"],
)
def test_an_assert_that_only_missed_is_left_out(agent, show, status, asked, expected):
    show(SAVE.replace("save()", f"save({{status: {status}}})"))
    agent.record(action="start", recordingName="asks")
    agent.act(steps=[click("Save")])
    agent.assert_(action="wait", predicate=text(asked), timeout_ms=500)
    saved = agent.flow_save(flowName="asks")
    assert (saved["stepCount"], saved.get("status"), len(saved.get("leftOut", []))) == expected


def test_each_chain_of_flows_has_one_unique_value(root, agent, pages, write_flow):
    def typing(value):
        return {
            "tool": "reticle_act",
            "anchor": {"kind": "label", "value": "Name"},
            "action": "fill",
            "args": {"value": value},
        }

    remembering = NAMED.replace("save({who", "save({before: localStorage.who, who: localStorage.who = who.value, now")
    page = write_page(root, remembering)
    write_flow("sign-up", page, typing("{{unique}}"), SAVES)
    for name in ("one", "two"):
        write_flow(name, page, typing("{{unique}}"), {**PRESS, "expect": net("before={{unique}}")}, needs=["sign-up"])
    run = json.loads(cli(root, "verify", pages, "--json").stdout)
    assert run["verdict"]["status"] == "pass", run
    assert len({flow["steps"][1]["consequence"] for flow in run["flows"] if flow["name"] != "sign-up"}) == 2


def test_the_unique_value_stays_from_one_recording_to_the_next(agent, show):
    def take(name):
        agent.record(action="start", recordingName=name)
        agent.act(**fill("Name", "{{unique}}"))
        return agent.find(label="Name")[0]["value"]

    show(NAMED)
    first, following, again = take("first"), take("following"), take("first")
    agent.record(action="stop")
    assert first == following != again


@pytest.mark.parametrize(
    ("now", "status"),
    [
        (
            '<button data-testid="x9" onclick="save()">Save</button><button data-testid="submit-2">Other</button>',
            "healed",
        ),
        ('<button onclick="save()">Save</button>', "healed"),
        ('<button data-testid="x9" onclick="save()">Other</button>', "unhealable"),
        ('<button onclick="save()">Save</button>' * 2, "unhealable"),
    ],
    ids=["new id", "no id", "another button", "two alike"],
)
def test_a_changed_test_id_heals_by_role_and_name(root, agent, pages, write_flow, now, status):
    step = {**SAVES, "anchor": {"kind": "testid", "value": "submit"}, "element": {"role": "button", "name": "Save"}}
    write_flow("renamed", write_page(root, now), step)
    assert agent.verify(action="heal", flowName="renamed", url=pages, apply=True)["status"] == status
