"""The tasks that are still to do, those that are done, and those that will not be."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reticle.host.crawl.places import Place
from reticle.host.crawl.tasks import Key, Task
from reticle.host.timeline.requests import route_of

_MAX_STEPS = 60
Priority = tuple[float, ...]
"""The lowest comes first."""


@dataclass
class Frontier:
    priority: Callable[[Task, Place | None, str], Priority | None]
    """Given the place that is open and the stage. None for a task that is no longer worth doing."""
    tie_break: Callable[[], float]
    """Orders the tasks that are otherwise alike."""
    waiting: dict[Key, Task] = field(default_factory=dict)
    done: dict[Key, Task] = field(default_factory=dict)
    skipped: dict[Key, tuple[str, str]] = field(default_factory=dict)
    """What and why, for those that were never done. Their keys have no role."""
    _order: dict[Key, float] = field(default_factory=dict)
    _done_by_anyone: set[Key] = field(default_factory=set)

    def add(self, task: Task, *, replaces: bool = False) -> None:
        """Of two with one key the cheaper is kept, unless this one `replaces` the other."""
        key = task.key_with_role
        if key in self.done or len(task.place.journey.steps) > _MAX_STEPS:
            return
        old = self.waiting.get(key)
        if not old or replaces or self._cost(task) < self._cost(old):
            self.waiting[key] = task
            self._order.setdefault(key, self.tie_break())

    @staticmethod
    def _cost(task: Task) -> tuple[int, ...]:
        return task.rank, not task.is_own, task.place.made, len(task.place.inner)

    def worth_doing(self, at: Place | None = None, stage: str = "") -> dict[Key, Priority]:
        ranked = ((key, self.priority(task, at, stage)) for key, task in self.waiting.items())
        return {key: (*priority, self._order[key]) for key, priority in ranked if priority is not None}

    def next(self, at: Place | None, stage: str, last_tier: float = float("inf")) -> Task | None:
        ranked = self.worth_doing(at, stage)
        key = min(ranked, key=ranked.__getitem__, default=None)
        return None if key is None or ranked[key][0] > last_tier else self.take(self.waiting[key])

    def take(self, task: Task) -> Task:
        """It counts as done, and so does any like it that was waiting."""
        self.waiting.pop(task.key_with_role, None)
        self.done[task.key_with_role] = task
        self._done_by_anyone.add(task.key)
        self.skipped.pop(task.key, None)
        return task

    def put_back(self, task: Task) -> None:
        del self.done[task.key_with_role]
        self.add(task)

    def skip(self, task: Task, why: str, *, is_final: bool = False) -> None:
        if is_final or task.key not in self._done_by_anyone:
            what = f"{task.words} on {route_of(task.place.url)}" if task.control else task.words
            self.skipped[task.key] = what, why
