"""The public surface as lines of text. Run as a program at a release, it adds what is new to `tests/released`."""

import argparse
import inspect
import json
import re
import tempfile
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

from pydantic.json_schema import GenerateJsonSchema

from reticle import pytest_plugin
from reticle.host.cli.main import parser
from reticle.host.engine.clauses import KINDS
from reticle.host.engine.findings.base import Kind
from reticle.host.flows.model import Flow
from reticle.host.protocol.events import EVENT_TYPES
from reticle.host.session.action_args import ActionArgs
from reticle.host.settings import Settings
from reticle.host.testing.fixture import Driver
from reticle.host.tool_names import RETIRED
from reticle.host.tools.catalog import TOOLS
from tests.support.servers import ROOT

RELEASED = ROOT / "tests" / "released"
_SOURCE_WORDS = {
    "error": r'(?:ToolError|Refusal|__init__)\(\s*"(\w+)",|, "(\w+_invalid)"\)|code == "(usage)"',
    "reason": r'"(?:yes|no|unknown)", "(\w+_\w+|proved|contradicted|inconclusive)"',
    "variable": r"\b(RETICLE_[A-Z_]+)",
}
_BY_TIMING = r"\.(metric|layoutShift|longTasks|flaky|toBody) "
_OF_A_VALUE = ("type", "const", "default", "minimum", "maximum", "minLength", "maxLength", "maxItems", "pattern")


def released(name):
    return set((RELEASED / f"{name}.txt").read_text(encoding="utf-8").splitlines())


def _schema_lines(place, schema, definitions, within=()):
    if reference := schema.get("$ref"):
        if reference not in within:
            yield from _schema_lines(
                place, definitions[reference.rpartition("/")[2]], definitions, (*within, reference)
            )
        return
    yield from (
        f"{place} {key} {json.dumps(schema[key])}" for key in _OF_A_VALUE if schema.get(key) not in (None, "null")
    )
    yield from (f"{place} takes {value}" for value in schema.get("enum", ()))
    for choice in schema.get("anyOf", ()):
        yield from _schema_lines(place, choice, definitions, within)
    if "items" in schema:
        yield from _schema_lines(f"{place}[]", schema["items"], definitions, within)
    for name, field in schema.get("properties", {}).items():
        yield f"{place}.{name} {'required' if name in schema.get('required', ()) else 'optional'}"
        yield from _schema_lines(f"{place}.{name}", field, definitions, within)


class _Lenient(GenerateJsonSchema):
    def handle_invalid_for_json_schema(self, _schema, _error):
        return {}  # A nested clause.


def _fields(place, model):
    schema = model.model_json_schema(schema_generator=_Lenient)
    return _schema_lines(place, schema, schema.get("$defs", {}))


def _tools():
    for tool in TOOLS.values():
        yield f"tool {tool.name} default {tool.default}"
        yield from [f"tool {tool.name} advertised"] * tool.advertised
        for action, handler in tool.handlers.items():
            yield from _fields(f"tool {tool.name}({action})", handler.model)
    yield from (f"old name {old} {new} {json.dumps(fixed)}" for old, (new, fixed) in RETIRED.items())
    yield from _fields("action args", ActionArgs)
    for kind, model in KINDS.items():
        yield from _fields(f"clause {kind}", model)
    yield from (f"finding {kind}" for kind in get_args(Kind))
    yield from (f"event {name}" for name in EVENT_TYPES)


def _commands():
    [commands] = [action.choices for action in parser()._actions if action.choices]
    for name, command in commands.items():
        for action in command._actions:
            if not isinstance(action, argparse._HelpAction):
                place = f"command {name} {(action.option_strings or [action.dest])[-1]}"
                yield f"{place} default {action.default}"
                yield from (f"{place} takes {choice}" for choice in action.choices or ())
        yield f"command {name}"


def _python():
    for adapter in ("asgi", "wsgi", "django"):
        middleware = import_module(f"reticle.inject.{adapter}").ReticleMiddleware
        yield f"python reticle.inject.{adapter}.ReticleMiddleware({', '.join(inspect.signature(middleware).parameters)})"
    options = []
    group = SimpleNamespace(addoption=lambda name, **_: options.append(name))
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda _: group))
    yield from (f"pytest {name}" for name in options)
    yield from ["pytest fixture reticle"] * hasattr(pytest_plugin, "reticle")
    yield from (f"pytest reticle.call {name}" for name in inspect.signature(Driver.call).parameters)


def _words():
    source = "".join(
        path.read_text(encoding="utf-8")
        for folder in ("host/reticle", "inpage_py")
        for path in (ROOT / folder).rglob("*.py")
        if path.stem != "doctor"
    )
    for what, pattern in _SOURCE_WORDS.items():
        yield from (f"{what} {found[found.lastindex]}" for found in re.finditer(pattern, source))
    types = (ROOT / "bootstrap_js" / "reticle.d.ts").read_text(encoding="utf-8")
    yield from (f"page {line}" for line in re.findall(r"^ +(\w.*;)$", types, re.MULTILINE))


def names():
    return {*_tools(), *_commands(), *_python(), *_words(), *_fields("setting", Settings), *_fields("flow", Flow)}


def shape(place, value):
    """Each field of a result, with the type of its value."""
    if value is not None:
        yield f"{place} {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, dict) and not place.endswith((".headers", ".retired")):
        for key, item in value.items():
            yield from shape(f"{place}.{key}", item)
    for item in value if isinstance(value, list) else ():
        yield from shape(f"{place}[]", item)


if __name__ == "__main__":
    from tests.support.tour import result_fields

    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        both = result_fields(Path(one).resolve()) & result_fields(Path(other).resolve())
    steady = {line for line in both if not re.search(_BY_TIMING, line)}
    for name, lines in {"names": names(), "results": steady}.items():
        (RELEASED / f"{name}.txt").touch()
        (RELEASED / f"{name}.txt").write_text("\n".join(sorted(lines | released(name))) + "\n", encoding="utf-8")
