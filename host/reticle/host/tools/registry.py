"""A tool: its actions, their typed arguments, and the flat schema that it publishes."""

import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import ValidationError

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.model import Strict, describe_mistake
from reticle.host.tools.call import Call

Run = TypeVar("Run", bound=Callable[[Call, Any], Awaitable[Json]])
_ONLY = ""


class PageArgs(Strict):
    session_id: str | None = None


def _plain(schema: Json, definitions: Json) -> Json:
    """Some clients reject references and unions, so each property gets one plain type."""
    choices = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    first = choices[0]
    first = definitions[first["$ref"].rpartition("/")[2]] if "$ref" in first else first
    plain = {"type": first.get("type", "object"), **({"enum": first["enum"]} if "enum" in first else {})}
    if "items" in first:
        plain["items"] = _plain(first["items"], definitions)
    return plain | ({"description": schema["description"]} if "description" in schema else {})


@dataclass
class Handler:
    model: type[Strict]
    run: Callable[[Call, Any], Awaitable[Json]]

    @cached_property
    def _schema(self) -> Json:
        return self.model.model_json_schema()

    @cached_property
    def properties(self) -> Json:
        definitions = self._schema.get("$defs", {})
        own = definitions[self._schema["$ref"].rpartition("/")[2]] if "$ref" in self._schema else self._schema
        return {name: _plain(each, definitions) for name, each in own["properties"].items()}

    @property
    def required(self) -> list[str]:
        return list(self._schema.get("required", []))

    def parse(self, raw: Json) -> Strict:
        args = {name: value for name, value in raw.items() if value is not None}
        for name, value in args.items():
            # Some clients send an object as a JSON string.
            looks_like_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
            if looks_like_json and self.properties.get(name, {}).get("type", "object") != "string":
                with suppress(ValueError, RecursionError):
                    args[name] = json.loads(value)
        return self.model.model_validate(args)


@dataclass
class Tool:
    name: str
    description: str
    default: str | None = None
    advertised: bool = False
    only_reads: bool = False
    takes_actor: bool = False
    handlers: dict[str, Handler] = field(default_factory=dict)

    def action(self, name: str = _ONLY) -> Callable[[Run], Run]:
        def register(run: Run) -> Run:
            model = get_type_hints(run)[list(inspect.signature(run).parameters)[1]]
            self.handlers[name] = Handler(model, run)
            return run

        return register

    @property
    def summary(self) -> str:
        return self.description.partition(". ")[0].rstrip(".")

    @cached_property
    def schema(self) -> Json:
        if _ONLY in self.handlers:
            properties, required = self.handlers[_ONLY].properties, self.handlers[_ONLY].required
        else:
            properties = {"action": {"type": "string", "enum": list(self.handlers)}}
            for handler in self.handlers.values():
                properties |= {name: each for name, each in handler.properties.items() if name not in properties}
            required = [] if self.default else ["action"]
        properties = properties | ({"as": {"type": "string"}} if self.takes_actor else {})
        return {"type": "object", "properties": properties, **({"required": required} if required else {})}

    def params(self) -> list[Json]:
        def words(name: str, schema: Json) -> str:
            kind = " | ".join(map(str, schema["enum"])) if "enum" in schema else schema["type"]
            actions = [action for action, handler in self.handlers.items() if name in handler.properties]
            scope = f"for {', '.join(actions)}" if 0 < len(actions) < len(self.handlers) else ""
            return "; ".join(filter(None, [kind, scope, schema.get("description")]))

        required = self.schema.get("required", [])
        return [
            {"name": name, "required": name in required, "description": words(name, schema)}
            for name, schema in self.schema["properties"].items()
        ]

    async def run(self, call: Call, raw: Json) -> Json:
        args = dict(raw)
        action = _ONLY if _ONLY in self.handlers else args.pop("action", None) or self.default
        if not isinstance(action, str) or action not in self.handlers:
            problem = f"{self.name} has no action {action!r}." if action else f"{self.name} needs an `action`."
            raise ToolError("unknown_action", problem, "Use one of those expected.", expected=list(self.handlers))
        handler = self.handlers[action]
        try:
            parsed = handler.parse(args)
        except ValidationError as error:
            raise ToolError(
                "invalid_arguments",
                f"{self.name}{f' {action}' * bool(action)}: {describe_mistake(error, handler.model)}.",
                f'Nothing was run. reticle_tools {{"names":["{self.name}"]}} describes the arguments.',
            ) from None
        return await handler.run(call, parsed)
