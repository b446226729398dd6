import os

import work
from celery import Celery

app = Celery("store", broker=os.environ["REDIS_URL"])


@app.task(autoretry_for=(ConnectionError,), max_retries=1, default_retry_delay=0)
def fulfil(what, key):
    work.perform(what, key)


@app.task
def reserve():
    work.save("reserved")


def send(what, key):
    if what.startswith("chain"):
        (reserve.si() | fulfil.si(what.removeprefix("chain-"), key)).delay()
    elif what.startswith("eager"):
        fulfil.apply((what.removeprefix("eager-"), key))
    else:
        options = {"later": {"countdown": 600}, "misrouted": {"queue": "unread"}}.get(what, {})
        fulfil.apply_async((what, key), **options)
