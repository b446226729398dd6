"""The host's end of one probe's socket."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.messages import Reply

ANSWER_SECONDS = 15


class DocumentGone(ToolError):
    def __init__(self) -> None:
        super().__init__("document_gone", "The page went away during the call.", "Look at the page, then try again.")


class ProbeLink:
    def __init__(self, send: Callable[[str], Awaitable[None]]) -> None:
        self._send = send
        self._waiting: dict[int, tuple[str, asyncio.Future[Reply]]] = {}
        self._sent = 0
        self.closed = False

    async def command(self, document: str, name: str, args: Json) -> Any:
        """Sent once. Whatever fails, it is the caller's choice to ask again."""
        if self.closed:
            raise DocumentGone
        self._sent += 1
        number = self._sent
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[number] = (document, answer)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._send(
                    json.dumps({"kind": "command", "id": number, "document": document, "name": name, "args": args})
                )
                reply = await answer
        except TimeoutError:
            raise ToolError(
                "page_unresponsive",
                f"The page did not answer within {ANSWER_SECONDS} s.",
                "It may be in an endless loop, in a debugger or behind a dialog. Reload it with reticle_navigate.",
            ) from None
        finally:
            del self._waiting[number]
        if reply.error is None:
            return reply.result
        if reply.error.code == "document_gone":
            raise DocumentGone
        raise ToolError(reply.error.code, reply.error.message, reply.error.recovery, **reply.error.details)

    def deliver(self, reply: Reply) -> None:
        if reply.id in self._waiting and not self._waiting[reply.id][1].done():
            self._waiting[reply.id][1].set_result(reply)

    def abandon(self, document: str | None = None) -> None:
        for asked, answer in self._waiting.values():
            if document in (None, asked) and not answer.done():
                answer.set_exception(DocumentGone())
