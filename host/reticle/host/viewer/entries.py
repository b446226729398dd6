"""Builds a waterfall's lines. Every text is masked here, before it is cut."""

from collections.abc import Iterable
from typing import Any

from reticle.host.protocol.events import Request
from reticle.host.protocol.viewer import Entry
from reticle.host.redaction import Redactor

_MAX_TEXT = 300
_MAX_FACT = 4000
Facts = Iterable[tuple[str, str | None]]


def body_facts(request: Request) -> Facts:
    is_page = "html" in (request.content_type or "") and request.ok
    return [
        ("Address", request.url),
        ("Sent", request.request_body and request.request_body + " …" * request.request_cut),
        ("Answer", None if is_page else request.response_body and request.response_body + " …" * request.response_cut),
        ("Error", request.error),
    ]


class Entries:
    def __init__(self, redactor: Redactor, began: float) -> None:
        self._redactor = redactor
        self._began = began
        self._all: list[Entry] = []

    def shown(self, text: str, limit: int = _MAX_FACT) -> str:
        masked = self._redactor.text(text)
        return masked if len(masked) <= limit else masked[:limit] + " …"

    def add(
        self, depth: int, kind: str, text: str, at: float | None = None, ms: float | None = None, *, facts: Facts = (),
        **more: Any,
    ) -> None:  # fmt: skip
        """`at` is on the story's clock."""
        start = None if at is None else round(max(at - self._began, 0), 1)
        told = [(label, self.shown(fact)) for label, fact in facts if fact]
        fields = {"start": start, "ms": ms if ms is None else round(ms, 1), "facts": told, **more}
        given = {name: value for name, value in fields.items() if value not in (None, [], "plain")}
        self._all.append(Entry(depth=depth, kind=kind, text=self.shown(" ".join(text.split()), _MAX_TEXT), **given))

    def within(self, most: int) -> list[Entry]:
        """A failure is never among those that are left out."""
        kept = self._all[:most] + [each for each in self._all[most:] if each.tone == "bad"][:most]
        left_out = len(self._all) - len(kept)
        return kept + [Entry(depth=1, kind="more", text=f"{left_out} more lines are not shown")] * bool(left_out)
