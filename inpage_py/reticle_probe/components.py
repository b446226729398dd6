"""Which components made an element, and where."""

import re

from reticle_probe import page
from reticle_probe.asking import Steps
from reticle_probe.dom import Node
from reticle_probe.protocol import Origin

# Of React's libraries and frameworks. They wrap every element, and are no name that a person would give it.
_PLUMBING = re.compile(
    r"(Provider|Consumer|Context|Router|Boundary|Handler(Old|New)?)$|^(Routes?|Outlet|RenderedRoute|DataRoutes"
    r"|HotReload|Root|ServerRoot|ClientPageRoot|SegmentViewNode|SegmentTrieNode|_.*)$"
)


def origins_of(nodes: list[Node]) -> Steps[list[Origin]]:
    origins = yield from page.identify(ids=[node.id for node in nodes])
    for origin in origins:
        if origin.get("adapter") == "react":
            origin["componentStack"] = [name for name in origin["componentStack"] if not _PLUMBING.search(name)]
    return origins
