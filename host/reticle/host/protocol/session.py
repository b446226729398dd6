"""What the session tells a timeline of its own doings. With what the other runtimes say, these make a transcript."""

from typing import Literal

from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.model import Camel
from reticle.host.protocol.readings import PageStatus, Reading
from reticle.host.protocol.vocabulary import Spot


class Acted(Camel):
    """An action on a control."""

    kind: ActionName
    url: str
    """Of the page just before it."""
    baseline: dict[str, Reading] = {}
    obstacle: str | None = None


class TabOpened(Camel):
    """By the driven browser. Its documents introduce themselves with `key`."""

    kind: Literal["opened"] = "opened"
    key: str


class TabClosed(Camel):
    kind: Literal["closed"] = "closed"


class LinkClosed(Camel):
    kind: Literal["disconnected"] = "disconnected"


class ActionPlanned(Camel):
    """Its window opens here, if it comes to be begun."""

    kind: Literal["planned"] = "planned"


class ActionBegan(Camel):
    kind: Literal["began"] = "began"
    id: str
    acted: Acted


class ActionSent(Camel):
    kind: Literal["sent"] = "sent"
    id: str
    blind_to: Spot | None = None


class NavigationBegan(Camel):
    kind: Literal["navigating"] = "navigating"
    id: str
    by: Literal["browser", "page", "nobody"]
    """`nobody`, if the tab is there already."""


class LoadEnded(Camel):
    """With no new page. Without a `failure`, the old one stays."""

    kind: Literal["load ended"] = "load ended"
    failure: str | None = None


class PageRead(Camel):
    kind: Literal["read"] = "read"
    status: PageStatus


class Unparsed(Camel):
    """A message that did not parse, and what could still be made out of it."""

    kind: Literal["unparsed"] = "unparsed"
    why: str
    document: str | None = None
    seq: int | None = None
    server_id: str | None = None


class ProcessGone(Camel):
    kind: Literal["process gone"] = "process gone"
    id: str
    changed: list[str] = []
    """Files that changed after it had read them, which is why a dev server reloads."""
