"""What there is to try at a place, and in which order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from reticle._origins import origin_of
from reticle.host.crawl.places import JourneyStep, Place
from reticle.host.crawl.shapes import Shapes, has_id, ids_in
from reticle.host.crawl.values import Rules, Value
from reticle.host.errors import Json
from reticle.host.flows.proposals import steady_part
from reticle.host.protocol.server import Route
from reticle.host.protocol.survey import Offer, Surveyed

SIGNS_UP = re.compile(r"sign.?up|register|create|join", re.IGNORECASE)
_FILE = re.compile(r"\.(pdf|zip|png|jpe?g|gif|svg|webp|ico|mp[34]|css|js)$", re.IGNORECASE)
_WRITES = ("data-method", "data-turbo-method", "hx-post", "hx-put", "hx-patch", "hx-delete")
_BACKS_OUT = re.compile(r"^(cancel|close|dismiss|back|reset|clear|\u00d7|x)$", re.IGNORECASE)


Key = tuple[str, ...]


class Rank(IntEnum):
    """What kind of task it is. Of two ways to the same, the lower is kept."""

    START = -1
    LOGIN = 0
    NEW_FORM = 1
    NEW_PAGE = 2
    WITH_A_CHOICE = 3
    """A page whose form had nothing to choose from, after a write that may have given it something."""
    UNLINKED = 4
    NEW_CONTROL = 5
    OTHER_BUTTON = 6
    """Of a form that was sent."""
    AFTER_A_WRITE = 7
    OTHER_CHOICE = 8
    OTHER_VIEW = 9
    EDGE_INPUT = 10
    RARE_EDGE_INPUT = 11
    OTHER_ROLE = 12
    SCOUTED = 13
    """A whole journey of a scout's, for the browser to retrace."""


@dataclass(frozen=True)
class Task:
    rank: Rank
    key: Key
    """Each role does the tasks that have the same once."""
    place: Place
    go: Json | None = None
    """A navigation's arguments."""
    control: Key | None = None
    nth: int = 0
    """Among the controls that look the same."""
    words: str = ""
    url: str = ""
    """What it will ask the server for, if that is known."""
    page: str = ""
    """The shape of the page that it opens."""
    form: Key = ()
    """The one that it sends. Of one that it brings into view, only the address is known."""
    route: Route | None = None
    """The project's own that serves `url`."""
    families: tuple[str, ...] = ()
    """The groups of tasks that tend to find the same as this one, the closest first."""
    is_outside: bool = False
    is_guess: bool = False
    """No page links to it."""
    is_own: bool = False
    only_clicks: bool = False
    """Its control is one of all that the page offers, and no field is filled for it."""
    rules: tuple[Rules, ...] = ()
    given_values: dict[int, Value] = field(default_factory=dict)
    variant: str = ""
    """How it differs from sending its form with ordinary values."""
    user: str = ""
    """The stage's own, whom it logs in."""
    tries: int = 0
    is_retraced: bool = False
    """It is one leg of a scout's journey."""
    scouted: tuple[JourneyStep, ...] = ()
    """The steps to retrace. `nth` then says how many other journeys are worth more."""

    @property
    def role(self) -> str:
        return self.place.journey.entry.role

    @cached_property
    def key_with_role(self) -> Key:
        return self.role, *self.key


def fields_of(page: Surveyed, control: Offer) -> list[Offer]:
    """Of a group of radio buttons, all."""
    return [each for each in page.offers if each.is_field and control.group and each.group == control.group]


def leads_to(page: Surveyed, offer: Offer) -> str | None:
    href = offer.attrs.get("href", "#").strip()
    is_script = href.lower().startswith("javascript:") or (href.startswith("#") and not href.startswith(("#/", "#!")))
    if offer.tag != "a" or is_script or any(name in offer.attrs for name in _WRITES):
        return None
    return joined(page.url, href)


def joined(base: str, href: str) -> str:
    try:
        return urljoin(base, href)
    except ValueError:
        return ""


def is_page_of(url: str, app: str) -> bool:
    return origin_of(url) == origin_of(app) and not _FILE.search(urlsplit(url).path)


def only_discloses(offer: Offer) -> bool:
    opens = offer.tag == "summary" or offer.role == "tab" or {"aria-expanded", "aria-haspopup"} & offer.attrs.keys()
    return bool(opens) and not (offer.submits and offer.action)


def form_of(shapes: Shapes, page: Surveyed, offer: Offer) -> Key:
    """The view that it is sent to, and its fields. The fields of rows differ from record to record."""
    fields = (each for each in fields_of(page, offer) if each.attrs.get("name") or not each.row)
    names = sorted({re.sub(r"\d+", "", each.attrs.get("name") or each.name) for each in fields})
    return shapes.view(joined(page.url, offer.action) if offer.group and offer.action else page.url), *names


def signature(shapes: Shapes, page: Surveyed, offer: Offer) -> tuple[str, ...]:
    """The same for the like control of each row, and of each record's page."""
    name = "" if offer.role in ("option", "combobox") else steady_part(offer.name.lower())
    name = (
        f"{name.partition(' ')[0] if offer.role == 'button' else ''} {offer.place_in_row}"
        if offer.row and offer.row != offer.name
        else name
    )
    if url := leads_to(page, offer):
        return "link", shapes.link(url)
    return offer.role, name, *form_of(shapes, page, offer)


def controls_of(page: Surveyed) -> Iterator[Offer]:
    """A field stands for its group where no button does."""
    sent = {each.group for each in page.offers if each.submits}
    for offer in page.offers:
        if offer.is_field and offer.group in sent:
            continue
        if offer.is_field and offer.group:
            sent.add(offer.group)
        if (
            offer.attrs.get("type") != "reset"
            and offer.role != "listbox"
            and (offer.action or not _BACKS_OUT.match(offer.name))
        ):
            yield offer


def identity(page: Surveyed, offer: Offer) -> str:
    """Which record a control is about."""
    return leads_to(page, offer) or (joined(page.url, offer.action) if has_id(offer.action) else offer.row)


def is_about_a_record(page: Surveyed, offer: Offer) -> bool:
    return has_id(page.url) or has_id(offer.action or offer.attrs.get("href", "")) or bool(offer.row)


def label(offer: Offer) -> str:
    return f'{offer.role} "{offer.name}"' if offer.name else offer.role


def _is_own(place: Place, offer: Offer, known: set[str]) -> bool:
    """Whether it is surely about a record that the crawl made. A wrong yes could destroy the developer's files."""
    page, record = place.page, identity(place.page, offer)
    if not place.has_inserted or record in known:
        return False
    is_typed = any(each in f"{offer.row} {offer.name}" for each in place.typed)
    has_appeared = page.url in known and (has_id(record) or bool(offer.row))
    is_below = record.startswith(page.url.partition("?")[0].rstrip("/") + "/")
    is_within = is_below or (offer.tag != "a" and (not offer.row or ids_in(offer.action) == ids_in(page.url)))
    return is_typed or has_appeared or (place.is_own_record and is_within)


def control_tasks(shapes: Shapes, place: Place, known: set[str]) -> Iterator[tuple[Task, Offer]]:
    """`known` are the pages that were seen before the crawl made any record, and the records on them."""
    page, counts = place.page, Counter[tuple[str, ...]]()
    for offer in controls_of(page):
        own = signature(shapes, page, offer)
        task = Task(Rank.NEW_CONTROL, own, place, control=own, nth=counts[own], words=label(offer))
        counts[own] += 1
        yield replace(task, is_own=_is_own(place, offer, known)), offer
