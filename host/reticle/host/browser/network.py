"""The requests of a tab, its frames and its workers."""

import base64
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, Protocol

from reticle.host.bounded import remember
from reticle.host.browser.devtools import Session
from reticle.host.errors import Json

ABORTED = "net::ERR_ABORTED"
Stage = Literal["sent", "answered", "ended"]


def _lowered(headers: dict[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def body_of(parts: list[Json]) -> bytes | None:
    return b"".join(base64.b64decode(part.get("bytes", "")) for part in parts) or None


@dataclass(eq=False)
class Exchange:
    """One request and its answer. A redirect begins another."""

    session: Session
    id: str
    method: str
    url: str
    kind: str
    """Such as `document`, `script` or `fetch`."""
    frame: str | None
    loader: str
    headers: dict[str, str]
    sent_parts: list[Json]
    redirected_from: "Exchange | None"
    status: int | None = None
    status_text: str = ""
    answer_headers: dict[str, str] = field(default_factory=dict)
    failure: str | None = None

    @property
    def is_navigation(self) -> bool:
        return self.kind == "document" and self.id == self.loader

    @property
    def is_refused(self) -> bool:
        return (self.status or 0) >= 400

    @property
    def sent_body(self) -> bytes | None:
        return body_of(self.sent_parts)

    async def answer_body(self) -> bytes:
        """Once it has ended, and until the next page comes."""
        answer = await self.session.send("Network.getResponseBody", {"requestId": self.id})
        return base64.b64decode(answer["body"]) if answer["base64Encoded"] else answer["body"].encode(errors="replace")


class Observer(Protocol):
    def __call__(self, stage: Stage, exchange: Exchange, /) -> None: ...


class Network:
    def __init__(self) -> None:
        self.observers: list[Observer] = []
        self._open: dict[str, Exchange] = {}

    def watch(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", partial(self._on_sent, session))
        session.on("Network.responseReceived", self._on_answered)
        session.on("Network.loadingFinished", partial(self._on_ended, session))
        session.on("Network.loadingFailed", partial(self._on_ended, session))
        session.send("Network.enable")

    def _tell(self, stage: Stage, exchange: Exchange) -> None:
        for observer in list(self.observers):
            observer(stage, exchange)

    def _answer(self, exchange: Exchange, response: Json) -> None:
        exchange.status, exchange.status_text = response["status"], response["statusText"]
        exchange.answer_headers = _lowered(response["headers"])
        self._tell("answered", exchange)

    def _end(self, exchange: Exchange, failure: str | None = None) -> None:
        del self._open[exchange.id]
        exchange.failure = failure
        self._tell("ended", exchange)

    def _on_sent(self, session: Session, event: Json) -> None:
        request = event["request"]
        if request["url"].startswith("data:"):
            return
        if earlier := self._open.get(event["requestId"]) if "redirectResponse" in event else None:
            self._answer(earlier, event["redirectResponse"])
            self._end(earlier)
        exchange = Exchange(
            session, event["requestId"], request["method"], request["url"], event.get("type", "other").lower(),
            event.get("frameId"), event["loaderId"], _lowered(request["headers"]), request.get("postDataEntries", []),
            earlier,
        )  # fmt: skip
        remember(self._open, exchange.id, exchange, 10_000)
        self._tell("sent", exchange)

    def _on_answered(self, event: Json) -> None:
        if exchange := self._open.get(event["requestId"]):
            self._answer(exchange, event["response"])

    def _on_ended(self, session: Session, event: Json) -> None:
        if exchange := self._open.get(event["requestId"]):
            exchange.session = session  # A frame's or a worker's own load ends where it has come to run.
            has_failed = "errorText" in event and (exchange.is_navigation or exchange.status != 204)
            self._end(exchange, (event["errorText"] or event.get("blockedReason", "")) if has_failed else None)

    def leave_behind(self, frames: set[str | None], loader: str | None) -> None:
        """The browser may never tell how the requests of a document that has gone ended."""
        for exchange in list(self._open.values()):
            is_coming = loader and exchange.is_navigation and (exchange.id == loader or exchange.status is None)
            if exchange.frame in frames and not is_coming:
                self._end(exchange, ABORTED)
