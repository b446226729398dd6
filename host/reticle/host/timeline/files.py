"""Which files a pattern names, and which are only a server's housekeeping."""

import re
from functools import lru_cache

from reticle.host.protocol.observed import FileChange
from reticle.host.timeline.story import Attributed, Story

_HOUSEKEEPING = re.compile(
    r"(^|/)(\.?caches?|[\w.-]+[_-]cache|flask_sessions?|logs?|tmp/pids)/|^~/\."
    r"|(^|/)(sess(ion)?_|sessionid|\.?sessions/)[\w-]{20,}(\.\w+)?$"
    r"|\.(log(\.[\w.-]+)?|pid|lock|tmp|djcache|cache|pyc)$"
)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    bare = pattern.removeprefix("./").rstrip("/")
    parts = (_WILDCARDS.get(each) or re.escape(each) for each in re.split(r"(\*\*/?|[*?])", bare))
    anywhere = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    return re.compile(f"{anywhere}{''.join(parts)}(?:/.*)?", re.DOTALL)


def names_path(pattern: str, path: str) -> bool:
    """As in .gitignore: a pattern with no slash matches in any folder, and a folder stands for all that is in it."""
    return bool(_compiled(pattern).fullmatch(path))


def is_housekeeping(path: str) -> bool:
    """Logs, sessions, caches and locks, which change with timing and say nothing about the action."""
    return bool(_HOUSEKEEPING.search(path))


def files_of(story: Story) -> list[Attributed[FileChange]]:
    """Those worth showing, that changed while the action's work ran."""
    changes = story.on_stage.files if story.on_stage else []
    return [each for each in changes if each.is_meanwhile and not is_housekeeping(each.item.path)]


def file_words(change: Attributed[FileChange], story: Story) -> str:
    doubt = "" if change.credit == "own" else " (perhaps another's)"
    return f"{change.item.op} {story.redactor.quote(change.item.path, limit=120)}{doubt}"
