"""Real servers, each in a process of its own."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from reticle.host.stage.ports import free_ports

ROOT = Path(__file__).resolve().parents[2]
APPS = ROOT / "tests" / "apps"
PYTHON = sys.executable


def free_port():
    return free_ports(1)[0]


def wait_for(condition, seconds=60):
    """For what sends no event: another process's port, file or exit."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.03)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server(str):
    """Its address."""

    process: subprocess.Popen


@contextmanager
def serving(*command, cwd, port=None, **env):
    """`{port}` in the command stands for a free port."""
    port = port or free_port()
    with tempfile.TemporaryFile() as log:
        words = [str(word).replace("{port}", str(port)) for word in command]
        process = subprocess.Popen(
            words, cwd=cwd, env=os.environ | env, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
        try:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, (log.seek(0), log.read().decode())[1]
            server = Server(f"http://localhost:{port}")
            server.process = process
            yield server
        finally:
            process.terminate()
            process.wait()
            with suppress(ProcessLookupError):  # A reloader's child may outlive it.
                os.killpg(process.pid, signal.SIGKILL)


def uvicorn(app, cwd, *more, **env):
    options = ["--port", "{port}", "--log-level", "warning", "--timeout-graceful-shutdown", "1"]
    return serving(PYTHON, "-m", "uvicorn", app, *options, *more, cwd=cwd, **env)


def gunicorn(app, cwd, *more, **env):
    return serving(
        PYTHON,
        "-m",
        "gunicorn",
        "--bind=127.0.0.1:{port}",
        "--graceful-timeout=1",
        "--threads=2",
        *more,
        app,
        cwd=cwd,
        **env,
    )


def proxy(upstream, cwd):
    return serving(PYTHON, "-m", "reticle.host", "proxy", upstream, "--port", "{port}", cwd=cwd)


def copy_app(name, folder):
    shutil.copytree(APPS / name, folder, dirs_exist_ok=True)
    (folder / "node_modules").symlink_to(APPS / "node_modules")
    return folder


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def fetch(url, method="GET", body=None, **headers):
    """As a browser asks for a page. `Sec_Fetch_Dest=` sets that header."""
    address = urlsplit(url)
    with closing(http.client.HTTPConnection("127.0.0.1", address.port, timeout=60)) as connection:
        given = {"Host": address.netloc, "Accept": "text/html"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        connection.request(method, url.partition(address.netloc)[2] or "/", body, given)
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, b"" if reply.status == 101 else reply.read())
