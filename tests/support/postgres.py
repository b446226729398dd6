"""A real PostgreSQL of our own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

import build
from tests.support.servers import free_port


def _programs():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[0]).parent if found else None


def is_installed():
    return bool(_programs())


class Cluster:
    """Its superuser, `postgres`, needs no password. It listens on a port, and on a socket in its folder."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.socket = f"{folder}/.s.PGSQL.{self.port}"
        self.owner = "postgres" if build.is_root() else None  # It refuses to run as root.

    def control(self, program, *arguments, check=True):
        command = [_programs() / program, "-D", self.folder, *arguments]
        env = {"PATH": os.defpath}
        subprocess.run(command, user=self.owner, cwd=self.folder, check=check, stdout=subprocess.DEVNULL, env=env)

    def write(self, name, data):
        (file := self.folder / name).write_bytes(data)
        file.chmod(0o600)
        if self.owner:
            shutil.chown(file, self.owner)

    def start(self):
        options = f"-F -h 127.0.0.1 -p {self.port} -k {self.folder}"
        self.control("pg_ctl", "start", "-o", options, "-l", f"{self.folder}/log")

    def stop(self):
        self.control("pg_ctl", "stop", "-m", "immediate", check=False)

    @contextmanager
    def frozen(self):
        first = psutil.Process(int((self.folder / "postmaster.pid").read_text().split()[0]))
        first.suspend()
        processes = [first, *first.children()]
        try:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
            yield
        finally:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.resume()

    def connect(self, name="postgres", user="postgres"):
        return psycopg.connect(host=str(self.folder), port=self.port, user=user, dbname=name, autocommit=True)

    def run(self, name, *statements, user="postgres"):
        """Returns the rows of the last."""
        with self.connect(name, user) as connection:
            cursor = [connection.execute(each) for each in statements][-1]
            return cursor.fetchall() if cursor.description is not None else None

    def dump(self):
        """All that the server holds, with the names of its files outside the databases."""
        command = [program("pg_dumpall"), "-h", self.folder, "-p", str(self.port), "-U", "postgres"]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        return [
            *(each for each in lines if not each.startswith(("\\restrict", "\\unrestrict"))),
            *self.run("postgres", "select slot_name from pg_replication_slots"),
            (self.folder / "postgresql.auto.conf").read_text(),
            *sorted(each.name for each in self.folder.iterdir()),
        ]


def program(name):
    return _programs() / name


@contextmanager
def cluster(files=None):
    """`files` go into its folder before it starts."""
    with tempfile.TemporaryDirectory() as folder:
        server = Cluster(folder)
        if server.owner:
            shutil.chown(folder, server.owner)
        server.control("initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8")
        for name, data in (files or {}).items():
            server.write(name, data)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def postgres():
    """Yields its port."""
    with cluster() as server:
        yield server.port
