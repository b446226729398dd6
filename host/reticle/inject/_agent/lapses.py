"""What goes wrong with no exception: a coroutine that is never awaited, an undefined variable, a failed command."""

import warnings
from typing import Any

from reticle.inject._agent.patching import Guard, before
from reticle.inject._agent.places import calling_line
from reticle.inject._agent.protocol import Lapse, LapseSort
from reticle.inject._agent.record import Record, current


def note_lapse(record: Record, sort: LapseSort, what: str, source: str | None) -> None:
    if (lapse := Lapse(sort=sort, what=what[:200], source=source)) not in record.entries.get("lapses", ()):
        record.add("lapses", "caught" if sort == "never awaited" else "caught by name", lapse)


@Guard("background")
def _never_awaited(coroutine: Any) -> None:
    """Python calls this as it frees the coroutine, which is mostly on the line that made it."""
    if record := current():
        own = record.file_of(coroutine.cr_code.co_filename)
        line = calling_line(record.project.root)
        if source := line or (own and f"{own}:{coroutine.cr_code.co_firstlineno}"):
            note_lapse(record, "never awaited", coroutine.__qualname__, source)


def install() -> None:
    before(warnings, "_warn_unawaited_coroutine", _never_awaited)
