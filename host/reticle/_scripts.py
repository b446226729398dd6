"""The built scripts that go into a page."""

import json
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parent / "_assets"
ROUTE = "/__reticle/"
PROLOGUE = re.compile(rb"""(?:\xef\xbb\xbf|\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(["']use strict["'])?""")


@cache
def script(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def build_id() -> str:
    return script("build-id")


def bootstrap(*, via: str, origins: Collection[str], base: str = ROUTE, tab: str | None = None) -> str:
    """The page's script. It holds no token, so another site gains nothing by including it."""
    options = json.dumps({"base": base, "via": via, "tab": tab, "origins": list(origins)})
    return f"(()=>{{{script('bootstrap.js')};bootstrap.start({options})}})();"


def with_worker_tap(source: bytes) -> bytes:
    """The tap goes on the first line, so that the app's line numbers stay true."""
    prologue = PROLOGUE.match(source)
    strictness = b'"use strict";' if prologue and prologue[1] else b""
    tap = f"(()=>{{if(globalThis.DedicatedWorkerGlobalScope){{{script('app-worker.js').strip()}}}}})();"
    return source if tap.encode() in source else strictness + tap.encode() + source
