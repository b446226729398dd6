"""Rewrites the paths and addresses in the app's commands, variables and `.env` files, so that they are the stage's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reticle.host.stage.network.gateway import Gateway
from reticle.host.stage.network.protocols import Protocol
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.resource import Address
from reticle.inject._agent.variables import with_boot

_SCHEMES: dict[str, tuple[Protocol, int]] = {
    "postgres": ("postgres", 5432), "postgresql": ("postgres", 5432), "postgis": ("postgres", 5432),
    "redis": ("redis", 6379), "rediss": ("redis", 6379), "valkey": ("redis", 6379),
    "smtp": ("smtp", 25), "smtps": ("smtps", 465),
}  # fmt: skip
_URL = re.compile(
    rf"\b({'|'.join(_SCHEMES)})(\+\w+)?://([^\s/'\"]*@)?((?:[\w.-]+|\[[\da-f:]+\])(?::\d{{1,5}})?)(?=[/?\s'\"]|$)"
)
_PREFIXES: dict[Protocol, re.Pattern[str]] = {
    "smtp": re.compile(r"(.*_)?(SMTP|E?MAIL(ER)?(_SERVER)?)_"),
    "redis": re.compile(r"(.*_)?REDIS_"),
    "postgres": re.compile(r"PG_?|(.*_)?POSTGRES(QL)?_"),
}
_HOST_ENDINGS = ("HOST", "HOSTNAME", "SERVER")
_LINE = re.compile(r"""^(\ufeff?[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*)("[^"]*"|'[^']*'|[^\s#]*)""", re.MULTILINE)


def variables_in(text: str) -> dict[str, str]:
    """Of a `.env` file, well enough to find addresses."""
    return {found[2]: found[3].strip("'\"") for found in _LINE.finditer(text)}


@dataclass
class Rewriter:
    gateway: Gateway
    trust: Trust
    paths: dict[str, str]
    """By each path of the developer's, the stage's. One that maps to itself is left as it is."""
    moves_ports: bool
    """Without a supervisor, only a changed address leads a program that has no agent to the stage."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """`app.env`, which a `.env` file must not override."""

    def _url(self, found: re.Match[str]) -> str:
        protocol, usual_port = _SCHEMES[found[1]]
        host, _, port = found[4].rpartition(":") if re.search(r":\d+$", found[4]) else (found[4], "", "")
        address = Address.of(urlsplit(f"//{host}").hostname or "", int(port or usual_port))
        instead = self._instead(address, protocol)
        return found[0].removesuffix(found[4]) + str(instead) if instead else found[0]

    def _instead(self, address: Address, protocol: Protocol) -> Address | None:
        if self.trust.has_host(address) or address.port in self.gateway.own_ports:
            return None
        if self.moves_ports:
            return Address("127.0.0.1", self.gateway.port_for(address, protocol))
        # Mail is recorded even where its server's name cannot be looked up.
        is_moved = protocol in ("smtp", "smtps") and not address.is_local
        self.gateway.speaks[Address("localhost", address.port) if is_moved else address] = protocol
        return Address("localhost", address.port) if is_moved else None

    def text(self, text: str) -> str:
        known = "|".join(map(re.escape, sorted(self.paths, key=len, reverse=True)))
        # In `postgresql:///app`, `/app` is no path.
        moved = re.sub(
            rf"(?:(?<=file://)|(?<![\w.-])(?<!://))({known})(?![\w.-])", lambda found: self.paths[found[1]], text
        )
        return _URL.sub(self._url, moved)

    def _hosts_and_ports(self, variables: Mapping[str, str]) -> dict[str, str]:
        changed: dict[str, str] = {}
        for name, port in variables.items():
            prefix = name.removesuffix("PORT") if name.endswith("PORT") and port.isdecimal() else ""
            protocol = next((each for each, sign in _PREFIXES.items() if sign.fullmatch(prefix)), None)
            hosts = [prefix + each for each in _HOST_ENDINGS if prefix + each in variables][:1]
            host = variables[hosts[0]] if hosts else "localhost"
            if protocol and re.fullmatch(r"[\w.-]+", host):
                protocol = "smtps" if (protocol, port) == ("smtp", "465") else protocol
                if instead := self._instead(Address.of(host, int(port)), protocol):
                    changed |= {name: str(instead.port), **dict.fromkeys(hosts, instead.host)}
        return changed

    def variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: self.text(value) for name, value in variables.items()} | self._hosts_and_ports(variables)

    def env_file(self, text: str) -> str:
        text = self.text(text)
        given = variables_in(text)
        changed = self._hosts_and_ports(given) | {name: self.settings[name] for name in given.keys() & self.settings}
        if "PYTHONPATH" in given:
            changed["PYTHONPATH"] = with_boot(changed.get("PYTHONPATH", given["PYTHONPATH"]))

        def line(found: re.Match[str]) -> str:
            if (value := changed.get(found[2])) is None:
                return found[0]
            # `make` would take quotes for a part of the value.
            mark = "" if re.fullmatch(r"[^\s#'\"]*", value) else '"' if "'" in value else "'"
            return f"{found[1]}{mark}{value}{mark}"

        return _LINE.sub(line, text)
