"""Which command runs a project's own Python."""

import os
import shlex
import shutil
from pathlib import Path

from reticle.host.agent_environment import environments_in, project_environment, with_project_python
from reticle.host.cli.detect.plan import Plan

_RUNNERS = {"poetry.lock": "poetry", "Pipfile": "pipenv"}


def python_for(plan: Plan, home: Path) -> str:
    """For a command that runs in `home`."""
    for folder in (each for each in (home, *home.parents) if each.is_relative_to(plan.root)):
        if own := next(iter(environments_in(folder)), None):
            if own == project_environment(plan.root):
                return "python"
            return shlex.quote(os.path.relpath(own / ("Scripts" if os.name == "nt" else "bin") / "python", home))
        if (folder / "uv.lock").exists() and not os.environ.get("VIRTUAL_ENV"):
            plan.to_install.append(plan.within(folder, "uv sync"))
            return "python" if folder == plan.root else "uv run python"
        for runner in (each for file, each in _RUNNERS.items() if (folder / file).exists() and shutil.which(each)):
            return f"{runner} run python"
    path = with_project_python(plan.root, os.environ)["PATH"]
    return "python3" if not shutil.which("python", path=path) and shutil.which("python3", path=path) else "python"
