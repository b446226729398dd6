"""Stamps a page's tags with their template lines.

A render is only watched: the app gets the very string that it would have got. The stamps go in
afterwards, where that string turns up in an HTML response, so mail, JSON and caches never hold one.
"""

import html
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

from reticle._project import Project
from reticle.inject._agent.places import project_file

RENDERS: ContextVar["Renders | None"] = ContextVar("reticle_renders", default=None)
_TAG_START = re.compile(r"<[A-Za-z]")
_RAW_TEXT = rb"script|style|textarea|title|noscript|xmp"
_REST_OF_TAG = rb"""(?:[^>"']|"[^"]*"|'[^']*')*>"""
_MARKUP = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(?P<raw>" + _RAW_TEXT + rb")(?=[\s>/])" + _REST_OF_TAG + rb".*?(?:</(?P=raw)|\Z)"
    rb"|<(?P<name>[a-z][^\s/>]*)(?=[\s/>])" + _REST_OF_TAG,
    re.IGNORECASE | re.DOTALL,
)
_UNSEEN = (b"html", b"head", b"meta", b"link", b"base", b"script", b"style", b"title", b"noscript", b"br")
_MAX_PIECES = 50_000


class Piece(NamedTuple):
    """A run of literal text in a template."""

    text: bytes
    places: list[tuple[int, str]]
    """Each tag's offset in the text, and its place in the template."""


def has_tag(text: str) -> bool:
    return bool(_TAG_START.search(text))


@lru_cache(maxsize=8192)
def piece_of(file: str, first_line: int, text: str) -> Piece:
    places = []
    for tag in _TAG_START.finditer(text):
        before = text[: tag.start()]
        column = len(before.rpartition("\n")[2])
        places.append((len(before.encode(errors="replace")), f"{file}:{first_line + before.count(chr(10))}:{column}"))
    return Piece(text.encode(errors="replace"), places)


class Renders:
    def __init__(self, project: Project) -> None:
        self.root = project.root
        self.templates: list[str] = []
        self.outputs: list[tuple[str, list[Piece]]] = []
        self._pieces: list[Piece] | None = None

    def used(self, filename: str, name: str) -> str | None:
        """Returns the template's path, if it is the project's."""
        file = project_file(self.root, filename)
        if (file or name) not in self.templates:
            self.templates.append(file or name)
        return file

    def wrote(self, piece: Piece) -> None:
        if self._pieces is not None and len(self._pieces) < _MAX_PIECES:
            self._pieces.append(piece)

    def watch(self, render: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self._pieces is not None:
            return render(*args, **kwargs)
        pieces: list[Piece] = []
        self._pieces = pieces
        try:
            output = render(*args, **kwargs)
        finally:
            self._pieces = None
        if pieces and isinstance(output, str) and len(self.outputs) < _MAX_PIECES:
            self.outputs.append((output, pieces))
        return output

    def _places_in(self, body: bytes) -> dict[int, str]:
        places: dict[int, str] = {}
        for output, pieces in self.outputs:
            encoded = output.strip().encode(errors="replace")
            at = body.find(encoded)
            end = at + len(encoded)
            for piece in pieces if at >= 0 else []:
                text = piece.text.strip()
                if (found := body.find(text, at, end)) >= 0:
                    start = found - (len(piece.text) - len(piece.text.lstrip()))
                    places |= {start + offset: place for offset, place in piece.places}
                    at = found + len(text)
        return places

    def stamp(self, body: bytes) -> bytes:
        places, parts, done = self._places_in(body), [], 0
        for tag in _MARKUP.finditer(body) if places else ():
            group = "name" if tag["name"] else "raw"
            if tag[group] and tag[group].lower() not in _UNSEEN and tag.start() in places:
                stamp = f' data-reticle-source="{html.escape(places[tag.start()])}"'
                parts += [body[done : tag.end(group)], stamp.encode("ascii", "xmlcharrefreplace")]
                done = tag.end(group)
        return b"".join([*parts, body[done:]])
