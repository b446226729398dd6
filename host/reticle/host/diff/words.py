"""A contrast in plain words, to follow its subject: "now stores notes.colour = null (was "teal")"."""

import re
from itertools import takewhile

from reticle.host.diff.contrast import Contrast

_MOST_CHARS = 160
_CONTEXT = 40
_MOST_CELLS = 4
_VERBS = {
    r"page at (.*)": r"leads to|\1",
    r"page gains text (.*)": r"shows|\1",
    r"page gains (.*)": r"shows the|\1",
    r"page text (.*)": r"holds the text|\1",
    r"page storage (.*)": r"keeps in the browser|\1",
    r"page session (.*)": r"keeps in the session|\1",
    r"page script (.*)": r"gives its scripts|\1",
    r"page option (\S*) (.*)": r"offers in \1|\2",
    r"page (\w+) (.*)": r"has the \1|\2",
    r"answer -> (.*)": r"has the status|\1",
    r"answer header (.*)": r"has the header|\1",
    r"answer \| (.*)": r"answers with|\1",
    r"request (\S+ \S+) -> (.*)": r"gets for \1 the status|\2",
    r"request (\S+ \S+) header (.*)": r"gets for \1 the header|\2",
    r"request (\S+ \S+) sends (.*)": r"sends in \1|\2",
    r"request (\S+ \S+) \| (.*)": r"gets from \1|\2",
    r"mail to (.*)": r"mails|\1",
    r"mail (\S+) \| (.*)": r"mails to \1|\2",
    r"file (create|update|delete) (.*)": r"\1s the file|\2",
    r"(file|download) (\S+) \| (.*)": r"puts into the \1 \2|\3",
    r"download (.*)": r"downloads|\1",
    r"job (.*)": r"runs the job|\1",
    r"call (.*)": r"calls|\1",
    r"dialog (.*)": r"opens the dialog|\1",
    r"warning (.*)": r"has the warning|\1",
    r"sql (\w+) (\S+) .*": r"runs one \1 for each row on|\2",
    r"(\w+) (.*)": r"has the \1|\2",
}
_LONG_QUERY = re.compile(r"\?\S{80,}")
_ROW_VERBS = {"added": "adds a row to", "deleted": "deletes a row of"}


def _verb_and_object(text: str) -> tuple[str, str]:
    for pattern, template in _VERBS.items():
        if found := re.fullmatch(pattern, text, re.DOTALL):
            verb, thing = template.split("|")
            return _LONG_QUERY.sub("?…", found.expand(verb)), found.expand(thing)
    return "has", text


def _short(text: str, other: str = "") -> str:
    """Around where it parts from the other."""
    same = len(list(takewhile(bool, map(str.__eq__, text, other))))
    text = f"…{text[same - _CONTEXT :]}" if max(len(text), len(other)) > _MOST_CHARS and same > 2 * _CONTEXT else text
    return text if len(text) <= _MOST_CHARS else f"{text[:_MOST_CHARS]}…"


def _of_cell(column: str, was: str | None, now: str | None) -> str:
    if was and now:
        return f"now stores {column} = {_short(now.rpartition(' -> ')[2])} (was {_short(was.rpartition(' -> ')[2])})"
    before, arrow, after = (was or now or "").rpartition(" -> ")
    what = (
        f"changes {column} from {_short(before)} to {_short(after)}" if arrow else f"stores {column} = {_short(after)}"
    )
    return f"now {what}" if now else f"no longer {what}"


def _of_row(contrast: Contrast) -> str | None:
    _, table, op, *_ = [*contrast.text.split(" "), ""]
    if op in _ROW_VERBS and not (contrast.was and contrast.now):
        cells = _short(contrast.text.partition(f" {op} ")[2])
        return f"{'now' if contrast.now else 'no longer'} {_ROW_VERBS[op]} {table}: {cells}"
    cells_told = [_of_cell(f"{table}.{name}", *values) for name, values in contrast.cells.items()]
    more = [f"differs in {len(cells_told) - _MOST_CELLS} more columns"] * (len(cells_told) > _MOST_CELLS)
    return None if op == "deleted" else ", and ".join([*cells_told[:_MOST_CELLS], *more])


def in_plain_words(contrast: Contrast, asked: str = "") -> str:
    """`asked` is the request that the subject itself stands for, if any."""
    was, now = (each.replace(f"request {asked} ", "answer ", bool(asked)) for each in (contrast.was, contrast.now))
    if contrast.veto:
        return f"now fails: {now}" if now else f"no longer fails: {was}"
    if was.startswith("step "):
        return f"can no longer be used: {was.removeprefix('step ')}"
    if contrast.topic.startswith("row ") and (words := _of_row(contrast)):
        return words
    (old_verb, old), (verb, new) = (_verb_and_object(each) for each in (was, now))
    if contrast.is_reordered or new.startswith("order #"):
        return (
            f"now {verb} {_short(new)} in another place"
            if contrast.is_reordered
            else f"now {verb} its lines in another order"
        )
    if not (was and now):
        return f"now {verb} {_short(new)}" if now else f"no longer {old_verb} {_short(old)}"
    if verb != old_verb:
        return f"now {verb} {_short(new)}, and no longer {old_verb} {_short(old)}"
    return f"now {verb} {_short(new, old)} (was {_short(old, new)})"
