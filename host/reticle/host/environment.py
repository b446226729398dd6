"""One running copy of the app. It is a stage, or a server of the user's own, and a check works with either."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal, Protocol

from reticle.host.lines.collector import LineCollector
from reticle.host.mocks import Rules
from reticle.host.protocol.observed import Observed
from reticle.host.protocol.server import Database

Isolation = Literal["sealed", "unfenced"]
"""What replies and reports give as `stage`."""


@dataclass(frozen=True)
class Snapshot:
    """An environment's data at one moment. Only the environment that made it can read it."""

    build: int = 0
    state: Any = None
    caches: str = ""
    """The name under which the app's processes have saved what they cache in memory."""


@dataclass(frozen=True)
class HeldClock:
    """A clock that runs from the time at which the suite was recorded."""

    offset_ms: int
    """From the real time. Each reset changes it."""
    zone: str
    day: date


@dataclass
class OutboundCalls:
    """What the app sends to other servers."""

    rules: Rules = ()
    """The mocks that answer them."""
    hits: int = 0
    stopped: list[str] = field(default_factory=list)
    """Each write that was stopped since the last reset, as "POST https://host/path". A reader may clear it."""


class Environment(ABC):
    id: str
    """What its processes report as their `stage`."""
    url: str
    code: Path
    """The folder of the source that it runs. Paths in lines and in `stamps` are relative to it."""
    ports: Sequence[int] = ()
    """Those that are reserved for it."""
    calls: OutboundCalls
    lines: LineCollector
    stamps: dict[str, tuple[int, int]]
    """The time and size of each source file, as of the app's last start."""
    scripts: dict[str, Any]
    """What its pages loaded, by address. It lasts as long as the code does."""

    @property
    @abstractmethod
    def is_disposable(self) -> bool:
        """Its data is thrown away, `reset` puts it back, and mocks reach its server's own calls."""

    @property
    @abstractmethod
    def is_sealed(self) -> bool:
        """The kernel's fence has proved itself, so nothing that the app does can reach the user's data."""

    @property
    @abstractmethod
    def proxy_port(self) -> int | None:
        """Of the HTTP proxy on 127.0.0.1 that its driven tabs use for all but its own `ports`. It never changes."""

    @property
    @abstractmethod
    def has_agent(self) -> bool:
        """Its server is known to report the lines that it runs."""

    @property
    @abstractmethod
    def records_lines(self) -> bool: ...

    @property
    @abstractmethod
    def databases(self) -> list[Database]: ...

    @property
    def copies_user_data(self) -> bool:
        """None is kept, so what a flow sees changes when the user's own databases do."""
        return False

    @property
    def clock(self) -> HeldClock | None:
        """None if the app runs at the real time."""
        return None

    @property
    def isolation(self) -> Isolation | None:
        if not self.is_disposable:
            return None
        return "sealed" if self.is_sealed else "unfenced"

    @abstractmethod
    async def refresh(self) -> str | None:
        """Restarts the app if its code has changed, and says so."""

    @abstractmethod
    async def save(self) -> Snapshot | None:
        """None if the data cannot be saved just now."""

    @abstractmethod
    async def reset(self, snapshot: Snapshot | None = None) -> bool:
        """Puts the data back, and ends the mocks. False if it could go back only to its base, not to the snapshot."""

    @abstractmethod
    def check(self) -> None:
        """Raises ToolError if one of its services has died."""

    async def restart(self) -> None:
        """Starts the app again, so that it holds nothing in memory. A server of the user's own is left alone."""
        return

    async def fail_postgres_commits(self, *, is_on: bool) -> None:
        """A server of the user's own is left alone."""
        return

    async def mark(self) -> object:
        """This moment, for `observed_since`."""
        return None

    async def observed_since(self, mark: object) -> Observed | None:
        """None if it cannot see the app from outside, as a server of the user's own cannot."""
        return None


class EnvironmentPool(Protocol):
    """Where a check gets an environment for each flow or crawl."""

    @property
    def is_disposable(self) -> bool:
        """A borrower has the environment alone, and may reset it."""

    @property
    def isolation(self) -> Isolation | None:
        """The weakest of those that it has lent."""

    async def prepare(self) -> None:
        """Before each run of flows. Raises ToolError."""

    async def keep_data(self) -> str | None:
        """Before a flow or a footprint is saved: keeps the data that it starts from. Returns a note for the user."""

    def borrow(self) -> AbstractAsyncContextManager[Environment]: ...
