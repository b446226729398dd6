"""What the host may ask of a document."""

from collections.abc import Callable
from typing import Any

from reticle_probe.actions.danger import dangerous_word
from reticle_probe.actions.fields import submitter_of
from reticle_probe.actions.keyboard import takes_text
from reticle_probe.actions.perform import prepare, proceed
from reticle_probe.anchors import anchor_for
from reticle_probe.asking import Json, Steps, ask, compact
from reticle_probe.describe import CONTROLS, describe, near_matches, page_hint
from reticle_probe.document import Document
from reticle_probe.events import identity
from reticle_probe.locate import locate, search
from reticle_probe.outline import snapshot
from reticle_probe.reads import read_all, unread_regions
from reticle_probe.roles import INTERACTIVE, role_of
from reticle_probe.targets import by_ref, resolve
from reticle_probe.visibility import is_exposed, is_visible

_PASSED_ON = ("navigate", "readState", "readStorage", "readCapabilities", "setClock", "awaitFrame", "loadedScripts")


def find(document: Document, locator: Json, limit: int, attrs: list[str] | None = None) -> Steps[Json]:
    matches = yield from locate(document, locator)
    nodes = sorted(matches.nodes, key=lambda node: not is_visible(node))
    result: Json = {"count": len(nodes), **compact(scopeMissing=matches.scope_missing, truncated=matches.cut)}
    if limit:
        result["elements"] = yield from describe(document, nodes[:limit], attrs)
        if len(nodes) > limit:
            result |= {"total": len(nodes), "truncated": True}
    if limit and not nodes:
        near = yield from near_matches(document, locator)
        unread = yield from unread_regions(None)
        route = (yield from ask("whereabouts"))["route"]
        result["hint"] = {"route": route, **(yield from page_hint()), **compact(near=near, unreadable=unread)}
    return result


def element(document: Document, ref: str) -> Steps[Json]:
    node = yield from by_ref(document, ref)
    [descriptor] = yield from describe(document, [node])
    [origin] = yield from ask("identify", ids=[node.id])
    spot = yield from ask("aim", id=node.id, scroll=False)
    looks = yield from ask("inspect", id=node.id)
    result = {**descriptor, **looks, "box": spot["box"], "occluded": bool(spot["cover"]), "component": origin}
    return result | compact(sourceUnavailable=not origin.get("source"))


def read(document: Document, origins: list[str], reads: list[Json], explain: bool, blank: bool) -> Steps[Json]:
    # The status comes first: if it lists no work, the readings show the page after all of it.
    status = yield from ask("status", origins=origins)
    readings = yield from read_all(document, reads, explain)
    return {**status, "readings": readings, "blank": blank and (yield from ask("isBlank"))}


def component_state(document: Document, ref: str) -> Steps[Json]:
    return dict((yield from ask("readComponent", id=(yield from by_ref(document, ref)).id)))


def animations(document: Document) -> Steps[list[Json]]:
    running: list[Json] = yield from ask("listAnimations")
    for animation in running:
        if brief := animation.pop("node", None):
            animation["target"] = {**identity(document, brief), "ref": document.ref(brief["id"])}
    return running


def scroll(document: Document, container: str | None, share: float | None) -> Steps[bool]:
    holder = container and (yield from resolve(document, {"scope": container, "self": True})).id
    moved = yield from ask("scrollList", id=holder, share=share)
    for _ in range(2):  # One frame for the scroll event, one for the rows that it brings.
        yield from ask("awaitFrame")
    return bool(moved)


def box(document: Document, ref: str) -> Steps[Json]:
    return dict((yield from ask("aim", id=(yield from by_ref(document, ref)).id, scroll=True))["box"])


def anchor(document: Document, ref: str) -> Steps[Json]:
    node = yield from by_ref(document, ref)
    return (yield from anchor_for(document, node, (yield from describe(document, [node]))[0]))


def controls(document: Document, scope: str | None, danger_words: list[str]) -> Steps[list[Json]]:
    capture = yield from search(scope=document.scope(scope), selector=f"{CONTROLS},[onclick]", limit=500)
    usable = [
        node for node in capture.found if (role_of(node) in INTERACTIVE or "onclick" in node.attrs) and is_exposed(node)
    ]
    nodes = [node for node in usable if node.tag != "option"]
    described = yield from describe(
        document, nodes, ["href", "target", "download", "type", "aria-current", "aria-selected"]
    )
    for node, descriptor in zip(nodes, described, strict=True):
        submits = node.tag in ("button", "input") and (yield from submitter_of(node)) is node and bool(node.form)
        is_field = (
            takes_text(node)
            or node.tag == "select"
            or (node.tag == "input" and role_of(node) != "button")
            or node.input_type == "file"
        )
        descriptor |= compact(field=is_field, dangerous=dangerous_word(node, danger_words, submits))
    return described


def page(_document: Document, op: str, args: Json) -> Steps[Any]:
    assert op in _PASSED_ON
    return (yield from ask(op, **args))


_ALL: list[Callable[..., Steps[Any]]] = [
    snapshot,
    find,
    element,
    read,
    prepare,
    proceed,
    component_state,
    animations,
    scroll,
    box,
    anchor,
    controls,
    page,
]
COMMANDS = {command.__name__: command for command in _ALL}
