"""The environment variables that the agent reads."""

import os

UNIT_VARIABLE = "RETICLE_UNIT"
"""Tells a child process which job it is."""
STAGE_VARIABLE = "RETICLE_STAGE"
"""On a stage: its id, and the port and token of its control server."""
LINES_VARIABLE = "RETICLE_STAGE_LINES"
"""On a stage: `seed` for that command, and `off` for the benchmark."""
GUARDS_VARIABLE = "RETICLE_STAGE_GUARDS"


def is_disabled() -> bool:
    return os.environ.get("RETICLE_DISABLE", "").strip().lower() not in ("", "0", "false", "no")
