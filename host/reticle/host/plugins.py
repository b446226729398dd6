"""The wheels that a project wants in its probe."""

import base64
from collections.abc import Callable
from pathlib import Path

from reticle._scripts import ASSETS
from reticle.host.errors import ToolError
from reticle.host.protocol.probe import Wheel

MAX_WHEEL_BYTES = 10_000_000


def plugin_wheels(root: Path, listed: list[str]) -> list[Path]:
    paths = [(root / name).resolve() for name in listed]
    for name, path in zip(listed, paths, strict=True):
        problems: dict[str, Callable[[Path], bool]] = {
            "is outside the project": lambda path: not path.is_relative_to(root),
            "does not exist": lambda path: not path.is_file(),
            "is no pure-Python wheel": lambda path: not path.name.endswith("-none-any.whl"),
            f"is over {MAX_WHEEL_BYTES:,} bytes": lambda path: path.stat().st_size > MAX_WHEEL_BYTES,
        }
        if problem := next((words for words, applies in problems.items() if applies(path)), None):
            raise ToolError(
                "settings_invalid", f"The probe plugin {name} {problem}.", "Correct the `probe_plugins` setting."
            )
    return paths


def _packed(path: Path) -> Wheel:
    return Wheel(name=path.name, base64=base64.b64encode(path.read_bytes()).decode())


def for_probe(paths: list[Path]) -> tuple[list[Wheel], Wheel | None]:
    """The wheels and their installer. They travel in the welcome, which reaches the probe by every kind of link."""
    wheels = list(map(_packed, filter(Path.is_file, paths)))
    return wheels, _packed(next(ASSETS.glob("micropip-*.whl"))) if wheels else None
