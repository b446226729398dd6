"""A real PostgreSQL of our own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import build
from tests.support.servers import free_port


def _programs():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[0]).parent if found else None


def is_installed():
    return bool(_programs())


@contextmanager
def postgres():
    """Yields its port."""
    user, port = "postgres" if build.is_root() else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [_programs() / program, "-D", folder, *arguments]
            subprocess.run(
                command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL, env={"PATH": os.defpath}
            )

        run("initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8")
        run("pg_ctl", "start", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "-l", f"{folder}/log")
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
