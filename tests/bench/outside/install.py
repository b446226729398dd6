"""Installs other people's apps under `.build/apps`, outside version control."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.servers import ROOT

FOLDER = ROOT / ".build" / "apps"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1", "NEXT_TELEMETRY_DISABLED": "1", "GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1", "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false", "TRACELOOP_TELEMETRY": "false",
    "DASH_DISABLE_VERSION_CHECK": "true", "PYTHONDONTWRITEBYTECODE": "1",
}  # fmt: skip


def run(folder, *command):
    subprocess.run(list(map(str, command)), cwd=folder, check=True, env=os.environ | NO_TELEMETRY, stdout=sys.stderr)


def installed(name, fetch):
    folder = FOLDER / name
    if not (folder / ".fetched").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fetch(folder)
        (folder / ".fetched").touch()
    return folder


def uv(folder, *arguments, given=None):
    """Returns what it prints."""
    tools = FOLDER / "uv"
    if not tools.exists():
        run(ROOT, sys.executable, "-m", "pip", "install", "-q", "--target", tools, "uv")
    command = [tools / "bin" / "uv", *arguments]
    return subprocess.run(command, cwd=folder, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def pip(folder, *packages):
    """Into the app's own `env`. Its packages are copies, which a break may edit."""
    uv(folder, "venv", "-q", "--python", sys.executable, "env")
    uv(folder, "pip", "install", "-q", "--link-mode=copy", "--python", "env/bin/python", *packages)
    (folder / "lib").symlink_to(next(folder.glob("env/lib/*/site-packages")))


def sdist(folder, package):
    with tempfile.TemporaryDirectory() as scratch:
        name = package.partition("==")[0]
        run(
            folder,
            sys.executable,
            "-m",
            "pip",
            "download",
            "-q",
            "--no-deps",
            "--no-binary",
            name,
            "-d",
            scratch,
            package,
        )
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")


def readme_example(folder, package):
    """The first program in a package's own README."""
    readme = next(folder.glob(f"lib/{package}-*.dist-info/METADATA")).read_text(encoding="utf-8")
    return re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]


def edit(path, old, new):
    text, count = re.subn(old, new, path.read_text(encoding="utf-8"), count=1, flags=re.DOTALL)
    assert count, f"{path} has no {old!r}"
    path.write_text(text, encoding="utf-8")
