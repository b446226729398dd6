"""Turns what V8 counted in a Node process into lines, with those that ran as a module was loaded kept apart."""

from dataclasses import dataclass, field, replace

from reticle.host.errors import Json
from reticle.host.lines.ran import Lines, add
from reticle.host.lines.scripts import Script, parse
from reticle.host.protocol.server import Covered, CoveredScript


@dataclass
class Counted:
    loading: Lines = field(default_factory=dict)
    """At the top level of a module. A dev server loads one for whichever request first needs it."""
    in_functions: Lines = field(default_factory=dict)
    runnable: Lines = field(default_factory=dict)


def _loads_a_module(function: Json, script: Script) -> bool:
    """Whether it is the script itself, or a bundler's wrapper, which begins before any code of the module's."""
    whole = function["ranges"][0]
    start, end = whole["startOffset"], whole["endOffset"]
    is_script = start == 0 and not function.get("functionName") and end >= script.size - 1
    return is_script or any(start < first < end for first in script.starts)


def _as_not_run(function: Json) -> Json:
    return {"ranges": [function["ranges"][0] | {"count": 0}]}


class ServerScripts:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Script] = {}

    def _script(self, process: str, covered: CoveredScript) -> Script:
        if covered.text is not None:
            script = parse(covered.file or "", covered.text, covered.source_map)
            own = {file: places for file, places in script.places.items() if file and places}
            self._known[process, covered.id] = replace(script, places=own)
        return self._known[process, covered.id]

    def count(self, covered: Covered) -> Counted:
        """Raises LookupError, ValueError or TypeError for a script that was never described, or a broken map."""
        counted = Counted()
        for each in covered.scripts:
            script, loaders, others = self._script(covered.process, each), list[Json](), list[Json]()
            for function in each.functions:
                (loaders if _loads_a_module(function, script) else others).append(function)
            passes = [(counted.in_functions, others)]
            if any(part["count"] for function in loaders for part in function["ranges"]):
                passes.append((counted.loading, [*loaders, *map(_as_not_run, others)]))
            for lines, functions in passes:
                ran, runnable = script.lines_run(functions)
                add(lines, {file: own for file, own in ran.items() if own})
                add(counted.runnable, runnable)
        return counted
