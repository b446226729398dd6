"""The crawl in a tab that is open already, whether it is driven or a person's own."""

import pytest

from tests.support.agent import text
from tests.support.corpus import write_page

DESK = """<h1>Desk</h1><p id="said"></p><script>const say = (words) => (said.textContent += ` ${words}`)</script>
<section id="tools"><button onclick="say('one')">One</button><button>Dead</button></section>
<button onclick="cover.hidden = false">Open</button><button onclick="say('two')">Two</button>
<input aria-label="Note" oninput="console.error('filled')">
<button onclick="console.error('logged out')">Log out</button><button onclick="say('gone')">Delete</button>
<a href="/landing">Landing</a><a href="/landing" target="_blank">Landing again</a>
<div id="cover" hidden style="position: fixed; inset: 0; background: white">Covered</div>"""


@pytest.fixture
def crawl(root, either):
    agent, url = either

    def crawl(body=DESK, **args):
        start = agent.open(url + write_page(root, body))["url"]
        result = agent.verify(action="crawl", settleMs=50, **args)
        assert agent.assert_(predicate=text("Desk"))["verified"] == "yes", start
        return result, [each.partition(" on /")[0] for each in result["visited"]]

    return crawl


def test_it_clicks_each_harmless_control_and_fills_nothing(crawl):
    result, clicked = crawl()
    assert clicked[:5] == ['button "One"', 'button "Dead"', 'button "Open"', 'button "Two"', 'link "Landing"'], result
    assert [(each["kind"], each["desc"]) for each in result["anomalies"]] == [("dead-control", 'button "Dead"')]
    assert "logs out" in result["coverageNote"] and "destructive" in result["coverageNote"]
    assert not result["truncated"] and result["interactiveFound"] >= 7


def test_a_healthy_page_has_no_anomaly(crawl):
    assert crawl(DESK.replace("<button>Dead</button>", ""))[0]["anomalies"] == []


def test_it_keeps_to_its_scope_and_its_steps(crawl):
    assert crawl(scope="#tools")[1] == ['button "One"', 'button "Dead"']
    result, clicked = crawl(maxSteps=1)
    assert clicked == ['button "One"'] and result["truncated"]


def test_with_consent_it_presses_a_destructive_control(crawl):
    assert 'button "Delete"' in crawl(confirmDangerous=True)[1]


def test_a_submit_button_that_waits_for_its_form_is_no_anomaly(crawl):
    form = '<h1>Desk</h1><form><input aria-label="Title"><button disabled>Add</button></form>'
    result, clicked = crawl(form + '<button aria-label="Open Router Devtools">Tools</button>')
    assert (result["anomalies"], clicked) == ([], []), result
