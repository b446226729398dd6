"""The text of CSS `::before` and `::after`."""

import re
from typing import Literal

from reticle_probe.dom import Node

_TOKEN = re.compile(r'url\("(?:\\.|[^"\\])*"\)|"((?:\\.|[^"\\])*)"|counters?\(([\w-]+)[^)]*\)|attr\(([\w-]+)\)|(/)')
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6}) ?|\\(.)")
# Icon fonts draw from here, and these characters say nothing.
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")


def _counter(name: str, declarations: list[str]) -> str:
    """Its value, where the pseudo-element itself sets it. Counting along the page is not followed."""
    set_to, reset_to, increment = (re.search(rf"(?:^| ){re.escape(name)} (-?\d+)", each) for each in declarations)
    if set_to:
        return set_to[1]
    return str(int(reset_to[1]) + (int(increment[1]) if increment else 0)) if reset_to else ""


def generated_text(node: Node, pseudo: Literal["before", "after"]) -> str:
    if not (styles := node.more.get(pseudo)):
        return ""
    content, display, *counters = styles
    text = ""
    apart = display != "inline"
    for string, counter, attribute, slash in _TOKEN.findall(content):
        if slash:  # What follows is the alternative text.
            text, apart = "", True
        elif counter:
            text += _counter(counter, counters)
        elif attribute:
            text += node.attr(attribute)
        else:
            text += _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[2], string)
    text = _PRIVATE_USE.sub("", text)
    return f" {text} " if apart and text else text
