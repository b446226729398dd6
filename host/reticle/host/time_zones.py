"""This machine's time zone, by a name that other machines and browsers know."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

ZONE_NAME = r"^[A-Za-z][\w+-]*(/[\w+-]+)*$"


def local_zone(environ: Mapping[str, str]) -> str:
    linked = os.path.realpath("/etc/localtime").rpartition("zoneinfo/")[2]
    for name in (environ.get("TZ", "").lstrip(":"), linked):
        with suppress(KeyError, ValueError, OSError):
            if re.match(ZONE_NAME, name):
                return ZoneInfo(name).key
    hours = round((datetime.now().astimezone().utcoffset() or timedelta()) / timedelta(hours=1))
    return f"Etc/GMT{-hours:+d}" if hours else "UTC"


def offset_in(zone: str) -> tzinfo:
    """The zone's distance from UTC now. That of this machine, where it has no list of zones."""
    with suppress(KeyError, ValueError, OSError):
        return timezone(datetime.now(ZoneInfo(zone)).utcoffset() or timedelta())
    return timezone(datetime.now().astimezone().utcoffset() or timedelta())
