"""Which browser each module of tests drives. Browsers take half of the tests' processor time."""

import os
import shlex
from pathlib import Path

import build
from reticle.host.browser.executable import browser_to_run

# Not Debian's script of that name, which leaves the browser running when it is ended.
HEADLESS_SHELL = Path("/usr/lib/chromium", build.HEADLESS_SHELL)
AS_A_USER_HAS_IT = ("doors", "readme", "spine", "tutorial")
# These test what lies behind the page. All other modules drive a whole Chromium.
BEHIND_THE_PAGE = (
    "audit", "crawl", "diff", "environments", "explore", "first_login", "footprints", "gate", "gate_on_django", "jobs",
    "libraries", "memory_caches", "node_corpus", "node_stage", "postgres_copy", "postgres_relay", "quiet_failures",
    "rows", "server_corpus", "servers", "stage", "stage_faults", "stage_life", "stage_users", "steadiness", "suite",
)  # fmt: skip
# V8 would optimize Pyodide in each new context, and most of a test's contexts end before that pays.
OPTIMIZES_LATE = "--js-flags=--wasm-tiering-budget=2000000000"


def browser_for(module, folder):
    """A script that starts it. None if Reticle is to find the browser itself, or one was chosen."""
    if module in AS_A_USER_HAS_IT or "RETICLE_BROWSER" in os.environ or os.name == "nt":
        return None
    browser = HEADLESS_SHELL if module in BEHIND_THE_PAGE and HEADLESS_SHELL.exists() else browser_to_run(None)
    script = folder / f"chromium-for-{module}"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(str(browser))} {OPTIMIZES_LATE} "$@"\n')
    script.chmod(0o755)
    return script
