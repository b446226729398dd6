"""The lines that unit tests ran, from coverage.py's data file: https://coverage.readthedocs.io/en/latest/dbschema.html"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.lines.ran import Lines, add

_BITS = "select path, numbits from line_bits join file on file.id = file_id"
_ARCS = "select path, tono from arc join file on file.id = file_id where tono > 0"


def _read(file: Path) -> Lines:
    lines = Lines()
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as data:
        for path, bits in data.execute(_BITS):
            add(lines, {path: (at for at in range(8 * len(bits)) if bits[at // 8] >> at % 8 & 1)})
        for path, line in data.execute(_ARCS):
            add(lines, {path: [line]})
    return lines


def covered_by_tests(project: Project, name: str | None) -> tuple[Lines, list[str]]:
    """The lines, and the files that have changed since they were measured, whose lines do not count."""
    file = project.root / (name or ".coverage")
    try:
        measured, measured_at = _read(file), file.stat().st_mtime_ns
    except (sqlite3.Error, OSError) as error:
        if name:
            advice = "Give the data file that `coverage run` or `pytest --cov` writes."
            raise ToolError("invalid_arguments", f"{name} is no data file of coverage.py ({error}).", advice) from None
        return {}, []
    fresh, stale = Lines(), []
    for path, lines in measured.items():
        with suppress(OSError):
            if own := project.relative((project.root / path).resolve()):
                is_fresh = (project.root / own).stat().st_mtime_ns <= measured_at
                fresh.update({own: lines}) if is_fresh else stale.append(own)
    return fresh, stale
