"""The host's end of one probe's socket."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake
from pydantic_core import to_jsonable_python

from reticle.host.errors import ToolError
from reticle.host.protocol.commands import Command, result_of
from reticle.host.protocol.model import first_mistake
from reticle.host.protocol.probe import Order, Reply

R = TypeVar("R")
ANSWER_SECONDS = 15


class DocumentGone(ToolError):
    def __init__(self) -> None:
        super().__init__("document_gone", "The page went away during the call.", "Look at the page, then try again.")


def probe_failed(why: str) -> ToolError:
    return ToolError(
        "probe_failed", f"The probe's answer did not parse ({why}).", "Reload the page. If it recurs, report it."
    )


@cache
def _parser(command: type) -> TypeAdapter[Any]:
    return TypeAdapter(result_of(command))


def legible_field(text: str | bytes, name: str, kind: type) -> Any:
    """What can still be made out of a message that did not parse."""
    try:
        value = dict(json.loads(text)).get(name)
    except (ValueError, TypeError, RecursionError):
        return None
    return value if isinstance(value, kind) else None


class ProbeLink:
    def __init__(self, send: Callable[[str], Awaitable[None]]) -> None:
        self._send = send
        self._waiting: dict[int, tuple[str, asyncio.Future[Reply]]] = {}
        self._sent = 0

    async def command(self, document: str, command: Command[R]) -> R:
        """Sent once. Whatever fails, it is the caller's choice to ask again."""
        self._sent += 1
        number = self._sent
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[number] = (document, answer)
        kind: type = type(command)
        name, args = to_snake(kind.__name__), to_jsonable_python(vars(command), by_alias=True)
        order = Order(kind="command", id=number, document=document, name=name, args=args)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._send(json.dumps(order.to_json()))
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
            try:
                result: R = _parser(kind).validate_python(reply.result)
            except ValidationError as error:
                raise probe_failed(first_mistake(error)) from None
            return result
        if reply.error.code == "document_gone":
            raise DocumentGone
        raise ToolError(reply.error.code, reply.error.message, reply.error.recovery, **reply.error.details)

    def deliver(self, reply: Reply) -> None:
        if reply.id in self._waiting and not self._waiting[reply.id][1].done():
            self._waiting[reply.id][1].set_result(reply)

    def fail(self, number: object, why: str) -> None:
        if isinstance(number, int) and number in self._waiting and not self._waiting[number][1].done():
            self._waiting[number][1].set_exception(probe_failed(why))

    def abandon(self, document: str | None = None) -> None:
        for asked, answer in self._waiting.values():
            if document in (None, asked) and not answer.done():
                answer.set_exception(DocumentGone())
