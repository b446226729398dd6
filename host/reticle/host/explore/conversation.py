"""The model's side of an exploration. It chooses calls; nothing that it says is evidence."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import anthropic

from reticle.host.errors import Json
from reticle.host.explore.results import as_text, within

TURN_SECONDS = 600
"""With all of its retries."""
REQUEST_SECONDS = 300
RETRIES = 10
FIRST_OUTPUT_TOKENS = 4096
MAX_OUTPUT_TOKENS = 16384
"""The SDK refuses much more in a request that is not streamed."""
MOST_NUDGES = 3
MAX_RESULT_CHARS = 8000
FINISH = {
    "name": "finish",
    "description": "End the drive. Say in two sentences what you drove, and what you could not reach.",
    "input_schema": {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]},
}
_USAGE = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cacheRead": "cache_read_input_tokens",
    "cacheWrite": "cache_creation_input_tokens",
}
_INCOMPLETE = ("max_tokens", "schema_enforcement_failed")
_CUT = "Your reply was cut off at its token limit. Think less, and make one call."
_NO_CALL = "You made no call. Go on with a tool, or call finish."
_FATAL = {
    "refusal": "The model declined to go on.",
    "model_context_window_exceeded": "The drive outgrew the model's context.",
}
_ADVICE = {
    401: "Check ANTHROPIC_API_KEY.",
    404: "Check RETICLE_HARNESS_MODEL.",
    429: "Wait, then try again.",
    529: "Wait, then try again.",
}


def _result(use_id: str, result: Json, failed: bool) -> Json:
    text = as_text(within(result, MAX_RESULT_CHARS))
    return {"type": "tool_result", "tool_use_id": use_id, "content": text, **({"is_error": True} if failed else {})}


def _is_sendable(reply: anthropic.types.Message) -> bool:
    """The API refuses a turn of the model's that is empty, or that ends in thinking."""
    last = reply.content[-1] if reply.content else None
    if last is None or last.type in ("thinking", "redacted_thinking"):
        return any(block.type == "tool_use" for block in reply.content)
    return last.type != "text" or bool(last.text.strip()) or any(block.type == "tool_use" for block in reply.content)


@dataclass
class Conversation:
    client: anthropic.AsyncAnthropic
    model: str
    system: str
    tools: list[Json]
    execute: Callable[[str, Json], Awaitable[tuple[Json, bool]]]
    turns: int = 0
    summary: str = ""
    error: str | None = None
    max_tokens: int = FIRST_OUTPUT_TOKENS
    usage: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(_USAGE, 0)))

    async def _ask(self, history: list[Any]) -> anthropic.types.Message | None:
        tools: list[Any] = [*self.tools, FINISH]
        try:
            async with asyncio.timeout(TURN_SECONDS):
                reply = await self.client.messages.create(
                    model=self.model,
                    max_tokens=self.max_tokens,
                    system=self.system,
                    tools=tools,
                    messages=history,
                    cache_control={"type": "ephemeral"},
                )
            self.usage.update({name: getattr(reply.usage, attribute, None) or 0 for name, attribute in _USAGE.items()})
            if _is_sendable(reply):
                blocks = [each.to_dict() for each in reply.content if each.type != "text" or each.text.strip()]
                history.append({"role": "assistant", "content": json.loads(as_text(blocks))})
        except anthropic.APIStatusError as error:
            self.error = (
                f"The model's API answered {error.status_code}: "
                f"{error.message[:200]} {_ADVICE.get(error.status_code, '')}"
            ).strip()
        except (TimeoutError, anthropic.APITimeoutError):
            self.error = "The model did not answer in time."
        except anthropic.APIError as error:
            self.error = (
                f"The model's API could not be used: {error.message} Check RETICLE_HARNESS_BASE_URL and the network."
            )
        except (AttributeError, TypeError, ValueError):
            self.error = "The answer was no Messages API reply. Check RETICLE_HARNESS_BASE_URL."
        else:
            self.error = _FATAL.get(reply.stop_reason or "")
            return reply
        return None

    async def _answer(self, use: anthropic.types.ToolUseBlock, is_whole: bool) -> Json:
        args: Any = use.input
        if not is_whole or not isinstance(args, dict):
            return _result(
                use.id, {"error": "The call was incomplete or malformed, and was not run. Send it again."}, True
            )
        return _result(use.id, *await self.execute(use.name, args))

    async def run(self, task: str, max_turns: int, progress: Callable[[Json], None]) -> str:
        """Returns why it stopped. The history is only ever added to, which the cache and thinking blocks need."""
        history: list[Any] = [{"role": "user", "content": json.loads(as_text(task))}]
        nudges = 0
        while self.turns < max_turns:
            reply = await self._ask(history)
            self.turns += reply is not None
            if reply is None or self.error:
                return "broken"
            uses = [block for block in reply.content if block.type == "tool_use"]
            progress(
                {"done": self.turns, "total": max_turns, "message": ", ".join(use.name for use in uses) or "no call"}
            )
            if not uses and reply.stop_reason == "pause_turn":
                continue
            if is_cut := reply.stop_reason == "max_tokens":
                self.max_tokens = min(2 * self.max_tokens, MAX_OUTPUT_TOKENS)
            nudges = 0 if uses else nudges + 1
            if not uses:
                self.summary = " ".join(block.text for block in reply.content if block.type == "text") or self.summary
                if nudges > MOST_NUDGES or self.turns == max_turns:
                    self.error = (
                        f"The model made no call in its last {nudges} turns (stop reason: {reply.stop_reason})."
                    )
                    return "stalled"
                history.append({"role": "user", "content": _CUT if is_cut else _NO_CALL})
                continue
            results, is_whole = [], reply.stop_reason not in _INCOMPLETE
            for use in uses:
                if use.name == "finish" and is_whole:
                    self.summary = str(use.input.get("summary", "")) if isinstance(use.input, dict) else ""
                    return "finished"
                results.append(await self._answer(use, is_whole))
            history.append({"role": "user", "content": results})
        return "budget"
