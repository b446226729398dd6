"""Scripts and templates as words, so that a new comment or layout changes no line."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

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
    return {each for each in lines if each and (kind == "template" or not _IDLE_SCRIPT.fullmatch(rows[each - 1]))}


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
