import os
from datetime import timedelta

import work
from redis import Redis
from rq import Queue, Retry

queue = Queue(connection=Redis.from_url(os.environ["REDIS_URL"]))


def fulfil(what, key):
    work.perform(what, key)


def send(what, key):
    if what == "later":
        queue.enqueue_in(timedelta(minutes=10), fulfil, what, key)
    elif what.startswith("chain"):
        first = queue.enqueue(work.save, "reserved")
        queue.enqueue(fulfil, what.removeprefix("chain-"), key, depends_on=first)
    else:
        queue.enqueue(fulfil, what, key, retry=Retry(1) if what in ("flaky", "hopeless") else None)
