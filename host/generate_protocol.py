"""Writes the other runtimes' copies of `reticle.host.protocol`. With `--check`, it fails if one has drifted."""

import json
import keyword
import subprocess
import sys
from dataclasses import fields
from itertools import chain
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic.alias_generators import to_camel, to_snake

from reticle.host.protocol import (
    browser,
    commands,
    dom,
    events,
    operations,
    page,
    person,
    pictures,
    probe,
    readings,
    server,
    stage,
    viewer,
    work,
)
from reticle.host.protocol import vocabulary as words
from reticle.host.protocol.model import Stamp

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit."
_MODULES = (words, events, dom, readings, commands, page, work, operations, probe, server, stage, person, viewer)
_UNIONS = (Union, UnionType)


def _aliases(modules: tuple[ModuleType, ...]) -> dict[Any, str]:
    named = ((name, value) for module in modules for name, value in vars(module).items() if name[0].isupper())
    return {value: name for name, value in named if get_origin(value) in (Literal, tuple, *_UNIONS)}


class Writer:
    """Spells types in one language, and declares each named one before its first use."""

    plain: dict[Any, str]
    _named = _aliases(_MODULES)

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}

    def spell(self, kind: Any) -> str:
        if get_origin(kind) is Annotated:
            return self.spell(get_args(kind)[0])
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            if kind.__name__ not in self.declarations:
                own = [
                    (field.alias or name, field.annotation, field.is_required())
                    for name, field in kind.model_fields.items()
                    if Stamp not in field.metadata
                ]
                self.declarations[kind.__name__] = self.record(kind, own)
            return kind.__name__
        if name := self._named.get(kind):
            if name not in self.declarations:
                self.declarations[name] = self.alias(name, self._compound(kind))
            return name
        return self.plain.get(kind) or self._compound(kind)

    def _compound(self, kind: Any) -> str:
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Literal:
            return self.literal(list(map(json.dumps, parts)))
        spelt = list(map(self.spell, parts))
        return " | ".join(spelt) if origin in _UNIONS else self.container(origin, spelt)

    def record(self, model: type[BaseModel], own: list[tuple[str, Any, bool]]) -> str:
        raise NotImplementedError

    def alias(self, name: str, meaning: str) -> str:
        raise NotImplementedError

    def literal(self, values: list[str]) -> str:
        raise NotImplementedError

    def container(self, origin: type, parts: list[str]) -> str:
        raise NotImplementedError


class Python(Writer):
    plain = {str: "str", int: "int", float: "float", bool: "bool", Any: "Any", None: "None", NoneType: "None"}

    def record(self, model: type[BaseModel], own: list[tuple[str, Any, bool]]) -> str:
        spelt = {key: self.spell(kind) if needed else f"NotRequired[{self.spell(kind)}]" for key, kind, needed in own}
        name = model.__name__
        if any(map(keyword.iskeyword, spelt)):
            return f'{name} = TypedDict("{name}", {{{", ".join(f"{key!r}: {kind}" for key, kind in spelt.items())}}})'
        return f"class {name}(TypedDict):\n" + "\n".join(f"    {key}: {kind}" for key, kind in spelt.items())

    def alias(self, name: str, meaning: str) -> str:
        return f"{name} = {meaning}"

    def literal(self, values: list[str]) -> str:
        return f"Literal[{', '.join(values)}]"

    def container(self, origin: type, parts: list[str]) -> str:
        return f"{origin.__name__}[{', '.join(parts)}]"


class TypeScript(Writer):
    plain = {str: "string", int: "number", float: "number", bool: "boolean", Any: "any", None: "void", NoneType: "null"}

    def record(self, model: type[BaseModel], own: list[tuple[str, Any, bool]]) -> str:
        ending = " | null" if issubclass(model, operations.Arguments) else ""
        lines = [f"  {key}{'?' * (not needed)}: {self.spell(kind).removesuffix(ending)};" for key, kind, needed in own]
        return "\n".join([f"interface {model.__name__} {{", *lines, "}"])

    def alias(self, name: str, meaning: str) -> str:
        return f"type {name} = {meaning};"

    def literal(self, values: list[str]) -> str:
        return " | ".join(values)

    def container(self, origin: type, parts: list[str]) -> str:
        spellings: dict[type, str] = {list: "Array<{}>", dict: "Record<{}>", tuple: "[{}]"}
        return spellings[origin].format(", ".join(parts))


def page_types() -> str:
    writer = TypeScript()
    for kind in (page.PageMessage, browser.Hop, viewer.News, pictures.KeptPicture):
        writer.spell(kind)
    by_type = [
        f'  "{name}": {writer.spell(model)};'
        for model in get_args(page.PageEvent)
        for name in get_args(model.model_fields["type"].annotation)
    ]
    signatures = [
        f"  {name}({f'args: {writer.spell(args)}' if args else ''}): Soon<{writer.spell(result)}>;"
        for name, (args, result) in operations.OPERATIONS.items()
    ]
    writer.spell(work.WorkFacts)
    lines = [*writer.declarations.values(), "type Soon<T> = T | Promise<T>;"]
    lines += ["interface EventsByType {", *by_type, "}", "interface Operations {", *signatures, "}"]
    body = "\n".join(lines).replace("\n", "\n  ")
    return f"// {NOTICE}\ndeclare namespace Wire {{\n  {body}\n}}\n"


def node_types() -> str:
    writer = TypeScript()
    sent = (server.Handled, server.Process, server.Catalog, server.Routes, server.Covered, server.MadeUser)
    for kind in (*sent, server.CachesDone, stage.StageSetup, stage.Question, stage.Ruling):
        writer.spell(kind)
    body = "\n".join(writer.declarations.values()).replace("\n", "\n  ")
    return f"// {NOTICE}\ndeclare namespace Server {{\n  {body}\n}}\n"


def page_constants() -> str:
    constants: list[tuple[str, Any, str]] = [
        *((name, getattr(words, name), "") for name in ("WIRE_VERSION", "MAX_BODY", "MAX_WRITE_ANSWER", "MAX_FRAME")),
        *((name, getattr(page, name), "") for name in ("DEFAULT_BUDGET", "LONG_LOOP_LAPS", "LONG_LOOP_ZERO_LAPS")),
        *(
            (name, getattr(server, name), "")
            for name in ("FAULT_HEADER", "SERVER_TIMING_NAME", "TABLES", "ROUTES", "LINES")
        ),
        ("FLAGS", {to_camel(name): 1 << bit for bit, name in enumerate(dom.FLAGS)}, ""),
        ("BUDGETS", page.BUDGETS, "Partial<Record<Wire.Channel, number>>"),
        ("CHANNEL_OF", events.CHANNEL_OF, "Record<string, Wire.Channel>"),
    ]
    lines = [
        f"/** @type {{{kind}}} */\n" * bool(kind) + f"export const {name} = {json.dumps(value, indent=2)};"
        for name, value, kind in constants
    ]
    return "\n".join([f"// {NOTICE}", *lines, ""])


_IMPORTS = """from collections.abc import Generator
from typing import Any, Literal, NotRequired, Protocol, TypedDict, TypeVar, Unpack"""
_IMPORTS_FOR_3_10 = """from __future__ import annotations
from typing import TYPE_CHECKING, Literal, TypedDict
if TYPE_CHECKING:
    from typing import NotRequired"""


def _python_module(*parts: str, imports: str = _IMPORTS) -> str:
    source = "\n\n".join([f'"""{NOTICE}"""', imports, *parts])
    for command in (["check", "--fix-only", "--select=F401,I"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", "--stdin-filename=generated.py"]
        source = subprocess.run(ruff, input=source, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return source


def probe_types() -> str:
    writer = Python()
    kinds = (
        probe.Welcome,
        probe.Order,
        probe.Hello,
        probe.Report,
        probe.Notice,
        probe.Reply,
        page.PageMessage,
        person.PersonInput,
    )
    for kind in chain(kinds, [dom.Relation], *operations.OPERATIONS.values()):
        writer.spell(kind)
    methods = []
    for command in commands.Command.__subclasses__():
        hints, name = get_type_hints(command), to_snake(command.__name__)
        arguments = "".join(f", {each.name}: {writer.spell(hints[each.name])}" for each in fields(command))  # type: ignore[arg-type]
        result = writer.spell(commands.result_of(command))
        methods.append(f"    def {name}(self, document: D, /{arguments}) -> Generator[Any, Any, {result}]: ...")
    flags = "\n".join(f"    {name.upper()} = {1 << bit}" for bit, name in enumerate(dom.FLAGS))
    return _python_module(
        f"WIRE_VERSION = {words.WIRE_VERSION}\nMAX_BODY = {words.MAX_BODY}",
        'D = TypeVar("D", contravariant=True)',
        f'class Flag:\n    """Plain numbers: an enum costs a snapshot a good part of its time."""\n\n{flags}',
        *writer.declarations.values(),
        "class Commands(Protocol[D]):\n" + "\n".join(methods),
    )


def probe_operations() -> str:
    writer, functions = Python(), []
    for name, (args, result) in operations.OPERATIONS.items():
        parameters, passed = (f"**args: Unpack[{writer.spell(args)}]", "args") if args else ("", "{}")
        returns = f"Steps[{writer.spell(result)}]"
        functions.append(f'def {to_snake(name)}({parameters}) -> {returns}:\n    return ask("{name}", {passed})')
    imports = "from reticle_probe.asking import Steps, ask\nfrom reticle_probe.protocol import "
    return _python_module(imports + ", ".join(writer.declarations), *functions)


def server_types() -> str:
    writer = Python()
    asked = (stage.StageSetup, stage.Question, stage.Ruling, server.KeepCaches, server.CachesDone)
    for kind in (
        server.Handled,
        server.Process,
        server.Catalog,
        server.Routes,
        server.NewUser,
        server.MadeUser,
        server.Fault,
        *asked,
    ):
        writer.spell(kind)
    constants = [
        f"{name} = {getattr(server, name)!r}"
        for name in ("PROXY_ID", "FAULT_HEADER", "SERVER_TIMING_NAME", "TABLES", "ROUTES")
    ]
    constants.append(f"MAX_BODY = {words.MAX_BODY}")
    return _python_module("\n".join(constants), *writer.declarations.values(), imports=_IMPORTS_FOR_3_10)


COPIES = {
    "bootstrap_js/protocol-types.d.ts": page_types,
    "bootstrap_js/protocol.js": page_constants,
    "bootstrap_js/node/protocol-types.d.ts": node_types,
    "inpage_py/reticle_probe/protocol.py": probe_types,
    "inpage_py/reticle_probe/page.py": probe_operations,
    "host/reticle/inject/_agent/protocol.py": server_types,
}


def drifted(root: Path = ROOT) -> list[str]:
    return [name for name, make in COPIES.items() if (root / name).read_text(encoding="utf-8") != make()]


if __name__ == "__main__":
    if "--check" not in sys.argv:
        for path, write in COPIES.items():
            (ROOT / path).write_text(write(), encoding="utf-8", newline="\n")
    elif stale := drifted():
        sys.exit(f"These differ from the protocol: {', '.join(stale)}. Run `python3 build.py protocol`.")
