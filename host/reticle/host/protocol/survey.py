"""All that a page offers, for the crawl."""

from reticle.host.protocol.model import Camel


class Offer(Camel):
    """A control. Fields and the buttons that send them share a `group`."""

    ref: str
    tag: str
    role: str
    name: str
    attrs: dict[str, str]
    is_field: bool = False
    submits: bool = False
    group: int = 0
    action: str = ""
    """Where its form is sent, as written."""
    opens: str | None = None
    """The same, of a hidden form that it seems to bring into view."""
    dangerous: bool = False
    row: str = ""
    """The text of the row or list item that it stands in."""
    place_in_row: int = 0
    value: str = ""
    checked: bool = False
    options: list[str] = []
    hint: str = ""


class Surveyed(Camel):
    url: str
    heading: str
    lines: list[str]
    offers: list[Offer]
    hidden_links: list[str]
    """Such as those of a menu that is closed."""
    hidden_forms: list[str] = []
    """Where each is sent."""
    hidden_buttons: list[str] = []
    """The names of those that send them."""
