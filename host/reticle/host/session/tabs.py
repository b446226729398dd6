"""All tabs, and the routing of what probes say to them."""

import asyncio
from contextlib import suppress
from urllib.parse import urldefrag

from reticle.host.errors import Json
from reticle.host.protocol.messages import Hello, Hop, ProbeMessage, Reply, Report
from reticle.host.protocol.server import Handled
from reticle.host.session import documents
from reticle.host.session.causes import remember
from reticle.host.session.extension_hops import ExtensionHops
from reticle.host.session.link import ProbeLink
from reticle.host.session.server_log import is_same_url
from reticle.host.session.tab import Document, ProjectContext, Tab


class Tabs:
    def __init__(self, context: ProjectContext) -> None:
        self.context = context
        self._tabs: dict[str, Tab] = {}
        self._documents: dict[str, tuple[Tab, Document]] = {}
        self._by_key: dict[str, Tab] = {}
        self._hops = ExtensionHops()
        self._made = 0
        self._highest_ref = 0
        self._arrival = asyncio.Event()
        context.server.listeners.append(self._on_served)

    def all(self) -> list[Tab]:
        self._tabs = {key: tab for key, tab in self._tabs.items() if not (tab.closed if tab.driver else tab.gone)}
        return list(self._tabs.values())

    @property
    def any_seen(self) -> bool:
        return self._made > 0

    def get(self, tab_id: str | None) -> Tab | None:
        return next((tab for tab in self.all() if tab.id == tab_id), None)

    def open(self, via: str, key: str | None = None) -> Tab:
        """`key` is what a driven tab's documents introduce themselves by."""
        self._made += 1
        tab = self._tabs[f"s{self._made}"] = Tab(f"s{self._made}", via, self.context)
        if key:
            self._by_key[key] = tab
        return tab

    def close(self, tab: Tab) -> None:
        tab.closed = True
        if tab.document:
            documents.leave(tab, tab.document)
        self._by_key = {key: each for key, each in self._by_key.items() if each is not tab}
        self._documents = {key: entry for key, entry in self._documents.items() if entry[0] is not tab}
        tab.wake()

    async def arrival(self, seconds: float) -> None:
        self._arrival.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrival.wait(), seconds)

    def welcome(self) -> Json:
        # Each probe counts refs by itself, so one that joins later starts clear of the others.
        floor = self._highest_ref and (self._highest_ref // 1000 + 1) * 1000
        return {"kind": "welcome", "keys": self.context.redactor.patterns, "refFloor": floor}

    def _tab_for(self, hello: Hello) -> Tab | None:
        if hello.via == "driven":
            return self._by_key.get(hello.tab or "")
        if hello.tab:
            return self._by_key.get(hello.tab) or self.open(hello.via, hello.tab)
        if hello.handover and hello.handover.document in self._documents:
            return self._documents[hello.handover.document][0]
        # No note crosses to another origin, so there the tab is the one that was on its way.
        leaving = [tab for tab in self.all() if tab.departure and not tab.driver]
        heading_here = [
            tab for tab in leaving if tab.departure and urldefrag(tab.departure.url).url == urldefrag(hello.url).url
        ]
        candidates = heading_here or [tab for tab in leaving if not tab.document]
        return candidates[0] if len(candidates) == 1 else self.open(hello.via)

    def _greet(self, link: ProbeLink, hello: Hello) -> None:
        if hello.document in self._documents and not self._documents[hello.document][0].gone:
            tab, document = self._documents[hello.document]
            if document.link is not link or hello.seq > document.seq:
                documents.lost(tab, hello.seq - document.seq or None)
            document.link, document.seq = link, max(document.seq, hello.seq)
            if tab.latest is document and not document.ended:
                tab.document = document
                tab.wake()
            return
        own = self._tab_for(hello)
        if own is None:
            return
        if hello.handover and hello.handover.document in self._documents:
            for report in hello.handover.reports:
                documents.receive(*self._documents[hello.handover.document], report)
        document = Document(hello, link, seq=hello.seq)
        self._tabs[own.id] = own
        remember(self._documents, document.id, (own, document), 300)
        documents.arrive(own, document)
        if hello.seq:
            documents.lost(own, hello.seq)
        self._arrival.set()

    def receive(self, link: ProbeLink, message: ProbeMessage) -> None:
        if isinstance(message, Reply):
            self._highest_ref = max(self._highest_ref, message.refs)
            link.deliver(message)
        elif isinstance(message, Hello):
            self._greet(link, message)
        elif isinstance(message, Hop):
            if (own := self._by_key.get(message.tab)) and own.via == "extension":
                self._hops.receive(own, message)
        elif message.document in self._documents:
            tab, document = self._documents[message.document]
            if document.link is not link:
                return
            if isinstance(message, Report):
                documents.receive(tab, document, message)
            elif message.kind == "bye":
                documents.leave(tab, document)
            else:
                tab.wake()

    def disconnect(self, link: ProbeLink) -> None:
        link.closed = True
        link.abandon()
        for tab in self.all():
            if tab.document and tab.document.link is link:
                documents.leave(tab, tab.document)

    def _on_served(self, handled: Handled) -> None:
        stays = handled.attachment or handled.status in (204, 205)
        brings_no_probe = handled.is_document and (stays or handled.status >= 500) and not handled.open
        for tab in self.all():
            if brings_no_probe and not tab.sees_loads and tab.departure and is_same_url(tab.departure.url, handled.url):
                documents.answered(tab, tab.departure, handled, stays=stays)
            tab.wake()
