"""Holds a replay's footprint against the accepted one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from reticle.host.errors import Json, compact
from reticle.host.footprints.lines import summed_up_like
from reticle.host.footprints.masks import SECRET, VARIES, pattern_of
from reticle.host.footprints.model import Footprint, Line, Section

WORDS = re.compile(r'[^\s"{}\[\],/=&?]+|.')
_ALIKE = 0.5
_MOST_TO_PAIR = 40
_FIELDS_VALUE = re.compile(r"page gains (textbox|searchbox|spinbutton|combobox)\b.* = ")
_TYPES = re.compile(r"(fill|type|clear) ")
_UNSTEADY = re.compile(r"page |file |warning |sql |unseen |(request|call) (GET|HEAD) ")


@dataclass(frozen=True)
class Difference:
    section: Section
    was: Line | None
    now: Line | None
    is_reordered: bool = False

    @property
    def may_be_timing(self) -> bool:
        """A cold cache, a timer or a busy machine can cause it, so it counts only if a second replay shows it too."""
        return all(_UNSTEADY.match(each.text) for each in (self.was, self.now) if each)

    @property
    def edits(self) -> tuple[str, str]:
        """The words that went, and those that came."""
        old, new = (WORDS.findall(each.text) if each else [] for each in (self.was, self.now))
        changes = [each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
        went, came = (
            (word for each in changes for word in old[each[1] : each[2]]),
            (word for each in changes for word in new[each[3] : each[4]]),
        )
        return "".join(went), "".join(came)

    @property
    def source(self) -> str | None:
        """Of the part of the line that is new."""
        if not (self.now and self.now.sources):
            return self.section.source
        came = set(re.findall(r"\w+", self.edits[1]))
        return max(self.now.sources, key=lambda each: len(came.intersection(re.findall(r"\w+", each[0]))))[1]

    def to_json(self) -> Json:
        was, now = (each and each.text for each in (self.was, self.now))
        told = compact(title=self.section.title, was=was, now=now, moved=self.is_reordered, source=self.source)
        return {"step": self.section.key, **told}


def fits(stored: Line, seen: Line) -> bool:
    if stored.text == seen.text or pattern_of(stored.text).fullmatch(seen.raw or seen.text):
        return True
    # A host masks each secret that it has met since it started, and another may have met fewer.
    return SECRET in seen.text and bool(pattern_of(seen.text).fullmatch(stored.text))


def match(stored: list[Line], seen: list[Line]) -> dict[int, int]:
    """For each stored line that was seen, which line that is."""
    pairs: dict[int, int] = {}
    tests = (
        lambda one, other: one.text == other.text,
        fits,
        lambda one, other: other.alias and re.fullmatch(other.alias, one.text),
    )
    free = dict(enumerate(seen))
    for is_optional in (False, True):
        for test in tests:
            for at, line in enumerate(stored):
                if at not in pairs and line.is_optional == is_optional:
                    found = next((index for index, other in free.items() if test(line, other)), None)
                    if found is not None:
                        pairs[at] = found
                        del free[found]
    return pairs


def out_of_order(stored: list[Line], pairs: dict[int, int]) -> list[int]:
    """The fewest of the page's lines that must have moved."""
    gained = [at for at in sorted(pairs) if stored[at].text.startswith("page gains") and not stored[at].is_optional]
    as_seen = sorted(gained, key=pairs.__getitem__)
    texts = [[stored[at].text for at in each] for each in (gained, as_seen)]
    blocks = SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_matching_blocks()
    stayed = {index for block in blocks for index in range(block.a, block.a + block.size)}
    return [at for index, at in enumerate(gained) if index not in stayed]


def likeness(one: Line, other: Line) -> float:
    old, new = WORDS.findall(one.text), WORDS.findall(other.text)
    lead = 5 if one.text.startswith(("page gains", "page loses")) else 1 if one.kind in ("job", "dialog") else 3
    return _ALIKE + SequenceMatcher(None, old, new, autojunk=False).ratio() if old[:lead] == new[:lead] else 0


def paired(gone: list[Line], come: list[Line]) -> list[tuple[Line | None, Line | None]]:
    """Each line that went, beside the one that most likely took its place."""
    scores = [
        (likeness(one, other), -at, -index)
        for at, one in enumerate(gone[:_MOST_TO_PAIR])
        for index, other in enumerate(come[:_MOST_TO_PAIR])
    ]
    partners: dict[int, int] = {}
    for score, at, index in sorted(scores, reverse=True):
        if score and -at not in partners and -index not in partners.values():
            partners[-at] = -index
    pairs: list[tuple[Line | None, Line | None]] = [
        (one, come[partners[at]] if at in partners else None) for at, one in enumerate(gone)
    ]
    return pairs + [(None, other) for index, other in enumerate(come) if index not in partners.values()]


def _masked_like(was: Line, now: Line) -> Line:
    """So that only what really differs looks different."""
    old, new = WORDS.findall(was.text), WORDS.findall(now.text)
    for _, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if old[old_from:old_to] == [VARIES] and new_to - new_from == 1 and new[new_from] != "null":
            new[new_from] = VARIES
    return now if "".join(new) == was.text else replace(now, text="".join(new))


def _differences(stored: Section, seen: Section, stored_format: int) -> Iterator[Difference]:
    seen = replace(seen, lines=summed_up_like(stored.lines, seen.lines))
    pairs = match(stored.lines, seen.lines)
    # A query that no longer repeats has harmed nobody.
    gone = [
        each for at, each in enumerate(stored.lines) if at not in pairs and not each.is_optional and each.kind != "sql"
    ]
    come = [each for at, each in enumerate(seen.lines) if at not in pairs.values()]
    # An older footprint is silent on what its format could not list.
    come = [each for each in come if each.since_format <= stored_format]
    yield from (
        Difference(seen, was, _masked_like(was, now) if was and now else now) for was, now in paired(gone, come)
    )
    for at in out_of_order(stored.lines, pairs) if stored.is_ordered else ():
        yield Difference(seen, stored.lines[at], seen.lines[pairs[at]], is_reordered=True)


def _typed_values_read_later(found: list[Difference], sections: list[Section]) -> list[Difference]:
    """A page is read after typing only if it has stirred, so a field's value may be listed at a later step."""
    order = {each.key: at for at, each in enumerate(sections)}
    shifted = []
    gone = [(each, each.was.text) for each in found if each.was and not each.now and _FIELDS_VALUE.match(each.was.text)]
    for one, text in gone:
        for other in (each for each in found if each.now and not each.was and each.now.text == text):
            first, last = sorted(order[each.section.key] for each in (one, other))
            if all(_TYPES.match(each.title) for each in sections[first:last]):
                shifted += [one, other]
    return shifted


def compare(stored: Footprint, seen: Footprint) -> list[Difference]:
    """What the server did comes first, since the page only follows it."""
    found = [
        difference
        for key in seen | stored
        for difference in _differences(
            stored.get(key, Section(key)),
            seen.get(key, Section(key, stored.get(key, Section(key)).title)),
            stored.format,
        )
    ]
    shifted = _typed_values_read_later(found, list((stored | seen).values()))
    return sorted((each for each in found if each not in shifted), key=lambda each: each.may_be_timing)
