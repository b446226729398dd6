"""The files by which a browser finds the native host, and the projects that it is bound to."""

import base64
import hashlib
import json
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reticle._project import Project
from reticle._scripts import script
from reticle.host.files import write_atomically

NAME = "dev.reticle.host"
# On Linux, on macOS, and in the Windows registry.
PLACES = {
    "chrome": ("google-chrome", "Google/Chrome", "Google\\Chrome"),
    "chromium": ("chromium", "Chromium", "Chromium"),
    "edge": ("microsoft-edge", "Microsoft Edge", "Microsoft\\Edge"),
}


def extension_id() -> str:
    digest = hashlib.sha256(base64.b64decode(json.loads(script("manifest.json"))["key"])).hexdigest()
    return "".join(chr(ord("a") + int(digit, 16)) for digit in digest[:32])


def usual_profile(browser: str) -> Path:
    linux, mac, _ = PLACES[browser]
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "Reticle", browser)  # Any folder will do: the registry points at it.
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / mac
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", linux)


def read_paths(file: Path) -> list[str]:
    try:
        return list(map(str, json.loads(file.read_bytes())))
    except (OSError, ValueError, TypeError):
        return []


def _put_first(file: Path, entry: Path, *, present: bool) -> list[str]:
    entries = [str(entry)] * present + [each for each in read_paths(file) if each != str(entry)]
    if entries:
        write_atomically(file, json.dumps(entries, indent=2))
    else:
        file.unlink(missing_ok=True)
    return entries


def installations(project: Project) -> list["Installation"]:
    return [Installation(Path(each)) for each in read_paths(project.folder / "browsers.json")]


def _register(browser: str, manifest: Path | None) -> None:
    if sys.platform == "win32":
        import winreg

        key = f"Software\\{PLACES[browser][2]}\\NativeMessagingHosts\\{NAME}"
        if manifest:
            winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(manifest))
        else:
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)


@dataclass(frozen=True)
class Installation:
    profile: Path

    @property
    def manifest(self) -> Path:
        return self.profile / "NativeMessagingHosts" / f"{NAME}.json"

    @property
    def launcher(self) -> Path:
        return self.manifest.with_suffix(".bat" if sys.platform == "win32" else ".sh")

    @property
    def bindings(self) -> Path:
        return self.manifest.with_suffix(".projects")

    def _launch_text(self) -> str:
        command = [sys.executable, "-P", "-m", "reticle.host", "native", "--bindings", str(self.bindings)]
        if sys.platform == "win32":
            return "@chcp 65001 >nul\r\n@" + " ".join(f'"{word.replace("%", "%%")}"' for word in command) + "\r\n"
        return f"#!/bin/sh\nexec {shlex.join(command)}\n"

    def bind(self, project: Project, browser: str) -> None:
        write_atomically(self.launcher, self._launch_text())
        self.launcher.chmod(0o755)
        manifest = {"name": NAME, "description": "Reticle", "path": str(self.launcher), "type": "stdio"}
        write_atomically(
            self.manifest,
            json.dumps({**manifest, "allowed_origins": [f"chrome-extension://{extension_id()}/"]}, indent=2),
        )
        _register(browser, self.manifest)
        _put_first(self.bindings, project.root, present=True)
        _put_first(project.prepare() / "browsers.json", self.profile, present=True)

    def unbind(self, project: Project, browser: str) -> bool:
        """Says whether it was bound. The manifest goes with the last project."""
        was_bound = str(project.root) in read_paths(self.bindings)
        _put_first(project.folder / "browsers.json", self.profile, present=False)
        if not _put_first(self.bindings, project.root, present=False):
            self.manifest.unlink(missing_ok=True)
            self.launcher.unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                _register(browser, None)
        return was_bound
