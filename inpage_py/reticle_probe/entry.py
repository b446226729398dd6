"""What the worker's script calls. This module alone touches Pyodide, and only to install plugins."""

import base64
import json
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from importlib import import_module, invalidate_caches
from pathlib import Path

from reticle_probe.plugins import Plugins
from reticle_probe.protocol import Welcome, Wheel
from reticle_probe.relay import Relay

ENTRY_POINTS = "reticle.probe"
_relays: dict[str, Relay] = defaultdict(Relay)


def receiver(host: str) -> Callable[[str, str], str]:
    return _relays[host].receive


def _saved(wheel: Wheel) -> str:
    path = Path("/tmp", wheel["name"])
    path.write_bytes(base64.b64decode(wheel["base64"]))
    return str(path)


async def _install(plugins: Plugins, installer: Wheel, wheels: list[Wheel]) -> None:
    import importlib.metadata
    import shutil
    import site

    shutil.unpack_archive(_saved(installer), site.getsitepackages()[0], "zip")
    for wheel in wheels:
        try:
            invalidate_caches()
            await import_module("micropip").install(f"emfs:{_saved(wheel)}", deps=False, reinstall=True)
        except Exception as error:
            plugins.broken[wheel["name"]] = repr(error)
    # Only now, because one wheel may need another.
    for name in [wheel["name"] for wheel in wheels if wheel["name"] not in plugins.broken]:
        try:
            for entry in importlib.metadata.distribution(name.partition("-")[0]).entry_points.select(
                group=ENTRY_POINTS
            ):
                sys.modules.pop(entry.module, None)
                plugins.loaded[entry.name] = entry.load()
        except Exception as error:
            plugins.broken[name] = repr(error)


def install_plugins(host: str, welcome: str) -> Awaitable[None] | None:
    message: Welcome = json.loads(welcome)
    plugins = _relays[host].plugins = Plugins()
    installer = message.get("installer")
    return _install(plugins, installer, message["plugins"]) if installer else None
