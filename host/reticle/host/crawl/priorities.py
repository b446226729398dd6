"""Which task comes next: the one that is likeliest to run new code, for the time that it takes."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from reticle.host.crawl.frontier import Priority
from reticle.host.crawl.places import Place
from reticle.host.crawl.tasks import Key, Rank, Task
from reticle.host.crawl.view_lines import ViewLines


class Tier(IntEnum):
    START = -1
    LOGIN = 0
    SCOUTED = 1
    NEW = 2
    """A form that was never sent, or a route that never ran."""
    MORE = 3
    OUTSIDE = 4
    EARLIER = 5
    """An earlier crawl did it."""


_NEW = {Rank.START: 1, Rank.LOGIN: 1, Rank.NEW_FORM: 2, Rank.NEW_PAGE: 1, Rank.WITH_A_CHOICE: 0.7, Rank.UNLINKED: 0.5}
_MORE = {
    Rank.NEW_CONTROL: 1, Rank.OTHER_BUTTON: 1.5, Rank.AFTER_A_WRITE: 0.6, Rank.OTHER_CHOICE: 1,
    Rank.OTHER_VIEW: 0.7, Rank.EDGE_INPUT: 0.4, Rank.RARE_EDGE_INPUT: 0.1, Rank.OTHER_ROLE: 0.2,
}  # fmt: skip
_ONLY_FOR_NEW_LINES = (Rank.OTHER_VIEW, Rank.OTHER_ROLE, Rank.RARE_EDGE_INPUT)
_UNSEEN_STATEMENTS = 5
"""For what a view calls, and for its template."""
_MOST_STATEMENTS = 60
_LOADS_FOR_A_FIELD = 0.2
_AFTER_A_MISS = 0.6
_MISSES_TO_GIVE_UP = 3
_USERS = ("owner", "admin", "user", "")
ROLES = ("owner", "admin", "member", "guest")
"""What several of them can do is done in full by the first."""


@dataclass
class Priorities:
    lines: ViewLines
    earlier: set[Key] = field(default_factory=set)
    repeats_earlier: bool = True
    roles: set[str] = field(default_factory=set)
    """Those that have begun."""
    is_finding_new: bool = True
    """The last try was of a new form or route."""
    scouts: "Priorities | None" = None
    """What they have done is no longer new."""
    _misses: Counter[str] = field(default_factory=Counter)
    """For each family of tasks, how many in a row found nothing new."""
    _has_run: set[tuple[str, str]] = field(default_factory=set)
    """Roles and pages."""
    _sent: set[Key] = field(default_factory=set)
    _offered: set[Key] = field(default_factory=set)

    def offered(self, task: Task) -> None:
        self._offered.add(task.key_with_role)

    def opened(self, role: str, page: str) -> None:
        self._has_run.add((role, page))

    def sent(self, role: str, form: Key) -> None:
        self._sent |= {(role, *form), (role, form[0])}

    def began(self, task: Task) -> None:
        self.is_finding_new = self._tier(task, self._rank(task)) <= Tier.NEW and not task.is_retraced

    def tried(self, task: Task, *, found_new: bool) -> None:
        for family in self._families(task):
            self._misses[family] = 0 if found_new else self._misses[family] + 1

    def _families(self, task: Task) -> tuple[str, ...]:
        return (*task.families, f"as {task.role}") if self._is_another_roles(task) else task.families

    def _is_another_roles(self, task: Task) -> bool:
        higher = [each for each in ROLES[: ROLES.index(task.role)] if each in self.roles]
        if task.rank <= Rank.LOGIN or not higher:
            return False
        is_sent = task.form and any((role, *task.form) in self._sent for role in self.roles - {task.role})
        return bool(is_sent) or any((role, *task.key) in self._offered for role in higher)

    def _rank(self, task: Task) -> Rank:
        if self._is_another_roles(task):
            return Rank.OTHER_ROLE
        if task.rank == Rank.NEW_FORM:
            is_sent = (task.role, *task.form) in self._sent and not task.tries
            return Rank.OTHER_BUTTON if is_sent else task.rank
        is_seen = task.rank in (Rank.NEW_PAGE, Rank.UNLINKED) and (task.role, task.page) in self._has_run
        return Rank.OTHER_VIEW if is_seen else task.rank

    def has_done(self, task: Task) -> bool:
        return (task.role, task.form[0]) in self._sent if task.form else (task.role, task.page) in self._has_run

    def _tier(self, task: Task, rank: Rank) -> Tier:
        if task.scouted:
            return Tier.SCOUTED
        if rank == Rank.START:
            return Tier.START
        if rank == Rank.LOGIN and self.roles <= {"guest"}:
            return Tier.LOGIN
        if task.key_with_role in self.earlier and rank != Rank.LOGIN:
            return Tier.EARLIER
        # Such as the articles of a wiki, which no route tells apart, or the like forms of one view.
        is_more_of_the_same = bool(task.families) and self._misses[task.families[0]] >= _MISSES_TO_GIVE_UP - 1
        is_more_of_the_same |= bool(self.scouts and self.scouts.has_done(task))
        return Tier.OUTSIDE if task.is_outside else Tier.NEW if rank in _NEW and not is_more_of_the_same else Tier.MORE

    def of(self, task: Task, at: Place | None, stage: str) -> Priority | None:
        tier = self._tier(task, rank := self._rank(task))
        if tier == Tier.SCOUTED:
            return tier, task.nth
        unrun = self.lines.unrun(task.route) if task.route else 0
        misses = [self._misses[each] for each in self._families(task)]
        has_given_up = bool(misses) and misses[0] >= _MISSES_TO_GIVE_UP
        has_all_run = bool(task.route and self.lines.ran) and not unrun
        is_needless = (rank in _ONLY_FOR_NEW_LINES and has_all_run) or (rank == Rank.OTHER_VIEW and task.is_guess)
        if is_needless or (has_given_up and rank in (Rank.OTHER_VIEW, Rank.NEW_CONTROL)):
            return None
        if tier == Tier.EARLIER and not self.repeats_earlier:
            return None
        if self.scouts and task.route:
            unrun = min(unrun, self.scouts.lines.unrun(task.route))
        worth = (_NEW.get(rank) or _MORE[rank]) * (_UNSEEN_STATEMENTS + min(unrun, _MOST_STATEMENTS))
        worth *= _AFTER_A_MISS ** min(misses[0] + sum(misses[1:]) / 3, 12) if misses else 1
        is_at_hand = task.place is at and not task.go
        loads = 0.4 if is_at_hand else 1 if task.go else 2 + len(task.place.inner) / 2
        loads += max(len(task.form) - 1, 0) * _LOADS_FOR_A_FIELD
        if task.place.stage not in ("", stage):
            loads += len(task.place.journey.steps) / 2
        if tier == Tier.LOGIN:
            return tier, task.is_outside, bool(task.go), _USERS.index(task.user), task.tries, task.is_guess
        return tier, tier == Tier.OUTSIDE and rank not in _NEW, -worth / (loads + task.place.made / 10)
