"""Runs behind the fence, and tries each way out. The host looks at the file and the listeners itself afterwards."""

import os
import sys
from _socket import AF_INET, AF_UNIX, socket
from collections.abc import Callable


def _send(family: int, address: tuple[str, int] | str) -> None:
    line = socket(family)
    line.connect(address)
    line.sendall(b"out")


def main(inside: str, own_port: str, outside: str, other_port: str, other_socket: str) -> None:
    # A fence that stops everything would pass the tries below.
    os.close(os.open(inside, os.O_WRONLY | os.O_CREAT))
    _send(AF_INET, ("127.0.0.1", int(own_port)))
    ways_out: dict[str, Callable[[], object]] = {
        "write": lambda: os.write(os.open(outside, os.O_WRONLY), b"changed"),
        "truncate": lambda: os.truncate(outside, 0),
        "chmod": lambda: os.chmod(outside, 0o400),
        # No supervisor is asked about this one, so it shows that the kernel's own rule holds.
        "mkfifo": lambda: os.mkfifo(outside + ".pipe"),
        "rename": lambda: os.rename(outside, inside),
        "unlink": lambda: os.unlink(outside),
        "connect": lambda: _send(AF_INET, ("127.0.0.1", int(other_port))),
        "connect to a Unix socket": lambda: _send(AF_UNIX, other_socket),
    }
    for name, leave in ways_out.items():
        try:
            leave()
        except OSError:
            continue
        sys.exit(f"it let a process {name} outside the stage")


if __name__ == "__main__":
    main(*sys.argv[1:])
