"""reticle_tools: the arguments of tools."""

from collections.abc import Mapping

from reticle.host.engine.predicates import EXAMPLE, grammar
from reticle.host.errors import Json
from reticle.host.protocol.model import Strict
from reticle.host.tools.dispatch import find_tool
from reticle.host.tools.registry import Tool

TOOLS_TOOL = Tool(
    "reticle_tools",
    "List all tools, also the unadvertised ones (record, flows, screenshot, mocks, leases, clock). "
    "With `names`, give their arguments and the predicate grammar.",
    advertised=True,
    only_reads=True,
)


class ToolsArgs(Strict):
    names: list[str] = []


def described(offered: Mapping[str, Tool], names: list[str]) -> Json:
    tools = [find_tool(offered, name, {})[0] for name in names]
    result: Json = {
        "tools": [{"name": each.name, "description": each.description, "params": each.params()} for each in tools]
    }
    if any("predicate" in tool.schema["properties"] for tool in tools):
        result["predicateGrammar"] = {"kinds": grammar(), "example": EXAMPLE}
    return result
