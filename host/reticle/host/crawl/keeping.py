"""The fewest journeys that keep what a crawl reached, as flows."""

import time
from collections.abc import Iterable

from reticle.host.crawl.places import Journey, Reach
from reticle.host.errors import Json, compact
from reticle.host.flows.model import VERSION, Flow
from reticle.host.flows.secret_variables import SecretVariables

LABEL = "crawl"


def smallest_set(journeys: Iterable[Journey], had: Reach) -> list[Journey]:
    """Each brings the most that is new. Then those go that the later ones have made needless."""
    left, chosen, covered = sorted(journeys, key=lambda each: len(each.steps)), list[Journey](), set(had)
    while left := [each for each in left if not each.reach <= covered]:
        chosen.append(best := max(left, key=lambda each: len(each.reach - covered)))
        covered |= best.reach
    for journey in chosen[::-1]:
        if journey.reach <= had.union(*(each.reach for each in chosen if each is not journey)):
            chosen.remove(journey)
    return chosen


def flow_of(journey: Journey, name: str, secrets: SecretVariables) -> Flow:
    steps: list[Json] = secrets.substitute([each.json for each in journey.steps])
    head = {"version": VERSION, "name": name, "createdAt": round(time.time() * 1000), "labels": [LABEL]}
    # The intent may name a mailed link, whose token a replay must not ask for.
    intent = secrets.substitute(secrets.redactor.text(journey.intent))
    more = compact(intent=intent, needs=journey.entry.flow and [journey.entry.flow])
    return Flow.model_validate(head | more | {"steps": steps})


def moves_of(flow: Flow) -> str:
    """What it does, whatever it checks."""
    return repr(
        [(step.anchor and step.anchor.locator(), step.action, step.args) for step in flow.leaves()] + [bool(flow.needs)]
    )
