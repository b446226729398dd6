"""What becomes of the app's outbound calls on a stage."""

import asyncio
import re
import secrets
from typing import Any
from urllib.parse import urlsplit

from reticle._origins import is_loopback
from reticle.host.bounded import remember
from reticle.host.environment import OutboundCalls
from reticle.host.mocks import Mock, mock_for

_MAIL_SERVICE = re.compile(
    r"(.*\.)?(sendgrid\.com|mailgun\.net|postmarkapp\.com|resend\.com|brevo\.com|sendinblue\.com|sparkpost\.com"
    r"|mandrillapp\.com|mailjet\.com|mailersend\.com|mailtrap\.io|smtp2go\.com)|email\.[\w-]+\.amazonaws\.com"
)
_ACCEPTED = Mock(url_contains="/", status=202, body={"id": "stage", "MessageId": "stage"})
_CUT_OFF = Mock(url_contains="/", abort=True)


class Calls(OutboundCalls):
    def __init__(self) -> None:
        super().__init__()
        self._answers: dict[str, Mock] = {}
        self._server: Any = None
        self._port = 0
        self._starting = asyncio.Lock()

    async def _answer(self, request: Any) -> Any:
        from aiohttp import web

        mock = self._answers.get(request.path[1:], _CUT_OFF)
        await request.release()
        await asyncio.sleep(mock.delay_ms / 1000)
        if mock.abort:
            request.transport.abort()
        return web.Response(status=mock.status, body=mock.text.encode(), headers={"Content-Type": mock.content_type})

    async def _address_of(self, mock: Mock) -> str:
        async with self._starting:
            if not self._server:
                from aiohttp import web

                self._server = web.ServerRunner(web.Server(self._answer, access_log=None), shutdown_timeout=0.1)
                await self._server.setup()
                await web.TCPSite(self._server, "127.0.0.1", 0).start()
                self._port = self._server.addresses[0][1]
        remember(self._answers, name := secrets.token_hex(12), mock)
        return f"http://127.0.0.1:{self._port}/{name}"

    async def instead_of(self, method: str, url: str) -> str:
        """Empty if the call may go where it meant to."""
        host = urlsplit(url).hostname or ""
        if mock := mock_for(self.rules, method, url):
            self.hits += 1
        elif _MAIL_SERVICE.fullmatch(host) and method != "GET":
            mock = _ACCEPTED
        elif not is_loopback(host) and method not in ("GET", "HEAD"):
            mock = _CUT_OFF
            self.stopped.append(f"{method} {url.partition('?')[0]}")
        return await self._address_of(mock) if mock else ""

    async def close(self) -> None:
        if self._server:
            await self._server.cleanup()
