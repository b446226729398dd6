import os

import dramatiq
import work
from dramatiq.brokers.redis import RedisBroker

dramatiq.set_broker(RedisBroker(url=os.environ["REDIS_URL"]))


@dramatiq.actor(max_retries=1, min_backoff=10, throws=(ValueError,))
def fulfil(what, key):
    work.perform(what, key)


@dramatiq.actor
def reserve():
    work.save("reserved")


def send(what, key):
    if what.startswith("chain"):
        last = fulfil.message_with_options(args=(what.removeprefix("chain-"), key), pipe_ignore=True)
        (reserve.message() | last).run()
    else:
        fulfil.send_with_options(args=(what, key), delay=600_000 if what == "later" else None)
