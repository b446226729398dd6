"""Resolves an action's target to exactly one element, or refuses."""

import json

from reticle_probe.asking import Json, Refusal, Steps, compact
from reticle_probe.components import origins_of
from reticle_probe.describe import candidates, near_matches
from reticle_probe.document import Document, stale_ref
from reticle_probe.dom import Node
from reticle_probe.locate import Matches, fetch, locate
from reticle_probe.visibility import is_exposed, is_visible


def preferred(nodes: list[Node]) -> list[Node]:
    return list(filter(is_exposed, nodes)) or list(filter(is_visible, nodes)) or nodes


def by_ref(document: Document, ref: str) -> Steps[Node]:
    for node in (yield from fetch([document.element(ref)])):
        return node
    raise stale_ref(ref)


def _matches(document: Document, target: Json) -> Steps[Matches]:
    """On a page that names no component, role and name must do."""
    matches = yield from locate(document, target)
    if matches.nodes or not target.keys() >= {"component", "role", "name"}:
        return matches
    alike = yield from locate(document, {key: value for key, value in target.items() if key != "component"})
    origins = (yield from origins_of(alike.nodes)) if alike.nodes else []
    return matches if any(each["componentStack"] for each in origins) else alike


def resolve(document: Document, target: Json, explain: bool = True) -> Steps[Node]:
    if "ref" in target:
        return (yield from by_ref(document, target["ref"]))
    matches = yield from _matches(document, target)
    nodes = preferred(matches.nodes)
    index, among = target.get("place", (0, 1))
    nodes = [nodes[index]] if len(nodes) == among else nodes
    shown = json.dumps(target, ensure_ascii=False)
    if len(nodes) > 1:
        raise Refusal(
            "target_ambiguous",
            f"{len(nodes)} elements match {shown}.",
            "Use one candidate's ref, or narrow the target with `scope`.",
            candidates=(yield from candidates(document, nodes[:5])),
        )
    if nodes and "childCount" not in nodes[0].more:
        return nodes[0]
    for node in (yield from fetch([each.id for each in nodes])):  # It was captured without its contents.
        return node
    near = (yield from near_matches(document, target)) if explain else []
    raise Refusal(
        "target_not_found",
        f"The scope of {shown} matches nothing." if matches.scope_missing else f"No element matches {shown}.",
        "Use one of the candidates, or call reticle_look to see what the page has.",
        **compact(candidates=near, scopeMissing=matches.scope_missing),
    )
