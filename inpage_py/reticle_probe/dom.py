"""Captured elements."""

from collections.abc import Iterator

from reticle_probe.asking import Json
from reticle_probe.protocol import Captured, Relation, Row


class Node:
    __slots__ = ("attrs", "capture", "flags", "height", "id", "memo", "more", "parent_id", "parts", "tag", "width")

    def __init__(self, capture: "Capture", row: Row) -> None:
        self.capture = capture
        self.id, self.parent_id, self.tag, self.attrs, self.flags, self.width, self.height, parts, self.more = row
        self.parts = parts or []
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

    def related(self, relation: Relation) -> list["Node"]:
        return [self.capture.nodes[other] for other in self.more.get(relation, ())]

    @property
    def form(self) -> "Node | None":
        own = self.capture.nodes.get(self.more.get("form", 0))
        return own or next((node for node in self.lineage() if node.tag == "form"), None)


class Capture:
    """One answer of the page: the elements asked for, with all that can name or hide them."""

    def __init__(self, answer: Captured) -> None:
        self.nodes = {row[0]: Node(self, row) for row in answer["rows"]}
        self.found = [self.nodes[found] for found in answer["found"]]
        self.total: int = answer["total"]
        self.scope_missing: bool = answer["scopeMissing"]
        self.modal: int | None = answer["modal"]
        self.cut: bool = answer.get("cut", False) or self.total > len(self.found)
        self.owned = {other for node in self.nodes.values() for other in node.more.get("owns", ())}
