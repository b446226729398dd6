"""The words that all runtimes share: cause, channels of evidence, taps and work."""

from typing import Literal, get_args

from reticle.host.protocol.model import Camel

WIRE_VERSION = 2

Cause = Literal["caused", "untraced", "ambient"]
"""How a chain stands to the actions being judged."""


class Chain(Camel):
    """Where a piece of work came from."""

    origin: str
    """An action, a document (its start-up), a page load, or "user"."""
    traced: bool = True
    """If not, `origin` is only the newest one at that moment, or began a poll."""
    from_poll: bool = False


Channel = Literal[
    "net", "load", "stream", "body", "outcome", "server", "error", "signal", "state", "storage", "route", "anim", "dom",
    "view", "work", "remark", "alarm", "gap", "sql", "mail", "call", "job",
    "console.log", "console.info", "console.warn", "console.error", "console.debug",
]  # fmt: skip
"""A kind of evidence. `load` is a request that cannot have been a failed write, `outcome` is what a write's answer
says of it, `view` is what the page would show, and `work` is what the page has yet to do. `server` is all that the
app's server does, and `sql`, `mail`, `call` and `job` are parts of that."""

EVERYTHING: tuple[Channel, ...] = get_args(Channel)
CONSOLE: tuple[Channel, ...] = tuple(each for each in EVERYTHING if each.startswith("console."))
FAILURES: tuple[Channel, ...] = ("net", "outcome", "error", "work")
"""A gap in one of these may hide a veto, so nothing passes beside it."""

Tap = Literal[
    "input", "timers", "promises", "awaited", "messages", "errors", "console", "fetch", "xhr", "sockets", "workers",
    "storage", "indexeddb", "navigation", "downloads", "dialogs", "animations", "mutations", "resources", "frames",
    "shadows", "imports", "performance", "react", "stores", "adapters", "plugins", "probe",
]  # fmt: skip

TAP_COVERS: dict[Tap, tuple[Channel, ...]] = {
    "input": ("work",),
    "timers": ("work",),
    "promises": ("work",),
    "awaited": ("work",),
    "messages": ("work",),
    "errors": ("error",),
    "console": CONSOLE,
    "fetch": ("net", "stream"),
    "xhr": ("net",),
    "sockets": ("net", "stream"),
    "workers": ("net", "error", "storage", *CONSOLE),
    "storage": ("storage",),
    "indexeddb": ("error", "storage"),
    "navigation": ("load", "route", "work"),
    "downloads": ("load",),
    # A dialog that got another answer than the caller's may have stopped whatever was to follow.
    "dialogs": ("load", "route", "signal", "view"),
    "animations": ("anim", "work"),
    "mutations": ("dom", "alarm", "work"),
    "resources": ("net",),
    "frames": ("net",),
    "shadows": ("net", "view"),
    "imports": ("work",),
    "performance": (),
    "react": ("state",),
    "stores": ("state",),
    "adapters": (),
    "plugins": ("signal",),
    "probe": EVERYTHING,
}

Spot = Literal[
    "new-tab", "css-hover", "download", "untapped-worker", "page-load", "frame-load", "frame-write", "frame-status"
]
"""A place that no tap can see into."""

Region = Literal["closed-shadow-root", "cross-origin-frame", "virtual-list", "http-only"]
"""A part of the live page that cannot be read."""

WorkKind = Literal[
    "timer", "frozen timer", "refresh timer", "frame", "request", "animation", "browser job", "task", "frame load",
    "storage", "message", "navigation", "page load", "resource", "script", "connection", "socket answer", "worker",
    "standing timer", "hydration",
]  # fmt: skip

Via = Literal["middleware", "driven", "extension"]
Area = Literal["local", "session", "cookies"]

MAX_BODY = 65536
MAX_WRITE_ANSWER = 8_000_000
"""How much of a write's answer the probe is given, to outline it."""
MAX_FRAME = 2000
MAX_DOWNLOAD = 1_000_000
"""How many bytes of a downloaded file are searched."""
