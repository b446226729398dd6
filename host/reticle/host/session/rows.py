"""Has a tab's rows read at the right moments, and tells its timeline."""

from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Database
from reticle.host.session.tab import Tab
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.rows import has_unseen_writer, join_rows, writes_in
from reticle.host.timeline.story import Story


def databases_of(tab: Tab, url: str) -> list[Database]:
    return tab.environment_at(url).databases


def _is_crowded(tab: Tab, since: float) -> bool:
    for other in tab.neighbours():
        if other.environment is tab.environment:
            sent = [
                *other.timeline.open_requests.values(),
                *other.timeline.log.since(other.timeline.log.cursor_at(since)),
            ]
            if any(isinstance(each, Request) and is_write(each) and not each.server_id for each in sent):
                return True
    return False


async def read_rows(tab: Tab, story: Story, window: Window) -> bool:
    """Brings the story's rows up to date. Says whether the statements that are known explain all changes."""
    timeline, watch = tab.timeline, tab.rows
    action = timeline.causes.actions.get(watch.action or "")
    if not action or not watch.is_watching or action not in window.actions:
        return False
    units = timeline.server.with_sql_since(action.began, tab.environment.id)
    writes = None if has_unseen_writer(story) else writes_in(units, watch.functions)
    reading = await watch.read(writes)
    reading.stage = tab.environment.id
    reading.is_crowded = bool(reading.is_whole and reading.tables) and _is_crowded(tab, action.began)
    if reading != timeline.rows.get(action.id):
        tab.tell(reading)
        join_rows(timeline, story, window)
    own = {each.handled.id for each in story.units()}
    return writes is None or (not story.awaited and all(each.id in own for each in units))


async def mark_rows(tab: Tab, url: str) -> None:
    """Just before an action: the last one's rows are read a last time, and the next one's count from here."""
    is_explained = False
    if tab.rows.action and tab.rows.is_watching:
        window = tab.window_of(tab.rows.action)
        is_explained = await read_rows(tab, tab.story(window), window)
    tab.rows.action = None
    await tab.rows.mark(databases_of(tab, url), is_explained=is_explained)
