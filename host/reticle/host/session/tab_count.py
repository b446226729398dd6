"""How many tabs a project has had. It outlives the host, so that no id is given twice."""

import logging
from pathlib import Path

from reticle.host.errors import ToolError
from reticle.host.files import write_atomically


class TabCount:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> int:
        try:
            return max(int(self._path.read_bytes()), 0)
        except (OSError, ValueError):
            return 0

    def write(self, count: int) -> None:
        try:
            write_atomically(self._path, str(count))
        except ToolError as error:  # A full disk must not cost the tab.
            logging.warning("%s", error)
