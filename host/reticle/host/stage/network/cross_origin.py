"""An API allows its front end by the address that it usually has, and on a stage it has another."""

from collections.abc import Mapping
from dataclasses import dataclass

Headers = list[tuple[bytes, bytes]]


def _replaced(headers: Headers, name: bytes, old: str, new: str) -> Headers:
    return [(key, new.encode() if (key.lower(), value) == (name, old.encode()) else value) for key, value in headers]


@dataclass(frozen=True)
class OriginSwap:
    own: str
    usual: str

    def in_request(self, headers: Headers) -> Headers:
        return _replaced(headers, b"origin", self.own, self.usual)

    def in_response(self, headers: Headers) -> Headers:
        return _replaced(headers, b"access-control-allow-origin", self.usual, self.own)


def swap_for(origin: str, asked_port: int, usual_ports: Mapping[int, int]) -> OriginSwap | None:
    """For a request from one of the stage's servers to the usual address of the other. The keys are the usual ports."""
    for usual, own in usual_ports.items():
        if origin == f"http://localhost:{own}" and usual_ports.get(asked_port, own) != own:
            return OriginSwap(origin, f"http://localhost:{usual}")
    return None
