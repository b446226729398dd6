"""Which local addresses lead to the stage: its own, and those that the app has when the developer starts it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from reticle.host.stage.resource import Address

_USUAL_PORTS = {
    r"runserver|uvicorn|gunicorn|hypercorn|daphne|fastapi": 8000, r"\bflask\b": 5000, r"\bvite\b": 5173,
    r"\b(next|nuxt|rails)\b": 3000, r"\bstreamlit\b": 8501,
}  # fmt: skip
_PORT_VARIABLE = re.compile(r"((APP|WEB|HTTP|SERVER|FLASK_RUN|UVICORN)_)?PORT")
_COMMON_WORDS = re.compile(
    r"-.*|\W*|(python|pypy)[\d.]*|node|npx|uv|poetry|run|exec|cd|env|sh|.*[{=:]\w*port.*|[\d.:]+"
)


def _telling_words(words: list[str]) -> set[str]:
    return {name for word in words if not _COMMON_WORDS.fullmatch(name := Path(word).name)}


def _listens_at(process: psutil.Process, address: Address) -> bool:
    with suppress(psutil.Error):
        sockets = getattr(process, "net_connections", process.connections)("tcp" if address.port else "unix")
        if not address.port:
            return any(each.laddr == address.host for each in sockets)
        return any(each.status == psutil.CONN_LISTEN and each.laddr.port == address.port for each in sockets)
    return False


@dataclass
class OwnAddresses:
    commands: dict[int, str]
    """By the port that each serves."""
    original: Path
    processes: Callable[[], list[psutil.Process]]
    usual: dict[int, int] = field(default_factory=dict)
    """By the port that the app would have had, the stage's."""
    _listeners: dict[Address, psutil.Process] = field(default_factory=dict)
    _foreign: set[Address] = field(default_factory=set)

    def learn_usual_ports(self, variables: Mapping[str, str]) -> None:
        served = [(own, command) for own, command in self.commands.items() if command]
        self.usual = {
            port: own for own, command in served for sign, port in _USUAL_PORTS.items() if re.search(sign, command)
        }
        given = (
            int(value) for name, value in variables.items() if _PORT_VARIABLE.fullmatch(name) and value.isdecimal()
        )
        self.usual |= dict.fromkeys(given, next(iter(self.commands)))
        self._listeners, self._foreign = {}, set()

    def _twin_of_listener(self, address: Address) -> int | None:
        """The stage's port, if the developer runs the same command there."""
        for process in psutil.process_iter(["cwd", "cmdline"]):
            if (
                (cwd := process.info["cwd"])
                and Path(cwd).is_relative_to(self.original)
                and _listens_at(process, address)
            ):
                theirs = _telling_words(process.info["cmdline"] or [])
                shared = {port: len(theirs & _telling_words(each.split())) for port, each in self.commands.items()}
                return max(shared, key=shared.__getitem__) if any(shared.values()) else None
        return None

    def is_known_as_foreign(self, address: Address) -> bool:
        return address in self._foreign

    def look_up(self, address: Address) -> Address | None:
        """For a local address at which something listens. It reads the table of processes, so call it in a thread."""
        known = self._listeners.get(address)
        if known and known.is_running() and _listens_at(known, address):
            return address
        if listener := next((each for each in self.processes() if _listens_at(each, address)), None):
            self._listeners[address] = listener
            return address
        if address.port and (twin := self._twin_of_listener(address)):
            self.usual[address.port] = twin
            return Address("localhost", twin)
        self._foreign.add(address)
        return None
