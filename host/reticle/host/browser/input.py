"""Real input: what the browser takes for a person's mouse and keyboard."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from reticle.host.browser.devtools import DevToolsError, Session
from reticle.host.browser.keyboard import KEYS, key_down, key_up, modifier_bits
from reticle.host.errors import Json
from reticle.host.protocol.commands import Input

_DRAG_STEPS = 5


class RealInput:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._at = (0.0, 0.0)
        self._is_pressed = False
        self._held: list[str] = []

    def _mouse(self, kind: str, **more: object) -> asyncio.Future[Json]:
        x, y = self._at
        state = {"button": "left" if self._is_pressed else "none", "buttons": int(self._is_pressed)}
        event = {"type": kind, "x": x, "y": y, "modifiers": modifier_bits(self._held), "force": self._is_pressed / 2}
        return self._session.send("Input.dispatchMouseEvent", event | state | more)

    def _move(self, x: float, y: float) -> asyncio.Future[Json]:
        self._at = x, y
        return self._mouse("mouseMoved")

    def _button(self, *, down: bool, count: int = 1) -> asyncio.Future[Json]:
        self._is_pressed = down
        return self._mouse("mousePressed" if down else "mouseReleased", button="left", clickCount=count)

    async def _click(self, request: Input) -> None:
        """A move that is awaited waits for the next frame, and one that a press follows does not."""
        sent = [self._move(request.x, request.y)]
        for count in range(1, request.count + 1):
            sent.append(self._button(down=True, count=count))
            if request.ms:
                await asyncio.gather(*sent)
                await asyncio.sleep(request.ms / 1000)
            sent.append(self._button(down=False, count=count))
        await asyncio.gather(*sent)

    async def _release_at(self, x: float, y: float) -> None:
        from_x, from_y = self._at
        for step in range(1, _DRAG_STEPS + 1):
            await self._move(from_x + (x - from_x) * step / _DRAG_STEPS, from_y + (y - from_y) * step / _DRAG_STEPS)
        await self._button(down=False)

    @asynccontextmanager
    async def _holding(self, names: list[str]) -> AsyncIterator[None]:
        if unknown := [name for name in names if name not in KEYS]:
            raise DevToolsError(f"{unknown[0]!r} is no key")
        try:
            for name in names:
                self._held.append(name)
                await self._session.send("Input.dispatchKeyEvent", key_down(name, self._held))
            yield
            while self._held:
                await self._session.send("Input.dispatchKeyEvent", key_up(self._held.pop(), self._held))
        finally:
            self._held.clear()

    async def _press(self, names: list[str]) -> None:
        async with self._holding(names):
            pass

    async def _type(self, text: str) -> None:
        for character in text:
            if character in KEYS:
                await self._press([character])
            else:
                await self._session.send("Input.insertText", {"text": character})

    async def send(self, request: Input) -> None:
        match request.kind:
            case "click":
                async with self._holding(request.modifiers):
                    await self._click(request)
            case "move":
                await self._move(request.x, request.y)
            case "down":
                await self._move(request.x, request.y)
                await self._button(down=True)
            case "up":
                await self._release_at(request.x, request.y)
            case "press":
                await self._press([*request.modifiers, request.text])
            case "insert":
                await self._session.send("Input.insertText", {"text": request.text})
            case "type":
                await self._type(request.text)
