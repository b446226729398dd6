"""All that a page has scheduled, before the probe says what is worth waiting for."""

from typing import Literal

from reticle.host.protocol.model import Camel
from reticle.host.protocol.page import Trail

Scheduling = Literal[
    "timer", "interval", "frozen timer", "text timer", "refresh timer", "frame", "request", "animation",
    "awaited animation", "view transition", "api", "frame load", "storage", "message", "window message", "navigation",
    "hash change", "page load", "resource", "script", "connection", "socket answer", "standing timer", "worker",
    "hydration",
]  # fmt: skip


class WorkFacts(Camel):
    id: str = ""
    """Of a request."""
    api: str = ""
    """As `Interface.member`."""
    is_first_tick: bool = False
    idle_ticks: int = 0
    """How often in a row an interval has run and led to no event."""
    is_heard: bool = False
    """The app listens for an animation's end."""
    is_running: bool = False
    """An animation is neither paused nor over."""
    last_opacity: str = ""
    has_text: bool = False
    has_runtime: bool = False
    """The framework has loaded, or the page names the scripts that bring it."""
    is_taken_over: bool = False
    """The page was hydrated, though no commit was told of."""


class Scheduled(WorkFacts):
    kind: Scheduling
    trail: Trail
    due_ms: float
    """Below zero once it is overdue."""
