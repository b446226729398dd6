"""Flows and settings, as Reticle writes them and as people save them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from pydantic import ValidationError

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.store import FlowStore, parse_flow
from reticle.host.flows.suite import select
from reticle.host.plugins import plugin_wheels
from reticle.host.protocol.probe import PROBE_MESSAGE
from reticle.host.reports.html import as_html
from reticle.host.reports.junit import as_junit
from reticle.host.session.action_args import for_probe
from reticle.host.settings import load_settings
from tests.support.edits import SAVED_AS, mutated

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = (SAMPLES / "flow-v1.json").read_text()


@pytest.fixture
def store(tmp_path):
    (tmp_path / ".reticle" / "flows").mkdir(parents=True)
    return FlowStore(Project(tmp_path))


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("sample", [SAMPLE, (SAMPLES / "flow-v3.json").read_text()], ids=["1", "3"])
def test_each_format_opens_whole(encode, sample):
    assert parse_flow(encode(sample)).to_json() == json.loads(sample)


def test_format_1_meets_the_published_schema():
    for name in ("flow-v1.json", "flat-v1.json"):
        jsonschema.validate(json.loads((SAMPLES / name).read_text()), Flow.model_json_schema())


def test_the_flat_form_reads_as_predicates():
    flow = parse_flow((SAMPLES / "flat-v1.json").read_bytes())
    assert flow.steps[0].args == {"value": "{{env.RETICLE_SECRET_LOGIN_PASSWORD}}"}
    assert [each.kind for each in flow.steps[1].expect.children()] == ["net", "console"]
    assert flow.success.to_json() == {"kind": "signal", "name": "auth:granted"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            SAMPLE.replace('"count"', '"cuont"', 1),
            "`steps[1].expect`: allOf: `predicates[0]`: db: `cuont` is not a known field",
        ),
        (SAMPLE.replace('"version": 1', '"version": 4'), "upgrade Reticle"),
        (SAMPLE.replace('"version": 1', '"steps": [], "version": 1'), "`steps` is given twice"),
        ("[" * 100_000, "nested 64 deep"),
        (" " * 1_000_001, "1,000,000 bytes"),
    ],
    ids=["misspelt", "newer", "repeated", "deep", "large"],
)
def test_a_bad_file_is_named_and_the_others_still_run(store, content, words):
    (store.folder / "bad.json").write_text(content)
    (store.folder / "good.JSON").write_text(SAMPLE)
    chosen = select(store)
    assert [flow.name for flow in chosen.flows] == ["good"]
    assert "bad.json" in str(chosen.unreadable[0].could_not_run) and words in str(chosen.unreadable[0].could_not_run)


@pytest.mark.parametrize(
    ("fields", "runs"),
    [
        ({"status": "draft"}, False),
        (
            {"status": "quarantined", "quarantine": {"reason": "flaky", "since": "2026-01-01", "owner": "shop team"}},
            False,
        ),
        ({"status": "quarantined", "quarantine": {"reason": "flaky"}}, True),
    ],
)
def test_drafts_and_whole_quarantines_are_left_out(store, fields, runs):
    (store.folder / "a.json").write_text(json.dumps(json.loads(SAMPLE) | fields))
    assert bool(select(store).flows) == runs


def test_a_newer_file_is_never_overwritten(store):
    file = store.folder / "team.json"
    file.write_text('{"version": 4}')
    with pytest.raises(ToolError, match="upgrade"):
        store.save(parse_flow(SAMPLE.encode()))
    assert file.read_text() == '{"version": 4}'


def test_a_full_disk_leaves_the_old_flow(store, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    flow = parse_flow(SAMPLE.encode())
    store.save(flow)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space"):
        store.save(flow.model_copy(update={"intent": "new"}), keep_old=False)
    assert (store.load("team"), [path.name for path in store.folder.iterdir()]) == (flow, ["team.json"])


def test_saving_over_a_flow_keeps_the_old_one(store):
    flow = parse_flow(SAMPLE.encode())
    for number in range(5):
        store.save(flow.model_copy(update={"intent": str(number)}))
    files = [*store.folder.iterdir(), *(store.folder.parent / "replaced").iterdir()]
    assert sorted(json.loads(path.read_text())["intent"] for path in files) == list("01234")


@given(mutated(json.loads(SAMPLE)))
def test_any_edit_gives_a_flow_that_can_be_saved_or_a_message(data):
    try:
        flow = parse_flow(data)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert parse_flow(json.dumps(flow.to_json()).encode()) == flow


@given(
    mutated(
        {
            "kind": "report",
            "document": "d",
            "seq": 1,
            "chain": {"origin": "a"},
            "events": [{"type": "signal", "name": "x", "data": {}}],
        }
    )
)
def test_any_wire_message_is_parsed_or_refused(data):
    try:
        assert PROBE_MESSAGE.validate_json(data).kind == "report"
    except ValidationError as error:
        assert error.errors()


def test_a_stored_run_still_makes_reports_and_page_text_stays_text():
    run = json.loads((SAMPLES / "run-v1.json").read_text().replace("Check out", "<img src=x>\\u001b"))
    assert "<img src=x>" not in as_html(run, None) and "&lt;img src=x&gt;" in as_html(run, None)
    assert b'failures="1"' in as_junit(run)


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
def test_settings_as_people_save_them(store, tmp_path, encode):
    (tmp_path / "pyproject.toml").write_bytes(encode('[tool.reticle]\norigins = ["HTTP://App.Test:80/"]\n'))
    assert load_settings(Project(tmp_path)).origins == ["http://app.test"]


@pytest.mark.parametrize(
    ("content", "words"),
    [("origin = []", "did you mean `origins`"), ("reset = ", "Invalid value"), ('origins = ["app"]', "not an origin")],
)
def test_a_mistake_in_the_settings_is_named(store, tmp_path, content, words):
    (tmp_path / ".reticle" / "config.toml").write_text(content)
    with pytest.raises(ToolError, match=words):
        load_settings(Project(tmp_path))


SAVING_FOR_EVER = """
import sys; from pathlib import Path; from reticle._project import Project; from reticle.host.flows.store import *
store, flow = FlowStore(Project(Path(sys.argv[1]))), parse_flow(sys.argv[2].encode())
while True:
    store.save(flow, keep_old=False)
    print(flush=True)
"""


def test_a_process_killed_while_it_saves_leaves_a_whole_flow(store, tmp_path):
    with subprocess.Popen([sys.executable, "-c", SAVING_FOR_EVER, tmp_path, SAMPLE], stdout=subprocess.PIPE) as saver:
        for _ in range(20):
            saver.stdout.readline()
            assert store.load("team").to_json() == json.loads(SAMPLE)
        saver.kill()
    assert [flow.to_json() for flow in select(store).flows] == [json.loads(SAMPLE)]


@pytest.mark.parametrize(
    ("refuse", "words"),
    [
        (lambda root: for_probe("upload", {"path": "a-1-py3-none-any.whl"}, root), "20,000,000 bytes"),
        (lambda root: plugin_wheels(root, ["a-1-py3-none-any.whl"]), "10,000,000 bytes"),
    ],
)
def test_a_file_past_its_limit_is_refused(tmp_path, refuse, words):
    (tmp_path / "a-1-py3-none-any.whl").write_bytes(bytes(20_000_001))
    with pytest.raises(ToolError, match=words):
        refuse(tmp_path)
