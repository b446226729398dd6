"""The model's side of an exploration. It chooses calls; nothing that it says is evidence."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import anthropic

from reticle.host.errors import Json

TURN_SECONDS = 120
MAX_OUTPUT_TOKENS = 4096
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
    text = json.dumps(result, separators=(",", ":"), ensure_ascii=False)
    if len(text) > MAX_RESULT_CHARS:
        note = f"… [cut from {len(text)} characters; narrow the call]"
        text = text[: MAX_RESULT_CHARS - len(note)] + note
    return {"type": "tool_result", "tool_use_id": use_id, "content": text, **({"is_error": True} if failed else {})}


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
    usage: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(_USAGE, 0)))

    async def _ask(self, history: list[Any]) -> anthropic.types.Message | None:
        tools: list[Any] = [*self.tools, FINISH]
        try:
            async with asyncio.timeout(TURN_SECONDS):
                reply = await self.client.messages.create(
                    model=self.model,
                    max_tokens=MAX_OUTPUT_TOKENS,
                    system=self.system,
                    tools=tools,
                    messages=history,
                    cache_control={"type": "ephemeral"},
                )
            self.usage.update({name: getattr(reply.usage, attribute, None) or 0 for name, attribute in _USAGE.items()})
            history.extend([reply.to_param()] if reply.content else [])
        except anthropic.APIStatusError as error:
            self.error = (
                f"The model's API answered {error.status_code}: "
                f"{error.message[:200]} {_ADVICE.get(error.status_code, '')}"
            ).strip()
        except (TimeoutError, anthropic.APITimeoutError):
            self.error = f"The model did not answer within {TURN_SECONDS} s."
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
        history: list[Any] = [{"role": "user", "content": task}]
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
            if not uses:
                self.summary = " ".join(block.text for block in reply.content if block.type == "text")
                return "stalled"
            results, is_whole = [], reply.stop_reason not in _INCOMPLETE
            for use in uses:
                if use.name == "finish" and is_whole:
                    self.summary = str(use.input.get("summary", "")) if isinstance(use.input, dict) else ""
                    return "finished"
                results.append(await self._answer(use, is_whole))
            history.append({"role": "user", "content": results})
        return "budget"
