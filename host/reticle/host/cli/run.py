"""The command run: the app's own command, with the server agent in each Python process that it starts."""

import os
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle import inject
from reticle._config import read_settings
from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.inject._site import ORIGINS_VARIABLE

_BOOT = str(Path(inject.__file__).parent / "_boot")
# As a shell has them.
_CANNOT_RUN, _NOT_FOUND = 126, 127


def agent_environment(project: Project, env: Mapping[str, str]) -> dict[str, str]:
    paths = (
        [each for each in env.get("PYTHONPATH", "").split(os.pathsep) if each != _BOOT] if env.get("PYTHONPATH") else []
    )
    ours = {"PYTHONPATH": os.pathsep.join([_BOOT, *paths]), "RETICLE_PROJECT": str(project.root)}
    with suppress(ValueError, OSError, TypeError, AttributeError):  # The host says what is wrong with them.
        if origins := read_settings(project).get("origins"):
            ours[ORIGINS_VARIABLE] = " ".join(map(origin_of, origins))
    return {**env, **ours}


def run(project: Project, options: Namespace) -> int:
    command = options.words[options.words[:1] == ["--"] :]
    if not command:
        raise ToolError(
            "usage", "No command was given.", "Write it after `--`: reticle run -- python manage.py runserver"
        )
    with suppress(OSError):  # The agent looks for a host there, and needs to write nothing.
        project.prepare()
    env = agent_environment(project, os.environ)
    try:
        if os.name == "nt":
            signal.signal(signal.SIGINT, lambda *_: None)  # The console sends it to the command too.
            return subprocess.call([shutil.which(command[0]) or command[0], *command[1:]], env=env)
        # Python ignores these, and the command would inherit that.
        for each in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(each, signal.SIG_DFL)
        os.execvpe(command[0], command, env)
    except FileNotFoundError:
        advice = (
            "Give its words apart, with no quotes around them all."
            if " " in command[0]
            else "Activate the app's environment, or give the whole path."
        )
        print(f"{command[0]!r} was not found. {advice}", file=sys.stderr)
        return _NOT_FOUND
    except (OSError, ValueError) as error:
        print(f"{command[0]!r} cannot be run: {error}. For a script, write `python {command[0]}`.", file=sys.stderr)
        return _CANNOT_RUN
