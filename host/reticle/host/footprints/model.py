"""A footprint and its text. Format 2 adds files, mail that only the stage saw, more rows, and dates."""

import re
from dataclasses import dataclass, field

VERSION = 2
START = "start"
KINDS = ("request", "row", "file", "sql", "job", "call", "mail", "download", "dialog", "warning", "unseen", "page")
"""The first word of a line, in the order of a section."""
ANY_ORDER = "page in any order"
_WITH_DATES = "with dates"
_HEAD = re.compile(r"#\s*Reticle footprint, format (\d+)\b.*", re.IGNORECASE)
_SECTION = re.compile(r"(start|end|step \d+(?:\.\d+)?)(?::\s*(.*))?", re.IGNORECASE)


class NewerFormat(ValueError):
    pass


@dataclass(frozen=True)
class Line:
    text: str
    is_optional: bool = False
    raw: str = field(default="", compare=False)
    """Of a replay's line: its text before anything but secrets was masked. It is never stored."""
    sources: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Of a replay's line: each part of it, with the `file:line` that made that part."""
    alias: str = field(default="", compare=False)
    """A pattern for the stored lines that mean the same."""
    since_format: int = field(default=1, compare=False)
    """Of a replay's line: the first format that could have listed it."""
    summary: "Line | None" = field(default=None, compare=False)
    """Of a replay's line: the one that stands for it and its neighbours in a footprint of format 1."""

    @property
    def kind(self) -> str:
        return self.text.partition(" ")[0]


@dataclass
class Section:
    key: str
    title: str = ""
    """For the reader. It is not compared."""
    lines: list[Line] = field(default_factory=list)
    is_ordered: bool = True
    """Whether the order of its page's lines counts."""
    source: str | None = None
    """Of a replay's section: its handler, which answers for a line that is gone."""


class Footprint(dict[str, Section]):
    format = VERSION
    """That of the file from which it was read."""
    has_dates = False
    """It was made on the suite's clock, so only times of day are masked."""

    def upgrade(self) -> bool:
        """From now on, what it does not list counts as not done. Says whether its format was an older one."""
        was_older, self.format = self.format < VERSION, VERSION
        return was_older


def as_text(footprint: Footprint) -> str:
    dates = f", {_WITH_DATES}" if footprint.has_dates else ""
    rows = [f"# Reticle footprint, format {footprint.format}{dates}. `reticle accept` writes it."]
    for section in (each for each in footprint.values() if each.lines):
        rows += ["", f"{section.key}: {section.title}" if section.title else section.key]
        rows += [f"{'?' if line.is_optional else ' '} {line.text}" for line in section.lines]
        rows += [f"  {ANY_ORDER}"] * (not section.is_ordered)
    return "\n".join(rows) + "\n"


def parse(text: str) -> Footprint:
    """Raises ValueError, in plain words."""
    rows = [(number, row.strip()) for number, row in enumerate(re.split(r"\r\n?|\n", text), 1) if row.strip()]
    if not (rows and (head := _HEAD.fullmatch(rows[0][1]))):
        raise ValueError(f"it does not begin with `# Reticle footprint, format {VERSION}`")
    if int(head[1]) > VERSION:
        raise NewerFormat(f"it has format {head[1]}, and this Reticle reads up to {VERSION}; upgrade Reticle")
    footprint, section = Footprint(), None
    footprint.format, footprint.has_dates = int(head[1]), _WITH_DATES in head[0].lower()
    for number, row in (each for each in rows if not each[1].startswith("#")):
        kind, _, rest = row.removeprefix("?").lstrip().partition(" ")
        if begins := _SECTION.fullmatch(row):
            section = footprint.setdefault(begins[1].lower(), Section(begins[1].lower(), begins[2] or ""))
        elif row.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise ValueError(f"line {number} is left from a merge conflict")
        elif section is None or kind.lower() not in KINDS:
            raise ValueError(f"line {number} is neither a step nor something that a step did")
        elif row.lower() == ANY_ORDER:
            section.is_ordered = False
        else:
            section.lines.append(Line(f"{kind.lower()} {rest}", row.startswith("?")))
    return footprint
