"""Finds a browser to drive. As a program, it exits 0 if there is one."""

import os
import shutil
import sys
from pathlib import Path

from reticle.host.errors import ToolError

_COMMANDS = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge")
_MAC = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")


def installed_browser() -> str | None:
    places = [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _MAC]
    folders = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places += [f"{folder}/{path}" for folder in folders for path in _WINDOWS]
    return next(filter(None, map(shutil.which, [*_COMMANDS, *places])), None)


def browser_to_run(chosen: str | None, own: str) -> str:
    """`own` is where Playwright keeps its download."""
    found = shutil.which(chosen) if chosen else installed_browser() or (own if Path(own).exists() else None)
    if found is None:
        raise ToolError(
            "no_browser",
            f"RETICLE_BROWSER is {chosen!r}, which is no program."
            if chosen
            else "No Chrome, Chromium or Edge was found.",
            "Install one (`python -m playwright install chromium` does), or set RETICLE_BROWSER to its path.",
        )
    return found


def _playwright_has_one() -> bool:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


if __name__ == "__main__":
    sys.exit(0 if os.environ.get("RETICLE_BROWSER") or installed_browser() or _playwright_has_one() else 1)
