"""Each action, by real and by synthetic input, must leave the app as Playwright's own does."""

import pytest

from tests.support.agent import click, fill, text
from tests.support.corpus import write_page
from tests.support.servers import APPS

RECORDING = """<script>
const seen = [];
const note = (...words) => seen.push(words.join(" "));
const watch = (types) => types.split(" ").forEach((type) => addEventListener(type, (e) => note(type, e.target.id, e.key ?? ""), true));
const snapshot = () => ({
  seen, focus: document.activeElement.id,
  fields: [...document.querySelectorAll("input, select, textarea, [contenteditable], dialog, details")]
    .map((e) => [e.type === "file" ? "" : (e.value ?? e.innerText.trim()), e.checked ?? null, e.open ?? null]),
});
globalThis.reticle?.registerStore("page", snapshot, () => {});
</script>"""
FORM = "<form onsubmit=\"note('submit', event.submitter?.id); return false\">{}</form>"
OPTIONS = '<option value="a">Apple<option value="b">Pear<option value="c">Plum'
DROP = """<div id=t draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
<div id=zone style="margin:40px;height:60px" ondragover="event.preventDefault()" ondrop="note(event.dataTransfer.getData('text'))">Zone</div>"""
SLIDE = """<div id=t style="user-select:none" onpointerdown="onpointerup = (e) => note('dropped on', e.target.id)">Card</div>
<div id=zone style="margin:40px;height:60px">Zone</div>"""
REACT = """<div id=root></div><script src=/libraries.js></script><script>mount(() => {
const [v, set] = React.useState(""); React.useEffect(() => void (seen[0] = "state " + v));
return h("%s", {id: "t", %s}, %s) })</script>"""
UPLOAD = {"name": "a.txt", "mimeType": "text/plain", "buffer": "päth".encode()}

# fmt: off
CASES = {
    "click order": ("<button id=t>Go</button><script>watch('pointerdown mousedown focus pointerup mouseup click')</script>", "click", {}, lambda t: t.click()),
    "mousedown cancelled": ("<input id=i autofocus><button id=t onmousedown='return false' onclick=note(1)>Go</button><script>i.focus()</script>", "click", {}, lambda t: t.click()),
    "dblclick": ("<button id=t>Go</button><script>watch('click dblclick')</script>", "dblclick", {}, lambda t: t.dblclick()),
    "shift click": ("<button id=t onclick=note(event.shiftKey)>Go</button>", "click", {"modifiers": ["Shift"]}, lambda t: t.click(modifiers=["Shift"])),
    "hold": ("<button id=t onpointerdown='h = setTimeout(note, 100, 1)' onpointerup=clearTimeout(h)>Go</button>", "click", {"holdMs": 400}, lambda t: t.click(delay=400)),
    "point on a canvas": ("<canvas id=t onclick=note(event.offsetX,event.offsetY)></canvas>", "click", {"position": {"x": 30, "y": 20}}, lambda t: t.click(position={"x": 30, "y": 20})),
    "below the fold": ("<div style=height:3000px></div><button id=t onclick=note(1)>Go</button>", "click", {}, lambda t: t.click()),
    "label": ("<label id=t>Agree <input type=checkbox id=c onchange=note(1)></label>", "click", {}, lambda t: t.click()),
    "summary": ("<details><summary id=t>More</summary>x</details>", "click", {}, lambda t: t.click()),
    "hover": ("<p id=t style=margin:90px onmouseenter=note(1) onpointerover=note(2)>Tip</p>", "hover", {}, lambda t: t.hover()),
    "focus": ("<input id=t onfocus=note(1)>", "focus", {}, lambda t: t.focus()),
    "blur": ("<input id=t onblur=note(1)><script>t.focus()</script>", "blur", {}, lambda t: t.blur()),
    "fill": ("<input id=t value=old oninput=note(value)>", "fill", {"value": "né 🙂"}, lambda t: t.fill("né 🙂")),
    "fill past maxlength": ("<input id=t maxlength=3>", "fill", {"value": "abcdef"}, lambda t: t.fill("abcdef")),
    "fill a text area": ("<textarea id=t>old</textarea>", "fill", {"value": "a\nb"}, lambda t: t.fill("a\nb")),
    "fill rich text": ("<div id=t contenteditable><b>old</b></div>", "fill", {"value": "new"}, lambda t: t.fill("new")),
    "fill a date": ("<input id=t type=date onchange=note(value)>", "fill", {"value": "2026-02-03"}, lambda t: t.fill("2026-02-03")),
    "fill a range": ("<input id=t type=range oninput=note(value)>", "fill", {"value": "70"}, lambda t: t.fill("70")),
    "fill a number": ("<input id=t type=number value=1>", "fill", {"value": 25}, lambda t: t.fill("25")),
    "fill in React": (REACT % ("input", "value: v, onChange: (e) => set(e.target.value.toUpperCase())", "null"), "fill", {"value": "ab"}, lambda t: t.fill("ab")),
    "check in React": (REACT % ("input", "type: 'checkbox', checked: !!v, onChange: (e) => set(e.target.checked)", "null"), "check", {}, lambda t: t.check()),
    "select in React": (REACT % ("select", "value: v, onChange: (e) => set(e.target.value)", "['', 'b'].map((k) => h('option', {key: k}, k))"), "select", {"value": "b"}, lambda t: (t.focus(), t.select_option("b"))),
    "clear": ("<input id=t value=old oninput=note(1)>", "clear", {}, lambda t: t.clear()),
    "type": ("<input id=t><script>watch('keydown keypress input keyup')</script>", "type", {"text": "ab"}, lambda t: t.press_sequentially("ab")),
    "select by label": (f"<select id=t onchange=note(value)>{OPTIONS}</select>", "select", {"value": "Pear"}, lambda t: (t.focus(), t.select_option(label="Pear"))),
    "select several": (f"<select id=t multiple onchange=note(selectedOptions.length)>{OPTIONS}</select>", "select", {"value": ["b", "c"]}, lambda t: (t.focus(), t.select_option(["b", "c"]))),
    "uncheck": ("<input id=t type=checkbox checked onchange=note(1)>", "uncheck", {}, lambda t: t.uncheck()),
    "radio": ("<input type=radio name=r checked><input id=t type=radio name=r>", "check", {}, lambda t: t.check()),
    "enter submits": (FORM.format("<input id=t><button id=b>Go</button>"), "press", {"key": "Enter"}, lambda t: t.press("Enter")),
    "enter validates": (FORM.format("<input id=t required><button id=b>Go</button>"), "press", {"key": "Enter"}, lambda t: t.press("Enter")),
    "enter with a disabled button": (FORM.format("<input id=t><button disabled>Go</button>"), "press", {"key": "Enter"}, lambda t: t.press("Enter")),
    "tab": ("<input id=t><input disabled><input hidden><a id=next href=#>x</a>", "press", {"key": "Tab"}, lambda t: t.press("Tab")),
    "shift tab": ("<input id=before><input id=t>", "press", {"key": "Tab", "modifiers": ["Shift"]}, lambda t: t.press("Shift+Tab")),
    "escape": ("<dialog id=d><input id=t></dialog><script>d.showModal(); d.onclose = () => t.blur()</script>", "press", {"key": "Escape"}, lambda t: (t.press("Escape"), t.page.wait_for_function("!document.activeElement.id"))),
    "space": ("<input id=t type=checkbox>", "press", {"key": " "}, lambda t: t.press("Space")),
    "arrow": ("<input id=t type=range>", "press", {"key": "ArrowRight"}, lambda t: t.press("ArrowRight")),
    "shortcut": ("<input id=t onkeydown=note(event.key,event.ctrlKey,event.code)>", "press", {"key": "Control+k"}, lambda t: t.press("Control+k")),
    "upload": ("<input id=t type=file hidden onchange='note(files[0].name, files[0].size, files[0].type)'>", "upload", {"name": "a.txt", "content": "päth"}, lambda t: t.set_input_files(UPLOAD)),
    "html drag": (DROP, "drag", {"toRef": {"text": "Zone"}}, lambda t: t.drag_to(t.page.locator("#zone"))),
    "pointer drag": (SLIDE, "drag", {"toRef": {"text": "Zone"}}, lambda t: t.drag_to(t.page.locator("#zone"))),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_the_app_ends_as_after_playwright(root, either, peer, pages, name):
    (agent, url), (body, action, args, do) = either, CASES[name]
    path = write_page(root, RECORDING + body)
    peer.goto(pages + path)
    do(peer.locator("#t"))
    peer.evaluate("new Promise(requestAnimationFrame)")
    agent.open(url + path)
    assert agent.act(target={"scope": "#t", "self": True}, action=action, args=args)["dispatched"]
    assert agent.look(action="state", store="page")["stores"]["page"] == peer.evaluate("snapshot()")


@pytest.mark.parametrize(("answer", "shown"), [(None, "null"), ("accept", "Ada"), ("Bo", "Bo")])
def test_a_native_dialog_is_answered_and_reported(root, either, answer, shown):
    agent, url = either
    agent.open(url + write_page(root, """<button onclick="say('Got ' + prompt('Name?', 'Ada'))">Ask</button>"""))
    verdict = agent.proved(click("Ask", dialog=answer), text(f"Got {shown}"))
    assert verdict["effect"]["effect"]["dialog"]["message"] == "Name?"


def test_a_code_editor_is_filled_through_its_unseen_text_area(root, either):
    agent, url = either
    if not (root / "codemirror").exists():
        (root / "codemirror").symlink_to(APPS / "node_modules" / "codemirror" / "lib")
    editor = """<link rel=stylesheet href=codemirror/codemirror.css><script src=codemirror/codemirror.js></script>
    <textarea>old</textarea><button onclick="say(`[${editor.getValue()}]`)">Run</button>
    <script>editor = CodeMirror.fromTextArea($one("textarea"))</script>"""
    agent.open(url + write_page(root, editor))
    done = agent.act(target={"role": "textbox"}, action="fill", args={"value": "select 1"})
    assert "warning" not in str(done)
    agent.proved(click("Run"), text("[select 1]"))


def test_css_hover_needs_real_input_and_says_so(root, either):
    agent, url = either
    agent.open(
        url
        + write_page(root, "<style>i {display:none} b:hover + i {display:inline}</style><br><br><b>Menu</b><i>Item</i>")
    )
    verdict = agent.prove({"target": {"text": "Menu"}, "action": "hover"}, text("Item"))
    assert verdict["verified"] == "yes" if "warning" not in verdict["effect"] else verdict["verified"] == "unknown"


@pytest.mark.parametrize(
    ("body", "step", "code"),
    [
        ("<button>Delete account</button>", click("Delete account"), "destructive_control"),
        ("<form action=/users/1/delete><input aria-label=Why><button>OK</button></form>", {"target": {"label": "Why"}, "action": "press", "args": {"key": "Enter"}}, "destructive_control"),
        ("<li>Tea <button>Edit</button><li>Milk <button>Edit</button>", click("Edit"), "target_ambiguous"),
        ("<button>Save draft</button>", click("Save"), "target_not_found"),
        (f"<select aria-label=Fruit>{OPTIONS}</select>", {"target": {"label": "Fruit"}, "action": "select", "args": {"value": "Fig"}}, "action_not_applicable"),
        ("<input type=radio checked aria-label=One>", {"target": {"label": "One"}, "action": "uncheck"}, "action_not_applicable"),
        ("<input type=file aria-label=File>", {"target": {"label": "File"}, "action": "upload", "args": {"path": "../x"}}, "upload_refused"),
    ],
)  # fmt: skip
def test_a_refusal_sends_nothing(agent, show, body, step, code):
    show(
        f"{body}<script>for (const type of ['click', 'keydown', 'change']) addEventListener(type, () => say('sent'), true)</script>"
    )
    refusal = agent.refusal("act", **step, timeout_ms=0)
    assert (refusal["code"], bool(refusal["recovery"])) == (code, True)
    assert not agent.find(text="sent")


@pytest.mark.parametrize(
    ("body", "step"),
    [
        ("<button>Log out</button>", click("Log out")),
        ("<div role=option>Payment</div>", click("Payment", "option")),
        ("<button>Reset password</button>", click("Reset password")),
        ("<button>Delete account</button>", click("Delete account", confirmDangerous=True)),
    ],
)
def test_the_guard_lets_these_through(agent, show, body, step):
    show(body)
    assert agent.act(**step)["dispatched"]


def test_a_soft_failure_is_reported_and_the_steps_go_on(agent, show):
    show("<input aria-label=Locked readonly><input aria-label=Digits oninput=\"value = ''\"><input aria-label=Name>")
    run = agent.act(
        steps=[fill("Locked", "a"), fill("Digits", "a"), fill("Name", "a"), click("Gone"), fill("Name", "b")],
        timeout_ms=100,
    )
    steps = run["result"]["steps"]
    assert [each["valueChanged"] for each in run["result"]["effects"]] == [False, False, True]
    assert "read-only" in steps[0]["warning"] and "did not keep" in steps[1]["warning"]
    assert (run["completed"], run["stalled_at"], run["result"]["ok"], "verified" in run) == (3, 3, False, False)


def test_a_link_that_opens_a_tab_gives_a_session(agent, show):
    opener = show("<a href=/landing target=_blank>Open</a>")["sessionId"]
    assert agent.prove(click("Open", "link"), text("Saved"), timeout_ms=500)["verified"] == "unknown"
    [new] = [
        each
        for each in agent.session()["sessions"]
        if each["via"] == "driven" and not each["leased"] and each["sessionId"] != opener
    ]
    assert agent.assert_(action="wait", predicate=text("Saved"), sessionId=new["sessionId"])["verified"] == "yes"
    agent.session(action="end", sessionId=new["sessionId"])
