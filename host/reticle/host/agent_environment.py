"""The variables that load the server agent into each Python and Node process of a command."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle._config import read_settings
from reticle._origins import origin_of
from reticle._project import Project
from reticle._scripts import ASSETS
from reticle.inject._agent.variables import with_boot
from reticle.inject._site import ORIGINS_VARIABLE

BACK_ENDS = ("backend", "server", "api")


def _with_node_agent(options: str) -> str:
    """Node splits the variable at spaces outside double quotes, and takes a backslash within them for an escape."""
    ours = f"--require {json.dumps(str(ASSETS / 'node-agent.cjs'), ensure_ascii=False)}"
    return options if ours in options else f"{options} {ours}".strip()


def agent_environment(project: Project, env: Mapping[str, str]) -> dict[str, str]:
    ours = {"PYTHONPATH": with_boot(env.get("PYTHONPATH", "")), "RETICLE_PROJECT": str(project.root)}
    ours["NODE_OPTIONS"] = _with_node_agent(env.get("NODE_OPTIONS", ""))
    with suppress(ValueError, OSError, TypeError, AttributeError):  # The host says what is wrong with them.
        if origins := read_settings(project).get("origins"):
            ours[ORIGINS_VARIABLE] = " ".join(map(origin_of, origins))
    return {**env, **ours}


def environments_in(folder: Path) -> list[Path]:
    return [folder / name for name in (".venv", "venv", "env") if (folder / name / "pyvenv.cfg").exists()]


def project_environment(root: Path) -> Path | None:
    """The project's own virtual environment, or else that of its back end."""
    return next((each for name in ("", *BACK_ENDS) for each in environments_in(root / name)), None)


def with_project_python(root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """An editor starts its tools with no environment activated."""
    if not (own := project_environment(root)):
        return {**env, "PATH": env.get("PATH", os.defpath)}
    programs = own / ("Scripts" if os.name == "nt" else "bin")
    return {**env, "PATH": os.pathsep.join([str(programs), env.get("PATH", os.defpath)])}
