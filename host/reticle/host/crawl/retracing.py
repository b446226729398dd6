"""Turns the steps of a scout's journey into tasks for the browser, one page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reticle.host.crawl.leads import Leads
from reticle.host.crawl.places import JourneyStep, Place
from reticle.host.crawl.tasks import Rank, Task, control_tasks, fields_of, joined, leads_to
from reticle.host.crawl.values import Value
from reticle.host.errors import Json
from reticle.host.protocol.survey import Offer


@dataclass(frozen=True)
class Leg:
    """A navigation, a link, or a form with all that was entered."""

    last: Json
    entered: tuple[Json, ...]


def legs_of(steps: Sequence[JourneyStep]) -> Iterator[Leg]:
    entered: list[Json] = []
    for step in steps:
        if not step.is_navigation and step.json["control"]["is_field"]:
            entered.append(step.json)
        else:
            yield Leg(step.json, tuple(entered))
            entered = []


def _field_key(attrs: Json) -> tuple[str, str]:
    """Boxes and radio buttons share a name."""
    return attrs.get("name", ""), "" if attrs.get("type") not in ("checkbox", "radio") else attrs.get("id", "")


def _value_of(step: Json) -> Value:
    value = step["args"].get("value", step["action"] != "uncheck")
    return value[0] if isinstance(value, list) else value  # type: ignore[no-any-return]


def _given_values(fields: list[Offer], leg: Leg) -> dict[int, Value]:
    """Where the markup does not say which box it was, the crawl chooses anew."""
    entered = {_field_key(each["control"]["attrs"]): _value_of(each) for each in leg.entered}
    keys = [_field_key(each.attrs) for each in fields]
    return {at: entered.get(key) for at, key in enumerate(keys) if key[0] and keys.count(key) == 1}


def task_for(leg: Leg, place: Place, leads: Leads) -> tuple[Task, bool] | None:
    """And whether that is the leg itself. If not, it may bring the leg's form into view."""
    if "control" not in leg.last:
        return leads.visit(place, joined(leads.url, leg.last["args"]["url"])), True
    shapes, page, control = leads.shapes, place.page, leg.last["control"]
    scouted_at, offered = joined(leads.url, leg.last["page"]), list(control_tasks(shapes, place, set()))
    if control["tag"] == "a":
        wanted = shapes.link(joined(scouted_at, control["attrs"]["href"]))
        links = ((task, url) for task, offer in offered if (url := leads_to(page, offer)))
        return next(((leads.to_page(task, url), True) for task, url in links if shapes.link(url) == wanted), None)
    view, names = (
        shapes.view(joined(scouted_at, control["action"])),
        {each["control"]["attrs"]["name"] for each in leg.entered},
    )

    def likeness(offer: Offer) -> tuple[bool, ...]:
        has_a_field = any(each.attrs.get("name") in names for each in fields_of(page, offer))
        is_named_alike = offer.name.casefold() == control["name"].casefold()
        return has_a_field, is_named_alike, offer.attrs.get("name") == control["attrs"].get("name"), offer.submits

    senders = [each for each in offered if each[1].group and shapes.view(joined(page.url, each[1].action)) == view]
    senders = [each for each in senders if each[1].opens is None]
    best = max(senders, key=lambda each: likeness(each[1]), default=None)
    openers = (each for each in offered if each[1].opens is not None)
    opener = next((task for task, offer in openers if shapes.view(joined(page.url, offer.opens or "")) == view), None)
    if best and (any(likeness(best[1])[:2]) or not opener):
        given = _given_values(fields_of(page, best[1]), leg)
        return replace(leads.to_form(*best), given_values=given), True
    return (replace(opener, rank=Rank.NEW_FORM), False) if opener else None
