"""seccomp: the kernel holds each `connect` and each write to a path until a supervisor has answered.

With the supervisor gone, those calls fail.
"""

import ctypes
import errno
import fcntl
import os
import struct
from collections import namedtuple
from contextlib import suppress

from reticle.host.stage.fence.landlock import system_call

Call = namedtuple("Call", "id pid name arguments")

# By name: the number on x86-64, and on ARM64.
_NUMBERS = {
    "connect": (42, 203), "open": (2, None), "openat": (257, 56), "creat": (85, None), "truncate": (76, 45),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276), "mkdir": (83, None), "mkdirat": (258, 34),
    "rmdir": (84, None), "link": (86, None), "linkat": (265, 37), "unlink": (87, None), "unlinkat": (263, 35),
    "symlink": (88, None), "symlinkat": (266, 36), "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "fchmodat2": (452, 452), "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "removexattr": (197, 14),
    "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269),
    "io_uring_setup": (425, 425), "setxattrat": (463, 463), "removexattrat": (466, 466), "file_setattr": (469, 469),
}  # fmt: skip
# By machine: its column above, its audit id, and the number of `seccomp`.
_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
_FAST_OPEN = 0x20000000
"""Connects without `connect`."""
_ALLOW, _NOTIFY, _UNSUPPORTED = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.ENOSYS
# By name: an argument, the bits of it that matter, and what becomes of the call if one is set.
_BY_FLAGS = {
    "open": (1, _WRITING, _NOTIFY), "openat": (2, _WRITING, _NOTIFY), "sendto": (3, _FAST_OPEN, _UNSUPPORTED),
    "sendmsg": (2, _FAST_OPEN, _UNSUPPORTED), "sendmmsg": (3, _FAST_OPEN, _UNSUPPORTED),
}  # fmt: skip
_WAYS_ROUND = ("io_uring_setup", "setxattrat", "removexattrat", "file_setattr")
"""Programs do without these, since older kernels lack them."""
_LOAD, _IF_EQUAL, _IF_ANY_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_X32 = 0x40000000
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_CONTINUE = _REPLACE = _WAKE_AT_ONCE = 1


def _machine() -> tuple[dict[int, str], int, int]:
    if os.uname().machine not in _MACHINES or struct.calcsize("P") != 8:
        raise OSError(f"it does not know the system calls of {os.uname().machine}")
    column, audit_id, seccomp = _MACHINES[os.uname().machine]
    return {number: name for name, both in _NUMBERS.items() if (number := both[column])}, audit_id, seccomp


def _program(names: dict[int, str], audit_id: int) -> bytes:
    """Classic BPF. A line is an operation, the lines to skip if it holds and if not, and an operand."""
    lines = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, audit_id), (_RETURN, 0, 0, _UNSUPPORTED)]
    lines += [(_LOAD, 0, 0, 0), (_IF_ANY_SET, 0, 1, _X32), (_RETURN, 0, 0, _UNSUPPORTED)]
    for number, name in names.items():
        if name in _BY_FLAGS:
            argument, bits, outcome = _BY_FLAGS[name]
            rule = [(_LOAD, 0, 0, 16 + 8 * argument), (_IF_ANY_SET, 0, 1, bits), (_RETURN, 0, 0, outcome)]
            rule.append((_RETURN, 0, 0, _ALLOW))
        else:
            rule = [(_RETURN, 0, 0, _UNSUPPORTED if name in _WAYS_ROUND else _NOTIFY)]
        lines += [(_IF_EQUAL, 0, len(rule), number), *rule]
    return b"".join(struct.pack("=HBBI", *line) for line in [*lines, (_RETURN, 0, 0, _ALLOW)])


def hold_calls() -> int:
    """Of this process, and all that it starts. Returns the descriptor for a `Listener`."""
    names, audit_id, seccomp = _machine()
    code = ctypes.create_string_buffer(program := _program(names, audit_id))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    return system_call(seccomp, _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, header)


class Listener:
    """Each method raises OSError if the caller has ended meanwhile."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._names = _machine()[0]
        with suppress(OSError):  # Before Linux 6.6 each answer only takes longer.
            fcntl.ioctl(descriptor, _SET_FLAGS, _WAKE_AT_ONCE)

    def receive(self) -> Call:
        fcntl.ioctl(self._descriptor, _RECEIVE, notice := bytearray(80))
        call_id, pid, _, number, _, _, *arguments = struct.unpack("=QIIiIQ6Q", notice)
        return Call(call_id, pid, self._names[number], arguments)

    def _answer(self, call: Call, error: int, flags: int) -> None:
        fcntl.ioctl(self._descriptor, _SEND, bytearray(struct.pack("=QqiI", call.id, 0, -error, flags)))

    def let_through(self, call: Call) -> None:
        self._answer(call, 0, _CONTINUE)

    def end(self, call: Call, error: int = 0) -> None:
        """The kernel does not carry it out."""
        self._answer(call, error, 0)

    def replace_descriptor(self, call: Call, theirs: int, ours: int, flags: int) -> None:
        request = struct.pack("=QIIII", call.id, _REPLACE, ours, theirs, flags)
        fcntl.ioctl(self._descriptor, _ADD_DESCRIPTOR, bytearray(request))
