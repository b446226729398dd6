"""The stage's copy of the repository: what is copied, what an edit does, and what is put back."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticle.host.stage.files import slots, watcher
from reticle.host.stage.files.repository import repository_of
from reticle.host.stage.files.resource import Files
from reticle.host.stage.files.slots import cache_of, remove_unused
from reticle.host.stage.files.tree import as_it_is, remove, scan
from reticle.host.stage.layout import Layout
from tests.support.developer import hashes_under, make_sqlite

PROJECT = {
    "app.py": "1", "uploads/views.py": "1", "uploads/a.png": "a", "shop/prices.yaml": "1", "notes.json": "[]",
    "media/old.txt": "old", "debug.log": "", ".env": "URL=own", ".gitignore": "media/\nlocal.json\n", "local.json": "1",
    ".venv/pyvenv.cfg": "", "node_modules/left/index.js": "1", "node_modules/.vite/deps.js": "1", "__pycache__/a.pyc": "",
}  # fmt: skip


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        remove(str(root / name)) if text is None else (root / name).write_text(text)


class Staged:
    def __init__(self, folder, *, copies_packages=False):
        self.own, self.home = folder / "own" / "shop", folder / "home"
        layout = Layout(self.own, self.own, folder / "slot", folder / "logs")
        self.files = Files(
            layout, self.home, lambda text: text.replace("own", "stage"), copies_packages=copies_packages
        )
        self.copy, self.stage_home = layout.copy, layout.home

    def __call__(self, name, *args):
        return asyncio.run(getattr(self.files, name)(*args))

    def start(self):
        self("make")
        self("settle")
        return self


@pytest.fixture(params=["by events", "by scanning"])
def staged(request, tmp_path, monkeypatch):
    if request.param == "by scanning":
        monkeypatch.setattr(watcher, "_is_reported", lambda _root: False)
    staged = Staged(tmp_path.resolve())
    write(staged.own, PROJECT)
    write(staged.home, {".notes/deep/notes.txt": "milk", ".notes/other.txt": "tea"})
    subprocess.run(["git", "init", "-q"], cwd=staged.own, check=True)
    yield staged.start()
    staged("close")


def test_data_is_copied_and_what_is_only_read_is_linked(staged):
    links = {name for name, entry in scan(str(staged.copy)).items() if entry.kind == "link"}
    assert links == {".git", ".venv", "node_modules/left"}
    assert (staged.copy / "media/old.txt").read_text() == "old" and (staged.copy / ".env").read_text() == "URL=stage"
    assert not (staged.copy / "__pycache__").exists()


@pytest.mark.parametrize(
    ("edit", "restarts", "is_copied"),
    [
        ({"app.py": "22"}, True, True),
        ({"uploads/views.py": "22"}, True, True),
        ({"media/views.py": "22"}, True, True),
        ({"shop/prices.yaml": "22"}, True, True),
        ({"shop/rates.dat": "22"}, True, True),
        ({"local.json": "22"}, True, True),
        ({"uploads/views.py": None}, True, True),
        ({"uploads/a.png": "another"}, False, True),
        ({"media/new.txt": "new"}, False, True),
        ({"media/old.txt": None}, False, False),
        ({"debug.log": "a line"}, False, False),
        ({"db.sqlite3": "rows"}, False, False),
        ({".next/server.js": "built"}, False, False),
    ],
    ids=str,
)
def test_an_edit_reaches_the_copy_and_the_developers_data_does_not(staged, edit, restarts, is_copied):
    write(staged.own, edit)
    [(name, text)], edits = edit.items(), staged("edits")
    assert edits == ([name] if restarts else [])
    if restarts:
        staged("take_edits")
    assert staged("restore", None) and staged("edits") == []
    assert ((staged.copy / name).read_text() if (staged.copy / name).exists() else None) == text or not is_copied
    assert is_copied or not (staged.copy / name).exists() or (staged.copy / name).read_text() == PROJECT[name]


@pytest.mark.parametrize("name", ["local_settings.py", "shop.CONF"])
def test_a_whole_path_into_the_project_leads_to_the_copy(staged, name):
    text = 'MEDIA = "{0}/media"; OTHER = "{1}-old/media"'
    write(staged.own, {name: text.format(staged.own, staged.own)})
    for _ in range(2):
        staged.start()
        assert (staged.copy / name).read_text() == text.format(staged.copy, staged.own)
    assert (staged.own / name).read_text() == text.format(staged.own, staged.own)


def test_a_package_that_was_removed_can_no_longer_be_imported(staged):
    shutil.rmtree(staged.own / "shop")
    assert staged("edits") == ["shop/prices.yaml"]
    staged("take_edits")
    assert not (staged.copy / "shop").exists()


def test_what_the_app_writes_is_evidence_and_is_put_back(staged):
    before, own, mark = scan(str(staged.copy)), hashes_under(staged.own), staged("mark")
    write(staged.copy, {"uploads": None, "notes.json": '["tea"]', "new/b.txt": "b", "brief.txt": "", "debug.log": "x"})
    staged("mark")
    (staged.copy / "brief.txt").unlink()
    assert [(each.op, each.path, each.text) for each in staged("changes_since", mark)[0]] == [
        ("create", "new/b.txt", "b"), ("update", "notes.json", '["tea"]'),
        ("delete", "uploads/a.png", None), ("delete", "uploads/views.py", None),
    ]  # fmt: skip
    saved, changed = staged("save"), scan(str(staged.copy))
    for state, wanted in ((None, before), (saved, changed), (None, before)):
        mark = staged("mark")
        assert staged("restore", state) and staged("changes_since", mark) == ([], 0)
        assert scan(str(staged.copy)) | {"debug.log": None} == wanted | {"debug.log": None}
    assert hashes_under(staged.own) == own


@pytest.mark.parametrize(
    ("written", "is_remembered"),
    [("notes.json", True), ("store.pickle", True), ("uploads/a.png", False), ("uploads/cv.txt", False),
     ("sessions/0f3a9c1e5b7d2468ace013579bdf2468", False)],
)  # fmt: skip
def test_an_app_is_restarted_only_for_a_file_that_it_may_hold_in_memory(staged, written, is_remembered):
    write(staged.copy, {written: "changed"})
    assert staged("restore", None) and staged.files.is_remembered == is_remembered


def test_a_link_that_the_app_made_leads_no_reset_out_of_the_copy(staged):
    own = hashes_under(staged.own)
    write(staged.copy, {"media/new.txt": "new"})
    saved = staged("save")
    shutil.rmtree(staged.copy / "media")
    (staged.copy / "media").symlink_to(staged.own / "media")
    assert staged("restore", saved) and (staged.copy / "media/new.txt").exists() and hashes_under(staged.own) == own


def test_the_next_start_undoes_what_the_last_stage_left(staged):
    before = scan(str(staged.copy))
    write(staged.copy, {"uploads": None, "left.txt": "behind", "app.py": "22"})
    staged("close")
    assert scan(str(staged.start().copy)) | {".env": None} == before | {".env": None}


def test_a_file_in_the_home_folder_is_copied_when_it_is_first_written(staged):
    own, file, mark = hashes_under(staged.home), staged.stage_home / ".notes/deep/notes.txt", staged("mark")
    assert staged("make_writable", str(file)) and not staged("make_writable", str(staged.home / "other"))
    file.write_text("none")
    assert [(each.op, each.path) for each in staged("changes_since", mark)[0]] == [
        ("update", "~/.notes/deep/notes.txt")
    ]
    assert staged("restore", None) and file.read_text() == "milk" and hashes_under(staged.home) == own
    assert (staged.stage_home / ".notes/other.txt").read_text() == "tea"


def test_a_database_in_use_is_copied_with_its_log_and_left_as_it_is(staged):
    make_sqlite(staged.own / "data")
    with closing(sqlite3.connect(staged.own / "data", isolation_level=None)) as developer:
        developer.executescript("pragma journal_mode = wal; insert into rows values ('only in the log')")
        own = hashes_under(staged.own)
        with closing(sqlite3.connect(staged.start().copy / "data")) as copy:
            assert copy.execute("select count(*) from rows").fetchone() == (3,)
        assert hashes_under(staged.own) == own


def test_packages_are_copied_for_a_node_app_and_again_only_where_they_changed(tmp_path):
    staged = Staged(tmp_path.resolve(), copies_packages=True)
    write(staged.own, PROJECT)
    write(staged.start().copy, {"node_modules/.vite/own.js": "compiled"})
    inode = (staged.copy / "node_modules/left/index.js").stat().st_ino
    write(staged.own, {"node_modules/.prisma/client/index.js": "generated"})
    files = {name for name, entry in scan(str(staged.start().copy / "node_modules")).items() if entry.kind == "file"}
    assert files == {"left/index.js", ".vite/own.js", ".prisma/client/index.js"}
    assert (staged.copy / "node_modules/left/index.js").stat().st_ino == inode
    staged("close")


NAMES = st.sampled_from(["a", "a/b", "a/b/c", "d", "d/e"])


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["write", "folder", "remove", "move", "look"]), NAMES, NAMES), max_size=14))
def test_the_watcher_knows_what_a_scan_finds(tmp_path_factory, moves):
    root = tmp_path_factory.mktemp("tree").resolve()
    watching = watcher.Watcher(str(root), as_it_is)
    actions = {
        "write": lambda path, _: path.write_text(str(path.stat().st_size + 1 if path.exists() else 0)),
        "folder": lambda path, _: path.mkdir(parents=True),
        "remove": lambda path, _: remove(str(path)),
        "move": os.rename,
        "look": lambda *_: watching.changes(),
    }
    for action, first, second in moves:
        try:
            actions[action](root / first, root / second)
        except OSError:
            continue
    watching.changes()
    watching.close()
    assert watching.entries == scan(str(root))


def test_the_whole_repository_is_copied_unless_it_is_the_home_folder(tmp_path, monkeypatch):
    write(tmp_path, {".git/HEAD": "", "web/app.py": ""})
    assert repository_of(tmp_path / "web") == tmp_path
    monkeypatch.setenv("HOME", str(tmp_path))
    assert repository_of(tmp_path / "web") == tmp_path / "web"


def test_the_copies_of_a_project_that_is_gone_are_removed(tmp_path):
    write(tmp_path, {"kept/.reticle/config.toml": ""})
    kept, gone = (cache_of(tmp_path / name, {"XDG_CACHE_HOME": str(tmp_path)}) for name in ("kept", "gone"))
    for each in (kept, gone):
        os.utime(each / "project", (stamp := (each / "project").stat().st_mtime - 3600, stamp))
    remove_unused(kept)
    assert (kept.exists(), gone.exists(), kept.stat().st_mode & 0o777) == (True, False, 0o700)
    assert list(kept.parent.iterdir()) == [kept]


def test_a_removal_that_breaks_off_leaves_no_half_of_a_copy(tmp_path, monkeypatch):
    kept, gone = (cache_of(tmp_path / name, {"XDG_CACHE_HOME": str(tmp_path)}) for name in ("kept", "gone"))
    write(gone, {"slot/app.py": "1", "slot/views.py": "1"})
    os.utime(gone / "project", (0, 0))

    def break_off(folder):
        (tmp_path / folder / "slot/app.py").unlink()
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(slots, "remove", break_off)
        remove_unused(kept)
    assert not gone.exists()
    remove_unused(kept)
    assert list(kept.parent.iterdir()) == [kept]
