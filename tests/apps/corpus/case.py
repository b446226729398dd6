"""One page of the corpus. Its script sees `BUG`, which is false in the healthy twin."""

from dataclasses import dataclass, field

from tests.apps.corpus.verdicts import Right
from tests.support.agent import click, net, text

SAVED = text("Saved")
POSTED = net("/api/save", method="POST")
ONCE = net("/api/save", method="POST", count=1)


@dataclass
class Case:
    name: str
    on_click: str = ""
    """The body of the Save button's async handler."""
    until: dict | None = field(default_factory=lambda: SAVED)
    setup: str = ""
    html: str = '<button id="go">Save</button>'
    worker: str = ""
    step: dict = field(default_factory=lambda: click("Save"))
    before: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    broken: Right | None = field(kw_only=True)
    """The right verdict with the bug on. None for an app that has no bug."""
    says: str = ""
    """Words that the verdict on the bug must hold."""
    category: str = ""


def category(name, *cases):
    for case in cases:
        case.category = name
    return list(cases)
