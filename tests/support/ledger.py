"""The ledger app as a project of its own, with a database of its developer's."""

import hashlib
import json
import os
import secrets
import sqlite3
import subprocess
from contextlib import closing

import psycopg

from tests.support.developer import write_app_settings
from tests.support.servers import PYTHON, copy_app

START = f"{PYTHON} app.py {{port}}"


class Ledger:
    def __init__(self, root, postgres_port=None, *, user="postgres", wal=False):
        self.root, self._port = copy_app("ledger", root), postgres_port
        (root / ".reticle").mkdir(exist_ok=True)
        self.url = "sqlite:///ledger.db"
        if postgres_port:
            self.url = f"postgresql://{user}@127.0.0.1:{postgres_port}/ledger_{secrets.token_hex(4)}"
            self.on_server(f"create database {self.url.rpartition('/')[2]} owner {user}")
        self.env = {"DATABASE_URL": self.url}
        subprocess.run([PYTHON, "app.py", "seed"], cwd=root, env=os.environ | self.env, check=True)
        with closing(sqlite3.connect(root / "second.db")) as second:
            second.execute("create table notes (text text)")
        if wal:
            self.execute("pragma journal_mode = wal")

    def on_server(self, sql):
        with psycopg.connect(host="127.0.0.1", port=self._port, user="postgres", autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def connect(self):
        return (
            psycopg.connect(self.url, autocommit=True)
            if self._port
            else sqlite3.connect(self.root / "ledger.db", isolation_level=None)
        )

    def execute(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def contents(self):
        files = {each.name: hashlib.sha256(each.read_bytes()).hexdigest() for each in self.root.glob("*.db*")}
        tables = ["users", "orders", "stock", "audit", "tally", "tickets", "orders_id_seq"] if self._port else []
        return files, [self.execute(f"select * from {each}") for each in tables]

    def copies(self):
        databases = (
            self.on_server("select datname from pg_database where datname like 'reticle%'") if self._port else []
        )
        return [*databases, *self.root.glob(".reticle/stage/*")]

    def configure(self, **app):
        """`None` leaves a key out."""
        write_app_settings(self.root, **{"start": START, "database": self.url, "env": self.env} | app)
        return self

    def flow(self, name, path, until, needs=(), button="Save"):
        anchor = {"kind": "role", "role": "button", "name": button}
        step = {"tool": "reticle_act_and_wait", "anchor": anchor, "action": "click", "expect": until}
        flow = {"version": 1, "name": name, "createdAt": 0, "startPath": path, "needs": list(needs), "steps": [step]}
        (self.root / ".reticle" / "flows").mkdir(exist_ok=True)
        (self.root / ".reticle" / "flows" / f"{name}.json").write_text(json.dumps(flow))
