"""Builds the page's scripts and the probe into a wheel, so that an install from git works."""

import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        build = runpy.run_path(str(Path(self.root, "build.py")))
        with tempfile.TemporaryDirectory() as folder:
            # A build's own environment has no pip.
            build["build_assets"](sys.executable, build["make_environment"](Path(folder)))
