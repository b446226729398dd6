"""Every tool, and the two that describe and call the others."""

from functools import cache

from pydantic import Field

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.model import Strict
from reticle.host.tool_names import RETIRED
from reticle.host.tools import act, assertion, driven, look, navigate, observe, page, recording, session, verify
from reticle.host.tools.actors import run_as_actor
from reticle.host.tools.call import Call
from reticle.host.tools.describing import TOOLS_TOOL, ToolsArgs, described
from reticle.host.tools.dispatch import find_tool
from reticle.host.tools.registry import Tool

RUN = Tool("reticle_run", "Call any tool by name, also an unadvertised one.", advertised=True)


class RunToolArgs(Strict):
    tool: str
    args: Json = Field(default_factory=dict)


@TOOLS_TOOL.action()
async def _describe(_call: Call, args: ToolsArgs) -> Json:
    if not args.names:
        summaries = [{"name": tool.name, "summary": tool.summary} for tool in TOOLS.values()]
        retired = {old: {"tool": new, "args": fixed} for old, (new, fixed) in RETIRED.items()}
        return {"total": len(TOOLS), "tools": summaries, "retired": retired}
    return described(TOOLS, args.names)


@RUN.action()
async def _run(call: Call, args: RunToolArgs) -> Json:
    tool, inner = find_tool(TOOLS, args.tool, args.args)
    try:
        return await run_as_actor(tool, call, inner)
    except ToolError as error:
        if error.code in ("invalid_arguments", "unknown_action"):
            error.details |= {"tool": tool.name, "params": tool.params(), "hint": "These go inside `args`."}
        raise


_ALL = [
    look.LOOK, navigate.NAVIGATE, act.ACT, act.ACT_AND_WAIT, observe.OBSERVE, assertion.ASSERT, verify.VERIFY,
    session.SESSION, TOOLS_TOOL, RUN, *recording.TOOLS, *page.TOOLS, *driven.TOOLS, session.LEASE, act.REQUEST,
]  # fmt: skip
TOOLS = {tool.name: tool for tool in _ALL}


@cache
def listed_for_mcp() -> Json:
    return {
        "tools": [
            {
                "name": each.name,
                "description": each.description,
                "inputSchema": each.schema,
                "annotations": {"readOnlyHint": each.only_reads},
            }
            for each in TOOLS.values()
            if each.advertised
        ]
    }
