"""Moves this process's date to that of its stage. Monotonic clocks, and the agent's own, stay as they are.

The stage keeps the distance from the real time in a file, as milliseconds in decimal, and changes it in place.
"""

import gc
import mmap
import sys
import time
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from functools import update_wrapper
from typing import Any

_UTC = timezone(timedelta())  # Python 3.10 has no `datetime.UTC`.
_real_ns = time.time_ns
_offset: mmap.mmap | None = None


def is_held() -> bool:
    return _offset is not None


def offset_ms() -> int:
    try:
        return 0 if _offset is None else int(_offset[:])
    except ValueError:  # It is being written.
        return 0


def now_ns() -> int:
    return _real_ns() + offset_ms() * 1_000_000


def now() -> float:
    return now_ns() / 1e9


class _BuiltIn:
    """Unlike a function, it does not become a method in a class that holds it, as `logging.Formatter` does."""

    __name__: str

    def __init__(self, original: Callable[..., Any], instead: Callable[..., Any]) -> None:
        update_wrapper(self, original)
        self._instead = instead

    def __call__(self, *args: Any) -> Any:
        return self._instead(*args)

    def __reduce__(self) -> str:
        return self.__name__


def _move_time() -> None:
    real: Any = type(time)("time")
    vars(real).update(vars(time))

    def at_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    def by_clock(read: Callable[[int], Any], moved: Callable[[], Any]) -> Callable[[int], Any]:
        return lambda clock: moved() if clock == time.CLOCK_REALTIME else read(clock)

    moved: dict[str, Callable[..., Any]] = {
        "time": now,
        "time_ns": now_ns,
        **{name: at_now(getattr(real, name)) for name in ("localtime", "gmtime", "ctime")},
        "asctime": lambda *given: real.asctime(*given or [real.localtime(now())]),
        "strftime": lambda form, *given: real.strftime(form, *given or [real.localtime(now())]),
    }
    if hasattr(time, "clock_gettime"):
        moved["clock_gettime"] = by_clock(real.clock_gettime, now)
        moved["clock_gettime_ns"] = by_clock(real.clock_gettime_ns, now_ns)
    for name, instead in moved.items():
        setattr(time, name, _BuiltIn(getattr(real, name), instead))


def _move_datetime() -> None:
    """The classes themselves are changed. A subclass in their place would break pickles, adapters and C libraries."""

    def moved_now(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(now(), tz)

    def moved_utcnow(cls: Any) -> Any:
        return cls.fromtimestamp(now(), _UTC).replace(tzinfo=None)

    def moved_today(cls: Any) -> Any:
        return cls.fromtimestamp(now())

    for owner, method in ((datetime, moved_now), (datetime, moved_utcnow), (date, moved_today)):
        # Django's migrations and pickle find a method again by these names.
        method.__name__ = name = method.__name__.removeprefix("moved_")
        method.__qualname__, method.__module__ = f"{owner.__name__}.{name}", "datetime"
        gc.get_referents(vars(owner))[0][name] = classmethod(method)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def hold(file: str) -> None:
    global _offset
    with open(file, "rb") as reading:
        _offset = mmap.mmap(reading.fileno(), 0, access=mmap.ACCESS_READ)
    _move_datetime()
    _move_time()
