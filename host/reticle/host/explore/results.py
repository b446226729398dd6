"""A tool's result as the model gets it: whole JSON, within a size, and with no advice that it cannot follow."""

import json
import re
from collections.abc import Collection
from typing import Any

from reticle.host.errors import Json

_NOTE = "Long texts and lists are shortened. Narrow the call to see the rest."
_ADVICE = ("recovery", "advice", "hint", "shared", "warning", "inputModeReason")
_TOOL = re.compile(r"\breticle_[a-z_]+")


def as_text(value: Any) -> str:
    """Half a surrogate pair, as a page's cut text may hold, cannot be sent."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace").decode()


def _shortened(value: Any, chars: int) -> Any:
    items = max(chars // 100, 2)
    if isinstance(value, str):
        return value if len(value) <= chars else f"{value[:chars]}… ({len(value) - chars} more characters)"
    if isinstance(value, list):
        return [_shortened(each, chars) for each in value[:items]] + [f"… ({len(value) - items} more)"] * (
            len(value) > items
        )
    if isinstance(value, dict):
        return {key[:200]: _shortened(each, chars) for key, each in list(value.items())[: max(items, 20)]}
    return value


def within(result: Json, most: int) -> Json:
    shown, chars = result, most
    while len(as_text(shown)) > most:
        if (chars := chars * 3 // 4) < 20:
            return {
                key: _shortened(each, 300)
                for key, each in list(result.items())[:20]
                if not isinstance(each, dict | list)
            } | {"cut": _NOTE}
        shown = _shortened(result, chars) | {"cut": _NOTE}
    return shown


def for_tools(result: Json, tools: Collection[str]) -> Json:
    def followable(advice: str) -> str:
        sentences = re.split(r"(?<=[.;]) ", advice)
        return " ".join(each for each in sentences if all(name in tools for name in _TOOL.findall(each)))

    return {key: followable(each) if key in _ADVICE and isinstance(each, str) else each for key, each in result.items()}
