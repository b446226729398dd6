"""What a crawl has done and left undone, for the next to go on from. It is a cache, and may be deleted."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reticle._project import Project
from reticle.host.crawl.places import Checkpoint, Journey, JourneyStep, Place, StartingPoint
from reticle.host.crawl.tasks import Key, Rank, Task, joined
from reticle.host.crawl.values import Rules, Value
from reticle.host.errors import Json
from reticle.host.files import write_atomically
from reticle.host.timeline.requests import route_of

_AN_EARLIER_STAGE = Checkpoint(stage="earlier")
Stamps = dict[str, tuple[int, int]]


class _StoredPlace(BaseModel):
    role: str
    route: str
    steps: list[JourneyStep]
    inner: int
    made: int
    seconds: float
    is_sound: bool
    has_changed: bool
    has_inserted: bool
    is_own_record: bool
    has_account: bool
    typed: frozenset[str]

    @classmethod
    def of(cls, place: Place) -> "_StoredPlace":
        journey = place.journey
        return cls(
            role=journey.entry.role, route=route_of(place.url), steps=list(journey.steps), inner=len(place.inner),
            made=place.made, seconds=journey.seconds, has_changed=bool(place.now), has_inserted=place.has_inserted,
            is_own_record=place.is_own_record, has_account=place.has_account, typed=place.typed,
            is_sound=journey.is_sound,
        )  # fmt: skip

    def place(self, entry: StartingPoint, app_url: str) -> Place:
        steps = tuple(self.steps)
        return replace(
            Place.before(entry, joined(app_url, self.route)),
            journey=Journey(entry, steps, seconds=self.seconds, is_sound=self.is_sound),
            kept_journey=Journey(entry, steps[: self.made], seconds=self.seconds, is_sound=self.is_sound)
            if self.made else Journey(entry),
            inner=steps[len(steps) - self.inner :],
            now=_AN_EARLIER_STAGE if self.has_changed else None,
            has_inserted=self.has_inserted, is_own_record=self.is_own_record, has_account=self.has_account,
            typed=self.typed,
        )  # fmt: skip


class _StoredTask(BaseModel):
    rank: Rank
    key: Key
    place: int
    go: Json | None
    control: Key | None
    nth: int
    words: str
    url: str
    page: str
    form: Key
    families: tuple[str, ...]
    is_outside: bool
    is_guess: bool
    is_own: bool
    rules: tuple[Rules, ...]
    given_values: dict[int, Value]
    variant: str
    tries: int


class Progress(BaseModel):
    login: str | None = None
    unique: str = ""
    stamps: Stamps = {}
    """Of the code."""
    done: list[tuple[Key, str | None]] = []
    """Each with the file of its view."""
    forms: set[Key] = set()
    sent_forms: set[Key] = set()
    places: list[_StoredPlace] = []
    waiting: list[_StoredTask] = []
    scouts: "Progress | None" = None

    def still_done(self, now: Stamps) -> list[tuple[Key, str | None]]:
        """Unless its view has been edited since."""
        return [(key, file) for key, file in self.done if not file or self.stamps.get(file) == now.get(file)]

    def leave(self, tasks: Iterable[Task]) -> None:
        numbers: dict[Place, int] = {}
        names = [each.name for each in fields(Task) if each.name in _StoredTask.model_fields]
        for task in (each for each in tasks if not (each.user or each.scouted)):
            values: dict[str, Any] = {name: getattr(task, name) for name in names}
            self.waiting.append(_StoredTask(**values | {"place": numbers.setdefault(task.place, len(numbers))}))
        self.places = list(map(_StoredPlace.of, numbers))

    def tasks_of(self, entry: StartingPoint, app_url: str) -> Iterator[Task]:
        own = {at: each.place(entry, app_url) for at, each in enumerate(self.places) if each.role == entry.role}
        for stored in (each for each in self.waiting if each.place in own):
            values: dict[str, Any] = {**dict(stored), "place": own[stored.place]}
            yield Task(**values)


def _file(project: Project) -> Path:
    return project.folder / "crawl.json"


def load_progress(project: Project, login: str | None) -> Progress:
    """An empty one if there is none, or if it is that of another user."""
    with suppress(OSError, ValidationError):
        if (stored := Progress.model_validate_json(_file(project).read_bytes())).login == login:
            return stored
    return Progress(login=login)


def save_progress(project: Project, progress: Progress) -> None:
    """With nothing left, the next crawl begins anew."""
    if progress.waiting or (progress.scouts and progress.scouts.waiting):
        project.prepare()
        write_atomically(_file(project), progress.model_dump_json(), private=True)
    else:
        _file(project).unlink(missing_ok=True)
