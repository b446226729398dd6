"""Landlock: a process, and all that it starts, can write only beneath the given paths."""

import ctypes
import os
import struct
from contextlib import suppress

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_SET_NO_NEW_PRIVILEGES = 38
_WRITE_FILE, _REMOVE_AND_MAKE, _MOVE, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_SIGNALS = 1 << 1
_libc = ctypes.CDLL(None, use_errno=True)


def system_call(number: int, *arguments: int | bytes | None) -> int:
    passed = (ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments))
    if (result := int(_libc.syscall(*passed))) < 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
    return result


def restrict_writes(writable: list[str]) -> None:
    """Raises OSError where the kernel cannot."""
    version = system_call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 2:  # The first forbids every move from one folder to another.
        raise OSError("it needs Linux 5.19 or newer")
    of_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    of_folders = of_files | _REMOVE_AND_MAKE | _MOVE
    # With signals kept inside too, a `pkill` in a seed cannot end the developer's own server.
    handled = struct.pack("=QQQ", of_folders, 0, _SIGNALS if version >= 6 else 0)
    ruleset = system_call(_CREATE_RULESET, handled, len(handled), 0)
    for path in writable:
        with suppress(FileNotFoundError):
            place = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", of_folders if os.path.isdir(path) else of_files, place)
            system_call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
            os.close(place)
    _libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    system_call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
