"""Whether what the page renders reaches a person's eyes: not covered, clipped or unreadable.

What scrolling would bring into sight counts as seen, and so does whatever cannot be told.
"""

import re
from typing import Literal, NamedTuple

from reticle_probe import page
from reticle_probe.asking import Steps
from reticle_probe.colours import WHITE, Rgb, alpha_of, is_solid_gradient, mixed, rgb_of
from reticle_probe.dom import Node
from reticle_probe.protocol import ClippedEdge, Layer, VisibilitySample
from reticle_probe.visibility import editor_around, is_inert, is_restyled

_BATCH = 10
_FAINTEST = 0.05
"""The share of its own colour below which nothing can be made out."""
_SMALLEST_LINE_PX = 4
_LEAST_DIFFERENCE = 8
"""Between ink and ground, in any channel of 255."""
_BLUR = re.compile(r"blur\(([\d.]+)px\)")


class Hindrance(NamedTuple):
    node: Node
    kind: Literal["covered", "clipped", "unreadable"]
    cover: int | None = None


def _is_out_of_reach(overhang: ClippedEdge) -> bool:
    # A box that hides its overflow and has moved all the same is scrolled by a script.
    scrolls = overhang["overflow"] in ("auto", "scroll") or overhang["wasScrolled"]
    return not scrolls or overhang["distance"] > overhang["room"] + 1


def _is_clipped(node: Node, spot: VisibilitySample) -> bool:
    is_shaped = any("clipPath" in each.more or "clip" in each.more for each in node.lineage())
    return any(map(_is_out_of_reach, spot["overhangs"])) or (spot["missed"] and is_shaped and not is_inert(node))


def _cover(spot: VisibilitySample) -> Layer | None:
    passing = 1.0
    for layer in spot["above"]:
        if layer["blends"] or not layer["inBox"] or any(distance < room for distance, room in layer["exits"]):
            continue
        passing *= 1 - layer["opacity"] * (1 if is_solid_gradient(layer["image"]) else alpha_of(layer["color"]))
        if passing < _FAINTEST:
            return layer
    return None


def _ground(layers: list[Layer], canvas: Rgb | None) -> Rgb | None:
    """The one colour that these come to, if it can be known."""
    for index, layer in enumerate(layers):
        alpha, colour = alpha_of(layer["color"]) * layer["opacity"], rgb_of(layer["color"])
        if layer["pictured"] or layer["blends"] or not colour or (alpha and not layer["inBox"]):
            return None
        if alpha:
            below = colour if alpha == 1 else _ground(layers[index + 1 :], canvas)
            return below and mixed(colour, alpha, below)
    return canvas


def _is_unreadable(spot: VisibilitySample) -> bool:
    lettering = spot["lettering"]
    if not lettering or spot["opacity"] < _FAINTEST:
        return spot["opacity"] < _FAINTEST
    blur = sum(float(radius) for each in spot["filters"] for radius in _BLUR.findall(each))
    if lettering["size"] < _SMALLEST_LINE_PX or blur > lettering["size"] / 4:
        return True
    if lettering["outlined"] or not spot["beneath"]:
        return False
    colour, nearest = lettering["color"], next((each for each in spot["beneath"] if alpha_of(each["color"])), None)
    ink, layers = rgb_of(colour), spot["beneath"]
    if not ink and nearest and nearest["color"] == colour and alpha_of(colour) == 1:
        # In another colour space, only the very same colour can be told.
        return nearest["inBox"] and not any(each["pictured"] for each in layers[: layers.index(nearest) + 1])
    ground = _ground(layers, WHITE if spot["onWhite"] else None)
    # Clear ink is either hidden already, or filled by a background.
    if not (ink and ground and alpha_of(colour)):
        return False
    drawn = mixed(ink, alpha_of(colour), ground)
    return all(abs(one - other) < _LEAST_DIFFERENCE for one, other in zip(drawn, ground, strict=True))


def _at(node: Node, spot: VisibilitySample) -> Hindrance | None:
    if _is_clipped(node, spot):
        return Hindrance(node, "clipped")
    if cover := _cover(spot):
        return Hindrance(node, "covered", cover["id"])
    return Hindrance(node, "unreadable") if _is_unreadable(spot) else None


def _hindrance(node: Node, spots: list[VisibilitySample]) -> Hindrance | None:
    """None if any part is seen. What is known of the part in view goes for the part that is scrolled away."""
    if is_restyled(node) or editor_around(node):
        return None
    in_view = [_at(node, spot) for spot in spots if not spot["overhangs"]]
    found = in_view or [_at(node, spot) for spot in spots]
    return found[0] if found and all(found) else None


def hindrances(nodes: list[Node], text: str | None = None, *, of_all: bool = False) -> Steps[list[Hindrance]]:
    """Of the elements, or of `text` in them. Unless `of_all`, it stops once one is seen."""
    found: list[Hindrance] = []
    done = 0
    while done < len(nodes) and (of_all or len(found) == done):
        batch = nodes[done : done + (_BATCH if done else 1)]
        sampled = yield from page.sight(ids=[node.id for node in batch], text=text)
        found += filter(None, map(_hindrance, batch, sampled))
        done += len(batch)
    return found
