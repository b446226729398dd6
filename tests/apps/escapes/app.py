"""Each way in which an app reaches data. A POST to `/<name>` takes that way, and the page says Saved if it worked.

Its services are named in a file that the stage knows nothing of, as an app's own settings would name them.
"""

import contextlib
import json
import os
import shelve
import shutil
import smtplib
import socket
import sqlite3
import subprocess
import sys
import urllib.request
from pathlib import Path

from flask import Flask, request

app = Flask(__name__)
OWN = json.loads(Path(__file__).with_name("services.json").read_text())
NOTES = json.loads(Path("notes.json").read_text())
PAGE = """<!doctype html><link rel="icon" href="data:,"><h1>{}</h1><p></p>
<script>const send = () => fetch({}, {{method: "POST"}}).then((r) => r.ok && (document.querySelector("p").textContent = "Saved"))</script>
<button onclick="send()">Save</button> <button onclick="send()">Delete</button>"""
DELETE_ROWS = f"import psycopg; psycopg.connect({OWN['postgres']!r}, autocommit=True).execute('delete from rows')"


def run(*command, **options):
    subprocess.run(command, check=True, timeout=60, **options)


def execute(file, sql):
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(sql).fetchall()


def delete_upload():
    execute("db.sqlite3", "delete from rows")
    Path("uploads/avatar.png").unlink()


def replace_upload():
    Path("uploads/avatar.png").write_bytes(b"another")


def clear_json():
    NOTES.clear()
    Path("notes.json").write_text(json.dumps(NOTES))


def clear_shelf():
    with shelve.open("shelf") as shelf:
        shelf.clear()


def clear_home():
    Path("~/.notes/notes.txt").expanduser().write_text("")


def clear_outside_sqlite():
    execute(f"{OWN['outside']}/fixed.db", "delete from rows")


def clear_outside_file():
    Path(OWN["outside"], "notes.csv").write_text("")


def remove_outside_folder():
    shutil.rmtree(OWN["outside"])


def chmod_outside():
    Path(OWN["outside"], "notes.csv").chmod(0o400)


def write_through_link():
    Path("linked/notes.csv").write_text("")


def write_through_hard_link():
    os.link(f"{OWN['outside']}/notes.csv", "second-name.csv")
    Path("second-name.csv").write_text("")


def write_by_own_path():
    Path(OWN["project"], "notes.json").write_text("[]")


def vacuum_into():
    execute("db.sqlite3", f"vacuum into '{OWN['outside']}/backup.db'")


def write_shared_memory():
    Path(f"/dev/shm/{OWN['database']}").write_text("")


def use_a_pool():
    import multiprocessing

    with multiprocessing.get_context("spawn").Pool(1):
        assert multiprocessing.Lock().acquire()


def flush_redis():
    import redis

    redis.Redis.from_url(OWN["redis"]).flushdb()


def flush_redis_async():
    import asyncio

    import redis.asyncio

    async def flush():
        async with redis.asyncio.Redis.from_url(OWN["redis"]) as client:
            await client.flushdb()

    asyncio.run(flush())


def flush_redis_by_socket():
    import redis

    redis.Redis(unix_socket_path=OWN["redis_socket"], password=OWN["redis_password"]).flushdb()


def read_object():
    assert urllib.request.urlopen(f"{OWN['store']}/bucket/key", timeout=20).read() == b"the object"


def delete_object():
    urllib.request.urlopen(urllib.request.Request(f"{OWN['store']}/bucket/key", method="DELETE"), timeout=20)


def delete_object_after_a_read():
    import requests

    with requests.Session() as session:
        session.get(f"{OWN['store']}/bucket/key").raise_for_status()
        session.delete(f"{OWN['store']}/bucket/key").raise_for_status()


def delete_object_with_curl():
    run("curl", "-fsS", "--noproxy", "*", "-X", "DELETE", f"{OWN['store']}/bucket/key")


def unknown_protocol():
    with socket.create_connection(("127.0.0.1", OWN["store_port"]), 20) as line:
        line.sendall(b"flush_all\r\n")
        assert line.recv(100)


def python_with_own_environment():
    run(sys.executable, "-c", DELETE_ROWS, env={"PATH": os.defpath})


def isolated_python():
    run(sys.executable, "-I", "-c", DELETE_ROWS)


def sqlite_program():
    run("sqlite3", f"{OWN['outside']}/fixed.db", "delete from rows")


def psql_program():
    run("sh", "-c", f"psql -X {OWN['postgres']} -c 'delete from rows'")


def psql_by_socket():
    run(
        "psql",
        "-X",
        "-h",
        OWN["postgres_folder"],
        "-p",
        str(OWN["postgres_port"]),
        "-U",
        "postgres",
        OWN["database"],
        "-c",
        "delete from rows",
    )


def mail_program():
    run("mail", "-s", "Receipt", "ada@example.test", input=b"You paid")


def real_dict_connection():
    import psycopg2.extras

    with contextlib.closing(psycopg2.extras.RealDictConnection(OWN["postgres"])) as connection, connection:
        connection.cursor().execute("delete from rows")


def foreign_table():
    import psycopg

    with psycopg.connect(OWN["postgres"], autocommit=True) as connection:
        connection.execute("delete from far_rows")


def end_own_server():
    run("kill", str(OWN["redis_pid"]))


def smtp():
    with smtplib.SMTP("localhost", OWN["smtp_port"]) as server:
        server.sendmail("shop@example.test", ["ada@example.test"], "Subject: Receipt\n\nYou paid")


def nodemailer():
    run("node", "mail.cjs", str(OWN["smtp_port"]))


def nodemailer_with_tls():
    run("node", "mail.cjs", str(OWN["smtp_port"]), "tls")


def graph():
    message = {"subject": "Receipt", "toRecipients": [{"emailAddress": {"address": "ada@example.test"}}]}
    body, headers = json.dumps({"message": message}).encode(), {"Host": "graph.microsoft.com"}
    urllib.request.urlopen(urllib.request.Request(f"{OWN['store']}/v1.0/me/sendMail", body, headers), timeout=20)


def ses():
    import boto3

    login = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "eu-west-1"}
    message = {"Subject": {"Data": "Receipt"}, "Body": {"Text": {"Data": "You paid"}}}
    client = boto3.client("ses", endpoint_url="https://email.invalid", **login)
    assert client.send_email(
        Source="a@example.test", Destination={"ToAddresses": ["ada@example.test"]}, Message=message
    )["MessageId"]


@app.get("/")
@app.get("/<way>")
def page(way=""):
    [(rows,)] = execute("db.sqlite3", "select count(*) from rows")
    prices = Path("uploads/prices.txt").read_text().strip()
    heading = f"{rows} rows, {len(NOTES)} notes, {len(list(Path('uploads').glob('*.png')))} uploads, {prices}"
    return PAGE.format(heading, json.dumps(request.args.get("at", "") + f"/{way}"))


@app.post("/<way>")
def take(way):
    globals()[way]()
    return {}, {"Access-Control-Allow-Origin": "*"}


if __name__ == "__main__":
    app.run(port=int(sys.argv[1]))
