"""What a session needs to know of the stage that its tab is on."""

from typing import Protocol

from reticle.host.protocol.server import Database


class Staged(Protocol):
    id: str

    @property
    def databases(self) -> list[Database]: ...

    @property
    def can_hold_calls(self) -> bool:
        """Whether an agent stands between the app and other machines."""

    def hold_calls(self, is_held: bool) -> None:
        """While they are held, a call that would leave this machine fails."""

    def note_held(self, call: str) -> None: ...

    async def refresh(self) -> str | None:
        """Restarts the app if its code has changed, and says so."""

    def check(self) -> None:
        """Raises ToolError if the app has reached for what is not the stage's."""
