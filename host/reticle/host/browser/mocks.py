"""Canned answers to a driven tab's requests."""

import asyncio
import base64
from functools import partial
from http.client import responses

from reticle._origins import origin_of
from reticle._scripts import ROUTE
from reticle.host.browser.devtools import Session
from reticle.host.browser.network import body_of
from reticle.host.browser.target import Target
from reticle.host.errors import Json
from reticle.host.mocks import Rules, mock_for


def fulfil(session: Session, paused: Json, status: int, headers: dict[str, str], body: str) -> asyncio.Future[Json]:
    head = {"responseCode": status, "responsePhrase": responses.get(status, "Unknown")}
    listed = [{"name": name, "value": value} for name, value in headers.items()]
    content = {"responseHeaders": listed, "body": base64.b64encode(body.encode(errors="replace")).decode()}
    return session.send("Fetch.fulfillRequest", {"requestId": paused["requestId"], **head, **content})


def _permission(url: str, asked: dict[str, str]) -> dict[str, str]:
    """A mock of another origin's API lets the page read it."""
    if asked.get("origin", origin_of(url)) == origin_of(url):
        return {}
    wanted = {"methods": "access-control-request-method", "headers": "access-control-request-headers"}
    allowed = {name: asked[header] for name, header in wanted.items() if header in asked}
    allowed |= {"origin": asked["origin"], "credentials": "true"}
    return {f"access-control-allow-{name}": value for name, value in allowed.items()}


class Mocks:
    def __init__(self, target: Target) -> None:
        self._target = target
        self.rules: Rules = ()
        self.hits = 0
        self.bodies: dict[str, bytes] | None = None
        """By the id of their exchange, once `keep_bodies` has asked for them."""
        target.on_frame_session = self._take
        self._take(target.session)

    def _take(self, session: Session) -> None:
        session.on("Fetch.requestPaused", partial(self._answer, session))
        if self.rules or self.bodies is not None:
            self._switch(session)

    def _switch(self, session: Session) -> asyncio.Future[Json]:
        """What the HTTP cache or a service worker answers is out of the mocks' reach, so both are off meanwhile."""
        session.send("Network.setCacheDisabled", {"cacheDisabled": bool(self.rules)})
        session.send("Fetch.enable" if self.rules or self.bodies is not None else "Fetch.disable")
        return session.send("Network.setBypassServiceWorker", {"bypass": bool(self.rules)})

    async def replace(self, rules: Rules) -> None:
        self.rules, self.hits = rules, 0
        for session in self._target.frame_sessions[1:]:
            self._switch(session)
        await self._switch(self._target.session)

    async def keep_bodies(self) -> None:
        """The browser tells a body with a file in it only of a request that it has paused."""
        self.bodies = {}
        await self.replace(self.rules)

    async def _answer(self, session: Session, paused: Json) -> None:
        request, own = paused["request"], {"requestId": paused["requestId"]}
        url, asked = request["url"], {name.lower(): value for name, value in request["headers"].items()}
        if self.bodies is not None and (body := body_of(request.get("postDataEntries", []))):
            self.bodies.setdefault(paused.get("networkId", ""), body)
        announced = request["method"] == "OPTIONS" and asked.get("access-control-request-method")
        mock = mock_for(self.rules, announced or request["method"], url)
        if not mock or ROUTE in url or "redirectedRequestId" in paused or url.endswith("/favicon.ico"):
            session.send("Fetch.continueRequest", own)
        elif announced:
            fulfil(session, paused, 204, _permission(url, asked), "")
        else:
            self.hits += 1
            await asyncio.sleep(mock.delay_ms / 1000)
            headers = {
                "content-type": mock.content_type,
                "content-length": str(len(mock.text.encode(errors="replace"))),
            }
            if mock.abort:
                session.send("Fetch.failRequest", own | {"errorReason": "Failed"})
            else:
                fulfil(session, paused, mock.status, headers | _permission(url, asked), mock.text)
