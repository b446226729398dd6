"""What a release offered is still offered, and what it stored still opens."""

import json
import shutil

import pytest

from reticle._project import Project
from reticle.host.browser.images import compare
from reticle.host.engine.predicates import parse_predicate
from reticle.host.flows import runs
from reticle.host.flows.results import Played
from reticle.host.flows.store import FlowStore
from reticle.host.reports.html import as_html
from reticle.host.reports.junit import as_junit
from reticle.host.settings import load_settings
from tests.support.surface import RELEASED, names, released


def test_every_released_name_is_still_there():
    offered = names()
    # Whoever gave a field that was required may still give it.
    assert sorted(released("names") - offered - {each.replace(" optional", " required") for each in offered}) == []


@pytest.fixture
def project(tmp_path):
    shutil.copytree(RELEASED / "stored-v1", tmp_path / ".reticle")
    return Project(tmp_path)


def test_its_flows_open_whole(project):
    store = FlowStore(project)
    assert store.load("order").to_json() == json.loads((store.folder / "order.json").read_text())


def test_a_flow_with_other_names_for_its_fields_opens_as_one_with_ours(project):
    store, [written, ours] = FlowStore(project), ("other-names", "our-names")
    assert store.load(written).steps == store.load(ours).steps
    with pytest.raises(ValueError, match="urlContains"):
        parse_predicate({"kind": "net", "url": "/orders"})


def test_its_settings_open_whole(project):
    assert load_settings(project).model_dump(exclude_unset=True) == {
        "origins": ["http://app.test:8000"],
        "ignore": ["/metrics"],
        "danger_words": ["löschen"],
        "confirm_dangerous": ["order"],
        "reset": "python manage.py reset",
        "probe_plugins": [],
        "redact": {"keys": ["iban"], "allow": ["token"]},
    }


def test_its_baselines_still_compare(project):
    baseline, run_picture = project.folder / "visual" / "page.png", next(project.folder.glob("runs/*/order.png"))
    assert compare(baseline, baseline.read_bytes(), [], 0.1).changed == 0
    assert compare(baseline, run_picture.read_bytes(), [], 0.1) is None


def test_its_runs_still_make_reports(project):
    [file] = project.folder.glob("runs/*/run.json")
    run = json.loads(file.read_text())
    page = as_html(run, file.parent)
    assert "IntegrityError" in page and "data:image/png" in page and b'failures="1"' in as_junit(run)


def test_its_history_of_outcomes_is_kept(project):
    before = json.loads((project.folder / "history.json").read_text())
    other = FlowStore(project).load("order").model_copy(update={"name": "other"})
    runs.note_outcomes(project, "code", [Played(other)])
    assert before.items() < json.loads((project.folder / "history.json").read_text()).items()
