"""The processes that one of ours started."""

import subprocess


def processes():
    lines = subprocess.run(
        ["ps", "-eo", "pid=,ppid=,stat=,args=", "-ww"], capture_output=True, text=True
    ).stdout.splitlines()
    return [
        (int(pid), int(parent), command)
        for pid, parent, state, command in (line.split(None, 3) for line in lines)
        if state[0] != "Z"
    ]


def family_of(pid):
    """The processes that this one started, with their commands."""
    family, table = {pid: ""}, processes()
    while born := {child: command for child, parent, command in table if parent in family and child not in family}:
        family |= born
    return family
