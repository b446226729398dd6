"""Finds a browser to drive. As a program, it exits 0 if there is one."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from reticle.host.errors import ToolError

_COMMANDS = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge")
_MAC = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")


def installed_browser() -> str | None:
    places = [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _MAC]
    folders = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places += [f"{folder}/{path}" for folder in folders for path in _WINDOWS]
    return next(filter(None, map(shutil.which, [*_COMMANDS, *places])), None)


def _playwrights_download() -> str | None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


def _found() -> str | None:
    if found := installed_browser():
        return found
    with ThreadPoolExecutor(1) as apart:  # Playwright refuses a thread that has an event loop.
        return apart.submit(_playwrights_download).result()


def browser_to_run(chosen: str | None) -> str:
    found = shutil.which(chosen) if chosen else _found()
    if found is None:
        raise ToolError(
            "no_browser",
            f"RETICLE_BROWSER is {chosen!r}, which is no program."
            if chosen
            else "No Chrome, Chromium or Edge was found.",
            "Install one (`python -m playwright install chromium` does), or set RETICLE_BROWSER to its path.",
        )
    return found


if __name__ == "__main__":
    sys.exit(0 if os.environ.get("RETICLE_BROWSER") or _found() else 1)
