"""The generated copies follow the protocol, and what does not parse is never dropped in silence."""

import asyncio
import gc
import json
import runpy
import weakref

import pytest
from pydantic.fields import FieldInfo

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.protocol.commands import ListScripts
from reticle.host.protocol.server import Handled
from reticle.host.protocol.vocabulary import Chain
from reticle.host.redaction import Redactor
from reticle.host.session.link import ProbeLink
from reticle.host.session.tab import ProjectContext
from reticle.host.session.tabs import Tabs
from reticle.host.settings import Settings
from reticle.host.sources import SourcePaths
from tests.support.scripted import Script
from tests.support.servers import ROOT

drifted = runpy.run_path(str(ROOT / "host" / "generate_protocol.py"))["drifted"]


def test_no_copy_has_drifted():
    assert drifted() == []


@pytest.mark.parametrize(
    ("model", "copies"),
    [
        (Chain, ["inpage_py/reticle_probe/protocol.py"]),
        (Handled, ["bootstrap_js/node/protocol-types.d.ts", "host/reticle/inject/_agent/protocol.py"]),
    ],
)
def test_a_changed_message_is_noticed(monkeypatch, model, copies):
    monkeypatch.setitem(model.model_fields, "extra", FieldInfo(annotation=int))
    assert drifted() == copies


@pytest.fixture
def connected(tmp_path):
    """Tabs, the name of a probe's link, and what the host has sent on it."""
    tabs, sent = Tabs(ProjectContext(Settings(), Redactor(), SourcePaths(Project(tmp_path)))), asyncio.Queue()
    link = tabs.connect(ProbeLink(sent.put))
    for _, _, message in Script("middleware").lines[:2]:
        tabs.from_probe(link, json.dumps(message))
    return tabs, link, sent


@pytest.mark.parametrize(
    "text",
    ['{"kind": "report", "document": "d1", "seq": 2, "events": [{"type": "new"}]}', '{"kind": "rep', "[]", b"\xff"],
)
def test_a_pages_message_that_does_not_parse_is_a_gap(connected, text):
    tabs, link, _ = connected
    [tab] = tabs.all()
    assert tab.story(tab.last_window).gaps == []
    tabs.from_probe(link, text)
    assert [gap.kind for gap in tab.story(tab.last_window).gaps] == ["garbled"]


def test_a_servers_report_that_does_not_parse_is_kept_by_its_id(connected):
    tabs, _, _ = connected
    tabs.agents.receive(
        tabs.agents.connect(print), '{"kind": "handled", "id": "r1", "method": "GET", "url": "/", "status": "private"}'
    )
    assert tabs.all()[0].timeline.server.garbled == {"r1": "handled.status: int_parsing"}


@pytest.mark.parametrize("answer", [{"result": 7}, {"error": "no"}], ids=["result", "envelope"])
def test_an_answer_that_does_not_parse_is_an_error_at_once(connected, answer):
    tabs, link, sent = connected

    async def ask():
        asking = asyncio.create_task(tabs.all()[0].ask(ListScripts()))
        tabs.from_probe(link, json.dumps({"kind": "reply", "id": json.loads(await sent.get())["id"], **answer}))
        await asking

    with pytest.raises(ToolError, match="did not parse"):
        asyncio.run(ask())


def test_nothing_keeps_a_closed_tab(connected):
    tabs, _, _ = connected
    kept = [weakref.ref(each) for tab in tabs.all() for each in (tab, tab.timeline)]
    tabs.close(tabs.all()[0])
    gc.collect()
    assert [each() for each in kept] == [None, None]
