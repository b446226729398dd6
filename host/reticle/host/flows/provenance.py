"""Which of the project's files a journey used."""

from contextlib import suppress

from reticle.host.errors import ToolError
from reticle.host.protocol.commands import ListScripts
from reticle.host.session.tab import Tab


async def files_used(tab: Tab, since: int) -> set[str]:
    """The modules of the present page, and the server's files for each request since a cursor."""
    served = tab.story(tab.window_since(since)).served
    names = {name for each in served for name in (*each.handled.files, *each.handled.templates)}
    if tab.can_be_asked:
        with suppress(ToolError):
            names |= set(await tab.ask(ListScripts()))
    return {file for name in names if (file := await tab.context.sources.find(name))}
