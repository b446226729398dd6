"""Which task comes next: the one that is likeliest to run the changed lines, or to run them in another way.

A task's cost is its distance from those lines, in calls, and more for each thing that makes it less promising.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from reticle.host.crawl.places import Place
from reticle.host.crawl.priorities import ROLES, Priorities, Tier
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.tasks import Key, Rank, Task
from reticle.host.diff.code_map import FAR, Distances, words_in
from reticle.host.lines.ran import Lines, add

NEAR = 2.0
UNDIRECTED = 8.0
"""The cost from which nothing ties a task to the change, so that the crawl's own order decides."""
_RANK_COSTS = {
    Rank.UNLINKED: 0.1, Rank.WITH_A_CHOICE: 0.3, Rank.OTHER_BUTTON: 0.4, Rank.NEW_CONTROL: 0.8, Rank.EDGE_INPUT: 1.0,
    Rank.OTHER_VIEW: 1.2, Rank.AFTER_A_WRITE: 1.2, Rank.OTHER_CHOICE: 1.5, Rank.RARE_EDGE_INPUT: 2.6,
}  # fmt: skip
_PER_CALL = 0.5
"""The code says only roughly which way is the shortest."""
_MEANT_CHOICE = 0.3
_ONLY_READS = 0.5
_START = 1.2
_ANOTHER_ROLE = 1.3
_FEEDS_IT = 1.2
"""The distance of a form that writes what the changed code reads."""
_ON_A_NEAR_PAGE = {"script": 0.3, "form": 2.0, "control": 3.2}
_SHARES_A_WORD = 5.0
_MISS_IN_A_FAMILY = 0.3
_TRY_OF_A_SUBJECT = 0.1
_MAKES_A_RECORD = re.compile("creat|add|new", re.IGNORECASE)


class Aim(IntEnum):
    LOGIN = 0
    CHANGE = 1
    ANYWHERE = 2


def subject_of(task: Task) -> Key:
    """What it asks of the app, whatever the values: a form, a page, a control or a request."""
    if "request" in (task.go or {}):
        return "request", task.words
    return ("form", *task.form) if task.form else ("page", task.page) if task.page else ("control", *task.key)


def _visit_of(task: Task) -> object:
    """A link, a route and a guess may all open one address on the same data."""
    url = (task.go or {}).get("url")
    return url and (task.role, task.place.now, re.sub(r"#(?![/!]).*", "", url))


@dataclass
class DistanceRanking:
    shapes: Shapes
    priorities: Priorities
    distances: Distances
    unlikely: dict[Key, float] = field(default_factory=dict)
    """Of the tasks that are guesses."""
    about: set[Key] = field(default_factory=set)
    """The variants of a form that touch a field of which the code speaks."""
    hits: set[Key] = field(default_factory=set)
    """The subjects that have run changed lines."""
    feeders: set[Key] = field(default_factory=set)
    unfolders: set[tuple[str, ...]] = field(default_factory=set)
    """The controls that may show more fields of a form that came close."""
    _words: frozenset[str] = frozenset()
    _has_scripts: bool = False
    _nearest: float = FAR
    _ran: dict[Key, Lines] = field(default_factory=dict)
    _distances: dict[Key, float] = field(default_factory=dict)
    _tries: Counter[Key] = field(default_factory=Counter)
    _misses: Counter[Key] = field(default_factory=Counter)
    _visited: set[object] = field(default_factory=set)

    def aim(self, distances: Distances, words: frozenset[str], *, has_scripts: bool) -> None:
        """`words` are those of the sought edits. Any control of a page may run those of a script."""
        self.distances, self._words, self._has_scripts, self._distances = distances, words, has_scripts, {}
        self._nearest = min(map(distances.of_route, self.shapes.routes), default=FAR)

    @property
    def knows_a_way(self) -> bool:
        return self._nearest < FAR

    def scaled(self, distance: float) -> float:
        """Code that lies deep is still sought at the routes that are nearest to it."""
        return _PER_CALL * max(distance - (0.8 * self._nearest if self.knows_a_way else 0), 0)

    def ran(self, task: Task, landing: str, lines: Lines, *, is_hit: bool) -> None:
        opened = [("page", self.shapes.page(landing))] if "url" in (task.go or {}) else []
        for subject in (subject_of(task), *opened):
            add(self._ran.setdefault(subject, {}), lines)
            self._distances.pop(subject, None)
        self.hits |= {subject_of(task)} if is_hit else set()

    def tried(self, task: Task, *, came_nearer: bool) -> None:
        self._visited |= {_visit_of(task)} - {None}
        subject, family = (task.role, *subject_of(task)), (task.role, *task.families[:1])
        self._tries[subject] = self._tries[subject] // 2 if came_nearer else self._tries[subject] + 1
        self._misses[family] = 0 if came_nearer or not task.families else self._misses[family] + 1

    def compared(self, task: Task, *, is_hit: bool, is_progress: bool) -> None:
        """Once the other side has played it too, and may have run removed lines."""
        self.hits |= {subject_of(task)} if is_hit else set()
        if is_progress:
            self.tried(task, came_nearer=True)

    def _seen_distance(self, subject: Key) -> float | None:
        if subject in self._ran and subject not in self._distances:
            self._distances[subject] = self.scaled(self.distances.of_lines(self._ran[subject]))
        return self._distances.get(subject)

    def route_distance(self, task: Task) -> float:
        return self.distances.of_route(task.route or (self.shapes.route_at(task.url) if task.url else None))

    def _guessed_distance(self, task: Task) -> float:
        """Of one that was never tried: by its route, by the page that it is on, or else by its words."""
        if task.control in self.unfolders:
            return 0
        distance, words = self.scaled(self.route_distance(task)), f"{task.url} {task.words}"
        if task.control and not task.page:
            on_page = self._seen_distance(("page", self.shapes.page(task.place.url)))
            kind = "script" if self._has_scripts else "form" if task.form else "control"
            distance = min(distance, FAR if on_page is None else on_page + _ON_A_NEAR_PAGE[kind])
        if any((own := words_in(name)) and own <= self._words for name in task.form[1:]):
            distance = min(distance - 0.4, NEAR)
        shared = len(words_in(words) & self.distances.words)
        return (
            min(distance, _SHARES_A_WORD - shared - 0.5 * bool(_MAKES_A_RECORD.search(words))) if shared else distance
        )

    def distance(self, task: Task) -> float:
        subject = subject_of(task)
        if (seen := self._seen_distance(subject)) is None:
            return self._guessed_distance(task) - bool(task.form) * (_ONLY_READS if self.distances.writes else 0.1)
        by_code = min(
            seen + (0 if subject in self.hits or not self.route_distance(task) else 0.7),
            self.scaled(self.route_distance(task)) + 1.5,
        )
        return min(by_code, _FEEDS_IT) if subject in self.feeders else by_code

    @property
    def _first_role(self) -> str:
        return next(each for each in ROLES if each in self.priorities.roles)

    def cost(self, task: Task) -> float:
        if (distance := self.distance(task)) >= UNDIRECTED:
            return FAR
        own = self.unlikely.get(task.key, _MEANT_CHOICE if task.key in self.about else _RANK_COSTS.get(task.rank, 0))
        tried = _TRY_OF_A_SUBJECT * self._tries[task.role, *subject_of(task)]
        missed = _MISS_IN_A_FAMILY * self._misses[task.role, *task.families[:1]]
        role = 0 if task.role == self._first_role else _ANOTHER_ROLE * (1 + (own > 0.15))
        only_reads = (
            self.distances.writes and "url" in (task.go or {}) and (task.role, *subject_of(task)) in self._tries
        )
        return distance + own + _ONLY_READS * only_reads + tried + missed + role + task.place.made / 40

    def priority(self, task: Task, at: Place | None, stage: str) -> tuple[float, ...] | None:
        if _visit_of(task) in self._visited:
            return None
        if task.rank == Rank.START and self.knows_a_way and len(self.priorities.roles) > 1:
            return Aim.CHANGE, min(self.cost(task), _START + 2 * _ANOTHER_ROLE * (task.role != self._first_role))
        usual = self.priorities.of(task, at, stage)
        if usual and usual[0] <= Tier.LOGIN:
            return Aim.LOGIN, task.rank == Rank.START or task.is_outside, *usual
        if (cost := self.cost(task)) < UNDIRECTED and not task.user:
            return Aim.CHANGE, cost
        return usual and (Aim.ANYWHERE, *usual)
