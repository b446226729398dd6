"""Live verdicts, for the viewers that follow this host."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from reticle._project import Project
from reticle.host.engine.report import server_source
from reticle.host.protocol.viewer import News
from reticle.host.session.performed import Performed
from reticle.host.session.tab import Tab
from reticle.host.session.verify import Verdict
from reticle.host.viewer.camera import picture_of
from reticle.host.viewer.excerpts import excerpts, places_in
from reticle.host.viewer.picture_store import PictureStore
from reticle.host.viewer.steps import step_view

_KEPT = 20
_MAX_UNREAD = 200
Inbox = asyncio.Queue[News]


class Feed:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._inboxes: list[Inbox] = []
        self._latest: deque[Callable[[], News]] = deque(maxlen=_KEPT)
        """A yes is put into words only if someone comes to look."""
        self._count = 0

    @property
    def known_assets(self) -> list[str] | None:
        """An agent edits the app as it goes, so nothing is kept from one verdict to the next."""
        return [] if self._inboxes else None

    @contextmanager
    def following(self) -> Iterator[Inbox]:
        inbox = Inbox(_MAX_UNREAD)
        for tell in self._latest:
            inbox.put_nowait(tell())
        self._inboxes.append(inbox)
        try:
            yield inbox
        finally:
            self._inboxes.remove(inbox)

    def _post(self, news: News) -> None:
        for inbox in self._inboxes:
            if not inbox.full():
                inbox.put_nowait(news)

    def _news(self, number: int, at: float, tab: str, verdict: Verdict, performed: Performed | None) -> News:
        story, kind, title = verdict.case.story, "assert", "assert"
        if performed:
            element, kind = performed.prepared.element, performed.intent.action
            title = f"{kind} {element.role}" + f' "{element.name[:80]}"' * bool(element.name)
        began = performed.window.actions[0].began if performed and performed.window.actions else story.started_at
        step = step_view(
            f"verdict {number}", kind, title, story, began, verdict, performed.source if performed else None
        )
        step.ms = round(story.now - began) if began else 0
        source = None if verdict.is_yes else server_source(verdict.case)
        around = excerpts(self._project, story.redactor, [source, *places_in(step)], at)
        return News(at=at, tab=tab, step=step, source=source, excerpts=around)

    async def judged(self, tab: Tab, verdict: Verdict, performed: Performed | None = None) -> None:
        self._count += 1
        tell = partial(self._news, self._count, time.time(), tab.id, verdict, performed)
        if verdict.is_yes and not self._inboxes:
            self._latest.append(tell)
            return
        news = tell()  # Now, since the code is about to be fixed.
        self._latest.append(lambda: news)
        if self._inboxes:
            album = PictureStore(tab.context.redactor)
            pictures = [album.receive(performed.prepared.picture if performed else None), await picture_of(tab, album)]
            assert news.step
            news.step.before, news.step.after = album.keep(pictures, has_passed=False)
            news.blobs = album.blobs
            self._post(news)
