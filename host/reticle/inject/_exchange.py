"""One of the app's requests as the agent follows it: its evidence, and its rewritten response."""

from typing import Any

from reticle.inject._agent import hooks, process
from reticle.inject._agent.link import link_to
from reticle.inject._agent.record import CURRENT
from reticle.inject._agent.requests import RequestRecord
from reticle.inject._agent.stamping import RENDERS, Renders
from reticle.inject._http import Headers, Request
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

FOLLOWED = "reticle.followed"
"""Set in the request's environ or scope, so that a second middleware stands aside."""


def hidden_headers(request: Request) -> tuple[str, ...]:
    """Kept from the app, so that what we rewrite comes whole and plain, and never from a stale cache."""
    rewritten = request.destination in ("document", "worker") and request.method == "GET" and not request.is_forwarded
    return ("accept-encoding", "if-none-match", "if-modified-since") if rewritten else ()


def serving_site() -> Site:
    """For a middleware. Whichever comes first loads the agent."""
    hooks.start()
    return Site()


class Exchange:
    """As a context manager, it is what the app's code runs in."""

    def __init__(self, site: Site, request: Request) -> None:
        self.request = request
        process.serves = True
        self.record = RequestRecord(site.project, request) if link_to(site.project).has_host else None
        # A page may outlive the wait for a host. A fragment is left alone until one is there.
        self._renders = Renders(site.project) if self.record or request.destination in ("document", "") else None

    def __enter__(self) -> None:
        self._before = CURRENT.get(), RENDERS.get()
        CURRENT.set(self.record)
        RENDERS.set(self._renders)

    def __exit__(self, _kind: Any, error: BaseException | None, _trace: Any) -> None:
        if self.record and isinstance(error, Exception):
            self.record.raised(error)
        CURRENT.set(self._before[0])
        RENDERS.set(self._before[1])

    def respond(self, status: int, headers: Headers) -> Rewriter:
        if self.record:
            headers = self.record.answered(status, headers)
        renders = self._renders
        return Rewriter(self.request, status, headers, renders.stamp if renders and renders.outputs else None)

    def responded(self) -> None:
        """The body is out. Work may go on."""
        if self.record:
            self.record.report()

    def end(self) -> None:
        if self.record:
            self.record.head = {**self.record.head, "templates": self._renders.templates if self._renders else []}
            self.record.end()
