"""What `app.trust` lets out of a stage."""

import re
import socket
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from reticle.host.stage.network.protocols import Protocol
from reticle.host.stage.resource import Address

# A driver's name stands for its protocol, wherever `app.env` has pointed it.
_DRIVERS: dict[Protocol, str] = {
    "MySQL": "mysql pymysql mysqldb mysqlclient mysql.connector mariadb aiomysql asyncmy",
    "MongoDB": "mongodb pymongo",
    "AMQP": "amqp rabbitmq pika aio_pika",
}
_USUAL_PORTS = {"http": 80, "https": 443, "amqp": 5672, "pyamqp": 5672, "mysql": 3306, "mongodb": 27017}
_PATH = re.compile(r"[/~]|\.\.?[/\\]|[A-Za-z]:[/\\]")


class Trust:
    def __init__(self, entries: list[str], project_root: Path) -> None:
        paths = (project_root / Path(each).expanduser() for each in entries if _PATH.match(each))
        self.paths = [str(each.resolve()) for each in paths]
        self._names = {each.lower() for each in entries}
        self._addresses: set[Address] = set()
        """One with no port stands for all of that host's."""
        for entry in (each for each in entries if re.match(r"[\w\[*].*[.:]", each) and not _PATH.match(each)):
            with suppress(ValueError):
                parts = urlsplit(entry if "://" in entry else f"//{entry}")
                address = Address.of(parts.hostname or "", parts.port or _USUAL_PORTS.get(parts.scheme, 0))
                if address != Address("localhost"):
                    self._addresses.add(address)

    def has_name(self, name: str) -> bool:
        return name.lower() in self._names

    def has_protocol(self, protocol: Protocol) -> bool:
        return not self._names.isdisjoint(_DRIVERS.get(protocol, "").split())

    def has_host(self, address: Address) -> bool:
        if not address.port:
            return address.host in self.paths
        return any(
            each.port in (0, address.port)
            and (each.host == address.host or (each.host.startswith("*.") and address.host.endswith(each.host[1:])))
            for each in self._addresses
        )

    @cached_property
    def _resolved(self) -> set[Address]:
        found: set[Address] = set()
        for each in (each for each in self._addresses if not each.is_local and "*" not in each.host):
            with suppress(OSError, UnicodeError):
                found |= {Address.of(str(info[4][0]), each.port) for info in socket.getaddrinfo(each.host, None)}
        return found

    def has_address(self, address: Address) -> bool:
        """By its number too, which is all that the kernel knows. It may look names up, so call it in a thread."""
        if self.has_host(address) or address.is_local:
            return self.has_host(address)
        return not self._resolved.isdisjoint({address, Address(address.host)})
