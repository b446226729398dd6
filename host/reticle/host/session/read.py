"""Reads the live page, and tells a window's story with what it said."""

from reticle.host.engine.clauses.base import Clause, EventClause
from reticle.host.errors import ToolError
from reticle.host.protocol.commands import ReadPage
from reticle.host.protocol.readings import PageStatus, Read, Reading, StorageRead
from reticle.host.protocol.session import PageRead
from reticle.host.session.link import DocumentGone
from reticle.host.session.rows import read_rows
from reticle.host.session.tab import Tab
from reticle.host.timeline.assemble import origins_of, was_rerouted
from reticle.host.timeline.causes import Window
from reticle.host.timeline.story import Story


async def add_cookies(tab: Tab, reads: dict[str, Read], readings: dict[str, Reading]) -> None:
    """A page cannot read its HttpOnly cookies."""
    for name, read in reads.items():
        if not isinstance(read, StorageRead) or read.area != "cookies" or name not in readings:
            continue
        if tab.driver:
            found = [(value, hidden) for key, value, hidden in await tab.driver.cookies() if key == read.key]
            readings[name] = Reading(value=found[0][0], http_only=found[0][1]) if found else Reading()
        else:
            readings[name].unread = ["http-only"]


async def _read_page(
    tab: Tab, window: Window, reads: dict[str, Read], explain: bool, after_frame: bool
) -> PageStatus | None:
    timeline = tab.timeline
    if not timeline.document or timeline.navigating or timeline.skew:
        return None
    command = ReadPage(origins_of(timeline, window), reads, explain, was_rerouted(timeline, window.since), after_frame)
    try:
        page = await tab.command(timeline.document, command)
    except DocumentGone:
        return None
    await add_cookies(tab, reads, page.readings)
    tab.tell(PageRead(status=page))
    return None if tab.timeline.navigating else page


async def read_story(
    tab: Tab, window: Window, predicate: Clause, *, explain: bool = False, after_frame: bool = False
) -> Story:
    try:
        page, is_stuck = await _read_page(tab, window, predicate.reads(), explain, after_frame), False
    except ToolError as error:
        if error.code != "page_unresponsive":
            raise
        page, is_stuck = None, True
    tab.environment.check()
    story = tab.story(window, page)
    story.gone |= is_stuck
    story.navigating = page is None and not story.gone
    await read_rows(tab, story, window)
    for clause in predicate.walk():
        if isinstance(clause, EventClause) and clause.since is not None:
            story.wider[clause.since] = tab.story(tab.window_since(clause.since), page)
    return story
