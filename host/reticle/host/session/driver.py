"""What a tab may ask of the browser, where the host drives it."""

from dataclasses import dataclass
from typing import Protocol

from reticle.host.protocol.commands import Input
from reticle.host.session.direct_request import DirectRequest


@dataclass
class Leaving:
    """How to answer a page that asks before it is left, and whether one did."""

    stay: bool
    was_asked: bool = False


class Driver(Protocol):
    def answer_leaving(self, *, stay: bool) -> Leaving:
        """It holds until the next call."""

    async def send_input(self, request: Input) -> None: ...

    async def go(self, *, url: str | None, back: bool, hard: bool, timeout_ms: float) -> None:
        """Go to `url`, or back, or else reload. Returns once the load has committed."""

    def loading_at(self) -> float:
        """When a document last answered, or a script or style sheet of its load was last on its way."""

    async def catch_up(self) -> None:
        """Returns when all that the browser had to say before this call has arrived."""

    async def add_sender(self, request: DirectRequest) -> None:
        """Puts a button into the page that sends this request."""

    async def cookies(self) -> list[tuple[str, str, bool]]:
        """Name, value, and whether it is HttpOnly."""

    async def close(self) -> None: ...
