"""What a change takes out of a template or a script, and that no flow has shown it can do without."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.kinds import Kind
from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import Versions
from reticle.host.lines.removals import GUARD, NEVER_RAN, Removal
from reticle.host.lines.text_code import Cut, cuts, decode, only_loses_words, runs_code
from reticle.host.lines.text_parts import unrun_stretch

_DECLARES = re.compile(
    r"\s*(?:export\s+)?(?:(?:async\s+)?function\*?|class|const|let|var|interface|type|\{%-?\s*macro)\s+(\w+)"
)
_IMPORTS = re.compile(r"""\s*import\s+[^"']""")
_CLOSES = re.compile(r"\{%[-+]?\s*end(if|for)\b")
# A framework finds these by where they lie.
_FOUND_BY_PLACE = re.compile(r"(^|/)(pages|routes|app|admin|registration)/|(^|/)(\d{3}|middleware|index)\.")


def _is_dead(rows: list[str], mentions: Mentions) -> bool:
    """Only imports, and declarations that nothing names."""
    indents = [len(row) - len(row.lstrip()) for row in rows]
    outermost = [row for row, indent in zip(rows, indents, strict=True) if indent == indents[0]]
    declared = [_DECLARES.match(row) for row in outermost if not _IMPORTS.match(row)]
    return min(indents) == indents[0] and all(each and not mentions.anywhere(each[1]) for each in declared)


def _why(cut: Cut, path: str, versions: Versions, evidence: Evidence) -> str | None:
    before, rows = evidence.before(versions.old), decode(versions.old).split("\n")
    ran = set[int]().union(*before)
    did_run = all(
        each in ran and not unrun_stretch(each, rows[each - 1], [], ran)
        for each in cut.lines
        if runs_code(rows[each - 1])
    )
    line, row = cut.lines[0], rows[cut.lines[0] - 1]
    if cut.has_branch and len(cut.lines) == 1 and not _CLOSES.search(row):
        # The condition has gone, and what it held back has stayed.
        inside = next((at for at in range(line + 1, len(rows) + 1) if rows[at - 1].strip()), 0)
        return None if any(line in each and inside not in each for each in before) else GUARD
    if cut.is_partial and not any(unrun_stretch(line, row, [], each) for each in before):
        return GUARD
    if did_run:
        return None
    return None if not cut.has_branch and has_any(evidence.ran, path, cut.beside) else NEVER_RAN


def text_removals(
    path: str, versions: Versions, kind: Kind, evidence: Evidence, mentions: Mentions, elsewhere: set[str]
) -> Iterator[Removal]:
    """`elsewhere` are the lines that the change adds to other files, where these may have moved."""
    rows, file = decode(versions.old).split("\n"), PurePosixPath(versions.old_path)
    name = file.name if kind == "template" else file.stem
    if not versions.new and not _FOUND_BY_PLACE.search(path) and not mentions.anywhere(name):
        return
    # With any other edit, a flow that fails on the old text may fail for that.
    put_back = {path: versions.old} if only_loses_words(versions.old, versions.new, kind) else {}
    for cut in cuts(versions.old, versions.new, kind):
        own = [rows[each - 1] for each in cut.lines]
        if elsewhere.issuperset(map(str.strip, own)) or _is_dead(own, mentions):
            continue
        if why := _why(cut, path, versions, evidence):
            yield Removal(versions.old_path, cut.lines[0], " ".join(" ".join(own).split())[:200], why, put_back.copy)
