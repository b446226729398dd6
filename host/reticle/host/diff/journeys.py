"""A journey as moves. A move is one step, with the fields that were filled for it."""

from collections.abc import Sequence

from reticle.host.crawl.crashes import in_words
from reticle.host.crawl.places import Journey, JourneyStep
from reticle.host.session.direct_request import DirectRequest

_FILLS = ("fill", "type", "clear", "select", "check", "uncheck", "upload")
Move = tuple[JourneyStep, ...]


def request_of(step: JourneyStep) -> DirectRequest | None:
    return DirectRequest.model_validate(step.json["args"]["request"]) if "request" in step.json["args"] else None


def only_fills(step: JourneyStep) -> bool:
    return step.json.get("action") in _FILLS


def moves_in(steps: Sequence[JourneyStep]) -> list[Move]:
    moves: list[Move] = []
    for step in steps:
        if moves and only_fills(moves[-1][-1]) and not step.is_navigation:
            moves[-1] += (step,)
        else:
            moves.append((step,))
    return moves


def step_in_words(step: JourneyStep) -> str:
    if not (request := request_of(step)):
        return in_words(step)
    fields = ", ".join(f"{name}={value!r:.40}" for name, value in (request.body or {}).items())
    return f"send {request}" + (
        f" with {'JSON' if request.encoding == 'json' else 'the fields'} {fields}" if fields else ""
    )


def journey_in_words(journey: Journey) -> list[str]:
    entry = journey.entry
    login = (
        [f"the flow {entry.flow}"] if entry.flow else [f"log in as the stage's own {entry.user}"] if entry.user else []
    )
    signing_up = entry.journey.steps if entry.journey and not login else ()
    return [*login, *map(step_in_words, (*signing_up, *journey.steps))]


def subject_of(move: Move, page: str) -> str:
    """Such as `Copy on /notes/1`."""
    step = move[-1]
    if request := request_of(step):
        return str(request)
    if step.is_navigation:
        return f"Opening {url}" if (url := step.json["args"].get("url")) else step_in_words(step).capitalize()
    element = step.json.get("element", {})
    return f"{element.get('name') or 'The ' + element.get('role', 'control')} on {page}"
