import work
from huey import SqliteHuey

huey = SqliteHuey(filename="huey.db")


@huey.task()
def fulfil(what, key):
    work.perform(what, key)


@huey.task()
def reserve():
    work.save("reserved")


def send(what, key):
    if what == "later":
        fulfil.schedule((what, key), delay=600)
    elif what.startswith("chain"):
        huey.enqueue(reserve.s().then(fulfil, what.removeprefix("chain-"), key))
    else:
        fulfil(what, key, retries=int(what in ("flaky", "hopeless")))
