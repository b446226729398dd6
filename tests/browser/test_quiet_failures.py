"""Python, the database or the framework knows that something went wrong, and the page says Saved."""

import shutil
import sys

import pytest

from tests.apps.corpus.verdicts import PROVED, doubted, missed, unknown
from tests.support import services
from tests.support.agent import click, db, net, text
from tests.support.back_end import watched
from tests.support.developer import write_app_settings
from tests.support.server_corpus import RECEIPT, SAVED
from tests.support.servers import APPS, PYTHON


@pytest.fixture(scope="module")
def server(root, agent):
    shutil.copytree(APPS / "server_corpus", root, dirs_exist_ok=True)
    with services.smtp_server() as port, watched("quiet.py", "{port}", cwd=root, SMTP_PORT=str(port)) as url:
        yield url


def judge(agent, url, name, twin, until=SAVED):
    agent.open(f"{url}/{name}/{twin}")
    return agent.prove(click("Save"), until)


def line_at(root, place):
    file, line = place.split(":")
    return (root / file).read_text().splitlines()[int(line) - 1]


@pytest.mark.parametrize(
    ("name", "until", "expected", "blames"),
    [
        ("blanket", SAVED, doubted("exception-swallowed"), "None if bug"),
        ("printed", SAVED, doubted("exception-swallowed"), "txet"),
        ("suppressed", SAVED, doubted("exception-swallowed"), "1 if bug"),
        ("bad_statement", SAVED, doubted("exception-swallowed"), "connection.execute"),
        ("unwritten_file", SAVED, doubted("exception-swallowed"), "nowhere"),
        ("unread_future", SAVED, doubted("exception-swallowed"), "None.strip()"),
        ("never_awaited", SAVED, doubted("never-awaited"), ""),
        ("status_in_the_body", SAVED, doubted("failure-in-ok-response"), ""),
        ("signed_out", SAVED, doubted("wrong-answer"), ""),
        ("form", net("/signed_out/", method="POST"), doubted("wrong-answer"), ""),
        ("in_a_greenlet", db("insert", "notes", count=1), missed("db.absent"), ""),
        ("unseen_insert", db("insert", "notes", count=0), unknown("inconclusive"), ""),
        ("smtp_by_steps", RECEIPT, missed("mail.absent"), ""),
        ("beside_a_search_index", db("insert", "search_history", count=0), missed("db.count"), ""),
        ("only_reads", {"kind": "db", "table": "notes"}, missed("db.absent"), ""),
    ],
)
def test_it_is_no_pass_and_its_twin_is(agent, server, root, name, until, expected, blames):
    verdict, twin = (judge(agent, server, name, each, until) for each in ("bug", "ok"))
    assert (expected.as_given(verdict), PROVED.as_given(twin)) == (expected, PROVED), (verdict, twin)
    assert not blames or blames in line_at(root, verdict["serverSource"])


@pytest.mark.parametrize(
    ("name", "kind", "place"),
    [
        ("changes_no_row", "write-changed-nothing", "quiet.py:"),
        ("undefined_in_jinja", "undefined-variable", "jinja.txt:2"),
        ("undefined_in_django", "undefined-variable", "django.txt:2"),
        ("failed_command", "command-failed", "quiet.py:"),
        ("garbage_in_a_row", "garbage-stored", "quiet.py:"),
    ],
)
def test_it_is_a_warning_with_its_line_and_its_twin_has_none(agent, server, name, kind, place):
    verdict, twin = (judge(agent, server, name, each) for each in ("bug", "ok"))
    assert [each["kind"] for each in verdict["warnings"]] == [kind] and place in str(verdict["warnings"]), verdict
    assert (verdict["verified"], twin["verified"], twin.get("warnings")) == ("yes", "yes", None), twin


def test_what_the_code_plainly_expects_is_only_listed(agent, server):
    verdict = judge(agent, server, "expected", "ok")
    assert (verdict["verified"], verdict.get("warnings")) == ("yes", None), verdict
    assert verdict["summary"]["server"]["caught"][0].startswith("KeyError from quiet.py:")


def test_a_miss_names_what_was_swallowed(agent, server):
    verdict = judge(agent, server, "blanket", "bug", db("insert", "notes"))
    assert verdict["verified"] == "no" and "swallowed AttributeError" in verdict["because"], verdict


def test_a_stage_sees_it_through_the_tracing_of_its_lines(agent, server, root):
    write_app_settings(root, start=f"{PYTHON} quiet.py {{port}}")
    assert [judge(agent, "", "blanket", twin)["verified"] for twin in ("bug", "ok")] == ["unknown", "yes"]


def test_a_call_that_is_nested_too_deep_is_refused_and_costs_no_tab(agent, server):
    agent.open(f"{server}/expected/ok")
    until = SAVED
    for _ in range(300):
        until = {"kind": "not", "predicate": until}
    assert agent.refusal("act_and_wait", **click("Save"), until=until)["code"] == "invalid_arguments"
    agent.proved(click("Save"), SAVED)


def test_a_form_whose_fields_hide_its_own_properties_works(agent, show):
    names = (
        "getAttribute children parentNode parentElement childNodes matches querySelector localName nodeType firstChild"
    )
    names += (
        " hasAttribute attributes shadowRoot closest contains getRootNode tagName nextSibling ownerDocument style id"
    )
    fields = "".join(f'<input name="{name}" aria-label="{name}">' for name in names.split())
    show(
        f"<form onsubmit=\"document.getElementById('told').append('Saved'); return false\">{fields}<button>Save</button></form><p id=told></p>"
    )
    assert 'textbox "children"' in agent.look()["tree"]
    agent.record(action="start", recordingName="fields")
    agent.act(target={"label": "parentNode"}, action="fill", args={"value": "a"})
    agent.proved(click("Save"), SAVED)


@pytest.mark.parametrize(
    ("start", "end", "status"),
    [("anmelden", "notizen", "ok"), ("leiste", "leiste", "ok"), ("notizen", "anmelden", "unknown")],
)
def test_only_a_new_password_field_on_the_next_page_is_a_login_page(agent, server, start, end, status):
    agent.record(action="start", recordingName=(name := f"to-{end}"))
    agent.open(f"{server}/{start}?to={end}")
    agent.prove(click("Save"), net("/enter/", method="POST"))
    agent.flow_save(flowName=name)
    assert agent.flow_replay(flowName=name)["status"] == status


@pytest.mark.parametrize(("sought", "verified"), [("Zutritt", "yes"), ("Notizen", "unknown")])
def test_a_text_that_the_login_page_only_happens_to_show_proves_nothing(agent, server, sought, verified):
    agent.open(f"{server}/start?to=tor")
    assert agent.prove(click("Save"), text(sought))["verified"] == verified


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="sys.monitoring has room for several tools")
def test_a_handler_that_another_tracer_hides_is_a_gap(agent, server, root):
    tracing = (
        "import runpy, threading; threading.settrace(lambda *_: None); runpy.run_path('quiet.py', None, '__main__')"
    )
    (root / "traced.py").write_text(tracing)
    with watched("traced.py", "{port}", cwd=root) as url:
        hidden, without_handler = judge(agent, url, "blanket", "bug"), judge(agent, url, "only_reads", "ok")
    assert (hidden["verified"], without_handler["verified"]) == ("unknown", "yes"), without_handler
    assert "hides what the handler at quiet.py:" in hidden["because"]
