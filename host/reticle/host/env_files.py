"""Reads a project's `.env` files."""

import io
import logging
from pathlib import Path

from dotenv import dotenv_values

# It would log each line that it skips, and the app says what is wrong with its own file.
logging.getLogger("dotenv.main").setLevel(logging.ERROR)


def read_env_file(path: Path) -> dict[str, str]:
    """Empty if there is no such file. A virtual environment may have that name."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return {}
    values = dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None and "\0" not in name + value}
