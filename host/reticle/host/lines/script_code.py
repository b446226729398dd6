"""The functions of a script and their statements. It goes by indentation, which is enough to steer a crawl."""

import re
from dataclasses import dataclass, field

from reticle.host.lines.text_code import STATEMENT

_OPENS = re.compile(
    r"\bfunction\b|=>\s*\{$|^export const actions\b"
    r"|^\s*(async |static |public |private )*(?!(if|for|while|switch|catch)\b)\w+\(.*\)(:.*)? \{$"
)
_NAMES = (
    r"\bfunction\*? (\w+)",
    r"""\.(\w+)\(\s*["'`](/[^"'`]*)""",
    r"^\s*(?:export |const |let |var |async |static |public |private |(?:module\.)?exports\.)*(\w+)\s*[=:(]",
)
_ROWS_OF_A_HEAD = 4


@dataclass
class Function:
    name: str
    """After those of the functions around it, with dots."""
    line: int
    indent: int
    statements: list[int] = field(default_factory=list)


def _name(row: str, line: int) -> str:
    found = next(filter(None, (re.search(each, row) for each in _NAMES)), None)
    return " ".join(found.groups()).replace(".", "") if found else f"the function at line {line}"


def functions_of(rows: list[str]) -> list[Function]:
    found, around = list[Function](), list[Function]()
    for line, row in ((line, row.rstrip()) for line, row in enumerate(rows, 1) if row.strip()):
        indent = len(row) - len(row.lstrip())
        ends_parameters = row.lstrip()[0] in ")}" and row.endswith("{")
        while around and indent <= around[-1].indent and not (ends_parameters and indent == around[-1].indent):
            around.pop()
        if around and STATEMENT.match(row):
            around[-1].statements.append(line)
        if _OPENS.search(row) and not row.lstrip().startswith(("//", "*", "/*")):
            name = ".".join([*(each.name for each in around[-1:]), _name(row, line)])
            around.append(function := Function(name, line, indent))
            found.append(function)
    return found


def function_at(rows: list[str], line: int) -> str | None:
    """The one that begins there. A decorator or a route's path may come first."""
    return next((each.name for each in functions_of(rows) if line <= each.line <= line + _ROWS_OF_A_HEAD), None)
