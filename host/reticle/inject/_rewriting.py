"""Rewrites one response as it streams. It does no I/O, so every kind of server shares it."""

import html
import zlib
from collections.abc import Callable

from reticle._scripts import PROLOGUE, ROUTE, build_id, with_worker_tap
from reticle.inject._html import (
    CHARSET_BYTES,
    MAX_HELD_BYTES,
    declared_charset,
    find_place,
    is_binary,
    may_yet_declare_charset,
)
from reticle.inject._http import Headers, Request, header, without
from reticle.inject._policy import PolicyAdditions

REPORT_HEADER = "X-Reticle"
_BODILESS = (204, 205, 206, 304)
_WORKER_START_BYTES = 4096


class Rewriter:
    """The headers are held, with the start of the body, until `is_decided`."""

    def __init__(
        self, request: Request, status: int, headers: Headers, stamp: Callable[[bytes], bytes] | None = None
    ) -> None:
        self.headers = headers
        self._request = request
        self._stamp = stamp
        self._held = self._held_plain = b""
        self._inflater: zlib._Decompress | None = None
        self._is_promised = False
        kind, encoding = header(headers, "content-type").lower(), header(headers, "content-encoding").lower().strip()
        self._is_worker = request.destination == "worker" and "javascript" in kind
        self._names_charset = "charset" in kind
        self._may_be_page = request.destination in ("document", "")
        wanted = self._is_worker or (kind.startswith("text/html") and (self._may_be_page or stamp is not None))
        is_download = header(headers, "content-disposition").lower().startswith("attachment")
        has_body = request.method != "HEAD" and status not in _BODILESS and not header(headers, "location")
        has_body &= not request.is_forwarded
        self.is_decided = not (wanted and has_body) or is_download or bool(header(headers, REPORT_HEADER.lower()))
        self._loosening = PolicyAdditions(f"{request.origin}{request.prefix}{ROUTE}")
        self._loosened = headers if self.is_decided else self._loosening.apply(headers)
        if self.is_decided:
            return
        if self._loosening.obstacle:
            self._decline(self._loosening.obstacle)
        elif encoding in ("gzip", "x-gzip", "deflate"):
            self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        elif encoding not in ("", "identity"):
            self._decline(f"the page is encoded as {encoding}; put Reticle's middleware inside the one that compresses")

    def _decline(self, reason: str | None = None) -> bytes:
        self.is_decided = True
        if self._is_promised:
            return self._held_plain
        self._inflater = None
        if reason and self._may_be_page:
            self.headers = [*self.headers, (REPORT_HEADER, f"not injected: {reason}")]
        return self._held

    def _change_headers(self, length: int | None, is_page: bool) -> None:
        # With no validator, no browser can go on using this body once the middleware is gone.
        kept = without(
            self._loosened if is_page else self.headers, "content-length", "content-encoding", "etag", "last-modified"
        )
        self.headers = kept + ([] if length is None else [("Content-Length", str(length))])
        if is_page:
            self.headers.append((REPORT_HEADER, "; ".join(["injected", *self._loosening.changes])))

    def promise_headers(self) -> None:
        """For a server that must send the headers before it has seen any of the body."""
        if not self.is_decided:
            self._is_promised = True
            self._change_headers(None, self._may_be_page)

    def _tag(self) -> bytes:
        changes = self._loosening.changes
        attributes = {
            "src": f"{self._request.prefix}{ROUTE}bootstrap.js?v={build_id()}",
            "nonce": self._loosening.nonce,
            "data-note": changes and f"the content policy was changed for the probe: {', '.join(changes)}",
        }
        listed = "".join(f' {name}="{html.escape(str(value))}"' for name, value in attributes.items() if value)
        return f"<script{listed}></script>".encode("ascii", "xmlcharrefreplace")

    def _accept(self, start: bytes, is_last: bool, is_page: bool) -> bytes:
        self.is_decided = True
        stated = header(self.headers, "content-length")
        grown = int(stated) + len(start) - len(self._held) if stated.isdecimal() and not self._inflater else None
        if not self._is_promised:
            self._change_headers(len(start) if is_last else grown, is_page)
        return start

    def _decide_worker(self, is_last: bool) -> bytes:
        start = self._held_plain
        opening = PROLOGUE.match(start)
        assert opening
        undecided = not opening[1] and (len(start) < _WORKER_START_BYTES or start.startswith(b"/*", opening.end()))
        if undecided and not is_last and len(start) < MAX_HELD_BYTES:
            return b""
        if start.startswith(b"#!"):
            return self._decline()
        return self._accept(with_worker_tap(start), is_last, is_page=False)

    def _keep_charset(self, start: bytes, growth: int) -> bytes:
        """Repeat a declaration that we push too far: in the header, or else in the markup returned."""
        charset = None if self._names_charset else declared_charset(start)
        if not charset or charset.end + growth <= CHARSET_BYTES:
            return b""
        if self._is_promised:
            return f'<meta charset="{charset.name}">'.encode()
        kind = f"{header(self.headers, 'content-type').rstrip('; ')}; charset={charset.name}"
        self._loosened = [*without(self._loosened, "content-type"), ("Content-Type", kind)]
        return b""

    def _decide_page(self, is_last: bool) -> bytes:
        start = self._held_plain
        if is_binary(start):
            return self._decline("the page is binary or UTF-16")
        place = find_place(start, is_last or len(start) >= MAX_HELD_BYTES)
        if place is None:
            return b""
        is_page = bool(start) and (self._request.destination == "document" or (self._may_be_page and place.is_document))
        if is_page and not (is_last or self._names_charset) and may_yet_declare_charset(start):
            return b""
        stamped = self._stamp(start) if self._stamp else start
        if is_page:
            offset = (find_place(stamped, True) or place).offset
            added = self._keep_charset(start, len(stamped) - len(start) + len(self._tag())) + self._tag()
            return self._accept(stamped[:offset] + added + stamped[offset:], is_last, is_page)
        return self._decline() if stamped == start else self._accept(stamped, is_last, is_page)

    def feed(self, chunk: bytes, is_last: bool = False) -> bytes:
        """What may be sent now."""
        try:
            plain = self._inflater.decompress(chunk) if self._inflater else chunk
        except zlib.error:
            self._held += chunk
            return b"" if self.is_decided else self._decline("the page's compression could not be read")
        if self.is_decided:
            return plain
        self._held, self._held_plain = self._held + chunk, self._held_plain + plain
        return self._decide_worker(is_last) if self._is_worker else self._decide_page(is_last)
