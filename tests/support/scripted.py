"""Writes transcripts by hand: a driven tab on a page, one click at 0 ms, and then whatever a test says."""

from reticle.host.engine.predicates import parse_predicate
from reticle.host.protocol.vocabulary import WIRE_VERSION
from tests.support.replay import TAB, replay

ORIGIN = "http://localhost:8000"
CLICK, LINK, KEY = "a1", "probe 1", "key"
WALL = 1_800_000_000_000
CAUSED = {"origin": CLICK}
UNTRACED = {"origin": CLICK, "traced": False}
OWN_LOOP = {"origin": CLICK, "traced": False, "fromPoll": True}
POLL = {"origin": "d1", "traced": False, "fromPoll": True}
START_UP = {"origin": "d1"}


def request(status=None, path="/save", method="POST", **more):
    """Its beginning, or with a status, its end."""
    kind = "net.request" if status is not None or "error" in more else "net.pending"
    return {
        "type": kind,
        "id": path,
        "initiator": "fetch",
        "method": method,
        "url": ORIGIN + path,
        "status": status,
        **more,
    }


def signal(name="saved"):
    return {"type": "signal", "name": name}


def work(kind, due_ms=0, chain=CAUSED, **more):
    return {**chain, "kind": kind, "dueMs": due_ms, **more}


class Script:
    def __init__(self, via="driven", before=(), baseline=None):
        """`before` are (event, chain) pairs from before the click."""
        self.lines, self.now, self.document, self.seq, self.via = [], -5000, "d0", 0, via
        if via == "driven":
            self.tell("browser", kind="opened", key=KEY)
        self.arrive("d1", "/").ready("/", START_UP)
        for event, chain in before:
            self.says(event, chain)
        self.at(0).tell(TAB, kind="planned")
        self.tell(
            TAB, kind="began", id=CLICK, acted={"kind": "click", "url": f"{ORIGIN}/", "baseline": _keyed(baseline)}
        )
        self.tell(TAB, kind="sent", id=CLICK)

    def at(self, ms):
        self.now = ms
        return self

    def tell(self, sender, **message):
        self.lines.append((self.now + 10_000, sender, message))
        return self

    def arrive(self, document, path, **more):
        note = {"document": self.document} if self.document != "d0" else None
        self.document, self.seq = document, 0
        page = {
            "document": document,
            "url": ORIGIN + path,
            "title": "",
            "ready": False,
            "hidden": False,
            "focused": True,
        }
        own = {"via": self.via, "tab": None if self.via == "middleware" else KEY, "handover": note}
        return self.tell(LINK, kind="hello", **page, **own, **{"wire": WIRE_VERSION, "seq": 0, "notes": []} | more)

    def ready(self, path, chain=None, **more):
        event = {"type": "document.ready", "url": ORIGIN + path, "status": 200, **more}
        return self.says(event, chain or {"origin": self.document})

    def leave(self):
        return self.says({"type": "document.end"}).tell(LINK, kind="bye", document=self.document)

    def says(self, event, chain=CAUSED):
        self.seq += 1
        return self.tell(LINK, kind="report", document=self.document, seq=self.seq, chain=chain, events=[event])

    def fetches(self, status, chain=CAUSED, **more):
        sent = {key: more[key] for key in ("path", "method", "id", "requestBody") if key in more}
        return self.says(request(**sent), chain).says(request(status, **more), chain)

    def hop(self, stage, path, method="GET", **more):
        return self.tell(
            TAB, kind="hop", tab=KEY, id="1", stage=stage, method=method, url=ORIGIN + path, inFrame=False, **more
        )

    def served(self, server_id, path="/save", method="POST", status=200, **more):
        return self.tell(
            "server", kind="handled", id=server_id, method=method, url=ORIGIN + path, status=status, **more
        )

    def observed(self, action=CLICK, **seen):
        """What the stage has seen since an action began. An `at` is on this script's clock, plus `WALL`."""
        return self.tell(TAB, kind="observed", action=action, wall=WALL + self.now, **seen)

    def click(self, action):
        acted = {"kind": "click", "url": f"{ORIGIN}/"}
        return (
            self.tell(TAB, kind="planned")
            .tell(TAB, kind="began", id=action, acted=acted)
            .tell(TAB, kind="sent", id=action)
        )

    def read(self, *pending, shows=None, **more):
        """`shows` are (clause, reading) pairs."""
        status = {"documentId": self.document, "seq": self.seq, "url": f"{ORIGIN}/", "scheduled": True}
        return self.tell(
            TAB, kind="read", status={**status, "pending": list(pending), "readings": _keyed(shows), **more}
        )

    def verdict(self, predicate, **limits):
        return replay(self.lines, predicate, **limits)


def _keyed(readings):
    return {parse_predicate(clause).key: reading for clause, reading in readings or ()}


def gist(verdict):
    """Its answer, with the kinds of what was held against it."""
    return (verdict["verified"], *dict.fromkeys(each["kind"] for each in verdict.get("contradictions", ())))
