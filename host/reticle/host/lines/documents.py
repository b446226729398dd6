"""Which changed documents the app may show. Any other is for its developers, and needs no flow."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.git import git
from reticle.host.lines.kinds import is_beside_the_app, kind_of

_DOCUMENT = re.compile(r"^(?!(.*/)?\.\w).*\.(md|rst)$", re.IGNORECASE)
_FOR_DEVELOPERS = re.compile(r"readme|change(s|log)|contributing|licen[sc]e|agents|claude|gemini", re.IGNORECASE)
# Site generators find these by their folder.
_CONTENT = re.compile(r"(^|/)(content|pages|_?posts|articles|static|public)/")
_END_OF_A_STRING = r"""[^"'`/]*\.(md|rst)["'`]"""
_PLAIN_NAME = re.compile(r"[\w-][\w. -]*")


async def _names_in_code(project: Project) -> set[str]:
    """The last part of each string of the app's that ends like a document's name, as `terms.md` or `{slug}.md`."""
    found = ""
    with suppress(ToolError):  # It also fails when nothing matches.
        found = await git(
            project, "grep", "--no-line-number", "--no-column", "--no-color", "--untracked", "-zIoE", _END_OF_A_STRING
        )
    matches = (line.partition("\0") for line in found.splitlines())
    return {
        name[:-1]
        for path, _, name in matches
        if kind_of(path) != "other" and not is_beside_the_app(path) and (name[-1:] != "`" or kind_of(path) == "script")
    }


async def shown_documents(project: Project, paths: list[str]) -> set[str]:
    documents = [PurePosixPath(each) for each in paths if _DOCUMENT.search(each)]
    names = await _names_in_code(project) if documents else set()
    patterns = {f".{each.rpartition('.')[2]}" for each in names if not _PLAIN_NAME.fullmatch(each)}
    return {
        str(each)
        for each in documents
        if each.name in names
        or (not _FOR_DEVELOPERS.fullmatch(each.stem) and (each.suffix in patterns or _CONTENT.search(str(each))))
    }
