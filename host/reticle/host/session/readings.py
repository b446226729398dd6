"""Has the rows and the stage read for a tab at the right moments, and tells its timeline."""

import time
from collections.abc import Callable

from reticle.host.protocol.events import Request, Stream
from reticle.host.protocol.observed import ObservedRead
from reticle.host.session.tab import StageMark, Tab
from reticle.host.timeline.causes import Action, Window
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.rows import has_unseen_writer, writes_in
from reticle.host.timeline.story import Story


def _newest_action(tab: Tab, window: Window) -> Action | None:
    action = tab.timeline.causes.actions.get(tab.marked_action or "")
    return action if action in window.actions else None


def _another_tab_sent(tab: Tab, since: float, counts: Callable[[Request | Stream], bool]) -> bool:
    for timeline in (other.timeline for other in tab.neighbours() if other.environment is tab.environment):
        sent = [
            *(() if timeline.closed else timeline.open_requests.values()),
            *timeline.log.since(timeline.log.cursor_at(since)),
        ]
        if any(isinstance(each, Request | Stream) and counts(each) for each in sent):
            return True
    return False


def _is_unreported_write(sent: Request | Stream) -> bool:
    return isinstance(sent, Request) and is_write(sent) and not sent.server_id


def _may_write(sent: Request | Stream) -> bool:
    """A person's click on a link can make a file too."""
    if isinstance(sent, Stream):
        return sent.direction == "out" and not sent.from_poll
    return is_write(sent) or not (sent.from_poll or sent.initiator == "resource")


async def read_rows(tab: Tab, activity: Story, window: Window) -> bool:
    """`activity` says which tables to compare. Returns whether the statements that are known explain all changes."""
    timeline, watch = tab.timeline, tab.rows
    if not (action := _newest_action(tab, window)) or not watch.is_watching:
        return False
    units = timeline.server.with_sql_since(action.began, tab.environment.id)
    writes = None if has_unseen_writer(activity) else writes_in(units, watch.functions)
    reading = await watch.read(action.id, writes)
    reading.stage = tab.environment.id
    is_open_to_all = bool(reading.is_whole and reading.tables)
    reading.is_crowded = is_open_to_all and _another_tab_sent(tab, action.began, _is_unreported_write)
    if reading != timeline.rows.get(action.id):
        tab.tell(reading)
    own = {each.handled.id for each in activity.units()}
    return writes is None or (not activity.awaited and all(each.id in own for each in units))


async def read_stage(tab: Tab, window: Window) -> None:
    mark = tab.stage_mark
    if not (mark and (action := _newest_action(tab, window))):
        return
    observed = await mark.environment.observed_since(mark.value)
    if observed is None or mark is not tab.stage_mark:
        return
    is_crowded = bool(observed.files or observed.mail) and _another_tab_sent(tab, action.began, _may_write)
    if (observed, is_crowded) != mark.last_read:
        mark.last_read = observed, is_crowded
        about = {"action": action.id, "stage": mark.environment.id, "wall": time.time() * 1000}
        tab.tell(ObservedRead(**dict(observed), **about, is_crowded=is_crowded))


async def mark_evidence(tab: Tab, url: str) -> None:
    """Just before an action: the last one's evidence is read a last time, and the next one's counts from here."""
    environment, is_explained = tab.environment_at(url), False
    window = tab.window_of(tab.marked_action) if tab.marked_action else None
    if window and tab.rows.is_watching:
        is_explained = await read_rows(tab, tab.activity(window), window)
    # The new mark comes first, so that nothing falls between the two.
    mark = StageMark(environment, await environment.mark())
    if window:
        await read_stage(tab, window)
    tab.marked_action, tab.stage_mark = None, mark
    await tab.rows.mark(environment.databases, is_explained=is_explained)
