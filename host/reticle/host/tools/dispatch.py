"""The one way into the tools, for every door."""

import errno
import logging
from collections.abc import Mapping

from reticle.host.errors import Json, ToolError, compact
from reticle.host.session.authors import AUTHOR
from reticle.host.tool_names import IMAGE, resolve
from reticle.host.tools.actors import run_as_actor
from reticle.host.tools.call import Call
from reticle.host.tools.registry import Tool
from reticle.host.tools.replacement import with_tab_replaced


def find_tool(tools: Mapping[str, Tool], name: str, args: Json) -> tuple[Tool, Json]:
    name, args = (name, args) if name in tools else resolve(name, args)
    if name not in tools:
        raise ToolError("unknown_tool", f"There is no tool {name!r}.", "reticle_tools lists them all.")
    return tools[name], args


def _tab_notes(call: Call) -> Json:
    tab, notes = call.used, Json()
    if tab and tab.timeline.hidden:
        notes |= {"session": tab.health(), "warning": "The tab is in the background, so its timers are slowed."}
    if tab and not call.client.confinement and (tab.clients - {call.client.name} or tab.authors.another_acted_last):
        notes["shared"] = "Another client uses this tab too, and can change the page. reticle_lease gives you your own."
    return notes


async def dispatch(tools: Mapping[str, Tool], call: Call, name: str, args: Json) -> tuple[Json, bool]:
    """The result, masked, and whether it is an error."""
    client = call.client
    if not client.confinement:  # A model in the host acts for the client that started it.
        AUTHOR.set(client.name)
    result, failed = await _run(tools, call, name, args)
    if client.news and not name.startswith("_"):  # No agent reads the reply to a private call.
        result["lost"], client.news = " ".join(client.news), []
    return result, failed


def _explained(error: Exception) -> ToolError:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL":
        return ToolError(
            "write_failed", f"A file could not be written: {error}.", "Make room on the disk, and try again."
        )
    advice = "Try again. If it recurs, report it with .reticle/host.log."
    return ToolError("internal_error", f"Reticle failed: {error!r}", advice)


async def _run(tools: Mapping[str, Tool], call: Call, name: str, args: Json) -> tuple[Json, bool]:
    redactor = call.workspace.redactor
    try:
        call.workspace.refresh_settings()
        tool, args = find_tool(tools, name, args)
        result = await run_as_actor(tool, call, await with_tab_replaced(call, tool.name, args))
    except ToolError as error:
        return redactor.scrub(error.to_json()), True
    except Exception as error:  # A fault in one call must not take the host down.
        logging.exception("%s failed", name)
        return redactor.scrub(_explained(error).to_json()), True
    image = result.pop(IMAGE, None)
    return redactor.scrub(result | _tab_notes(call)) | compact(**{IMAGE: image}), False
