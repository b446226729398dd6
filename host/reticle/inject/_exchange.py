"""One of the app's requests as the middleware follows it: its evidence, and its rewritten response."""

from collections.abc import Iterator
from contextlib import contextmanager

from reticle.inject._evidence import hooks
from reticle.inject._evidence.record import CURRENT, Record
from reticle.inject._evidence.stamping import RENDERS, Renders
from reticle.inject._http import Headers, Request
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

FOLLOWED = "reticle.followed"
"""Set in the request's environ or scope, so that a second middleware stands aside."""


def hidden_headers(request: Request) -> tuple[str, ...]:
    """Kept from the app, so that what we rewrite comes whole and plain, and never from a stale cache."""
    rewritten = request.destination in ("document", "worker") and request.method == "GET"
    return ("accept-encoding", "if-none-match", "if-modified-since") if rewritten else ()


class Exchange:
    def __init__(self, site: Site, request: Request) -> None:
        self.request = request
        self.record = Record(site.project, request) if site.has_host else None
        # A page may outlive the wait for a host. A fragment is left alone until one is there.
        self._renders = Renders(site.project) if self.record or request.destination in ("document", "") else None
        hooks.install(self.record)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The app's code runs in here."""
        before = CURRENT.get(), RENDERS.get()
        CURRENT.set(self.record)
        RENDERS.set(self._renders)
        try:
            yield
        except Exception as error:
            if self.record:
                self.record.raised(error)
            raise
        finally:
            CURRENT.set(before[0])
            RENDERS.set(before[1])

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
            self.record.end(self._renders.templates if self._renders else [])
