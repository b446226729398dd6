"""The command run: the app's own command, with the server agent in each Python and Node process that it starts."""

import os
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress

from reticle._project import Project
from reticle.host.agent_environment import agent_environment
from reticle.host.errors import ToolError

# As a shell has them.
_CANNOT_RUN, _NOT_FOUND = 126, 127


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
