"""The one seam behind which a diff keeps what it knows of each language."""

import re

from reticle.host.diff.languages.model import Language
from reticle.host.diff.languages.python import Python
from reticle.host.diff.languages.scripts import Scripts
from reticle.host.diff.languages.templates import Templates
from reticle.host.lines.kinds import kind_of

_BY_KIND: dict[str, Language] = {"python": Python(), "script": Scripts(), "template": Templates()}
_OF_A_LIBRARY = re.compile(r"(^|/)(vendor|node_modules|bower_components|third.party|static/.*libs?)/|[.-]min\.js$")
_LARGEST_SCRIPT = 100_000
_DECLARES = re.compile(
    rb"^(?:[ \t]*(?:export |async )*(?:def|class|function|const) +|[ \t]*(?=[A-Z]\w* *[:=]))(\w+)", re.MULTILINE
)


def declared_names(text: bytes) -> set[str]:
    """Its functions, classes and constants, and perhaps more. This saves parsing it."""
    return {each.decode() for each in _DECLARES.findall(text)}


def is_library(path: str, text: bytes) -> bool:
    """A copy of somebody else's script, which names nothing of the project's."""
    return kind_of(path) == "script" and (len(text) > _LARGEST_SCRIPT or bool(_OF_A_LIBRARY.search(path)))


def may_name(user: str, used: str) -> bool:
    """Whether one file can name what another defines. A script reaches Python only by an address."""
    return {kind_of(user), kind_of(used)} != {"python", "script"}


def language_of(path: str) -> Language | None:
    """Any HTML file is read as a template, since it names scripts and addresses as one does."""
    return _BY_KIND.get("template" if path.lower().endswith((".html", ".htm")) else kind_of(path))
