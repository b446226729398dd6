"""Captured elements. The layout of a row is written by bootstrap_js/dom/facts.js."""

from collections.abc import Iterator
from typing import Any

from reticle_probe.asking import Json


class Flag:
    """Plain numbers: an enum costs a snapshot a good part of its time."""

    UNRENDERED = 1
    INVISIBLE = 2
    TRANSPARENT = 4
    BLOCK = 8
    CLIPS = 16
    IN_VIEW = 32
    FOCUSED = 64
    DISABLED = 128
    CHECKED = 256
    MIXED = 512
    EDITABLE = 1024
    MODAL = 2048
    CONTENTS = 4096
    POINTER = 8192
    OFF_PAGE = 16384
    FIXED = 32768
    ABSOLUTE = 65536
    POSITIONED = 131072
    INKLESS = 262144


class Node:
    __slots__ = ("attrs", "capture", "flags", "height", "id", "memo", "more", "parent_id", "parts", "tag", "width")

    def __init__(self, capture: "Capture", row: list[Any]) -> None:
        self.capture = capture
        self.id: int = row[0]
        self.parent_id: int | None = row[1]
        self.tag: str = row[2]
        self.attrs: dict[str, str] = row[3]
        self.flags: int = row[4]
        self.width: int = row[5]
        self.height: int = row[6]
        self.parts: list[str | int] = row[7] or []
        self.more: Json = row[8]
        self.memo: Json = {}

    def has(self, flag: int) -> bool:
        return bool(self.flags & flag)

    def attr(self, name: str) -> str:
        return self.attrs.get(name, "")

    def keyword(self, name: str) -> str:
        return self.attrs.get(name, "").strip().lower()

    @property
    def input_type(self) -> str:
        return (self.keyword("type") or "text") if self.tag == "input" else ""

    @property
    def value(self) -> str:
        return str(self.more.get("value", ""))

    @property
    def parent(self) -> "Node | None":
        return self.capture.nodes.get(self.parent_id or 0)

    def lineage(self) -> Iterator["Node"]:
        """This node, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def contents(self) -> list["Node | str"]:
        nodes = self.capture.nodes
        return [part if isinstance(part, str) else nodes[part] for part in self.parts]

    def children(self) -> list["Node"]:
        return [part for part in self.contents() if not isinstance(part, str)]

    def descendants(self) -> Iterator["Node"]:
        for child in self.children():
            yield child
            yield from child.descendants()

    def related(self, relation: str) -> list["Node"]:
        return [self.capture.nodes[other] for other in self.more.get(relation, ())]

    @property
    def form(self) -> "Node | None":
        own = self.capture.nodes.get(self.more.get("form", 0))
        return own or next((node for node in self.lineage() if node.tag == "form"), None)


class Capture:
    """One answer of the page: the elements asked for, with all that can name or hide them."""

    def __init__(self, answer: Json) -> None:
        self.nodes = {row[0]: Node(self, row) for row in answer["rows"]}
        self.found = [self.nodes[found] for found in answer["found"]]
        self.total: int = answer["total"]
        self.scope_missing: bool = answer["scopeMissing"]
        self.modal: int | None = answer["modal"]
        self.cut: bool = answer.get("cut", False) or self.total > len(self.found)
        self.owned = {other for node in self.nodes.values() for other in node.more.get("owns", ())}
