"""The environment variables that the agent reads."""

import os

UNIT_VARIABLE = "RETICLE_UNIT"
"""Tells a child process which job it is."""
STAGE_VARIABLE = "RETICLE_STAGE"
"""On a stage: its `StageSetup`, as JSON."""
LINES_VARIABLE = "RETICLE_STAGE_LINES"
"""On a stage: `seed` for that command, and `off` for the benchmark."""
BOOT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_boot")
"""The folder that loads the agent, if it is on PYTHONPATH."""


def is_disabled() -> bool:
    return os.environ.get("RETICLE_DISABLE", "").strip().lower() not in ("", "0", "false", "no")


def with_boot(python_path: str) -> str:
    given = python_path.split(os.pathsep) if python_path else []
    return os.pathsep.join([BOOT, *(each for each in given if each != BOOT)])
