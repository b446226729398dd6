"""The built wheel and an install from git, each in a new environment outside the checkout."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import build
from tests.support.agent import click, db
from tests.support.kiosk import commit_all
from tests.support.own_browser import chromium_path
from tests.support.servers import ROOT

EXPECT = json.dumps({"kind": "text", "contains": "Saved"})
HAS_NEWEST = any(map(shutil.which, (f"python{build.PYODIDE_PYTHON}", "micromamba", "mamba", "conda", "uv")))
APP = """import sqlite3
from flask import Flask

app = Flask(__name__)


@app.get("/")
def home():
    return '<form method="post"><button>Save</button></form>'


@app.post("/")
def save():
    with sqlite3.connect("notes.db") as database:
        database.execute("insert into notes (n) values (1)")
    return "Saved"
"""


@pytest.fixture(autouse=True)
def bytecode_is_kept(monkeypatch):
    """The installs compile nothing, so each command would compile all that it imports anew."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def install(python, folder, source):
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-q", "--no-compile", source], check=True)


def verify(folder, url):
    """With no Node on the PATH."""
    env = os.environ | {"PATH": str(folder / "bin"), "RETICLE_BROWSER": chromium_path(), "RETICLE_PROJECT": str(folder)}
    for tool in (
        "sh",
        "uname",
        "grep",
        "cat",
        "stat",
        "id",
        "readlink",
        "dirname",
    ):  # Debian's browser starts through a script.
        if not (folder / "bin" / tool).exists():
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
    run = subprocess.run(
        ["reticle", "verify", f"{url}/landing", "--expect", EXPECT], cwd=folder, env=env, capture_output=True, text=True
    )
    subprocess.run(["reticle", "stop"], cwd=folder, env=env, check=True)
    assert run.returncode == 0, run.stdout + run.stderr


def use_as_a_tool(folder, root, python):
    """On an app whose own Python has no Reticle, and is of another version."""
    root.mkdir()
    (root / "app.py").write_text(APP)
    with closing(sqlite3.connect(root / "notes.db")) as database:
        database.execute("create table notes (id integer primary key, n int)")
    install(python, root / "env", "flask")
    env = os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def reticle(*arguments, code=0):
        run = subprocess.run(["reticle", *arguments], cwd=root, env=env, capture_output=True, text=True)
        assert run.returncode == code, run.stdout + run.stderr
        return run.stdout

    try:
        assert "It works" in reticle("init")
        assert reticle("run", "--", root / "env/bin/python", "-c", "import app; print(app.app.name)") == "app\n"
        reticle("call", "navigate", '{"url": "/"}')
        reticle("call", "record", '{"action": "start", "recordingName": "save"}')
        reticle("call", "act_and_wait", json.dumps(click("Save") | {"until": db("insert", "notes", values={"n": 1})}))
        reticle("call", "flow_save", '{"flowName": "save"}')
        assert "1 of 1 flows passed" in reticle("verify")
        commit_all(root)
        (root / "app.py").write_text(f"{APP}\n\ndef unused():\n    return 1\n")
        assert "return 1" in reticle("gate", code=1)
    finally:
        reticle("stop")


def test_the_wheel_on_the_newest_python_with_and_without_the_snapshot(tmp_path, pages):
    if not HAS_NEWEST:
        pytest.skip(f"Python {build.PYODIDE_PYTHON} cannot be had here")
    build.dist([str(tmp_path)])
    install(build.pyodide_python(), tmp_path / "env", next(tmp_path.glob("*.whl")))
    use_as_a_tool(tmp_path / "env", tmp_path / "app", sys.executable)
    verify(tmp_path / "env", pages)
    assets = next((tmp_path / "env").glob("lib/*/site-packages/reticle/_assets"))
    assert "Mozilla Public License" in (assets / "THIRD_PARTY_NOTICES.txt").read_text()
    (assets / "runtime" / "snapshot.bin").unlink()
    verify(tmp_path / "env", pages)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_an_install_from_git(tmp_path):
    install(sys.executable, tmp_path / "env", f"git+{ROOT.as_uri()}")
    use_as_a_tool(tmp_path / "env", tmp_path / "app", build.pyodide_python() if HAS_NEWEST else sys.executable)
