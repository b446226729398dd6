"""What the page gained and lost from one look to the next."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby
from urllib.parse import urljoin

from reticle._origins import origin_of
from reticle.host.footprints.data import address
from reticle.host.footprints.lines import line, shortened
from reticle.host.footprints.masks import Masks
from reticle.host.footprints.model import Line
from reticle.host.protocol.commands import Contents, Piece

_MOST_ALIKE = 12
_MOST_LINES = 80
_MOST_OPTIONS = 10
_LINE_CHARS = 100
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{5}[.!?]) (?=[A-Z])")
_LEADS_NOWHERE = re.compile(r"#(?!/)|data:|blob:|javascript:")
_NOTICES = ("text", "status", "alert", "log")


@dataclass(frozen=True)
class _Item:
    line: Line
    floats: bool

    @property
    def text(self) -> str:
        return self.line.text


def _control(piece: Piece, url: str, masks: Masks) -> str:
    words = [piece.role, masks.quoted(piece.name)] if piece.name else [piece.role]
    words += [f"= {masks.quoted(piece.value)}"] * bool(piece.value)
    if piece.href and not _LEADS_NOWHERE.match(piece.href):
        try:
            words.append(address(urljoin(url, piece.href), origin_of(url), masks))
        except ValueError:
            words.append(masks.quoted(piece.href))
    if len(piece.options) > _MOST_OPTIONS:
        words.append(f"of {len(piece.options)}")
    elif piece.options:
        words.append(f"of {' '.join(map(masks.quoted, piece.options))}")
    return " ".join(words + [f"[{' '.join(piece.states)}]"] * bool(piece.states))


def _parts(pieces: list[Piece], url: str, masks: Masks) -> Iterator[tuple[str, list[Piece]]]:
    """Texts that stand side by side are one, however the markup divides them."""
    for is_text, run in groupby(pieces, key=lambda each: each.role == "text"):
        if not is_text:
            yield from ((_control(each, url, masks), [each]) for each in run)
            continue
        texts = list(run)
        whole = " ".join("".join(each.name for each in texts).split())
        for sentence in _SENTENCE_END.split(whole) if len(whole) > _LINE_CHARS else [whole]:
            yield masks.quoted(sentence), texts


def _item(marked: str, pieces: list[Piece]) -> _Item:
    sources = tuple(
        (f"{each.name} {each.value} {each.href}", ":".join(each.source.split(":")[:2]))
        for each in pieces
        if each.source
    )
    return _Item(replace(line(marked), sources=sources), any(each.floats for each in pieces))


def _items(contents: Contents, url: str, masks: Masks) -> Iterator[_Item]:
    for (holder, _), group in groupby(contents.pieces, key=lambda each: (each.holder, each.group)):
        pieces = list(group)
        if holder:
            yield _item(" ".join([holder, *(words for words, _ in _parts(pieces, url, masks))]), pieces)
        else:
            for words, own in _parts(pieces, url, masks):
                yield _item(f"text {words}" if own[0].role == "text" else words, own)


def shown_lines(contents: Contents, url: str, masks: Masks) -> list[Line]:
    """All that a page shows, with no line left out."""
    lines = (each.line for each in _items(contents, url, masks))
    return [replace(each, text=f"page gains {each.text}", raw=f"page gains {each.raw}") for each in lines]


def _led(lead: str, items: list[_Item]) -> list[Line]:
    lines = []
    for role, run in groupby(items, key=lambda each: each.text.partition(" ")[0]):
        alike = [replace(each.line, text=f"{lead} {each.text}", raw=f"{lead} {each.line.raw}") for each in run]
        lines += shortened(alike, f"{lead} {role}", most=_MOST_ALIKE)
    return shortened(lines, lead, most=2 * _MOST_LINES)


def _in_one_line(kept: list[_Item]) -> list[Line]:
    """What a new page shares with the last, such as its header."""
    if not kept:
        return []
    briefly = [re.sub(r'(?<=") /\S*', "", each.text) for each in kept]
    raws = [re.sub(r'(?<=") /\S*', "", each.line.raw) for each in kept]
    sources = tuple(source for each in kept for source in each.line.sources)
    return [Line(f"page keeps {', '.join(briefly)}", raw=f"page keeps {', '.join(raws)}", sources=sources)]


@dataclass
class Pages:
    masks: Masks
    _items: list[_Item] = field(default_factory=list)
    _place: str = ""
    _fleeting: set[str] = field(default_factory=set)
    """What a timer may take back at any moment."""

    def changes(self, contents: Contents, url: str, *, has_timer: bool) -> list[Line]:
        where = address(urljoin(url, contents.url), origin_of(url), self.masks)
        place = line(
            f"page at {where} {self.masks.quoted(contents.title)}" + " (only its start was read)" * contents.cut
        )
        has_moved = place.text.split(" ")[2].partition("?")[0] != "".join(self._place.split(" ")[2:3]).partition("?")[0]
        self._fleeting = set() if has_moved else self._fleeting
        items = list(_items(contents, url, self.masks))
        before, now = ([each for each in some if each.text not in self._fleeting] for some in (self._items, items))
        lost, gained, kept = list[_Item](), list[_Item](), list[_Item]()
        matcher = SequenceMatcher(None, [each.text for each in before], [each.text for each in now], autojunk=False)
        for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            (kept if change == "equal" else gained).extend(now[new_from:new_to])
            lost += before[old_from:old_to] if change != "equal" else []
        if has_timer:
            news = gained + lost * (not has_moved)
            self._fleeting |= {each.text for each in news if each.floats or each.text.partition(" ")[0] in _NOTICES}
        lines = [place] * (place.text != self._place)
        self._items, self._place = items, place.text
        if has_moved:
            return [*lines, *_in_one_line(kept), *_led("page gains", gained)]
        # A field that was filled, or a box that was ticked, says so once.
        lost = [
            each
            for each in lost
            if not any(new.text.startswith((f"{each.text} =", f"{each.text} [")) for new in gained)
        ]
        return [*lines, *_led("page loses", lost), *_led("page gains", gained)]
