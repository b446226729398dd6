"""Calls the tools as an agent would, and builds their arguments."""

import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

from reticle._project import Project
from reticle.host.client import HostClient


class Agent:
    """`agent.look(...)` calls reticle_look, and raises ToolError on an error."""

    def __init__(self, root, **env):
        self.root = root
        (root / ".reticle").mkdir(exist_ok=True)
        self.client = HostClient(Project(root))
        self.client.env |= env

    def call(self, tool, /, **args):
        return self.client.call(tool, args).value()

    def refusal(self, tool, /, **args):
        result, failed = self.client.call(tool, args)
        assert failed, result
        return result

    def __getattr__(self, name):
        return partial(self.call, f"reticle_{name.rstrip('_')}")

    def open(self, url):
        arrival = self.navigate(url=url)
        assert arrival["confirmed"], arrival
        return arrival

    def prove(self, step, until, **more):
        return self.act_and_wait(**step, until=until, **more)

    def proved(self, step, until, **more):
        verdict = self.prove(step, until, **more)
        assert verdict["verified"] == "yes", verdict
        return verdict

    def find(self, /, **locator):
        return self.look(action="find", **locator)["elements"]

    def stop_host(self):
        if self.client.connect(start=False):
            self.client.call(kind="stop")


@contextmanager
def agent_in(root, **env):
    agent = Agent(root, **env)
    try:
        agent.client.connect()
        yield agent
    finally:
        agent.stop_host()


def cli(root, *arguments, **env):
    command = [sys.executable, "-m", "reticle.host", *map(str, arguments)]
    return subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True, text=True, timeout=600)


def button(name):
    return {"role": "button", "name": name}


def click(name, role="button", **args):
    return {"target": {"role": role, "name": name}, "action": "click", "args": args}


def fill(label, value):
    return {"target": {"label": label}, "action": "fill", "args": {"value": value}}


def clause(kind, **fields):
    return {"kind": kind, **fields}


def text(contains, **fields):
    return clause("text", contains=contains, **fields)


def net(part, **fields):
    return clause("net", urlContains=part, **fields)


def db(op, table, **fields):
    return clause("db", op=op, table=table, **fields)


def all_of(*predicates):
    return clause("allOf", predicates=list(predicates))
