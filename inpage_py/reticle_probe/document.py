"""What the probe remembers about one top-level document."""

from typing import Any, NamedTuple

from reticle_probe.asking import Refusal, Steps
from reticle_probe.dom import Capture


class RefCounter:
    """Shared by all documents, and started above any ref that the host has seen, so none is reused."""

    def __init__(self) -> None:
        self.last = 0


def stale_ref(ref: str) -> Refusal:
    return Refusal(
        "stale_ref",
        f"{ref} is not on the page: its element has left, or it belongs to an earlier page.",
        "Call reticle_look for fresh refs, or name the element with `target`.",
    )


class LastOutline(NamedTuple):
    """Kept so that a page which has not changed is not worked out again."""

    number: int
    capture: Capture
    by_mode: dict[str, tuple[list[str], bool]]


class Document:
    def __init__(self, document_id: str, port: str, counter: RefCounter) -> None:
        self.id = document_id
        self.port = port
        self.snapshots: dict[tuple[str, str], tuple[str, list[str]]] = {}
        self.last_outline: LastOutline | None = None
        self.action: Steps[Any] | None = None
        self._counter = counter
        self._refs: dict[int, str] = {}
        self._elements: dict[str, int] = {}

    def ref(self, element: int) -> str:
        if element not in self._refs:
            self._counter.last += 1
            ref = self._refs[element] = f"e{self._counter.last}"
            self._elements[ref] = element
        return self._refs[element]

    def known_ref(self, element: int) -> str | None:
        return self._refs.get(element)

    def element(self, ref: str) -> int:
        if ref not in self._elements:
            raise stale_ref(ref)
        return self._elements[ref]

    def scope(self, scope: str | None) -> str | int | None:
        """A CSS selector as it is, or a ref as its element's number (-1 for none)."""
        if scope and scope[0] == "e" and scope[1:].isdigit():
            return self._elements.get(scope, -1)
        return scope or None
