"""What the jobs do, whichever queue runs them. None of these apps knows of Reticle."""

import os
import signal
import time
from pathlib import Path

import requests
from django.core.mail import send_mail
from django.db import connection


def save(text):
    with connection.cursor() as cursor:
        cursor.execute("insert into orders (text) values (%s)", [f"private-{text}"])


def perform(what, key):
    if what == "crashes":
        raise ValueError("no stock")
    if what == "flaky" and not Path(f"tried-{key}").exists():
        Path(f"tried-{key}").touch()
        raise ConnectionError("try again")
    if what == "hopeless":
        raise ConnectionError("never works")
    if what == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if what == "slow":
        time.sleep(1)
    save(what)
    requests.post(f"{os.environ['PAY_URL']}/pay/{500 if what == 'unpaid' else 201}", json={"cents": 1999}, timeout=9)
    send_mail("Receipt", "You paid 19.99", "shop@example.test", ["ada@example.test"])
