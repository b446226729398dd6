"""Gives SQLite the stage's date. Each of its date functions is replaced by one that spells 'now' out, and asks it."""

import sqlite3
from functools import cache, partial
from typing import Any

from reticle.inject._agent.stage import clock

_KEYWORDS = {"current_timestamp": "datetime", "current_date": "date", "current_time": "time"}
_FUNCTIONS = ("date", "time", "datetime", "julianday", "strftime", "unixepoch", "timediff")
_SINCE_VERSION = {"unixepoch": (3, 38), "timediff": (3, 43)}
_JULIAN_DAY_OF_1970 = 2440587.5


class _Dates:
    def __init__(self) -> None:
        self._plain: sqlite3.Connection | None = None

    def call(self, name: str, *given: Any) -> Any:
        first = 1 if name == "strftime" else 0
        values = [*given, "now"] if len(given) == first else list(given)
        for at in range(first, min(len(values), 2 if name == "timediff" else first + 1)):
            word = values[at].lower() if isinstance(values[at], str) else ""
            if word in ("now", "subsec", "subsecond"):
                values[at : at + 1] = [_JULIAN_DAY_OF_1970 + clock.now() / 86400, *([] if word == "now" else [word])]
        self._plain = self._plain or sqlite3.Connection(":memory:", check_same_thread=False)
        return self._plain.execute(_query(name, len(values)), values).fetchone()[0]

    def __del__(self) -> None:
        if self._plain:
            self._plain.close()


@cache
def _query(name: str, count: int) -> str:
    return f"select {name}({', '.join('?' * count)})"


def hold_clock(connection: sqlite3.Connection) -> None:
    dates = _Dates()
    for keyword, name in _KEYWORDS.items():
        connection.create_function(keyword, 0, partial(dates.call, name), deterministic=True)
    for name in _FUNCTIONS:
        if sqlite3.sqlite_version_info >= _SINCE_VERSION.get(name, ()):
            # An index or a generated column may use only a function that says so.
            connection.create_function(name, -1, partial(dates.call, name), deterministic=True)
