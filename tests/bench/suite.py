"""Whether the shop's twenty flows give the same result run after run, and what each bug fails."""

import json
import os
import subprocess
import time
from collections import Counter

from tests.support.agent import agent_in, cli
from tests.support.journeys import JOURNEYS, SECRETS, record_suite
from tests.support.servers import PYTHON
from tests.support.shop import Shop


def _failures(shop, parallel):
    run = json.loads(cli(shop.root, "verify", shop.url, "--json", "--parallel", parallel, **SECRETS).stdout)
    assert len(run["flows"]) == len(JOURNEYS)
    return {flow["name"]: flow["decision"]["whatChanged"] for flow in run["flows"] if not flow["passed"]}


def _under_xdist(shop):
    command = [PYTHON, "-m", "pytest", "-q", "-n", "2", "--reticle-url", shop.url]
    run = subprocess.run(command, cwd=shop.root, env=os.environ | SECRETS, capture_output=True, text=True)
    return {} if f"\n{len(JOURNEYS)} passed" in run.stdout else run.stdout


def run(root, options):
    wrong = 0
    with Shop(root).running() as shop, agent_in(root) as agent:
        record_suite(agent, shop)
        ways = {
            "serial": lambda: _failures(shop, 1),
            "parallel": lambda: _failures(shop, 3),
            "xdist": lambda: _under_xdist(shop),
        }
        for name in [name for name in ways if options.only in name]:
            began, results = time.monotonic(), Counter(str(ways[name]() or "pass") for _ in range(options.runs or 20))
            print(f"{name}: {dict(results)}, {(time.monotonic() - began) / results.total():.1f} s a run", flush=True)
            wrong += set(results) != {"pass"}
        for name, journey in JOURNEYS.items() if options.only in "bugs" else ():
            if journey.covers:
                with shop.bugs(journey.covers):
                    failed = list(_failures(shop, 3))
                print(f"{journey.covers} fails {failed}", flush=True)
                wrong += failed != [name]
    return int(bool(wrong))
