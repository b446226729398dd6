"""Scripts and templates as words, so that a new comment or layout changes no line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

from reticle.host.lines.kinds import Kind

# In a script, `//` may stand in a pattern or in JSX text, so only one that plainly begins a comment is taken for one.
_SCRIPT = re.compile(
    r"""(?P<comment>(?:^[ \t]*|(?<=[;,{}()]) +)//.*|(?:(?<=[\s{(])|^)/\*(?s:.*?)\*/|<!--(?s:.*?)-->)"""
    r"""|"(?P<double>(?:[^"\\\n]|\\.)*)"|'(?P<single>(?:[^'\\\n]|\\.)*)'|\w+|,(?!\s*[)\]}])|[^\s;,]""",
    re.MULTILINE,
)
_TEMPLATE = re.compile(
    r"(?P<comment>\{#.*?#\}|<!--.*?-->|\{%-?\s*comment\b.*?endcomment\s*-?%\})"
    r"|(?P<idle>\{%[-+]?\s*(?:end\w+|else|elif|empty|block|extends|load|macro|import|from|raw|verbatim|partialdef)\b.*?%\})"
    r"|(?P<whole>\{%-?\s*(?:blocktrans\w*|trans(?!\s+['\"]))\b(?:(?!\{%-?\s*trans\b).)*?end(?:block)?trans\w*\s*-?%\}|\{%.*?%\}|\{\{.*?\}\})"
    r"|\w+|\S",
    re.DOTALL,
)
# A line that only opens, closes or declares runs no code.
_IDLE_SCRIPT = re.compile(
    r"\W*((else|try|finally|default)\W*)?|\s*(export\s+)?(import\s+)?(type|interface|declare)\s+[\w{].*"
)
_DECLARES_A_TYPE = re.compile(r"""(export\s+(default\s+)?)?(type|interface|declare)\s|import\s+[^"']""")
_USE_SERVER = re.compile(r"""\A(\s|//.*\n|/\*(?s:.*?)\*/)*["']use server["']""")
STATEMENT = re.compile(r"\s*((await|return|throw)\s|(const|let|var)\s.*=|(if|for|while)\s*\(|\w+(\.\w+)+\()")
# In a script's words, and in a template's.
_BRANCHES = (re.compile(r"\b(if \(|throw |catch )"), re.compile(r"\{%[-+]?(if|for)"))
_MOST_WORDS = 4000


def decode(source: bytes) -> str:
    return source.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@lru_cache(maxsize=64)
def _words(source: bytes, kind: Kind) -> list[tuple[str, int]]:
    """Each with its line. One that cannot run has line 0."""
    text, words, line, done = decode(source), [], 1, 0
    for found in (_TEMPLATE if kind == "template" else _SCRIPT).finditer(text):
        line, done = line + text.count("\n", done, found.start()), found.start()
        if (group := found.lastgroup) != "comment":
            word = f'"{found[group]}' if group in ("double", "single") else "".join(found[0].split())
            words.append((word, 0 if group == "idle" else line))
    return words


def _edits(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    opcodes = SequenceMatcher(None, old, new, autojunk=len(old) > _MOST_WORDS).get_opcodes()
    return [(a, b, c, d) for change, a, b, c, d in opcodes if change != "equal"]


def _by_line(words: list[tuple[str, int]]) -> list[list[tuple[str, int]]]:
    rows: list[list[tuple[str, int]]] = []
    for word in words:
        rows[-1].append(word) if rows and rows[-1][-1][1] == word[1] else rows.append([word])
    return rows


def runs_code(row: str) -> bool:
    return not _IDLE_SCRIPT.fullmatch(row)


def only_declares_types(source: bytes) -> bool:
    """Such a file is compiled to nothing, so nothing ever loads it."""
    outermost = [row for row in decode(source).split("\n") if re.match(r"\w", row)]
    return bool(outermost) and all(_DECLARES_A_TYPE.match(row) for row in outermost)


def changed_lines(old: bytes, new: bytes, kind: Kind) -> set[int]:
    """Of the new text. Lines are compared first, and then the words of those that differ."""
    before, after = (_by_line(_words(each, kind)) for each in (old, new))
    lines = set[int]()
    for a, b, c, d in _edits(*([" ".join(word for word, _ in row) for row in each] for each in (before, after))):
        went, came = ([word for row in rows for word in row] for rows in (before[a:b], after[c:d]))
        for _, _, first, last in _edits([word for word, _ in went], [word for word, _ in came]):
            # Where words only went, the line that lost them has changed, if it is still there.
            lines.update(line for _, line in came[first:last] or came[max(first - 1, 0) : first + 1][:1])
    rows = decode(new).split("\n")
    return {each for each in lines if each and (kind == "template" or runs_code(rows[each - 1]))}


def changed_declarations(old: bytes, new: bytes) -> set[int]:
    """The lines of a template's changed tags that leave no line behind, such as `extends` and `elif`."""
    before, after = ([each for each in _TEMPLATE.finditer(decode(text)) if each["idle"]] for text in (old, new))
    edits = _edits(*(["".join(each[0].split()) for each in side] for side in (before, after)))
    places = (after[min(first, len(after) - 1)].start() if after else 0 for _, _, first, _ in edits)
    return {decode(new).count("\n", 0, each) + 1 for each in places}


def left_out_by_bundler(new: bytes, compiled: set[int]) -> set[int]:
    """The lines of statements that were compiled to nothing for the page, as a server function's are. Types are not."""
    rows, lines = decode(new).split("\n"), set[int]()
    if _USE_SERVER.search(decode(new)):
        return set(range(1, len(rows) + 1))
    for is_compiled, stretch in groupby(range(1, len(rows) + 1), key=compiled.__contains__):
        own = list(stretch)
        if not is_compiled and any(STATEMENT.match(rows[each - 1]) for each in own):
            lines.update(own)
    return lines


@dataclass(frozen=True)
class Cut:
    """Lines of the old text that are gone, or that have lost a condition."""

    lines: list[int]
    has_branch: bool
    beside: list[int]
    """The lines of the new text that run whenever its place is passed."""
    is_partial: bool = False
    """Something still stands in its place."""


def only_loses_words(old: bytes, new: bytes, kind: Kind) -> bool:
    left = (word for word, _ in _words(old, kind))
    return all(word in left for word, _ in _words(new, kind))


def cuts(old: bytes, new: bytes, kind: Kind) -> Iterator[Cut]:
    before, after = (_by_line(_words(each, kind)) for each in (old, new))
    was, now = ([" ".join(word for word, _ in row) for row in each] for each in (before, after))
    branch, edits = _BRANCHES[kind == "template"], _edits(was, now)
    came = " ".join(row for _, _, c, d in edits for row in now[c:d])
    lost_branches = sum(len(branch.findall(" ".join(was[a:b]))) for a, b, _, _ in edits) > len(branch.findall(came))
    for a, b, c, d in edits:
        # Words that are still there, in another place or another layout, were not cut.
        went = [at for at in range(a, b) if before[at][0][1] and was[at] not in came and re.search(r"\w", was[at])]
        branches = [at for at in went if lost_branches and branch.search(was[at])]
        if went and c == d:
            above = [c - 1] if c and not branch.search(now[c - 1]) else []
            beside = [after[at][0][1] for at in (*above, c) if at < len(after)]
            yield Cut([before[at][0][1] for at in went], bool(branches), list(filter(None, beside)))
        elif len(branch.findall(" ".join(was[a:b]))) > len(branch.findall(" ".join(now[c:d]))) and branches:
            yield Cut([before[at][0][1] for at in branches], True, [], is_partial=True)


def lines_near_edits(old: bytes, new: bytes) -> set[int]:
    """Of the old text: those that changed, and the nearest with code on each side of an insertion."""
    before, after = (_by_line(_words(each, "script")) for each in (old, new))
    worded = [at for at, row in enumerate(before) if any(word[0].isalnum() for word, _ in row)]
    near = set[int]()
    for first, last, _, _ in _edits(*([" ".join(word for word, _ in row) for row in each] for each in (before, after))):
        around = [at for at in worded if at < first][-1:] + [at for at in worded if at >= last][:1]
        is_within = any(first <= at < last for at in worded)
        near.update(before[at][0][1] for at in [*range(first, last), *(() if is_within else around)])
    return near
