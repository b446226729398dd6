"""The one way in: each message goes to the timeline of the tab that it is about."""

from urllib.parse import urldefrag

from reticle.host.bounded import remember
from reticle.host.protocol import session
from reticle.host.protocol.browser import Hop, Saving, ScriptLoad
from reticle.host.protocol.events import BlindSpot
from reticle.host.protocol.observed import ObservedRead
from reticle.host.protocol.probe import Hello, Notice, Report
from reticle.host.protocol.rows import RowsRead
from reticle.host.protocol.server import Catalog, Handled, Process
from reticle.host.protocol.vocabulary import Via
from reticle.host.timeline import documents, downloads, loads
from reticle.host.timeline.causes import Action, Departure
from reticle.host.timeline.observed import on_host_clock
from reticle.host.timeline.server_log import ServerLog
from reticle.host.timeline.timeline import Document, Timeline

OfTab = (
    ScriptLoad | Saving | RowsRead | ObservedRead | session.TabClosed | session.ActionPlanned | session.ActionBegan
    | session.ActionSent | session.NavigationBegan | session.LoadEnded | session.PageRead
)  # fmt: skip
"""Their sender is a tab's id. That of the others is a probe's link, `BROWSER` or `SERVER`."""
OfServer = Handled | Process | Catalog | session.ProcessGone
Message = OfTab | OfServer | Hop | Hello | Report | Notice | session.TabOpened | session.LinkClosed | session.Unparsed

SERVER = "server"
BROWSER = "browser"
# A person's tab may come back from a site that has no probe, as after a login there.
AWAY_MS = 600_000
_ACTIONS_WITH_READINGS = 200


def _begin_navigation(timeline: Timeline, navigation: session.NavigationBegan) -> None:
    timeline.causes.add(Action(navigation.id, timeline.tick(), timeline.now))
    timeline.load_failure = None
    if navigation.by != "nobody":
        timeline.causes.adopt(documents.successor_of(timeline, timeline.latest), navigation.id, traced=True)
    if navigation.by == "browser":
        timeline.depart(Departure("", navigation.id, True, timeline.now))
        timeline.left_at = timeline.now


def _tell(timeline: Timeline, message: OfTab) -> None:
    match message:
        case ScriptLoad():
            loads.script(timeline, message)
        case Saving():
            downloads.saving(timeline, message)
        case RowsRead():
            remember(timeline.rows, message.action, message, _ACTIONS_WITH_READINGS)
        case ObservedRead():
            reading = on_host_clock(message, timeline.observed.get(message.action), timeline.now)
            remember(timeline.observed, message.action, reading, _ACTIONS_WITH_READINGS)
        case session.TabClosed():
            timeline.closed, timeline.document = True, None
        case session.ActionPlanned():
            timeline.planned = timeline.tick()
        case session.ActionBegan():
            timeline.causes.add(Action(message.id, timeline.planned, timeline.now, message.acted))
        case session.ActionSent():
            timeline.causes.actions[message.id].at = timeline.now
            if message.blind_to:
                timeline.record(BlindSpot(type="blind-spot", origin=message.id, kind=message.blind_to, count=1))
        case session.NavigationBegan():
            _begin_navigation(timeline, message)
        case session.LoadEnded(failure=None):
            timeline.stay()
        case session.LoadEnded():
            timeline.load_failure = message.failure
        case session.PageRead():
            documents.read(timeline, message.status)


class Timelines:
    def __init__(self, made: int = 0) -> None:
        """`made`: how many tabs earlier hosts have numbered."""
        self.server = ServerLog()
        self.by_id: dict[str, Timeline] = {}
        self.made = made
        self._by_key: dict[str, Timeline] = {}
        self._documents: dict[str, tuple[Timeline, Document]] = {}
        self._now = 0.0

    def _open(self, via: Via, key: str | None = None) -> Timeline:
        self.made += 1
        timeline = self.by_id[f"s{self.made}"] = Timeline(f"s{self.made}", via, self.server, self._now)
        if key:
            self._by_key[key] = timeline
        return timeline

    def advance(self, now: float) -> None:
        """Move all clocks on, and forget the tabs that cannot come back."""
        self._now = now
        for timeline in list(self.by_id.values()):
            documents.advance(timeline, now)
            if timeline.closed or (timeline.gone and not timeline.is_driven and now - timeline.left_at > AWAY_MS):
                del self.by_id[timeline.id]
                self._by_key = {key: each for key, each in self._by_key.items() if each is not timeline}
                self._documents = {key: entry for key, entry in self._documents.items() if entry[0] is not timeline}

    def _timeline_for(self, hello: Hello) -> Timeline | None:
        if hello.via == "driven":
            return self._by_key.get(hello.tab or "")
        if hello.tab:
            return self._by_key.get(hello.tab) or self._open(hello.via, hello.tab)
        if hello.handover and hello.handover.document in self._documents:
            return self._documents[hello.handover.document][0]
        # No note crosses to another origin, so there the tab is the one that was on its way.
        leaving = [each for each in self.by_id.values() if each.departure and not each.is_driven and not each.gone]
        here = urldefrag(hello.url).url
        heading_here = [each for each in leaving if each.departure and urldefrag(each.departure.url).url == here]
        candidates = heading_here or [each for each in leaving if not each.document]
        return candidates[0] if len(candidates) == 1 else self._open(hello.via)

    def _greet(self, link: str, hello: Hello) -> list[Timeline]:
        if hello.document in self._documents and not self._documents[hello.document][0].gone:
            timeline, document = self._documents[hello.document]
            documents.rejoin(timeline, document, link, hello)
            return [timeline]
        own = self._timeline_for(hello)
        if own is None:
            return []
        if hello.handover and hello.handover.document in self._documents:
            for report in hello.handover.reports:
                documents.receive(*self._documents[hello.handover.document], report)
        document = Document(hello, link)
        remember(self._documents, document.id, (own, document), 300)
        documents.arrive(own, document)
        return [own]

    def _on_link(self, link: str) -> list[tuple[Timeline, Document]]:
        return [(each, each.document) for each in self.by_id.values() if each.document and each.document.link == link]

    def _from_document(self, link: str, message: Report | Notice) -> list[Timeline]:
        timeline, document = self._documents.get(message.document, (None, None))
        if not timeline or not document or document.link != link:
            return []
        if isinstance(message, Report):
            documents.receive(timeline, document, message)
        elif message.kind == "bye":
            documents.leave(timeline, document)
        return [timeline]

    def _unparsed(self, sender: str, message: session.Unparsed) -> list[Timeline]:
        if sender == SERVER:
            if message.server_id:  # Without one, its request stays unreported, which is a gap too.
                self.server.add_garbled(message.server_id, message.why)
            return list(self.by_id.values())
        about = [self._documents[message.document]] if message.document in self._documents else self._on_link(sender)
        for timeline, document in about:
            documents.garbled(timeline, document, message)
        return [timeline for timeline, _ in about]

    def _from_server(self, message: OfServer) -> None:
        match message:
            case Handled():
                self.server.add(message, self._now)
                for each in self.by_id.values():
                    loads.from_server(each, message)
            case Process():
                self.server.add_process(message, self._now)
            case Catalog():
                self.server.catalogs[message.process] = message
            case session.ProcessGone():
                self.server.end_process(message, self._now)

    def _route(self, sender: str, message: Message) -> list[Timeline]:
        match message:
            case Report() | Notice():
                return self._from_document(sender, message)
            case Hello():
                return self._greet(sender, message)
            case Hop():
                if timeline := self._by_key.get(message.tab):
                    loads.from_browser(timeline, message)
                return [timeline] if timeline else []
            case Handled() | Process() | Catalog() | session.ProcessGone():
                self._from_server(message)
                return list(self.by_id.values())
            case session.Unparsed():
                return self._unparsed(sender, message)
            case session.TabOpened():
                return [self._open("driven", message.key)]
            case session.LinkClosed():
                cut_off = self._on_link(sender)
                for pair in cut_off:
                    documents.leave(*pair)
                return [timeline for timeline, _ in cut_off]
        if timeline := self.by_id.get(sender):
            _tell(timeline, message)
        return [timeline] if timeline else []

    def feed(self, sender: str, message: Message, now: float) -> list[Timeline]:
        """Returns the timelines that it may have changed."""
        self.advance(now)
        changed = self._route(sender, message)
        self.advance(now)
        return changed
