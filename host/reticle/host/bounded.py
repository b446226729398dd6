"""Tables that forget their oldest entry."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def remember(table: dict[K, V], key: K, value: V, limit: int = 2000) -> None:
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]
