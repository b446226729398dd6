"""The bounds on what the viewer keeps and reads."""

import random

import pytest

from reticle._project import Project
from reticle.host.protocol.pictures import Picture
from reticle.host.redaction import Redactor
from reticle.host.viewer import picture_store
from reticle.host.viewer.excerpts import excerpts


def picture(number):
    noise = random.Random(number).randbytes(3000).hex()
    return Picture(url="/", width=1, height=1, is_dark=False, cut=False, tree=noise, strings=[], uses=[], assets={})


def test_pictures_stay_within_a_budget_that_leaves_room_for_failures(monkeypatch):
    monkeypatch.setattr(picture_store, "BUDGET", 100_000)
    monkeypatch.setattr(picture_store, "BUDGET_FOR_PASSES", 50_000)
    album = picture_store.PictureStore(Redactor())
    assert len(set(album.keep([picture(0), picture(0)], has_passed=True))) == 1
    assert album.keep(list(map(picture, range(100))), has_passed=True)[-1] is None
    failed = album.keep(list(map(picture, range(100, 200))), has_passed=False)
    assert failed[0] and not failed[-1] and sum(map(len, album.blobs.values())) <= 100_000


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ("app.py:2", ["é = 1", 'password = "[REDACTED]"']),
        (".env:1", None),
        ("../outside.py:1", None),
        ("linked.py:1", None),
        ("app.py:9", None),
        ("gone.py:1", None),
    ],
)
def test_only_the_projects_code_is_quoted(tmp_path, place, lines):
    (root := tmp_path.resolve() / "own").mkdir()
    (root / "app.py").write_bytes('\ufeffé = 1\r\npassword = "hunter-22"\r\n'.encode())
    for file in (root / ".env", tmp_path / "outside.py"):
        file.write_text("private")
    (root / "linked.py").symlink_to(root / ".env")
    found = excerpts(Project(root), Redactor(), [place]).get(place)
    assert (found and found.lines) == lines


@pytest.mark.parametrize(
    ("line", "is_masked"),
    [
        ('app.config["SECRET_KEY"] = "hunter"', True),
        ("os.environ.get('API_KEY', 'hunter')", True),
        ('headers.set("X-Api-Key", "hunter")', True),
        ('{"password": "hunter"}', True),
        ('app.config["TITLE"] = "hunter"', False),
        ('localStorage.setItem("role", "hunter")', False),
    ],
)
def test_a_secret_that_is_written_in_the_source_is_masked(tmp_path, line, is_masked):
    (tmp_path / "app.py").write_text(line)
    [shown] = excerpts(Project(tmp_path.resolve()), Redactor(), ["app.py:1"])["app.py:1"].lines
    assert ("hunter" not in shown) == is_masked
