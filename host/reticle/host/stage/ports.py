"""The ports that a stage's commands listen on."""

import random
import socket
from contextlib import suppress
from itertools import chain, cycle, islice

from reticle.host.errors import ToolError

_PORTS = range(20000, 32768)
"""Below those that systems hand out by themselves, since a stage's port is unbound while its app starts or restarts."""
_FIRST = random.SystemRandom().randrange(len(_PORTS))
_turns = cycle(chain(_PORTS[_FIRST:], _PORTS[:_FIRST]))


def listening_at(port: int) -> str | None:
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), 1):
            return host
    return None


def _is_free(port: int) -> bool:
    """Without SO_REUSEADDR, with which some systems let it share a port."""
    with suppress(OSError), socket.socket() as trial:
        trial.bind(("127.0.0.1", port))
        return True
    return False


def free_ports(count: int) -> list[int]:
    """They come in turn, so no two of this host's stages get the same."""
    ports = list(islice(filter(_is_free, islice(_turns, len(_PORTS))), count))
    if len(ports) < count:
        problem = f"No port from {_PORTS[0]} to {_PORTS[-1]} is free on 127.0.0.1."
        raise ToolError("stage_failed", problem, "Allow Reticle to listen there.")
    return ports
