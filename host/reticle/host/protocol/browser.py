"""What a browser tells of a tab, through the DevTools protocol or the extension."""

from typing import Any, Literal

from reticle.host.protocol.model import Camel


class Hop(Camel):
    """One request of a page load. A page itself sees only the last."""

    kind: Literal["hop"]
    tab: str
    id: str
    """Of the load, which keeps it through its redirects."""
    stage: Literal["sent", "answered", "failed"]
    method: str
    url: str
    in_frame: bool
    body: str | None = None
    """Of the request, or when it is answered, of the answer."""
    form: dict[str, list[Any]] | None = None
    status: int | None = None
    status_text: str | None = None
    headers: dict[str, str] = {}
    error: str | None = None


class ScriptLoad(Camel):
    """It may be a dynamic `import()`, which no tap in the page can see."""

    kind: Literal["script"] = "script"
    id: int
    done: bool
    url: str = ""
    status: int | None = None
    error: str | None = None


class Saving(Camel):
    """The browser has begun to save a file, or is done with it."""

    kind: Literal["saving"] = "saving"
    url: str
    filename: str
    done: bool = False
    size: int | None = None
    contents: str = ""
    """Its beginning, as text."""
    error: str | None = None
