"""The differences that a diff has found, each once, with its journey and the changed line behind it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from reticle.host.diff.code_map import words_in
from reticle.host.diff.comparison import Comparison
from reticle.host.diff.contrast import Contrast, Severity
from reticle.host.diff.goals import Goals
from reticle.host.diff.journeys import subject_of
from reticle.host.diff.languages.model import Edit, SideName
from reticle.host.diff.observation import Observation
from reticle.host.diff.words import in_plain_words

_MOST_FOR_A_CONTROL = 2
"""Of one topic. Further inputs to a control mostly show the same in other words."""
_TOPICS = ("row", "step", "mail", "call", "job", "file", "download", "request", "answer", "page")


def _telling_words(edit: Edit) -> set[str]:
    return words_in(" ".join([edit.code, *edit.terms]))


@dataclass(eq=False)
class Finding:
    comparison: Comparison
    """Up to the move that differs."""
    contrasts: list[Contrast]
    """Of one topic, the most telling first."""
    edit: Edit | None
    ran: list[Edit]
    """All that its journey ran, on either side."""

    @property
    def severity(self) -> Severity:
        return min(each.severity for each in self.contrasts)

    @property
    def move_number(self) -> int:
        return len(self.comparison.moves) - 1

    @property
    def subject(self) -> str:
        seen = self.comparison.works[-1].get(self.move_number)
        return subject_of(self.comparison.moves[-1], seen.page if seen else "")

    @property
    def sentences(self) -> list[str]:
        asked = self.subject.replace("Opening ", "GET ")
        return list(dict.fromkeys(in_plain_words(each, asked) for each in self.contrasts))

    @property
    def order(self) -> tuple[int, ...]:
        topic = self.contrasts[0].topic.partition(" ")[0]
        return (
            self.severity,
            _TOPICS.index(topic) if topic in _TOPICS else len(_TOPICS),
            len(self.comparison.journey.steps),
        )


@dataclass
class Findings:
    goals: Goals
    suspicious: Collection[Edit]
    found: list[Finding] = field(default_factory=list)
    inert: dict[tuple[str, ...], Finding] = field(default_factory=dict)
    """What differs only in scripts, or in what they are given."""
    _keys: set[tuple[str, ...]] = field(default_factory=set)
    _counts: Counter[tuple[str, str, Severity]] = field(default_factory=Counter)

    def _place(self, comparison: Comparison, at: int, contrast: Contrast) -> tuple[str, str, Severity]:
        seen = comparison.works[-1].get(at)
        subject = subject_of(comparison.moves[at], seen.page if seen else "")
        return re.sub(r"\d+|\?.*", "", subject), contrast.topic, contrast.severity

    def _is_news(self, comparison: Comparison, at: int, contrast: Contrast) -> bool:
        if contrast.key in self._keys:
            return False
        return self._counts[self._place(comparison, at, contrast)] < _MOST_FOR_A_CONTROL or bool(contrast.veto)

    def news_in(self, comparison: Comparison) -> list[Contrast]:
        return [each for at, own in comparison.contrasts.items() for each in own if self._is_news(comparison, at, each)]

    def _edits_run(self, comparison: Comparison) -> list[Edit]:
        """The last move's first. Where none ran, they are those that ran at start-up."""

        def in_move(side: SideName, plays: list[dict[int, Observation]], at: int) -> list[Edit]:
            lines = (play[at].ran.own for play in plays if at in play)
            return [edit for each in lines for edit in self.goals.run_in(side, each)]

        sides: dict[SideName, list[dict[int, Observation]]] = {"work": comparison.works, "base": comparison.bases}
        moves = reversed(range(len(comparison.moves)))
        ran = [edit for at in moves for side, plays in sides.items() for edit in in_move(side, plays, at)]
        return list(dict.fromkeys([*ran, *self.goals.declared]))

    def _cause(self, contrasts: list[Contrast], ran: list[Edit]) -> Edit | None:
        """The edit that shares most with the difference: its line, its words, or its file."""
        words = words_in(" ".join(word for each in contrasts for word in (*each.changed_words, *each.cells)))
        file, _, line = (contrasts[0].source or "").rpartition(":")
        number = int(line) if line.isdecimal() else 0

        def fit(edit: Edit) -> tuple[float, ...]:
            is_there = edit.file == file and edit.side == "work"
            apart = abs(edit.lines.start - number) if is_there else float("inf")
            is_at = is_there and number in edit.lines
            return is_at, len(words & _telling_words(edit)), edit in self.suspicious, -apart

        return max(ran, key=fit, default=None)

    def _finding(self, comparison: Comparison, contrasts: list[Contrast]) -> Finding:
        ran = self._edits_run(comparison)
        cause = self._cause(contrasts, ran)
        telling = {word for each in ran for word in _telling_words(each)}
        contrasts.sort(
            key=lambda each: (
                each.severity > Severity.LOST,
                not each.text.startswith(("page at", "mail to")),
                -bool(words_in(" ".join(each.changed_words)) & telling),
            )
        )
        return Finding(comparison, contrasts, cause, ran)

    def add(self, whole: Comparison) -> None:
        for at, own in whole.contrasts.items():
            comparison, topics = whole.up_to(at), dict[tuple[str, bool], list[Contrast]]()
            for each in own:
                if self._is_news(whole, at, each):
                    topics.setdefault((each.topic, each.is_inert), []).append(each)
            for (_, is_inert), contrasts in topics.items():
                finding = self._finding(comparison, contrasts)
                self._keys.update(each.key for each in contrasts)
                self._counts.update({self._place(whole, at, each) for each in contrasts if not is_inert})
                if is_inert:
                    self.inert[contrasts[0].key] = finding
                else:
                    self.found.append(finding)
            if any(each.veto for each in own):
                break  # The rest of the journey follows from it.

    def explains(self, edit: Edit) -> bool:
        """Whether a difference was found where the edit, or the other half of it, ran."""
        return any(each.source == edit.source for finding in self.found for each in finding.ran)
