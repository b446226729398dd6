"""Answers the system calls that seccomp holds.

A connection is led to the stage's own service. A write outside the stage's folders is reported, and fails.
"""

import errno
import os
import struct
from _socket import AF_INET, AF_INET6, AF_UNIX, IPPROTO_TCP, TCP_NODELAY, inet_ntop, socket
from contextlib import closing

from reticle.host.stage.fence.seccomp import Call, Listener
from reticle.inject._agent import control

_CURRENT_FOLDER, _NO_FOLLOW = -100, 0x100
_MAX_PATH = 4096
# By name, each path that it changes: the argument with its folder, the one with the path, and whether a link at its
# end is followed. With no path, it is the descriptor's own file.
_FILE, _ENTRY, _FILE_AT, _ENTRY_AT, _OPEN = (
    (None, 0, True),
    (None, 0, False),
    (0, 1, True),
    (0, 1, False),
    (0, None, True),
)
_CHANGES: dict[str, list[tuple[int | None, int | None, bool]]] = {
    **{name: [_FILE] for name in "open creat truncate chmod chown utime utimes setxattr removexattr".split()},
    **{name: [_ENTRY] for name in "mkdir rmdir unlink lchown lsetxattr lremovexattr".split()},
    **{name: [_FILE_AT] for name in "openat fchmodat fchmodat2 fchownat futimesat utimensat".split()},
    **{name: [_ENTRY_AT] for name in "mkdirat unlinkat".split()},
    **{name: [_OPEN] for name in "fchmod fchown fsetxattr fremovexattr".split()},
    **{name: [_ENTRY_AT, (2, 3, False)] for name in "renameat renameat2 linkat".split()},
    **{name: [_ENTRY, (None, 1, False)] for name in "rename link".split()},
    "symlink": [(None, 1, False)],
    "symlinkat": [(1, 2, False)],
}
_FLAGS_ARGUMENT = {"fchmodat2": 3, "fchownat": 4, "utimensat": 3}
_OPENS = ("open", "openat", "creat")
_OWN_PROCESS = ("/proc/self/", "/proc/thread-self/", "/dev/fd/", "/dev/stdout", "/dev/stderr")
"""These mean something else to the supervisor than to the caller."""


def _read(pid: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)


def _descriptor(argument: int) -> int:
    return int(struct.unpack("=i", struct.pack("=I", argument & 0xFFFFFFFF))[0])


def _absolute(pid: int, path: str, folder: int = _CURRENT_FOLDER) -> str:
    if path.startswith("/"):
        return path
    base = os.readlink(f"/proc/{pid}/cwd" if folder == _CURRENT_FOLDER else f"/proc/{pid}/fd/{folder}")
    return f"{base}/{path}" if path else base


def _real(path: str, *, follows_link: bool) -> str:
    """The kernel resolves a path in a fraction of the time that `realpath` takes."""
    try:
        place = os.open(path, os.O_PATH | (0 if follows_link else os.O_NOFOLLOW))
    except OSError:
        parent, name = os.path.split(path.rstrip("/") or "/")
        if os.path.islink(path):
            return os.path.realpath(path)
        return os.path.normpath(os.path.join(_real(parent, follows_link=True), name))
    try:
        return os.readlink(f"/proc/self/fd/{place}")
    finally:
        os.close(place)


def _fails_by_itself(call: Call, path: str) -> bool:
    """`mkdir -p` and `rm -f` need the kernel's own error."""
    if call.name.startswith("mkdir"):
        return os.path.lexists(path)
    return call.name.startswith(("unlink", "rmdir")) and not os.path.lexists(path)


def _require_writable(call: Call) -> None:
    assert control.setup
    for folder_at, path_at, follows_link in _CHANGES[call.name]:
        address = 0 if path_at is None else call.arguments[path_at]
        given = os.fsdecode(_read(call.pid, address, _MAX_PATH).partition(b"\0")[0]) if address else ""
        folder = _CURRENT_FOLDER if folder_at is None else _descriptor(call.arguments[folder_at])
        path = _absolute(call.pid, given, folder)
        if not path.startswith("/") or (call.name in _OPENS and path.startswith(_OWN_PROCESS)):
            continue  # A pipe or the like; Landlock judges what the others lead to.
        if call.name in _FLAGS_ARGUMENT and call.arguments[_FLAGS_ARGUMENT[call.name]] & _NO_FOLLOW:
            follows_link = False
        real = _real(path.replace("/proc/self/", f"/proc/{call.pid}/", 1), follows_link=follows_link)
        if not control.is_within(real, control.setup["writable"]) and not _fails_by_itself(call, path):
            control.require_writable(path, real)


def answer_write(listener: Listener, call: Call) -> None:
    try:
        _require_writable(call)
    except control.RefusedError:
        return listener.end(call, errno.EACCES)
    except OSError as error:  # Its path cannot be read. Landlock covers an open, and not a file's mode or times.
        if call.name not in _OPENS:
            return listener.end(call, errno.EBADF if error.errno == errno.ENOENT else errno.EACCES)
    return listener.let_through(call)


def _destination(call: Call) -> tuple[str, int] | None:
    """None for what is no stream to a server, such as a look-up of a name."""
    address = _read(call.pid, call.arguments[1], min(call.arguments[2], 128))
    family, port = struct.unpack_from("=H", address)[0], int.from_bytes(address[2:4], "big")
    protocol = os.getxattr(f"/proc/{call.pid}/fd/{_descriptor(call.arguments[0])}", "system.sockprotoname")
    if family == AF_UNIX:
        if address[2:3] == b"\0":
            return "@" + os.fsdecode(address[3:].rstrip(b"\0")), 0
        return os.path.realpath(_absolute(call.pid, os.fsdecode(address[2:].partition(b"\0")[0]))), 0
    if family not in (AF_INET, AF_INET6) or protocol.startswith((b"UDP", b"PING", b"RAW")):
        return None
    return inet_ntop(family, address[4:8] if family == AF_INET else address[8:24]), port


def _connect_instead(listener: Listener, call: Call, port: int) -> None:
    """A socket that the supervisor has connected takes the place of the caller's."""
    theirs = _descriptor(call.arguments[0])
    with open(f"/proc/{call.pid}/fdinfo/{theirs}") as facts:
        flags = next(int(line.split()[1], 8) for line in facts if line.startswith("flags:"))
    with closing(socket()) as line:
        line.connect(("127.0.0.1", port))
        line.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
        line.setblocking(not flags & os.O_NONBLOCK)
        listener.replace_descriptor(call, theirs, line.fileno(), flags & os.O_CLOEXEC)
    listener.end(call)


def answer_connect(listener: Listener, call: Call) -> None:
    assert control.setup
    try:
        destination = _destination(call)
        if destination is None or destination == ("127.0.0.1", control.setup["port"]):
            return listener.let_through(call)
        port = control.ask({"kind": "connecting", "host": destination[0], "port": destination[1]}).get("port")
        return _connect_instead(listener, call, port) if port else listener.let_through(call)
    except (OSError, ValueError, struct.error):
        return listener.end(call, errno.ECONNREFUSED)
