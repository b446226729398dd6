"""What all of a stage's data has in common, be it files, a database or a queue."""

from dataclasses import dataclass
from typing import Protocol

from reticle._origins import is_loopback


@dataclass(frozen=True)
class Address:
    """Where the app meant to connect. With no port, `host` is the path of a Unix socket."""

    host: str
    port: int = 0

    @classmethod
    def of(cls, host: str, port: int) -> "Address":
        """All the names of this machine give one address."""
        return cls("localhost" if is_loopback(host) or host in ("", "0.0.0.0", "::") else host.lower(), port)

    @property
    def is_local(self) -> bool:
        return not self.port or self.host == "localhost"

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else self.host


class Resource(Protocol):
    async def settle(self) -> None:
        """What it holds now is its base, from which each flow starts."""

    async def save(self) -> object:
        """What it holds now, for `restore`. None if that cannot be kept."""

    async def restore(self, state: object) -> bool:
        """To its base, if `state` is None. False if only a new copy will do."""

    async def drop(self) -> None:
        """Throws away all that it holds. It may be used again afterwards."""
