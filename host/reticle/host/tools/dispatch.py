"""The one way into the tools, for every door."""

import logging
from collections.abc import Mapping

from reticle.host.errors import Json, ToolError, compact
from reticle.host.tool_names import resolve
from reticle.host.tools.call import Call
from reticle.host.tools.registry import Tool

IMAGE = "_image"
"""A result's PNG in base64, which a door shows as an image or drops."""


def find_tool(tools: Mapping[str, Tool], name: str, args: Json) -> tuple[Tool, Json]:
    name, args = (name, args) if name in tools else resolve(name, args)
    if name not in tools:
        raise ToolError("unknown_tool", f"There is no tool {name!r}.", "reticle_tools lists them all.")
    return tools[name], args


def _tab_notes(call: Call) -> Json:
    if not (call.used and call.used.timeline.hidden):
        return {}
    return {"session": call.used.health(), "warning": "The tab is in the background, so its timers are slowed."}


async def dispatch(tools: Mapping[str, Tool], call: Call, name: str, args: Json) -> tuple[Json, bool]:
    """The result, masked, and whether it is an error."""
    redactor = call.workspace.redactor
    try:
        call.workspace.refresh_settings()
        tool, args = find_tool(tools, name, args)
        result = await tool.run(call, args)
    except ToolError as error:
        return redactor.scrub(error.to_json()), True
    except Exception as error:  # A fault in one call must not take the host down.
        logging.exception("%s failed", name)
        advice = "Try again. If it recurs, report it with .reticle/host.log."
        return redactor.scrub(ToolError("internal_error", f"Reticle failed: {error!r}", advice).to_json()), True
    image = result.pop(IMAGE, None)
    return redactor.scrub(result | _tab_notes(call)) | compact(**{IMAGE: image}), False
