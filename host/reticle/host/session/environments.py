"""The environments that a host knows, and which of them serves an address."""

from urllib.parse import urlsplit

from reticle._origins import is_loopback, origin_of
from reticle.host.environment import Environment
from reticle.host.session.own_server import OwnServer


class Environments:
    def __init__(self, own_server: OwnServer) -> None:
        self.own_server = own_server
        self.stages: list[Environment] = []

    def at(self, url: str) -> Environment:
        address = urlsplit(origin_of(url)) if self.stages else None
        if not (address and is_loopback(address.hostname)):
            return self.own_server
        return next((each for each in self.stages if address.port in each.ports), self.own_server)
