"""Node apps under the agent, and a stand-in for the host that only collects what the agent says."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import psycopg
from pydantic import TypeAdapter

import build
from reticle._project import Project
from reticle.host.agent_environment import agent_environment
from reticle.host.protocol.server import Catalog, Covered, Handled, Process, Routes
from reticle.host.timeline.server_log import server_id_in
from tests.support import services
from tests.support.servers import APPS, fetch, gunicorn, serving, wait_for

USUAL = 24
"""better-sqlite3 needs 22 or newer."""
_MESSAGE = TypeAdapter(Handled | Process | Catalog | Routes | Covered)


def node_of(version=USUAL):
    """The machine's own if it is that one, and otherwise conda-forge's."""
    if subprocess.run(["node", "-v"], capture_output=True, text=True).stdout.startswith(f"v{version}."):
        return shutil.which("node")
    folder = build.WORK / f"node{version}"
    services.require(
        f"Node {version}", (folder / "bin" / "node").exists, lambda: build.install_conda(folder, f"nodejs={version}")
    )
    return str(folder / "bin" / "node")


def path_with_node():
    return os.pathsep.join([os.path.dirname(node_of()), os.environ["PATH"]])  # noqa: PTH120


def watched_by(root):
    """The variables that `reticle run` sets."""
    return agent_environment(Project(root), {})


def as_on_a_stage(root):
    """So that the agent counts lines."""
    return watched_by(root) | {"RETICLE_STAGE": json.dumps({"id": "stage", "folder": str(root)})}


@contextmanager
def surroundings(postgres_port):
    """A table, a mail server and a payment service. Yields the variables that name them."""
    with psycopg.connect(host="127.0.0.1", port=postgres_port, user="postgres") as connection:
        connection.execute("create table if not exists note (id serial primary key, text text not null unique)")
    with services.smtp_server() as smtp_port, gunicorn("outside:app", APPS / "back_end") as pay_url:
        yield {"PG_PORT": str(postgres_port), "SMTP_PORT": str(smtp_port), "PAY_URL": pay_url}


def corpus_server(root, framework="express", store="pg", version=USUAL, **env):
    """`root` holds a copy of `node_corpus`."""
    command = [node_of(version), "--import", "tsx", f"{framework}.ts", "{port}"]
    return serving(*command, cwd=root, STORE=store, **watched_by(root), **env)


class Listener:
    def __init__(self, root):
        self.units, self.processes, self.answers, self._lines = {}, {}, [], []
        self._server = socket.create_server(("127.0.0.1", 0))
        (root / ".reticle").mkdir(exist_ok=True)
        (root / ".reticle" / "host.json").write_text(
            json.dumps({"agents": self._server.getsockname()[1], "token": "t"})
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._read, args=self._server.accept()[:1], daemon=True).start()

    def _read(self, line):
        self._lines.append(line)
        with suppress(OSError), line, line.makefile("rb") as lines:
            assert lines.readline() == b"t\n"
            for text in lines:
                message = _MESSAGE.validate_json(text)
                if isinstance(message, Handled | Process):
                    (self.units if isinstance(message, Handled) else self.processes)[message.id] = message
                else:
                    self.answers.append(message)

    def unit_of(self, reply):
        """Once all of its work is over."""
        key = server_id_in(",".join(reply.headers.get_all("Server-Timing")))
        return wait_for(lambda: (unit := self.units.get(key)) and not unit.open and unit)

    def post(self, url):
        return self.unit_of(fetch(url, "POST", Accept="*/*"))

    def ask(self, question):
        """Of the process that came last."""
        known = len(self.answers)
        wait_for(lambda: self._lines)[-1].sendall(f"{question}\n".encode())
        return wait_for(lambda: self.answers[known:])[0]

    def close(self):
        self._server.close()


@contextmanager
def listening(root):
    with ExitStack() as stack:
        stack.callback((listener := Listener(root)).close)
        yield listener


def row_at(root, source):
    file, line = source.split(":")
    return (root / file).read_text().splitlines()[int(line) - 1]
