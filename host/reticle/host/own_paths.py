"""A stage runs the app in a copy, and every path that a user sees is their own."""


class OwnPaths:
    def __init__(self) -> None:
        self._by_copy: dict[str, str] = {}

    def add(self, copy: str, own: str) -> None:
        """Each is a folder."""
        self._by_copy[copy] = own.rstrip("/")

    def in_text(self, text: str) -> str:
        for copy, own in self._by_copy.items():
            text = text.replace(copy, own)
        return text
