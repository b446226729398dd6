"""Holds what a move did on the working tree against what it did on the base, where noise is what the base varies in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce

from reticle.host.diff.markup import INERT
from reticle.host.diff.observation import Observation, Veto
from reticle.host.diff.values import BINARY
from reticle.host.footprints.compare import Difference, compare, match
from reticle.host.footprints.ignoring import cells_of
from reticle.host.footprints.masks import VARIES
from reticle.host.footprints.merge import merge
from reticle.host.footprints.model import Footprint, Line, Section

_CLOCK = re.compile(r"(?<![\d:+-])([012]?\d):([0-5]\d)(?::[\d.]+)?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_MINUTES_APART = 20
"""The two sides play a journey at almost the same time."""
_COMES_WITH_A_PAGE = ("page ", "sql ", "request GET ")
_DRAWN = re.compile(r"\d{4}|\d[a-zA-Z]|[a-zA-Z]\d|\.\d{3}|<token>|<uuid>")
_EMPTY = ("null", '""', "[]", "{}")


class Severity(IntEnum):
    """The worst first. Their names are what a result gives as `kind`."""

    CRASH = 0
    LOST = 1
    STOPPED = 2
    CHANGED = 3
    NEW = 4
    FIXED = 5


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))


@dataclass(frozen=True)
class Contrast:
    """One thing in which a move differs: a line, a veto, or whether it could be made at all."""

    was: str = ""
    now: str = ""
    source: str | None = None
    is_reordered: bool = False
    veto: Veto | None = None

    @classmethod
    def of(cls, difference: Difference) -> "Contrast":
        was, now = (each.text if each else "" for each in (difference.was, difference.now))
        return cls(was, now, difference.source, difference.is_reordered)

    @property
    def text(self) -> str:
        return self.now or self.was

    @property
    def is_inert(self) -> bool:
        return self.text.startswith(INERT) or " | script " in self.text

    @cached_property
    def edits(self) -> tuple[str, str]:
        """The words that went, and those that came."""
        if not (self.was and self.now) or self.is_reordered:
            return self.was, self.now
        return Difference(Section(""), Line(self.was), Line(self.now)).edits

    @cached_property
    def changed_words(self) -> set[str]:
        lead = _words(" ".join(self.text.split(" ")[:2]))
        return (_words(self.was) ^ _words(self.now) if not self.is_reordered else _words(self.text)) - lead

    @cached_property
    def cells(self) -> dict[str, tuple[str | None, str | None]]:
        """Of a row: the columns that differ, as each side left them."""
        was, now = cells_of(self.was), cells_of(self.now)
        differing = (name for name in was | now if was.get(name) != now.get(name))
        return {
            name: (was.get(name), now.get(name))
            for name in differing
            if VARIES not in was.get(name, "") or name not in now
        }

    @property
    def topic(self) -> str:
        """What it is about. The contrasts of one move that share this are told together."""
        kind, name, *_ = [*self.text.split(" "), ""]
        if self.veto or kind in ("row", "step"):
            return self.veto.key if self.veto else f"{kind} {name}"
        return "answer" if kind == "request" and " -> " not in self.text else kind

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same wherever it turns up, and whichever record it is about."""
        if self.veto:
            return self.veto.key, str(bool(self.now))
        if self.topic.startswith("row "):
            return (
                self.topic,
                str((bool(self.was), bool(self.now))),
                *sorted(self.cells if self.was and self.now else ()),
            )
        if self.text.startswith("page at "):
            return self.topic, "at", str(self.was.count("/")), re.sub(r"\d+|\?.*", "", self.now)
        # A number says nothing of what it counts, so the rest of its line tells one from another.
        words = self.edits if re.search(r"[^\W\d]", "".join(self.edits)) else (self.was, self.now)
        return self.topic, str(self.is_reordered), *(re.sub(r"\d+", "0", each) for each in words)

    @property
    def may_be_drawn_at_start(self) -> bool:
        """Such as a process id or a key. Two plays on one stage agree in those."""
        return not self.veto and all(map(_DRAWN.search, self.edits))

    @property
    def _loses_data(self) -> bool:
        """Something is deleted or emptied that was not, or is no longer stored."""
        if re.match(r"row \S+ deleted|file delete ", self.text):
            return not self.was
        if not self.now:
            return self.text.startswith(("row ", "file create ", "file update "))
        is_new_row = not self.was and self.now.split(" ")[2:3] == ["added"]
        return not is_new_row and any(
            now is None or now.rpartition(" -> ")[2] in _EMPTY for _, now in self.cells.values()
        )

    @property
    def severity(self) -> Severity:
        if self.veto:
            return Severity.CRASH if self.now else Severity.FIXED
        if self._loses_data:
            return Severity.LOST
        return Severity.CHANGED if self.was and self.now else Severity.STOPPED if self.was else Severity.NEW


def _footprint(seen: Observation) -> Footprint:
    return Footprint({"": Section("", lines=seen.lines)})


def _minutes(text: str) -> list[int]:
    hours = (
        (int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour), int(minute))
        for hour, minute, half in _CLOCK.findall(text)
    )
    return [60 * hour + minute for hour, minute in hours]


def _is_another_time(one: Line, other: Line) -> bool:
    apart = (abs(a - b) for a, b in zip(_minutes(one.raw), _minutes(other.raw), strict=False))
    return "<time>" in one.text and any(_MINUTES_APART < each < 24 * 60 - _MINUTES_APART for each in apart)


def _moved_times(bases: list[Observation], work: Observation) -> Iterator[Contrast]:
    """A footprint masks each time of day, which would hide a wrong time zone."""

    def moved(seen: Observation) -> dict[int, Line]:
        first, lines = ([each for each in side.lines if "<time>" in each.text] for side in (bases[0], seen))
        return {
            at: lines[index] for at, index in match(first, lines).items() if _is_another_time(first[at], lines[index])
        }

    timed = [each for each in bases[0].lines if "<time>" in each.text]
    noise = {at for each in bases[1:] for at in moved(each)}
    return (Contrast(timed[at].raw, now.raw) for at, now in moved(work).items() if at not in noise)


def _without_echoes(found: list[Contrast]) -> list[Contrast]:
    """A page is read twice, as it is shown and as markup. What both tell is told once."""
    places = [each for each in found if each.text.startswith("page at ")]
    if any(each.was.partition("?")[0] != each.now.partition("?")[0] for each in places):
        own = (each for each in found if " header location: " not in each.text)
        return [each for each in own if each in places or not each.text.startswith(_COMES_WITH_A_PAGE)]
    shown = {word for each in found if each.text.startswith("page gains") for word in each.changed_words}
    texts = [each for each in found if each.text.startswith("page text ")]
    was, now = (
        Counter(re.findall(r"\w+|[^\w\s\"]", " ".join(getattr(each, side)[10:] for each in texts)))
        for side in ("was", "now")
    )
    told = {each.topic for each in found if " | order #" not in each.text}

    def is_echo(one: Contrast) -> bool:
        if one.text.startswith(("page text ", "page link ", "page option ")):
            is_rewrapped = one in texts and was == now
            return is_rewrapped or bool(shown and one.changed_words - {"href", "value"} <= shown)
        if one.text == "warning read-refused":  # The request's status says it.
            return "request" in told
        return " | order #" in one.text and one.topic in told

    return [each for each in found if not is_echo(each)]


def _of_vetoes(bases: list[Observation], work: Observation) -> Iterator[Contrast]:
    before = [{each.key for each in base.vetoes} for base in bases]
    new = [each for each in work.vetoes if not any(each.key in keys for keys in before)]
    gone = [each for each in bases[0].vetoes if all(each.key in keys for keys in before) and not work.vetoes]
    yield from (Contrast(now=str(each.finding), source=each.source, veto=each) for each in new[:1])
    yield from (Contrast(was=str(each.finding), veto=each) for each in gone[:1])


def contrasts(bases: list[Observation], work: Observation) -> list[Contrast]:
    """`bases` are one or more plays of the same move. Where the base cannot make it, all that it does is new."""
    made = [each for each in bases if not each.obstacle]
    if work.obstacle:
        return [Contrast(was=f"step {work.obstacle}")] if len(made) == len(bases) and not work.unseen else []
    if any(each.unseen for each in bases if each.obstacle) or 0 < len(made) < len(bases):
        return []
    vetoes = list(_of_vetoes(bases, work))
    if not made:
        effects = (each for each in work.lines if each.kind not in ("page", "warning") and " | " not in each.text)
        return vetoes or [
            Contrast(now=each.text)
            for each in effects
            if " header " not in each.text and not each.text.startswith("request GET")
        ]
    found = list(map(Contrast.of, compare(reduce(merge, map(_footprint, made)), _footprint(work))))
    found = _without_echoes([*found, *_moved_times(made, work)])
    # After a crash, all else follows from it. Only what is lost with it is news.
    return vetoes + [each for each in found if not vetoes or (work.vetoes and each.severity == Severity.LOST)]


def hidden_by_noise(bases: list[Observation]) -> list[str]:
    """What differs between plays of the base as a whole, so that nothing of it can be compared."""
    made = {not each.obstacle for each in bases}
    binary = [{each.text for each in base.lines if BINARY in each.text} for base in bases if not base.obstacle]
    names = {each.partition(" | ")[0] for lines in binary[1:] for each in lines ^ binary[0]}
    unsteady = ["a step that the base can take only at times"] * (len(made) > 1)
    return unsteady + [f"the contents of the {each}, which are not text and differ each time" for each in sorted(names)]
