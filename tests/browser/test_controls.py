"""Every control that a person can use is listed, and can be worked."""

import base64
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.agent import clause, click, fill, net, text
from tests.support.corpus import write_page

FORM_PROPERTIES = """parentNode parentElement children childNodes id action name method attributes nodeType localName
shadowRoot assignedSlot ownerDocument matches contains closest hasAttribute labels form value checked
textContent firstElementChild isConnected querySelectorAll getBoundingClientRect checkVisibility submit""".split()
REPORT = "say('Got ' + [...this.files].map((file) => file.name + file.size))"
PICKER = f"const i = document.createElement('input'); i.type = 'file'; i.onchange = function () {{ {REPORT} }};"


@pytest.fixture
def visit(root, either):
    agent, url = either

    def open_page(body):
        agent.open(url + write_page(root, body))
        return agent

    return open_page


def refs_in(agent):
    return dict(re.findall(r'"(.+?)" \(ref=(e\d+)\)', agent.look(mode="interactive")["tree"]))


def upload(words, **args):
    return {"target": {"text": words}, "action": "upload", "args": args}


@pytest.mark.parametrize("names", [FORM_PROPERTIES, ["title"]], ids=["hiding", "plain"])
def test_a_form_works_whatever_its_fields_are_named(visit, names):
    fields = "".join(f"<input name={name} aria-label=x-{name}>" for name in names)
    handler = "event.target.className = 'sent'; say('Sent'); return false"
    agent = visit(f'<form aria-label=All onsubmit="{handler}">{fields}<p>Note</p><button>Go</button></form>')
    assert len(refs_in(agent)) == len(names) + 1
    assert agent.look(action="element", ref=agent.find(role="form")[0]["ref"])["name"] == "All"
    agent.act(**fill(f"x-{names[0]}", "1"))
    agent.proved(click("Go"), text("Sent"))
    assert agent.assert_(predicate=text("Note", scope="form"))["verified"] == "yes"


@pytest.mark.parametrize("style", ["display:none", "opacity:0;position:absolute", ""])
@pytest.mark.parametrize("markup", ["<label>{0}{1}</label>", "{0}<label for={1}>{1}</label>"])
def test_a_radio_is_listed_and_picked_through_its_label(visit, style, markup):
    radio = "<input type=radio name=size id={0} style='{1}' onchange=\"say('Picked ' + id)\">"
    agent = visit("".join(f"<p>{markup.format(radio.format(each, style), each)}" for each in ("Small", "Large")))
    refs = refs_in(agent)
    assert list(refs) == ["Small", "Large"]
    agent.proved({"ref": refs["Large"], "action": "click"}, text("Picked Large"))


def test_whatever_is_clickable_is_listed_by_its_text(visit):
    agent = visit(
        "<div onclick=\"say('Opened')\"><h3>Tea</h3>Green</div><span style=cursor:pointer>More</span><p>Plain</p>"
        "<label style=cursor:pointer>Sort</label><label hidden><input type=radio>Gone</label>"
    )
    refs = refs_in(agent)
    assert list(refs) == ["Tea Green", "More", "Sort"]
    agent.proved({"ref": refs["Tea Green"], "action": "click"}, text("Opened"))


@pytest.mark.parametrize("style", ["display:none", "position:absolute;left:99px;z-index:-1", ""])
def test_a_link_in_a_label_does_not_take_the_tick(visit, style):
    link = "<a href=/landing>the terms and conditions of this shop</a>"
    agent = visit(f"<label><input type=checkbox style='{style}'>I accept {link}</label>")
    box = {"role": "checkbox"}
    agent.proved({"target": box, "action": "check"}, clause("element", query=box, state="checked"))
    agent.proved({"target": {"role": "link"}, "action": "click"}, text("Saved"))


@pytest.mark.parametrize(
    "opening",
    [
        "i.click()",
        "i.showPicker()",
        "i.dispatchEvent(new MouseEvent('click'))",
        "i.hidden = true; document.body.append(i); setTimeout(() => i.click(), 100)",
    ],
)
def test_an_upload_answers_the_chooser_that_a_button_opens(visit, opening):
    agent = visit(f'<button onclick="{PICKER} {opening}">Attach</button>')
    agent.proved(upload("Attach", name="a.txt", content="abc"), text("Got a.txt3"))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("<button>Attach</button>", "action_not_applicable"),
        ("<a href=/landing>Attach</a>", "action_not_applicable"),
        ("<button>Attach and delete</button>", "destructive_control"),
    ],
)
def test_an_upload_that_finds_no_chooser_is_refused(visit, body, code):
    assert visit(body).refusal("act", **upload("Attach", content="abc"))["code"] == code


@pytest.mark.parametrize(
    "body",
    [
        f'<label>Attach<input type=file onchange="{REPORT}" %s></label>',
        f"<button onclick=\"{PICKER} i.multiple = !!'%s'; i.click()\">Attach</button>",
    ],
)
def test_several_files_go_only_to_an_input_that_takes_them(root, visit, body):
    for name in ("a.txt", "b.txt"):
        (root / name).write_text("ab")
    step = upload("Attach", path=["a.txt", "b.txt"])
    visit(body % "multiple").proved(step, text("Got a.txt2,b.txt2"))
    assert "takes one file" in visit(body % "").refusal("act", **step)["error"]


@pytest.mark.parametrize(
    "body",
    [
        "<iframe srcdoc='<body contenteditable><p>old'></iframe>",
        "<iframe srcdoc='<p>old' onload=\"contentDocument.designMode = 'on'\"></iframe>",
        "<div contenteditable><p>old</div>",
    ],
)
def test_a_rich_text_editor_is_listed_and_written_in(visit, body):
    agent = visit(body)
    agent.assert_(predicate=clause("element", role="textbox"), action="wait")
    [ref] = re.findall(r"textbox.*\(ref=(e\d+)\)", agent.look(mode="interactive")["tree"])
    agent.proved({"ref": ref, "action": "fill", "args": {"value": "new"}}, text("new"))
    agent.proved({"ref": ref, "action": "type", "args": {"text": "er"}}, text("newer"))
    assert agent.assert_(predicate=text("old", absent=True))["verified"] == "yes"


@pytest.mark.parametrize(("answer", "leaves"), [("dismiss", False), ("accept", True), (None, True)])
def test_a_page_that_asks_before_it_is_left_is_answered(agent, show, answer, leaves):
    body = "<h1>Draft</h1><a href=/landing>Home</a><script>onbeforeunload = (event) => event.preventDefault()</script>"
    show(body)
    verdict = agent.prove(click("Home", "link", dialog=answer), text("Saved"), timeout_ms=1500)
    assert verdict["verified"] == ("yes" if leaves else "no"), verdict
    assert verdict["effect"]["effect"]["dialog"]["kind"] == "beforeunload"
    assert ("Draft" in agent.look()["tree"]) != leaves
    show("<h1>Elsewhere</h1>")


def test_a_mock_answers_past_a_service_worker(root, agent, pages):
    (root / "passing.js").write_text(
        "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))"
    )
    body = """<button onclick="fetch('/api/save', {method: 'POST'})">Save</button><script>
    navigator.serviceWorker.oncontrollerchange = () => say("Ready"); navigator.serviceWorker.register("passing.js")</script>"""
    tab = {"sessionId": agent.lease(action="acquire", url=pages + write_page(root, body))["sessionId"]}
    assert agent.assert_(predicate=text("Ready"), action="wait", **tab)["verified"] == "yes"
    agent.network_mock(mocks=[{"urlContains": "/api/save", "status": 201}], **tab)
    agent.proved(click("Save"), net("/api/save", status=201), **tab)
    agent.network_mock(clear=True, **tab)
    agent.proved(click("Save"), net("/api/save", status=200), **tab)
    agent.lease(action="release")


class Challenging(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.headers["Authorization"] == f"Basic {base64.b64encode(b'ada:sesame').decode()}"
        self.send_response(200 if is_known else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="shop"')
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<h1>Inside</h1>" if is_known else b"")


def test_a_login_challenge_says_how_to_give_the_login(agent):
    with ThreadingHTTPServer(("127.0.0.1", 0), Challenging) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}/"
        try:
            assert "name:password@" in agent.refusal("navigate", url=f"http://{host}")["recovery"]
            assert "sesame" not in str(agent.navigate(url=f"http://ada:sesame@{host}"))
            agent.open(f"http://{host}")
            assert "Inside" in agent.look()["tree"]
        finally:
            server.shutdown()
