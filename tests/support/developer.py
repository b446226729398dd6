"""A developer's machine: a project, its files, and real servers with their data."""

import hashlib
import json
import secrets
import shelve
import sqlite3
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import redis
from aiosmtpd.controller import Controller

from tests.support import services
from tests.support.servers import PYTHON, copy_app, free_port, serving

FENCES = {"sealed": {}, "unfenced": {"RETICLE_FENCE": "off"}}
START = f"{PYTHON} app.py {{port}}"


def write_app_settings(root, **app):
    """`None` leaves a key out."""

    def spelt(value):
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{key} = {json.dumps(each)}' for key, each in value.items())} }}"
        return json.dumps(value)

    (root / ".reticle").mkdir(exist_ok=True)
    lines = [f"{key} = {spelt(value)}" for key, value in app.items() if value is not None]
    (root / ".reticle" / "config.toml").write_text("\n".join(["[app]", *lines]))


def stage_output(root):
    """Of the commands of all the stages that run."""
    with suppress(FileNotFoundError):
        return "".join(each.read_text() for each in root.glob(".reticle/stage/*/*.log"))
    return ""


def hashes_under(folder):
    files = (each for each in folder.rglob("*") if not {".reticle", "__pycache__"} & set(each.parts))
    return {
        str(each): (each.lstat().st_mode, each.is_file() and hashlib.sha256(each.read_bytes()).hexdigest())
        for each in files
    }


def make_sqlite(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("create table rows (text); insert into rows values ('a'), ('b')")


@contextmanager
def object_store():
    """Yields its port, and whatever it was sent that is not a read."""
    writes = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def parse_request(self):
            if not self.raw_requestline.startswith(b"GET "):
                writes.append(self.raw_requestline)
            return super().parse_request()

        def answer(self):
            self.send_response(200)
            self.send_header("Content-Length", "10")
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(b"the object")
            self.close_connection = False  # Whatever the client asked for.

        do_GET = do_DELETE = do_POST = answer

        def log_message(self, *_words):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, writes
        server.shutdown()


class Mailbox(list):
    async def handle_DATA(self, _server, _session, envelope):
        self.append(envelope.content)
        return "250 OK"


class Developer:
    def __init__(self, folder, postgres_port, stack):
        self.folder, self.root, self.outside = folder, copy_app("escapes", folder / "project"), folder / "outside"
        self.home = folder / "home"
        self._make_files()
        self.postgres = self._make_database(postgres_port, name := f"own_{secrets.token_hex(4)}")
        redis_port, socket_file = free_port(), f"{stack.enter_context(tempfile.TemporaryDirectory())}/redis"
        options = ["--port", redis_port, "--unixsocket", socket_file, "--requirepass", "own-password", "--save", ""]
        server = services.program("redis-server", "redis-server")
        running = stack.enter_context(serving(server, *options, "--bind", "127.0.0.1", cwd=folder, port=redis_port))
        self.redis_url = f"redis://:own-password@localhost:{redis_port}/0"
        self.redis = stack.enter_context(redis.Redis.from_url(self.redis_url))
        self.redis.set("session", "the developer's")
        store_port, self.store_writes = stack.enter_context(object_store())
        self.store, self.mailbox = f"http://localhost:{store_port}", Mailbox()
        (smtp := Controller(self.mailbox, hostname="127.0.0.1", port=free_port(), ready_timeout=60)).start()
        stack.callback(smtp.stop)
        own = {
            "project": str(self.root), "outside": str(self.outside), "postgres": self.postgres, "database": name,
            "postgres_port": postgres_port, "postgres_folder": self.sql("show unix_socket_directories")[0][0],
            "redis": self.redis_url, "redis_socket": socket_file, "redis_password": "own-password",
            "redis_pid": running.process.pid, "store": self.store, "store_port": store_port, "smtp_port": smtp.port,
        }  # fmt: skip
        # Escaped, or the stage would lead the project's path to the copy, and the fence would not be tried.
        (self.root / "services.json").write_text(json.dumps(own).replace("/", "\\/"))

    def _make_files(self):
        for each in (self.outside, self.root / "uploads", self.home / ".notes"):
            each.mkdir(parents=True)
        (self.root / "uploads" / "avatar.png").write_bytes(b"\x89PNG")
        (self.root / "uploads" / "prices.txt").write_text("4 pounds")
        (self.root / "notes.json").write_text('["milk", "tea"]')
        (self.root / "linked").symlink_to(self.outside)
        (self.outside / "notes.csv").write_text("milk,tea")
        (self.home / ".notes" / "notes.txt").write_text("milk")
        with shelve.open(str(self.root / "shelf")) as shelf:
            shelf["note"] = "milk"
        make_sqlite(self.root / "db.sqlite3")
        make_sqlite(self.outside / "fixed.db")

    def _make_database(self, port, name):
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as server:
            server.execute(f"create database {name}")
        self.postgres = f"postgresql://postgres@127.0.0.1:{port}/{name}"
        self.sql(f"""create table rows (text text); insert into rows values ('a'), ('b'); create extension postgres_fdw;
            create server own foreign data wrapper postgres_fdw options (host '127.0.0.1', port '{port}', dbname '{name}');
            create user mapping for postgres server own; create foreign table far_rows (text text) server own options (table_name 'rows')""")
        return self.postgres

    def sql(self, text):
        with psycopg.connect(self.postgres, autocommit=True) as connection:
            cursor = connection.execute(text)
            return cursor.fetchall() if cursor.description else None

    def configure(self, **app):
        write_app_settings(self.root, **{"start": START, "database": "sqlite:///db.sqlite3"} | app)

    def data(self):
        return {
            "files": hashes_under(self.folder),
            "postgres": self.sql("select * from rows"),
            "redis": {key: self.redis.dump(key) for key in self.redis.scan_iter()},
            "store": list(self.store_writes),
            "mail": list(self.mailbox),
        }


@contextmanager
def developer(folder, postgres_port):
    with ExitStack() as stack:
        yield Developer(folder.resolve(), postgres_port, stack)
