"""The definitions and edits of JavaScript and TypeScript, for the page and for the server."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reticle.host.diff.languages.by_line import NUMBER, STRING, constants_in, line_edits
from reticle.host.diff.languages.model import Definition, Edit, terms_of_text, tokens_of
from reticle.host.diff.languages.templates import names_of_file
from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import Versions
from reticle.host.lines.text_code import decode

_DECLARES = re.compile(r"(?:export\s+(?:default\s+)?)?(?:(?:async\s+)?function\*?|class|const|let|var)\s+([\w$]+)")
_CONTINUES = re.compile(r"$|[\s)\]}.<]")
_IMPORTS = re.compile(r"\s*import\b|.*\brequire\(")
_HOLDER = r"(?:query|body|params|searchParams|formData|form|data)"
_INPUT = re.compile(rf"""\b{_HOLDER}(?:\??\.(?!get\b)(\w+)|(?:\.get\(|\[)["'](\w+))""")
_UNPACKED_INPUTS = re.compile(rf"\{{([\w\s,]+)\}}\s*=\s*(?:await\s+)?\w+\.(?:{_HOLDER}|json)\b")
_ONLY_SPELLING = frozenset(
    """push concat join map forEach length then catch function if for while switch return log debug String async
    entries keys values""".split()
)
_OPERATORS = re.compile(r"===?|!==?|[<>]=|(?<= )[-<>*/](?= )|&&|\|\||\?\?|\bawait\b|\bthrow\b|\btrue\b|\bfalse\b")
_LONGEST_LINE = 2000


def _terms(code: str) -> set[str]:
    if _IMPORTS.match(code):
        return set()
    bare = STRING.sub(lambda each: " ".join(re.findall(r"\$\{(.*?)\}", each[2])), code)
    words = {term for each in STRING.finditer(code) for term in terms_of_text(each[2].replace("${", "{"))}
    named = re.findall(r"(?<=\.)[a-zA-Z]\w*|\b\w+(?=\s*\()", bare)
    return {*words, *named, *NUMBER.findall(bare), *_OPERATORS.findall(bare)} - _ONLY_SPELLING


def _top_statements(rows: list[str]) -> Iterator[range]:
    """Each begins at the margin."""
    starts = [at for at, row in enumerate(rows, 1) if not _CONTINUES.match(row)] or [1]
    return (range(start, end) for start, end in zip(starts, [*starts[1:], len(rows) + 1], strict=True))


def _inputs(code: str) -> dict[str, set[str]]:
    unpacked = (name for each in _UNPACKED_INPUTS.findall(code) for name in re.findall(r"\w+", each))
    return {name: {name} for name in (*map("".join, _INPUT.findall(code)), *unpacked)}


class Scripts:
    def definitions(self, path: str, text: bytes) -> list[Definition]:
        rows, file = decode(text).split("\n"), PurePosixPath(path)
        if max(map(len, rows)) > _LONGEST_LINE:
            rows = [""] * len(rows)  # It was minified, and names nothing of the project's.
        module = file.parent.name if file.stem == "index" else file.stem
        found = [
            Definition(path, path, "function", frozenset(), names_of_file(path) | {module}, frozenset(), is_page=True)
        ]
        for lines in _top_statements(rows):
            code = "\n".join(rows[lines.start - 1 : lines.stop - 1])
            names = frozenset(declared.groups() if (declared := _DECLARES.match(code)) else ())
            literals = (tokens_of(each[2]) for each in STRING.finditer(code))
            found.append(
                Definition(
                    path, min(names, default=f"<{lines.start}>"), "function", frozenset(lines), names,
                    mentions=frozenset(re.findall(r"[\w$]+", code)).union(*literals), terms=frozenset(_terms(code)),
                    constants=constants_in(code), inputs=(inputs := _inputs(code)), query=frozenset(inputs),
                    owner=path, is_page=True,
                    is_registered=not names or code.startswith("export"),
                )
            )  # fmt: skip
        return found

    def edits(self, versions: dict[str, Versions], _mentions: Mentions) -> list[Edit]:
        return [edit for path, each in versions.items() for edit in line_edits(path, each, "script", str, _terms)]
