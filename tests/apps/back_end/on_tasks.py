from datetime import timedelta

import work
from django.utils import timezone
from django_tasks import task


@task
def fulfil(what, key):
    work.perform(what, key)


@task
def reserve(what, key):
    work.save("reserved")
    fulfil.enqueue(what, key)


def send(what, key):
    if what.startswith("chain"):
        reserve.enqueue(what.removeprefix("chain-"), key)
    else:
        fulfil.using(run_after=timezone.now() + timedelta(minutes=10) if what == "later" else None).enqueue(what, key)
