"""The one way into the tools, for every door."""

import logging
from collections.abc import Mapping

from reticle.host.errors import Json, ToolError, compact
from reticle.host.tools.call import Call
from reticle.host.tools.registry import Tool

IMAGE = "_image"
"""A result's PNG in base64, which a door shows as an image or drops."""

RETIRED: dict[str, tuple[str, Json]] = {
    f"reticle_{old}": (f"reticle_{new}", {"action": action} if action else {})
    for old, new, action in [
        ("snapshot", "look", "page"), ("query", "look", "find"), ("inspect", "look", "element"),
        ("state", "look", "state"), ("network", "observe", "network"), ("console", "observe", "console"),
        ("wait_for", "assert", "wait"), ("act_sequence", "act", ""), ("sessions", "session", "list"),
        ("end_session", "session", "end"), ("flow_verify", "verify", "flows"), ("verify_change", "verify", "change"),
        ("verify_explore", "verify", "explore"), ("flow_mutate", "verify", "mutate"), ("flow_heal", "verify", "heal"),
        ("affected", "verify", "affected"), ("coverage", "verify", "coverage"), ("crawl", "verify", "crawl"),
    ]
} | {"reticle_refresh": ("reticle_navigate", {"reload": True})}  # fmt: skip


def find_tool(tools: Mapping[str, Tool], name: str, args: Json) -> tuple[Tool, Json]:
    name = name if name in tools or name.startswith("reticle_") else f"reticle_{name}"
    name, fixed = RETIRED.get(name, (name, {}))
    if name not in tools:
        raise ToolError("unknown_tool", f"There is no tool {name!r}.", "reticle_tools lists them all.")
    return tools[name], {**args, **fixed}


def _tab_notes(call: Call) -> Json:
    if not (call.used and call.used.hidden):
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
