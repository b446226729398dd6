"""Values that are known to be secret, and where they turn up in a text."""

from collections.abc import Iterator

SHORTEST = 4
_SHORTEST_DRAFT = 6


class KnownSecrets:
    """None is ever forgotten. They are filed by their first characters, so that many cost little."""

    def __init__(self) -> None:
        self._by_head: dict[str, dict[str, bool]] = {}

    def add(self, secret: str, typed: bool) -> None:
        """The page has also seen each beginning of one that was `typed` key by key."""
        alike = self._by_head.setdefault(secret[:SHORTEST], {})
        alike[secret] = typed or alike.get(secret, False)

    def _heads_in(self, text: str) -> list[str]:
        if len(self._by_head) <= len(text):
            return [head for head in self._by_head if head in text]
        return list(self._by_head.keys() & {text[at : at + SHORTEST] for at in range(len(text))})

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        for head in self._heads_in(text):
            start = text.find(head)
            while start >= 0:
                for secret, typed in self._by_head[head].items():
                    if end := _end_of(secret, typed, text, start):
                        yield start, end
                start = text.find(head, start + 1)


def _end_of(secret: str, typed: bool, text: str, start: int) -> int | None:
    if text.startswith(secret, start):
        return start + len(secret)
    end = start + SHORTEST
    while text[end : end + 1] == secret[end - start]:
        end += 1
    shared = text[start:end]
    if text[end : end + 1] == "…":  # The page cut the text short in the middle of it.
        return end + 1
    # A beginning that is a plain word may well be one of the page's own.
    is_draft = typed and len(shared) >= _SHORTEST_DRAFT and not shared.strip().isalpha()
    return end if is_draft and not text[end : end + 1].isalnum() else None
