"""Reads the live page, the rows and the stage, and tells a window's story from all that they said."""

from reticle.host.engine.clauses.base import Clause, EventClause
from reticle.host.engine.clauses.db import DbClause
from reticle.host.errors import ToolError
from reticle.host.protocol.commands import ReadPage
from reticle.host.protocol.readings import PageStatus, Read, Reading, StorageRead
from reticle.host.protocol.session import PageRead
from reticle.host.session.link import DocumentGone
from reticle.host.session.readings import read_rows, read_stage
from reticle.host.session.tab import Tab
from reticle.host.timeline.assemble import Look, origins_of, story_of, was_rerouted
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
        look = Look(await _read_page(tab, window, predicate.reads(), explain, after_frame))
    except ToolError as error:
        if error.code != "page_unresponsive":
            raise
        look = Look(None, is_stuck=True)
    cursors = {each.since for each in predicate.walk() if isinstance(each, EventClause) and each.since is not None}
    activity = tab.activity(window, look)
    wider = {since: tab.story(tab.window_since(since), look.page) for since in cursors}
    tab.rows.asked_about |= {
        each.table for each in predicate.walk() if isinstance(each, DbClause) and each.op != "select"
    }
    await read_rows(tab, activity, window)
    await read_stage(tab, window)
    tab.environment.check()
    return story_of(tab.timeline, window, activity, wider)
