"""Answers the probe's operations from a piece of HTML, with no browser.

A search may keep too much, so here it keeps everything. `flags="..."` and `more='{...}'` give an element's facts.
"""

import json
from functools import reduce
from html.parser import HTMLParser

from reticle_probe.asking import AskHost
from reticle_probe.document import Document, RefCounter
from reticle_probe.dom import Capture
from reticle_probe.protocol import Flag

_INLINE = {"a", "b", "span", "label", "img", "br"}
_VOID = {"input", "img", "br"}
_NATIVE_FLAGS = {"hidden": "unrendered", "disabled": "disabled", "checked": "checked", "selected": "checked"}
AIM = {"x": 5, "y": 5, "box": {"height": 20}, "scrolled": False, "cover": None, "motions": []}


class FakePage(HTMLParser):
    def __init__(self, html, **answers):
        """`answers` replace those of the operations that they name."""
        super().__init__()
        self.rows, self._open, self.asked, self._answers = [], [], [], answers
        self.document = Document("d1", "port", RefCounter())
        self.feed(f"<body>{html}</body>")
        for row in self.rows:
            self._relate(row)

    def handle_starttag(self, tag, attrs):
        attrs, parent = {name: value or "" for name, value in attrs}, self._open[-1] if self._open else None
        words = [*attrs.pop("flags", "").split(), *(_NATIVE_FLAGS[name] for name in attrs if name in _NATIVE_FLAGS)]
        words += ["in_view", *["block"] * (tag not in _INLINE)]
        flags = reduce(int.__or__, (getattr(Flag, word.upper()) for word in words))
        flags |= parent[4] & Flag.UNRENDERED if parent else 0
        more = json.loads(attrs.pop("more", "{}")) | ({"value": attrs["value"]} if "value" in attrs else {})
        size = map(int, attrs.pop("size", "100 20").split())
        self.rows.append(row := [len(self.rows) + 1, parent and parent[0], tag, attrs, flags, *size, [], more])
        if parent:
            parent[7].append(row[0])
        self._open += [row] * (tag not in _VOID)

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        self._open[-1][7].append(data)

    def _relate(self, row):
        attrs, labels = row[3], [each for each in self.rows if each[2] == "label"]
        own = [each[0] for each in labels if each[3].get("for", 0) == attrs.get("id") or row[0] in each[7]]
        named = [each[0] for each in self.rows if each[3].get("id") in attrs.get("aria-labelledby", "").split()]
        forms = [each[0] for each in self.rows if each[2] == "form"]
        row[8] |= {"labels": own} if own and row[2] in ("input", "select", "textarea") else {}
        row[8] |= {"labelledby": named} if named else {}
        row[8] |= {"form": forms[0]} if forms and row[2] in ("input", "button") else {}

    def _captured(self, found):
        return {"rows": self.rows, "found": found, "total": len(found), "scopeMissing": False, "modal": None}

    def node(self, name="it"):
        """The element with this `id`."""
        return next(each for each in Capture(self._captured([])).nodes.values() if each.attr("id") == name)

    def _search(self, args):
        selector = args.get("selector", "")
        tags = ("button",) if selector.startswith("button,input[type=submit") else None
        return self._captured(args.get("ids") or [row[0] for row in self.rows if not tags or row[2] in tags])

    def answer(self, op, args):
        state = {"attached": True, "focused": None}
        usual = {
            "search": lambda: self._search(args),
            "capturePage": lambda: self._captured([1]),
            "recapturePage": lambda: {"number": 1, "changed": self._captured([1])},
            "identify": lambda: [{"componentStack": []} for _ in args["ids"]],
            "whereabouts": lambda: {"url": "http://localhost/", "route": "/", "title": "Page", "platform": "Linux"},
            "aim": lambda: {**AIM, "receiver": args["id"]},
            "beginAction": lambda: state,
            "endAction": lambda: state | dict.fromkeys(("framed", "missed", "hidden", "defaultPrevented"), False),
            "sight": lambda: [[] for _ in args["ids"]],
            "secretValues": list,
            "storeCandidates": list,
            "visibleText": str,
            "focused": lambda: self.node().id,
            "unreadRegions": lambda: {"closedShadowRoots": 0, "foreignFrames": 0, "scrollers": [], "declaredRows": []},
        }
        self.asked.append((op, args))
        return self._answers[op] if op in self._answers else usual.get(op, lambda: True)()

    def run(self, command, /, **args):
        steps, answer = command(self.document, **args), None
        try:
            while True:
                request = steps.send(answer)
                assert not isinstance(request, AskHost)
                answer = self.answer(*request)
        except StopIteration as end:
            return end.value
