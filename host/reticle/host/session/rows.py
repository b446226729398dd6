"""Has a tab's rows read at the right moments, and tells its timeline."""

from contextlib import suppress

from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import identity_of, is_local
from reticle.host.session.tab import Tab
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.rows import has_unseen_writer, join_rows, writes_in
from reticle.host.timeline.story import Story


def databases_of(tab: Tab, url: str) -> list[Database]:
    """One on another machine is read only if the settings name it."""
    if stage := tab.context.stage_at(url):
        return stage.databases
    app, named = tab.context.settings.app, list[Database]()
    with suppress(ValueError):  # A variable that it needs may be set only for a stage.
        named = app.databases(tab.context.sources.root, {}) if app else []
    opened = [database for each in tab.timeline.server.living() if not each.stage for database in each.databases]
    known = set(map(identity_of, named))
    # What the app has opened says more than the settings, as under a test's own database.
    usable = (each for each in opened or named if each.name and (is_local(each) or identity_of(each) in known))
    return list({identity_of(each): each for each in usable}.values())


def _is_crowded(tab: Tab, since: float) -> bool:
    stage = tab.context.stage_at(tab.url)
    for other in tab.neighbours():
        if other.context.stage_at(other.url) is stage:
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
    stage = tab.context.stage_at(tab.url)
    units = timeline.server.with_sql_since(action.began, stage.id if stage else "")
    writes = None if has_unseen_writer(story) else writes_in(units, watch.functions)
    reading = await watch.read(writes)
    reading.stage = stage.id if stage else ""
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
