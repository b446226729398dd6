"""Our roles and names, against the web-platform-tests and against Chromium's own."""

import re
from collections import Counter

from tests.support.servers import ROOT

WPT = ROOT.parent / "shared" / "wpt"
_COMPARED = "button link textbox searchbox checkbox radio combobox listbox heading navigation columnheader tab spinbutton".split()
_HARNESS = "<script>AriaUtils = new Proxy({}, {get: () => () => {}})</script>"


def _collapsed(text):
    return re.sub(r"[ \t\n\r\f]+", " ", text).strip(" ")


def wpt_names(agent, root, url):
    """Each case's test name, expected name and our name."""
    results = []
    for page in sorted(WPT.rglob("*.html")):
        (root / page.name).write_text(
            re.sub(r'<script src="[^"]*"></script>', _HARNESS, page.read_text(encoding="utf-8")), encoding="utf-8"
        )
        agent.open(f"{url}/files/{page.name}")
        attrs = ["data-expectedlabel", "data-testname"]
        for each in agent.find(scope="[data-expectedlabel]", self=True, attrs=attrs, limit=1000):
            results.append(
                (
                    f"{page.stem}: {each['attrs'].get(attrs[1])}",
                    _collapsed(each["attrs"][attrs[0]]),
                    _collapsed(each["name"]),
                )
            )
    return results


def differences_from_chromium(agent, page):
    """How many nodes Chromium has, and those of them that we lack. Both must be on the same page."""
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    named = [
        (node["role"]["value"], " ".join(node.get("name", {}).get("value", "").split()))
        for node in nodes
        if not node["ignored"]
    ]
    theirs = Counter(each for each in named if each[0] in _COMPARED)
    ours = Counter(
        (role, " ".join(each["name"].split())) for role in _COMPARED for each in agent.find(role=role, limit=1000)
    )
    return theirs.total(), theirs - ours
