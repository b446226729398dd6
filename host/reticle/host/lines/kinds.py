"""What a file is to a running app, by its name."""

import re
from typing import Literal

Kind = Literal["python", "template", "script", "foreign", "other"]
FLOW_FILES = (".reticle/flows/", ".reticle/footprints/")
_SETS_THE_STAGE = re.compile(r"\.reticle/(config\.toml|clock\.json|seed/[^/]+\.jsonl?)")
SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$", re.IGNORECASE)
_TEMPLATE = re.compile(r"\.(jinja2?|j2)$|(^|/)(\w*templates|jinja2)/.*\.(html?|txt|xml|svg|eml|csv)$", re.IGNORECASE)
_PROSE_TEMPLATE = re.compile(r"^(?!\.\w).*\btemplates/.*\.(md|rst)$")
_FOREIGN = re.compile(r"\.(go|rs|rb|erb|php|java|kt|exs?|cs)$", re.IGNORECASE)
_INERT = re.compile(
    r"(\.(md|rst|log|pyc|sqlite3?|db|gitignore)|-journal|-wal|-shm|license|(^|/)\.(coverage.*|mcp\.json))$"
    r"|(^|/)\.(reticle|claude|cursor|vscode|codex|gemini|github)/",
    re.IGNORECASE,
)
_TEST = re.compile(
    r"(^|/)((tests?|__tests__|e2e)/|(test_[^/]*|[^/]*_test|tests|conftest)\.py$)|\.(test|spec|stories)\.\w+$"
)
_MIGRATION = re.compile(r"(^|/)(migrations|alembic)/")
_TOOLING = re.compile(
    r"(^|/)(docs/|(manage|setup|[aw]sgi|noxfile|gunicorn\.conf)\.py$)|\.(config\.[cm]?[jt]s|d\.ts|min\.js)$"
)


def kind_of(path: str) -> Kind:
    if path.endswith(".py"):
        return "python"
    if SCRIPT.search(path):
        return "script"
    return "template" if _TEMPLATE.search(path) else "foreign" if _FOREIGN.search(path) else "other"


def is_source(path: str) -> bool:
    """Whether a change to this file can change what the app does."""
    return not _INERT.search(path) or bool(_SETS_THE_STAGE.fullmatch(path) or _PROSE_TEMPLATE.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_outside(path: str) -> bool:
    """In the repository, and not in the project's folder."""
    return path.startswith("../")


def is_migration(path: str) -> bool:
    return bool(_MIGRATION.search(path))


def is_beside_the_app(path: str) -> bool:
    """No flow can be expected to run it."""
    return is_test(path) or is_migration(path) or bool(_TOOLING.search(path))
