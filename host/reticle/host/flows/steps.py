"""Builds the steps of a flow, whoever took them: an agent, a person or the crawl."""

from reticle.host.errors import Json, compact
from reticle.host.flows.anchors import Anchor
from reticle.host.session.performed import Performed

_MAX_NAME = 120


def action_step(locator: Json, action: str, args: Json, *, role: str, name: str, source: Json | None) -> Json:
    """A step holds no consent."""
    anchor = Anchor.of(locator)
    return {
        "tool": "reticle_act",
        "anchor": anchor.to_json(),
        "action": action,
        "args": {key: value for key, value in args.items() if key != "confirmDangerous"},
        **compact(degraded=anchor.kind == "css"),
        "element": compact(role=role, name=name[:_MAX_NAME], source=source),
    }


def performed_step(performed: Performed, written_args: Json) -> Json:
    """`written_args` still have their `{{...}}` references. The action must have asked for its anchor."""
    prepared, element = performed.prepared, performed.prepared.element
    assert prepared.anchor
    args = written_args | compact(toRef=prepared.to_anchor)
    return action_step(
        prepared.anchor, performed.intent.action, args, role=element.role, name=element.name, source=performed.place
    )


def navigation_step(args: Json) -> Json:
    return {"tool": "reticle_navigate", "args": args}


def request_step(args: Json) -> Json:
    return {"tool": "reticle_request", "args": args}


def assert_step() -> Json:
    return {"tool": "reticle_assert"}


def sequence_step(steps: list[Json]) -> Json:
    return {"tool": "reticle_act_sequence", "anchor": steps[0]["anchor"], "steps": steps}


def as_judged(step: Json) -> Json:
    """The same step, to be played as one whose outcome is waited for."""
    return step | {"tool": "reticle_act_and_wait"} if step["tool"] == "reticle_act" else step
