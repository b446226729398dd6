"""The gate on what Django declares at start-up, on code beside the project, and on a guard that is taken out."""

import pytest

from tests.support.agent import agent_in, text
from tests.support.journeys import Journey, link, record_on_stage
from tests.support.kiosk import commit_all, edited, gate
from tests.support.servers import PYTHON, copy_app

SETTINGS = f"""[app]
start = "{PYTHON} -m django runserver 127.0.0.1:{{port}} --noreload --settings settings --pythonpath ../common"
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    repository = copy_app("till", tmp_path_factory.mktemp("till").resolve())
    (folder := repository / "web/.reticle").mkdir()
    (folder / "config.toml").write_text(SETTINGS)
    commit_all(repository)
    with agent_in(folder.parent) as agent:
        record_on_stage(agent, "buy", Journey("/", [(link("Buy"), text("It costs 120"))]))
        commit_all(repository)
        yield agent


def test_a_start_up_line_counts_only_if_a_request_used_it(own):
    result = gate(
        own,
        ("pages.py", "(RedirectView):\n", "(RedirectView):\n    query_string = True\n"),
        ("pages.py", ".as_view())", ".as_view(permanent=False))"),
        ("settings.py", '["*"]', '["localhost", "127.0.0.1"]\nLOGIN_URL = "/in/"\nLANGUAGES = [("en-us", "English")]'),
    )
    assert result["suite"]["status"] == "pass" and result["folder"] == str(own.root)
    assert [(each["code"], each["why"].partition("no request ")[2]) for each in result["neverRan"]] == [
        ("query_string = True", "used the class Help"),
        ('path("help/", Help.as_view(permanent=False)),', "took this route"),
        ('LOGIN_URL = "/in/"', "used LOGIN_URL"),
        ('LANGUAGES = [("en-us", "English")]', "used LANGUAGES"),
    ]


def test_code_beside_the_project_is_replayed_for(own):
    result = gate(own, ("../common/tax.py", "12", "13"), ("../common/other.py", None, "RATE = 1"))
    assert (result["verified"], result["notJudged"]) == ("no", ["../common/other.py"])
    assert [(each["source"], each["failedFlow"]) for each in result["neverRan"]] == [("../common/tax.py:2", "buy")]


def test_a_removed_guard_needs_a_flow_that_would_fail_with_it(own):
    guard = ("pages.py", '    if "staff" not in request.GET:\n        raise PermissionDenied\n', "")
    with edited(own.root, guard, ("pages.py", "from django.core.exceptions import PermissionDenied\n", "")):
        record_on_stage(own, "staff", Journey("/", [(link("Office"), text("Nothing taken"))]))
        result = own.verify(action="gate")
        assert [each["code"] for each in result["removed"]] == ['if "staff" not in request.GET: raise PermissionDenied']
        assert result["verified"] == "unknown"
        record_on_stage(own, "guest", Journey("/", [(link("Takings"), text("Nothing taken"))]))
        (own.root / ".reticle/footprints/guest.txt").unlink()
        result = own.verify(action="gate")
        assert (result["status"], result["withoutFootprint"]) == ("pass", ["guest"])
    for name in ("staff", "guest"):
        own.flow(action="delete", flowName=name)


def test_a_document_that_the_app_shows_is_replayed_for(own):
    record_on_stage(own, "terms", Journey("/", [(link("Terms"), text("No refunds"))]))
    commit_all(own.root.parent)
    assert gate(own, ("terms.md", "No refunds", "Nothing"))["verified"] == "no"
