"""What is different for a tab on a stage."""

from reticle.host.session.tab import Tab


async def serve_newest_code(tab: Tab, url: str) -> None:
    tab.notes.pop("restart", None)
    if (stage := tab.context.stage_at(url)) and (news := await stage.refresh()):
        tab.notes["restart"] = news


async def hold_calls(tab: Tab) -> bool:
    """A destructive control can harm nothing on a stage, as long as no call leaves this machine."""
    stage = tab.context.stage_at(tab.url)
    if not (stage and stage.can_hold_calls and tab.driver):
        return False
    stage.hold_calls(True)
    await tab.driver.hold_calls(stage.note_held)
    tab.holds_calls = True
    return True


async def release_calls(tab: Tab, *, at_once: bool) -> None:
    """Not while the destructive step's work goes on, unless the next has consent."""
    if tab.holds_calls and tab.driver and (at_once or not tab.story(tab.last_window).awaited):
        tab.holds_calls = False
        await tab.driver.hold_calls(None)
        if stage := tab.context.stage_at(tab.url):
            stage.hold_calls(False)
