"""Bugs to switch on while the shop runs: list their names in a file called `bugs`."""

from django.conf import settings


def active():
    file = settings.BASE_DIR / "bugs"
    return file.read_text().split() if file.exists() else []


def is_on(name):
    return name in active()
