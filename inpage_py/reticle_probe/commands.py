"""What the host may ask of a document."""

from typing import Any

from reticle_probe import page
from reticle_probe.actions.danger import dangerous_word
from reticle_probe.actions.fields import submitter_of
from reticle_probe.actions.keyboard import takes_text
from reticle_probe.actions.perform import prepare as prepare
from reticle_probe.actions.perform import proceed as proceed
from reticle_probe.anchors import anchor_for
from reticle_probe.asking import Json, Steps, compact
from reticle_probe.components import origins_of
from reticle_probe.contents import read_contents as read_contents
from reticle_probe.describe import CONTROLS, describe, near_matches, page_hint
from reticle_probe.document import Document, stale_ref
from reticle_probe.events import identity
from reticle_probe.locate import fetch, locate, search
from reticle_probe.outline import snapshot as snapshot
from reticle_probe.pictures import take_picture as take_picture
from reticle_probe.protocol import Aim, Area, Bar, Box, Legible, PageStatus, Read, States
from reticle_probe.reads import is_blank, read_all, unread_regions
from reticle_probe.roles import INTERACTIVE, role_of
from reticle_probe.secrecy import is_sensitive
from reticle_probe.stores import read_stores
from reticle_probe.survey import survey as survey
from reticle_probe.targets import by_ref, resolve
from reticle_probe.visibility import is_exposed, is_visible
from reticle_probe.work import worth_waiting_for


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
        route = (yield from page.whereabouts())["route"]
        result["hint"] = {"route": route, **(yield from page_hint()), **compact(near=near, unreadable=unread)}
    return result


def _aim(document: Document, ref: str, *, scroll: bool) -> Steps[Aim]:
    if spot := (yield from page.aim(id=document.element(ref), scroll=scroll)):
        return spot
    raise stale_ref(ref)


def inspect(document: Document, ref: str) -> Steps[Json]:
    node = yield from by_ref(document, ref)
    [descriptor] = yield from describe(document, [node])
    [origin] = yield from origins_of([node])
    spot = yield from _aim(document, ref, scroll=False)
    looks = yield from page.looks(id=node.id)
    component = {"componentStack": origin["componentStack"], **compact(source=origin.get("source"))}
    result = {**descriptor, **looks, "box": spot["box"], "occluded": bool(spot["cover"]), "component": component}
    return result | compact(sourceUnavailable=not origin.get("source"))


def read_page(
    document: Document, origins: list[str], reads: dict[str, Read], explain: bool, blank: bool, after_frame: bool
) -> Steps[PageStatus]:
    # The status comes first: if it lists no work, the readings show the page after all of it.
    status = yield from page.status(origins=origins, afterFrame=after_frame)
    return PageStatus(
        documentId=status["documentId"],
        seq=status["seq"],
        url=status["url"],
        title=status["title"],
        hidden=status["hidden"],
        pending=worth_waiting_for(status["work"]),
        scheduled=status["scheduled"],
        unwatchedStores=status["unwatchedStores"],
        busy=status.get("busy", 0),
        calm=status.get("calm", False),
        readings=(yield from read_all(document, reads, explain)),
        blank=blank and (yield from is_blank()),
    )


def read_component(document: Document, ref: str) -> Steps[Json]:
    return (yield from page.read_component(id=(yield from by_ref(document, ref)).id))


def list_animations(document: Document) -> Steps[list[Json]]:
    listed = []
    for animation in (yield from page.list_animations()):
        listed.append({key: value for key, value in animation.items() if key != "node"})
        if brief := animation.get("node"):
            role, name = identity(brief)
            listed[-1]["target"] = {"role": role, "name": name, "ref": document.ref(brief["id"])}
    return listed


def scroll_list(document: Document, container: str | None, share: float | None) -> Steps[bool]:
    holder = (yield from resolve(document, {"scope": container, "self": True})).id if container else None
    moved = yield from page.scroll_list(id=holder, share=share)
    for _ in range(2):  # One frame for the scroll event, one for the rows that it brings.
        yield from page.await_frame()
    return moved


def box_of(document: Document, ref: str) -> Steps[Json]:
    return dict((yield from _aim(document, ref, scroll=True))["box"])


def read_legible(_document: Document) -> Steps[Legible]:
    found = yield from page.writings()
    fields = yield from fetch([field for each in found["items"] if (field := each.get("field"))])
    secret = {node.id for node in fields if is_sensitive(node)}
    return Legible(
        secretFields=[
            Box(x=each["x"], y=each["y"], width=each["width"], height=each["height"])
            for each in found["items"]
            if each.get("field") in secret
        ],
        secrets=(yield from page.secret_values()),
        others=[each for each in found["items"] if each.get("field") not in secret],
        scroll=found["scroll"],
    )


def anchor_of(document: Document, ref: str) -> Steps[Json]:
    node = yield from by_ref(document, ref)
    return (yield from anchor_for(document, node, (yield from describe(document, [node]))[0].get("component")))


def list_controls(document: Document, scope: str | None, danger_words: list[str]) -> Steps[list[Json]]:
    capture = yield from search(scope=document.scope(scope), selector=f"{CONTROLS},[onclick]", limit=500)
    usable = [
        node for node in capture.found if (role_of(node) in INTERACTIVE or "onclick" in node.attrs) and is_exposed(node)
    ]
    nodes = [node for node in usable if node.tag != "option"]
    described = yield from describe(
        document, nodes, ["href", "target", "download", "type", "aria-current", "aria-selected"]
    )
    controls = []
    for node, descriptor in zip(nodes, described, strict=True):
        submits = node.tag in ("button", "input") and (yield from submitter_of(node)) is node and bool(node.form)
        is_field = (
            takes_text(node)
            or node.tag == "select"
            or (node.tag == "input" and role_of(node) != "button")
            or node.input_type == "file"
        )
        controls.append(
            {**descriptor, **compact(field=is_field, dangerous=dangerous_word(node, danger_words, submits))}
        )
    return controls


def navigate(_document: Document, action_id: str, url: str | None, reload: bool) -> Steps[None]:
    return page.navigate(actionId=action_id, url=url, reload=reload)


def read_state(_document: Document, store: str | None, path: str | None, depth: int | None) -> Steps[States]:
    return read_stores(store=store, path=path, depth=depth)


def read_storage(_document: Document, area: Area) -> Steps[dict[str, str]]:
    return page.read_storage(area=area)


def read_capabilities(_document: Document) -> Steps[Any]:
    return page.read_capabilities()


def set_clock(_document: Document, freeze: bool | None, advance_ms: int | None, reset: bool | None) -> Steps[Json]:
    return page.set_clock(freeze=freeze, advanceMs=advance_ms, reset=reset)


def show_recorder(_document: Document, bar: Bar | None) -> Steps[None]:
    return page.show_recorder(bar=bar)


def list_scripts(_document: Document) -> Steps[list[str]]:
    return page.loaded_scripts()
