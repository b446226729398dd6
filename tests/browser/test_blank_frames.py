"""A blank frame unloads with its page, and that is no page load of its own."""

from tests.support.agent import all_of, click, net, text
from tests.support.corpus import write_page

BLANK = "<iframe></iframe>"


def test_it_does_not_claim_the_next_pages_frame(agent, pages, root):
    show = "say('Saved'); document.body.append(Object.assign(document.createElement('iframe'), {src: api('panel', {html: 'Panel', status: STATUS})}))"
    for status, is_yes in (("200", True), ("500", False)):
        agent.open(pages + write_page(root, BLANK))
        agent.open(pages + write_page(root, f'<button onclick="{show.replace("STATUS", status)}">Save</button>'))
        assert (agent.prove(click("Save"), text("Saved"))["verified"] == "yes") is is_yes


def test_it_is_no_blind_spot(agent, own_pages, root):
    form = '<form method="post" action="/api/save?html=Saved"><button>Save</button></form>'
    agent.open(own_pages + write_page(root, BLANK + form))
    verdict = agent.prove(click("Save"), all_of(text("Saved"), net("/api/save", count=1)))
    assert verdict["verified"] == "yes", verdict
