"""Which files and which checkout the gate judges, and what its hook tells whom."""

import asyncio
import io
import json
import os
import threading

import pytest

from reticle._project import Project
from reticle.host.cli.stop_hook import stop_hook
from reticle.host.errors import ToolError
from reticle.host.gate.memory import paths_that_matter
from reticle.host.gate.scope import doubt_of_folder, narrowed, nothing_to_judge
from reticle.host.lines.code import change_since
from reticle.host.lines.kinds import is_source
from tests.support.kiosk import commit_all, git


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


def change_in(root, ref=None):
    return asyncio.run(change_since(Project(root), ref))


def test_a_change_takes_in_the_whole_repository_and_its_submodules(tmp_path):
    write(tmp_path, {"web/app.py": "1", "common/tax.py": "2", "web/lib/a.py": "3", "web/lib/same.py": "4"})
    commit_all(tmp_path / "web/lib")
    commit_all(tmp_path)
    assert change_in(tmp_path / "web").paths == []
    write(tmp_path, {"common/tax.py": "5", "common/new.py": "6", "web/lib/a.py": "7"})
    for _ in ("edited", "committed within the submodule"):
        change = change_in(tmp_path / "web")
        assert change.paths == ["../common/new.py", "../common/tax.py", "lib/a.py"]
        assert change.before == {"../common/tax.py": b"2", "lib/a.py": b"3"}
        git(tmp_path / "web/lib", "commit", "--allow-empty", "-qam", "Edit")


def test_a_shallow_clone_says_that_history_is_missing(tmp_path):
    write(origin := tmp_path / "origin", {"a.py": "1"})
    commit_all(origin)
    for branch in ("trunk", "work"):
        git(origin, "checkout", "-qb", branch, *(["trunk~1"] * (branch == "work")))
        write(origin, {f"{branch}.py": "1"})
        commit_all(origin)
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", origin.as_uri(), "clone")
    with pytest.raises(ToolError, match="shallow"):
        change_in(tmp_path / "clone", "origin/trunk")
    assert change_in(tmp_path / "clone").paths == []
    git(tmp_path / "clone", "fetch", "-q", "--unshallow")
    assert change_in(tmp_path / "clone", "origin/trunk").paths == ["work.py"]


def test_a_name_must_stand_for_a_file(tmp_path):
    write(tmp_path, {"shop/views.py": "1", "shop/gone.py": "1", "same.py": "1"})
    commit_all(tmp_path)
    write(tmp_path, {"shop/views.py": "2"})
    (tmp_path / "shop/gone.py").unlink()
    change, both = change_in(tmp_path), ["shop/gone.py", "shop/views.py"]
    for name, paths in {"shop/gone.py": both[:1], "shop": both, "*.py": both, ".": both, "same.py": []}.items():
        assert narrowed(change, [name]).paths == paths
    with pytest.raises(ToolError, match=r"shop/view\.py is not there"):
        narrowed(change, ["shop/views.py", "shop/view.py"])


def test_a_document_is_listed_and_a_template_in_prose_matters(tmp_path):
    commit_all(tmp_path)
    write(tmp_path, {"README.md": "Hi"})
    assert nothing_to_judge(change_in(tmp_path), None)["notJudged"] == ["README.md"]
    assert is_source("shop/templates/receipt.md") and not is_source(".github/templates/bug.md")


def test_newer_work_in_another_worktree_puts_the_folder_in_doubt(tmp_path):
    write(first := tmp_path.resolve(), {"app.py": "1"})
    commit_all(first)
    git(first, "worktree", "add", "-q", second := first / ".claude/worktrees/task")

    def doubt(folder=None):
        return asyncio.run(doubt_of_folder(Project(first), None, folder and str(folder)))

    assert doubt() is None
    write(second, {"app.py": "2"})
    assert str(second) in doubt() and "run `reticle gate` in that folder" in doubt(second)
    assert doubt(first) is None and doubt(first / "shop") is None
    write(first, {"app.py": "3"})
    os.utime(second / "app.py", (1, 1))
    assert doubt() is None


def passes(_project):
    return {"status": "pass"}


def fails(_project):
    return {"status": "fail", "because": "1 flow did not pass"}


def has_no_browser(_project):
    raise ToolError("no_browser", "There is no browser.", "Install one.")


@pytest.fixture
def stop(tmp_path, monkeypatch, capsys):
    (tmp_path / ".reticle").mkdir()

    def stop(judge, **event):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        return stop_hook(Project(tmp_path), judge), json.loads(capsys.readouterr().out or "{}")

    return stop


def test_the_hook_blocks_once_a_turn_and_then_tells_the_person(stop):
    for _turn in range(2):
        assert stop(fails) == (2, {})
        code, said = stop(fails, stop_hook_active=True)
        assert code == 0 and "1 flow did not pass" in said["systemMessage"]
        assert stop(passes, stop_hook_active=True) == (0, {})


def test_another_hooks_block_does_not_use_up_ours(stop):
    assert stop(passes) == (0, {})
    assert stop(fails, stop_hook_active=True) == (2, {})


def test_a_hook_that_could_not_judge_tells_the_person(stop):
    code, said = stop(has_no_browser)
    assert code == 0 and "nothing is proved" in said["systemMessage"]
    assert "Tell the person" in stop(has_no_browser, loop_count=0)[1]["followup_message"]
    assert stop(has_no_browser, loop_count=1) == (0, {})


def test_the_hook_keeps_a_deadline_of_its_own(stop, monkeypatch):
    monkeypatch.setenv("RETICLE_GATE_SECONDS", "0.01")
    ended = threading.Event()
    code, said = stop(lambda _project: ended.wait())
    ended.set()
    assert code == 0 and "took over 0.01 seconds" in said["systemMessage"]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ({"app.py": 'open(HERE / "legal/terms.md")'}, ["legal/terms.md"]),
        ({"app.py": "open(f'help/{slug}.md')"}, ["help/start.md", "legal/terms.md"]),
        ({"app.js": "import.meta.glob(`./help/*.md`)"}, ["help/start.md", "legal/terms.md"]),
        ({"app.py": 'about = open("README.md")'}, ["README.md"]),
        ({"app.py": "# See `README.md`", "setup.py": 'open("README.md")', "tests/test_docs.py": 'glob("*.md")'}, []),
    ],
)
def test_a_document_that_the_app_reads_is_replayed_for(tmp_path, code, shown):
    write(tmp_path, code)
    commit_all(tmp_path)
    write(tmp_path, dict.fromkeys(["README.md", "help/start.md", "legal/terms.md", ".github/bug.md"], "# Words"))
    assert paths_that_matter(change_in(tmp_path)) == shown
