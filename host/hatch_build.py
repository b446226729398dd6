"""Builds the page's scripts and the probe into a wheel, so that an install from git works."""

import runpy
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        with tempfile.TemporaryDirectory() as folder:
            venv.create(folder, with_pip=True)  # A build's own environment has no pip.
            pip = Path(folder, "Scripts" if sys.platform == "win32" else "bin", "python")
            runpy.run_path(str(Path(self.root, "build.py")))["build_assets"](sys.executable, pip)
