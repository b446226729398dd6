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
    stage: str = ""
    """The one that can go back to it."""


@dataclass(frozen=True)
class JourneyStep:
    json: Json
    plain: Json | None = None
    """The same with an ordinary value, where this one is an edge case."""
    is_optional: bool = False
    has_trouble: bool = False
    """It opens a page whose script fails as it loads. A flow may begin on such a page, but not check it."""

    @property
    def is_navigation(self) -> bool:
        return bool(self.json["tool"] == "reticle_navigate")


@dataclass(eq=False)
class StartingPoint:
    """Where journeys begin: as a guest, or after a login that is a flow of its own."""

    role: str
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)
    """By stage. One that has none yet plays `journey`."""
    flow: str | None = None
    journey: "Journey | None" = None
    """Given if the crawl itself logged in."""
    user: str = ""
    """The stage's own, whom it logged in."""


@dataclass(frozen=True, eq=False)
class Journey:
    entry: StartingPoint
    steps: tuple[JourneyStep, ...] = ()
    reach: Reach = frozenset()
    seconds: float = 0
    names: tuple[str, ...] = ("",)
    """What it could be called, the best first."""
    intent: str = ""
    is_sound: bool = True
    """Nothing on its way stands against a pass."""
    ends_in_a_write: bool = False
    has_edge_input: bool = False


@dataclass(frozen=True, eq=False)
class Place:
    journey: Journey
    page: Surveyed
    url: str
    """With `base` and then `inner`, this leads here."""
    base: Checkpoint | None
    """None stands for that of its journey's starting point, which any stage can have."""
    inner: tuple[JourneyStep, ...]
    now: Checkpoint | None
    kept_journey: Journey
    """Its journey up to the last step that changed anything. Those after it only looked around."""
    has_inserted: bool = False
    is_own_record: bool = False
    has_account: bool = False
    typed: frozenset[str] = field(default_factory=frozenset)

    @classmethod
    def before(cls, entry: StartingPoint, url: str) -> "Place":
        """Before any page."""
        journey, page = Journey(entry), Surveyed(url=url, heading="", lines=[], offers=[], hidden_links=[])
        return cls(journey, page, url, None, (), None, journey)

    @property
    def stage(self) -> str:
        """Empty if any will do."""
        return self.now.stage if self.now else ""

    @property
    def made(self) -> int:
        return len(self.kept_journey.steps)
