"""The built wheel and an install from git, each in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import build
from tests.support.own_browser import chromium_path
from tests.support.servers import ROOT

EXPECT = json.dumps({"kind": "text", "contains": "Saved"})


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


def test_the_wheel_on_the_newest_python_with_and_without_the_snapshot(tmp_path, pages):
    if not any(map(shutil.which, (f"python{build.PYODIDE_PYTHON}", "micromamba", "mamba", "conda", "uv"))):
        pytest.skip(f"Python {build.PYODIDE_PYTHON} cannot be had here")
    build.dist([str(tmp_path)])
    install(build.pyodide_python(), tmp_path / "env", next(tmp_path.glob("*.whl")))
    verify(tmp_path / "env", pages)
    assets = next((tmp_path / "env").glob("lib/*/site-packages/reticle/_assets"))
    assert "Mozilla Public License" in (assets / "THIRD_PARTY_NOTICES.txt").read_text()
    (assets / "runtime" / "snapshot.bin").unlink()
    verify(tmp_path / "env", pages)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_an_install_from_git(tmp_path, pages):
    install(sys.executable, tmp_path, f"git+{ROOT.as_uri()}")
    verify(tmp_path, pages)
