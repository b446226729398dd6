"""The least change to a content policy that lets the bootstrap and its worker load."""

import os
import re
from dataclasses import dataclass, field

from reticle.inject._http import Headers

_POLICY_HEADERS = ("content-security-policy", "content-security-policy-report-only")
_NONCE = re.compile(r"'nonce-([\w+/=-]+)'")
_FOR_SCRIPTS = ("script-src-elem", "script-src", "default-src")
_FOR_WORKERS = ("worker-src", "child-src", "script-src", "default-src")
Policy = dict[str, list[str]]


def _parse(text: str) -> Policy:
    policy: Policy = {}
    for name, *sources in filter(None, map(str.split, text.split(";"))):
        policy.setdefault(name.lower(), sources)
    return policy


@dataclass
class PolicyAdditions:
    base_url: str
    nonce: str | None = None
    changes: list[str] = field(default_factory=list)
    obstacle: str | None = None

    def _add(self, policy: Policy, directive: str, inherited: list[str], source: str) -> None:
        policy[directive] = [*(each for each in inherited if each.lower() != "'none'"), source]
        self.changes.append(f"{directive} allows {'a nonce' if source.startswith(chr(39) + 'nonce') else source}")

    def _source(self, name: str) -> str:
        return "'self'" if "[" in self.base_url else self.base_url + name  # A policy cannot name an IPv6 address.

    def _allow_worker(self, policy: Policy) -> None:
        sources = next((policy[name] for name in _FOR_WORKERS if name in policy), ["*"])
        if not {"*", "'self'", "'strict-dynamic'"} & set(map(str.lower, sources)):
            inherited = [each for each in sources if not each.startswith(("'nonce-", "'sha", "'unsafe-", "'wasm-"))]
            self._add(policy, "worker-src", inherited, self._source("worker.js"))

    def _allow_script(self, policy: Policy) -> None:
        name = next((name for name in _FOR_SCRIPTS if name in policy), None)
        if name is None:
            return
        nonces, keywords = _NONCE.findall(" ".join(policy[name])), set(map(str.lower, policy[name]))
        self.nonce = self.nonce or next(iter(nonces), None)
        if self.nonce in nonces or ({"*", "'self'"} & keywords and "'strict-dynamic'" not in keywords):
            return
        # A new nonce would switch off 'unsafe-inline', so it is the last resort.
        if "'strict-dynamic'" in keywords:
            self.nonce = self.nonce or os.urandom(16).hex()
        source = f"'nonce-{self.nonce}'" if "'strict-dynamic'" in keywords else self._source("bootstrap.js")
        self._add(policy, "script-src" if name == "default-src" else name, policy[name], source)

    def _loosen(self, text: str) -> str:
        policy, before = _parse(text), len(self.changes)
        if "sandbox" in policy and not {"allow-scripts", "allow-same-origin"} <= set(policy["sandbox"]):
            self.obstacle = "the content policy's sandbox directive forbids the probe"
        self._allow_worker(policy)
        self._allow_script(policy)
        if not {"*", "reticle"} & set(policy.get("trusted-types", ["*"])):
            self._add(policy, "trusted-types", policy["trusted-types"], "reticle")
        return (
            text if len(self.changes) == before else "; ".join(" ".join([name, *each]) for name, each in policy.items())
        )

    def apply(self, headers: Headers) -> Headers:
        """A policy in a <meta> needs no change: our script comes before it."""
        return [
            (name, ",".join(map(self._loosen, value.split(","))) if name.lower() in _POLICY_HEADERS else value)
            for name, value in headers
        ]
