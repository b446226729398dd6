"""The host's clock."""

from time import monotonic


def now_ms() -> float:
    return monotonic() * 1000
