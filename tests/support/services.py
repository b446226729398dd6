"""Real Redis, MariaDB and mail servers of our own, installed if this machine lets us."""

import importlib.util
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pymysql
import pytest
from aiosmtpd.controller import Controller
from filelock import FileLock

import build
from tests.support import postgres
from tests.support.servers import PYTHON, free_port, serving

MYSQLCLIENT = "mysqlclient==2.2.7"
_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])


def require(what, is_there, install):
    """Missing, it fails CI and is skipped elsewhere."""
    build.WORK.mkdir(exist_ok=True)
    with FileLock(build.WORK / "install.lock"):
        if not (is_there() or (install() and is_there())):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name, package):
    require(package, lambda: shutil.which(name, path=_PATH), lambda: build.install_debian(package))
    return shutil.which(name, path=_PATH)


def python_of(version):
    found = [
        *filter(None, [shutil.which(f"python{version}")]),
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
        *build.WORK.glob(f"python{version}/bin/python"),
    ]
    works = (each for each in found if subprocess.run([each, "-V"], capture_output=True).returncode == 0)
    return next(works, None) or pytest.skip(f"Python {version} is not installed")


def require_postgres():
    require("PostgreSQL", postgres.is_installed, lambda: build.install_debian("postgresql"))


def require_mysqlclient():
    """It has no wheel for Linux, so it is not in the lock file."""

    def install():
        pip = [PYTHON, "-m", "pip", "install", "-q", MYSQLCLIENT]
        has_headers = build.install_debian("libmariadb-dev", "pkg-config", "gcc")
        return has_headers and subprocess.call(pip) == 0

    require("mysqlclient", lambda: importlib.invalidate_caches() or importlib.util.find_spec("MySQLdb"), install)


@contextmanager
def redis():
    """Yields its URL."""
    server, port = program("redis-server", "redis-server"), free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(server, "--port", port, "--bind", "127.0.0.1", "--save", "", cwd=folder, port=port),
    ):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def mariadb():
    """Yields its port. Its database is `shop`."""
    server, port = program("mariadbd", "mariadb-server"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}", f"--socket={folder}/socket", "--skip-grant-tables"]
        options += [
            "--bind-address=127.0.0.1",
            f"--port={port}",
            "--innodb-log-file-size=8M",
            *["--user=root"] * build.is_root(),
        ]
        with serving(server, *options, cwd=folder, port=port):
            with pymysql.connect(host="127.0.0.1", port=port, user="root") as connection:
                connection.query("create database shop")
                connection.query("create table shop.orders (id serial, text text not null)")
            yield port


class _Mailbox:
    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if "nobody" in address:
            return "550 no such person"
        envelope.rcpt_tos.append(address)
        return "250 OK"


@contextmanager
def smtp_server():
    """Yields its port. It refuses mail to "nobody"."""
    controller = Controller(_Mailbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=60)
    controller.start()
    try:
        yield controller.port
    finally:
        controller.stop()
