"""A secret stays masked, whatever its field becomes."""

import pytest
from PIL import Image

from tests.support.agent import click, fill, text
from tests.support.corpus import write_page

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
