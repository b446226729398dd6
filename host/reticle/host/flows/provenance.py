"""Which of the project's files a journey used."""

from contextlib import suppress

from reticle.host.errors import ToolError
from reticle.host.session.read import logged
from reticle.host.session.tab import Tab


async def files_used(tab: Tab, since: int) -> set[str]:
    """The modules of the present page, and the server's files for each request since a cursor."""
    served = logged(tab, tab.causes.window_since(since)).served
    names = {name for each in served for name in (*each.handled.files, *each.handled.templates)}
    if tab.document and not tab.navigating:
        with suppress(ToolError):
            names |= set(await tab.ask_page("loadedScripts"))
    return set(filter(None, map(tab.context.sources.find, names)))
