"""What the viewer is given. Secrets are masked in all of it."""

from typing import Literal

from reticle.host.protocol.model import Camel

Tone = Literal["good", "bad", "doubt", "plain"]


class Entry(Camel):
    """One line of a waterfall. It stands under its cause."""

    depth: int
    kind: str
    text: str
    tone: Tone = "plain"
    start: float | None = None
    """Milliseconds after the step began."""
    ms: float | None = None
    source: str | None = None
    facts: list[tuple[str, str]] = []
    cells: list[tuple[str, str | None, str | None]] = []
    """A row's columns, each with its value before and after."""
    statements: list[tuple[str, str]] = []
    """Reads, each with its source."""


class StepView(Camel):
    key: str
    title: str
    status: str
    reason: str = ""
    check: str = ""
    ms: int = 0
    control: str | None = None
    """Where its control is written."""
    before: str | None = None
    """The name of a picture's blob."""
    after: str | None = None
    entries: list[Entry] = []
    seen: list[str] = []
    unseen: list[str] = []
    warnings: list[str] = []


class Changed(Camel):
    step: str
    title: str = ""
    was: str = ""
    now: str = ""
    moved: bool = False
    source: str | None = None


class FlowView(Camel):
    name: str
    status: str
    intent: str = ""
    ms: int = 0
    reason: str = ""
    source: str | None = None
    advice: str = ""
    steps: list[StepView] = []
    changes: list[Changed] = []
    warnings: list[str] = []
    screenshot: str | None = None


class Excerpt(Camel):
    first: int
    lines: list[str]


class NeverRan(Camel):
    source: str
    code: str
    advice: str


class GateView(Camel):
    status: str
    because: str
    never_ran: list[NeverRan]
    weakened: list[str]
    removed: list[str]
    survivors: list[str] = []


class CrashView(Camel):
    because: str
    url: str
    source: str | None = None
    steps: list[str] = []


class CrawlView(Camel):
    status: str
    summary: str
    notes: list[str] = []
    crashes: list[CrashView] = []
    sections: list[tuple[str, list[str]]] = []


class DifferenceView(Camel):
    kind: str
    title: str
    """Of its kind."""
    what: str
    source: str | None = None
    fails_at: str | None = None
    also: list[str] = []
    was: str = ""
    now: str = ""
    journey: list[str] = []
    base: StepView | None = None
    """The journey's last move on the base."""
    work: StepView | None = None


class Remark(Camel):
    text: str
    source: str | None = None


class DiffView(Camel):
    status: str
    because: str
    differences: list[DifferenceView] = []
    sections: list[tuple[str, list[Remark]]] = []
    advice: str = ""


class ViewerAssets(Camel):
    """What steps refer to."""

    at: float = 0
    """When the run or the verdict ended, in seconds of the host's calendar."""
    excerpts: dict[str, Excerpt] = {}
    blobs: dict[str, str] = {}
    """Deflated, in base64."""


class RunView(ViewerAssets):
    root: str
    status: str
    summary: str
    about: list[str] = []
    notes: list[str] = []
    flows: list[FlowView] = []
    gate: GateView | None = None
    crawl: CrawlView | None = None
    diff: DiffView | None = None


class News(ViewerAssets):
    """For a viewer that follows the host: a run that has ended, or one verdict in a tab."""

    run: RunView | None = None
    tab: str = ""
    step: StepView | None = None
    source: str | None = None
