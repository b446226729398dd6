"""`python3 build.py bench [PART]`. The methods are in docs/benchmarks.md."""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

parser = argparse.ArgumentParser(prog="build.py bench", description=__doc__)
parser.add_argument(
    "part",
    nargs="?",
    choices=(
        "speed",
        "scale",
        "postgres",
        "verdicts",
        "suite",
        "apps",
        "floors",
        "stage",
        "isolation",
        "regressions",
        "gate",
        "viewer",
        "crawl",
        "reach",
        "node",
        "diff",
        "audit",
        "fuzzer",
    ),
    default="speed",
)
parser.add_argument("--runs", type=int, help="how often to repeat it")
parser.add_argument("--only", default="", help="only the rows or cases whose name holds this")
parser.add_argument("--busy", action="store_true", help="keep two cores busy meanwhile")
parser.add_argument("--own-tab", action="store_true", help="verdicts: through the middleware, with synthetic input")
parser.add_argument("--watched", action="store_true", help="apps: those in Python, under `reticle run`")
options = parser.parse_args()
with ExitStack() as stack:
    for _ in range(2 * options.busy):
        stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
    root = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))).resolve()
    (root / ".reticle").mkdir()
    sys.exit(import_module(f"tests.bench.{options.part}").run(root, options))
