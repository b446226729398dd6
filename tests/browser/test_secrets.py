"""A secret stays masked, whatever its field becomes."""

import re

import pytest
from PIL import Image

from tests.support.agent import agent_in, click, fill, text
from tests.support.corpus import write_page
from tests.support.own_browser import chromium_path

FIELDS = "<input aria-label=Phrase id=f type=password value=%s><input aria-label=Name value=Ada-Lovelace>"
REVEALS = {
    "retyped": "f.type = 'text'",
    "replaced": "f.outerHTML = `<input aria-label=Phrase value=${f.value}>`",
    "written out": "say(f.value)",
}


def revealing(how, secret):
    return f'{FIELDS % secret}<button onclick="{REVEALS[how]}">Show</button>'


@pytest.mark.parametrize("how", REVEALS)
def test_a_revealed_password_stays_masked(root, either, how):
    agent, url = either
    secret = f"tr0ub4dor-{how[:3]}{url[-5:]}"
    agent.open(url + write_page(root, revealing(how, secret)))
    said = str([agent.act(**click("Show")), agent.look(), agent.find(role="textbox"), agent.observe()])
    assert "tr0ub4dor" not in said and "Ada-Lovelace" in said


def test_a_password_that_the_page_reveals_by_itself_is_masked(agent, show):
    show(FIELDS % "abc" + "<script>f.type = 'text'</script>")
    assert [each["value"] for each in agent.find(role="textbox")] == ["[REDACTED]", "Ada-Lovelace"]


@pytest.mark.parametrize(("kind", "masked"), [("password", True), ("text", False)])
def test_no_beginning_of_a_typed_password_is_logged(root, either, kind, masked):
    agent, url = either
    typed = "Welcome-9x" if masked else "Goodbye-9x"
    body = f"<h1>Welcome</h1><input aria-label=Phrase type={kind} oninput=\"console.log('got', value)\">"
    agent.open(url + write_page(root, body))
    since = agent.act(target={"label": "Phrase"}, action="type", args={"text": typed})["since"]
    logged = [each["text"] for each in agent.observe(action="console", since=since)["logs"]]
    assert logged == [f"got {'[REDACTED]' if masked else typed[: end + 1]}" for end in range(len(typed))]
    assert "Welcome" in agent.look()["tree"]


@pytest.mark.parametrize(
    ("label", "is_secret"),
    [
        *((each, True) for each in ("OpenAI key", "Passphrase *", "PIN", "Recovery code (8 letters)")),
        *((each, False) for each in ("Token name", "Project key", "Note (never your password)")),
    ],
)
def test_a_plain_field_is_secret_if_its_label_says_so(agent, show, root, label, is_secret):
    typed = f"violet-{len(label)}-{label[:2]}"
    show(f"<label for=f>{label}</label><input id=f oninput=\"setAttribute('value', value)\">")
    agent.record(action="start", recordingName="labelled")
    said = [agent.act(**fill(label, typed)), agent.look(), agent.flow_save(flowName="labelled"), agent.observe()]
    kept = (root / ".reticle/flows/labelled.json").read_text()
    assert (typed in str(said), typed in kept) == (not is_secret, not is_secret)


def test_a_check_still_sees_the_secret(agent, show):
    show(revealing("written out", "''"))
    agent.act(**fill("Phrase", "c0rrect-h0rse"))
    assert "c0rrect" not in str(agent.proved(click("Show"), text("c0rrect-h0rse")))


@pytest.mark.parametrize("area", [{}, {"fullPage": True}, {"clip": {"x": 5, "y": 5, "width": 600, "height": 700}}])
@pytest.mark.parametrize("how", REVEALS)
def test_a_picture_tells_nothing_of_a_revealed_password(agent, show, how, area):
    def picture(secret, name="Ada-Lovelace"):
        body = revealing(how, secret).replace("Ada-Lovelace", name)
        show(f"<style>* {{font: 16px monospace}}</style><div style=height:900px></div>{body}")
        agent.act(**click("Show"))
        return Image.open(agent.screenshot(name="shot", **area)["path"]).convert("RGB").tobytes()

    first = picture("AAAA-1111")
    assert (first == picture("zzzz-9999"), first == picture("AAAA-1111", "Bo")) == (True, False)


def test_the_driven_browser_asks_nobody_but_the_app(tmp_path, root, pages):
    log, browser = tmp_path / "net.json", tmp_path / "browser"
    only_local = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    browser.write_text(f'#!/bin/sh\nexec {chromium_path()} --log-net-log={log} "{only_local}" "$@"\n')
    browser.chmod(0o755)
    form = "<form><input name=email><input name=address><input name=city><button>Go</button></form>"
    with agent_in(tmp_path, RETICLE_BROWSER=str(browser)) as agent:
        agent.open(pages + write_page(root, form))
        agent.act(**click("Go"))
    asked = set(re.findall(r'"url":"https?://([^/:"]+)', log.read_text()))
    assert asked and asked <= {"localhost", "127.0.0.1"}
