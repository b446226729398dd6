"""All tabs and probes. Whatever any runtime says enters the timelines here."""

import asyncio
import itertools
import logging
import re
from contextlib import suppress
from functools import partial

from pydantic import ValidationError

from reticle.host.clock import now_ms
from reticle.host.environment import Environment
from reticle.host.protocol.model import first_mistake
from reticle.host.protocol.observed import ObservedRead
from reticle.host.protocol.person import PersonInput
from reticle.host.protocol.probe import PROBE_MESSAGE, Hello, Reply, Welcome, Wheel
from reticle.host.protocol.rows import RowsRead
from reticle.host.protocol.session import LinkClosed, PageRead, TabClosed, TabOpened, Unparsed
from reticle.host.session.agents import Agents
from reticle.host.session.environments import Environments
from reticle.host.session.link import ProbeLink, legible_field
from reticle.host.session.own_server import OwnServer
from reticle.host.session.tab import ProjectContext, Tab
from reticle.host.session.tab_count import TabCount
from reticle.host.timeline.timelines import BROWSER, SERVER, Message, Timelines
from reticle.host.timeline.transcript import Transcript


class Tabs:
    def __init__(self, context: ProjectContext, count: TabCount | None = None) -> None:
        self.context = context
        self.links: dict[str, ProbeLink] = {}
        self.agents = Agents(context.sources.root, partial(self.feed, SERVER))
        self.transcript: Transcript | None = None
        self._count = count
        self._made_before = count.read() if count else 0
        self._timelines = Timelines(self._made_before)
        self.server = self._timelines.server
        self.environments = Environments(OwnServer(context.sources.root, lambda: context.settings, self.server))
        self._tabs: dict[str, Tab] = {}
        self._link_numbers = itertools.count(1)
        self._highest_ref = 0
        self._arrival = asyncio.Event()

    def _forget_closed(self) -> None:
        if len(self._tabs) != len(self._timelines.by_id):
            for key in self._tabs.keys() - self._timelines.by_id.keys():
                self._tabs.pop(key).rows.close()

    def feed(self, sender: str, message: Message) -> list[Tab]:
        now, changed = now_ms(), []
        if self.transcript:
            self.transcript.add(now, sender, message)
        for timeline in self._timelines.feed(sender, message, now):
            if timeline.id not in self._tabs:
                self._tabs[timeline.id] = Tab(timeline, self.context, self)
                if self._count:
                    self._count.write(self._timelines.made)
            changed.append(self._tabs[timeline.id])
            # A reading is no news to the one who asked for it.
            if not isinstance(message, PageRead | RowsRead | ObservedRead):
                changed[-1].wake()
        self._forget_closed()
        return changed

    def start_transcript(self) -> None:
        self.transcript = Transcript()
        for process in self.server.living():
            self.transcript.add(now_ms(), SERVER, process)

    def all(self) -> list[Tab]:
        self._timelines.advance(now_ms())
        self._forget_closed()
        return [tab for tab in self._tabs.values() if tab.driver or not tab.gone]

    @property
    def any_seen(self) -> bool:
        return self._timelines.made > self._made_before

    def once_had(self, tab_id: str) -> bool:
        """Whether this host, or an earlier one, gave out that id."""
        number = re.fullmatch(r"s([1-9][0-9]{0,17})", tab_id)
        return bool(number and int(number[1]) <= self._timelines.made)

    def get(self, tab_id: str | None) -> Tab | None:
        return next((tab for tab in self.all() if tab.id == tab_id), None)

    def open_driven(self, key: str, environment: Environment) -> Tab:
        [tab] = self.feed(BROWSER, TabOpened(key=key))
        tab.opened_in = environment
        return tab

    def close(self, tab: Tab) -> None:
        tab.tell(TabClosed())

    async def arrival(self, seconds: float) -> None:
        self._arrival.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrival.wait(), seconds)

    def welcome(self, plugins: list[Wheel], installer: Wheel | None) -> Welcome:
        # Each probe counts refs by itself, so one that joins later starts clear of the others.
        floor = self._highest_ref and (self._highest_ref // 1000 + 1) * 1000
        keys = self.context.redactor.patterns
        return Welcome(kind="welcome", keys=keys, ref_floor=floor, plugins=plugins, installer=installer)

    def connect(self, link: ProbeLink) -> str:
        name = f"probe {next(self._link_numbers)}"
        self.links[name] = link
        return name

    def disconnect(self, link: str) -> None:
        self.links.pop(link).abandon()
        self.feed(link, LinkClosed())

    def from_probe(self, link: str, text: str | bytes) -> None:
        try:
            message = PROBE_MESSAGE.validate_json(text)
        except ValidationError as error:
            why = first_mistake(error)
            logging.warning("A page's message did not parse: %s", why)
            if legible_field(text, "kind", str) == "reply":
                return self.links[link].fail(legible_field(text, "id", int), why)
            document, seq = legible_field(text, "document", str), legible_field(text, "seq", int)
            self.feed(link, Unparsed(why=why, document=document, seq=seq))
            return None
        if isinstance(message, Reply):
            self._highest_ref = max(self._highest_ref, message.refs)
            return self.links[link].deliver(message)
        if isinstance(message, PersonInput):
            for tab in self._tabs.values():
                if tab.on_person and any(each.id == message.document for each in tab.timeline.documents):
                    tab.on_person(message)
            return None
        if self.feed(link, message) and isinstance(message, Hello):
            self._arrival.set()
        return None
