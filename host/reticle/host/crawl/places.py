"""Where a crawl has been, and how to get there again."""

from dataclasses import dataclass, field

from reticle.host.environment import Snapshot
from reticle.host.errors import Json
from reticle.host.protocol.survey import Surveyed

Reach = frozenset[tuple[str, object]]
"""Lines of files, and what leaves no line: pages, and controls that work in the page alone."""


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The data and the browser's state. Off a stage only the second can be put back."""

    snapshot: Snapshot | None = None
    browser: Json | None = None


@dataclass(frozen=True)
class JourneyStep:
    json: Json
    plain: Json | None = None
    """The same with an ordinary value, where this one is an edge case."""
    is_optional: bool = False

    @property
    def is_navigation(self) -> bool:
        return bool(self.json["tool"] == "reticle_navigate")


@dataclass(eq=False)
class StartingPoint:
    """Where journeys begin: as a guest, or after a login that is a flow of its own."""

    role: str
    checkpoint: Checkpoint
    flow: str | None = None
    journey: "Journey | None" = None
    """Given if the crawl itself signed up."""


@dataclass(frozen=True, eq=False)
class Journey:
    entry: StartingPoint
    steps: tuple[JourneyStep, ...] = ()
    reach: Reach = frozenset()
    seconds: float = 0
    name: str = ""
    intent: str = ""
    is_sound: bool = True
    """Nothing on its way stands against a pass."""


@dataclass(frozen=True, eq=False)
class Place:
    journey: Journey
    page: Surveyed
    url: str
    """With `base` and then `inner`, this leads here."""
    base: Checkpoint
    inner: tuple[JourneyStep, ...]
    now: Checkpoint
    kept_journey: Journey
    """Its journey up to the last step that changed anything. Those after it only looked around."""
    has_inserted: bool = False
    is_own_record: bool = False
    has_account: bool = False
    typed: frozenset[str] = field(default_factory=frozenset)

    @property
    def made(self) -> int:
        return len(self.kept_journey.steps)
