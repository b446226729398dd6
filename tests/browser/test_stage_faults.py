"""Kills, a full disk and eight agents, on a stage with a worker, under the gate and the crawl."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest

from tests.support.agent import Agent, all_of, clause, cli, click, db, fill
from tests.support.developer import stage_output
from tests.support.journeys import SECRETS
from tests.support.kiosk import commit_all, edited, kiosk
from tests.support.processes import family_of, processes
from tests.support.servers import PYTHON, wait_for

PACKED = all_of(db("insert", "orders", count=1), db("insert", "parcels", count=1), clause("job", name="pack", ok=True))
# It waits while a file is there, so that a kill lands in the middle of it.
HOLD = """    import os, time
    print("held by the test")
    while os.path.exists(".reticle/hold"): time.sleep(0.01)
"""
IN_THE_JOB, IN_THE_VIEW = (
    (file, head, head + HOLD) for file, head in (("jobs.py", "def pack(label):\n"), ("app.py", "def order():\n"))
)
VICTIMS = {
    "worker": lambda command: "huey_consumer" in command,
    "server": lambda command: " app.py " in command,
    "browser": lambda command: "--remote-debugging-pipe" in command and "--type=" not in command,
    "host": lambda command: command == "",
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with kiosk(tmp_path_factory.mktemp("kiosk").resolve()) as agent:
        commit_all(agent.root)
        yield agent
    assert not (agent.root / "kiosk.db").exists()


def kill(root, victim):
    family = family_of(json.loads((root / ".reticle/host.json").read_text())["pid"])
    chosen = [pid for pid, command in family.items() if VICTIMS[victim](command)]
    assert chosen
    for pid in chosen:
        os.kill(pid, signal.SIGKILL)
    return family


@contextmanager
def running(root, *arguments):
    command, env = [PYTHON, "-m", "reticle.host", *arguments], os.environ | SECRETS
    with subprocess.Popen(
        command, cwd=root, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        yield run


def killed_while_held(root, victim, *arguments):
    """The command's exit code and output."""
    hold = root / ".reticle/hold"
    hold.touch()
    with running(root, *arguments) as run:
        wait_for(lambda: "held by the test" in stage_output(root))
        family = kill(root, victim)
        hold.unlink()
        said = run.communicate(timeout=120)[0]
    if victim == "host":
        wait_for(lambda: not family.keys() & {pid for pid, _, _ in processes()})
    assert "Traceback" not in said and "internal_error" not in said, said
    return run.returncode, said


def flows_of(root):
    return {path.name: path.read_bytes() for path in root.glob(".reticle/f*s/*")}


def test_eight_agents_each_get_the_verdict_on_their_own_order(own):
    def order(number):
        agent = Agent(own.root)
        agent.lease(action="acquire", url="/")
        agent.act(**fill("Note", f"Order {number}"))
        until = all_of(PACKED, db("insert", "orders", values={"note": f"Order {number + number % 2}"}))
        verdict = agent.prove(click("Order"), until, timeout_ms=30_000 if number % 2 == 0 else 3000)
        agent.client.leave()
        return verdict

    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(order, range(8)))
    # Each odd one asks for its neighbour's row.
    assert [each["verified"] == "yes" for each in verdicts] == [True, False] * 4, [each["because"] for each in verdicts]


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_kill_never_passes_the_gate_and_the_next_gate_works(own, victim):
    with edited(own.root, IN_THE_VIEW if victim == "server" else IN_THE_JOB):
        code, said = killed_while_held(own.root, victim, "gate")
        assert code == 1, said
        again = cli(own.root, "gate", **SECRETS)
    assert again.returncode == 0, again.stdout + again.stderr


@pytest.mark.parametrize("victim", ["server", "host"])
def test_a_kill_in_a_crawl_is_no_crash_of_the_apps_and_loses_no_flow(own, victim):
    before = flows_of(own.root)
    with edited(own.root, IN_THE_VIEW if victim == "server" else IN_THE_JOB):
        _, said = killed_while_held(own.root, victim, "verify", "--crawl", "--budget", "20")
    assert before.items() <= flows_of(own.root).items() and "the crawl found" not in said, said
    for name in flows_of(own.root).keys() - before.keys():
        next(own.root.glob(f".reticle/f*s/{name}")).unlink()


FULL_DISK = """import errno, os, sys
def refuse(event, args):
    if event == "open" and isinstance(args[1], str) and args[1][0] in "wxa" and os.path.exists({flag!r}):
        if any(f"/.reticle/{{folder}}" in str(args[0]) for folder in {folders!r}):
            raise OSError(errno.ENOSPC, "No space left on device", str(args[0]))
sys.addaudithook(refuse)
"""


@contextmanager
def something_to_save(root):
    """Without the flow `order` and the last crawl's notes, a crawl finds a form that no flow sends."""
    (root / ".reticle/crawl.json").unlink(missing_ok=True)
    kept = {path: path.read_bytes() for path in root.glob(".reticle/f*s/order.*")}
    for path in kept:
        path.unlink()
    try:
        yield
    finally:
        for path, data in kept.items():
            path.write_bytes(data)


@pytest.mark.parametrize(
    ("folders", "command", "codes"),
    [
        (["stage/"], ["verify"], [1]),
        (["runs", "lines", "history", ".history", "gate", ".gate"], ["gate"], [0, 1]),
        (["flows/", "footprints/", "runs"], ["verify", "--crawl", "--budget", "20"], [1]),
    ],
    ids=["the stage", "the gate", "the crawl"],
)
def test_a_full_disk_is_named_and_costs_nothing_that_was_saved(own, tmp_path, folders, command, codes):
    before, flag = flows_of(own.root), tmp_path / "full"
    (tmp_path / "sitecustomize.py").write_text(FULL_DISK.format(flag=str(flag), folders=folders))
    own.stop_host()
    wait_for(lambda: cli(own.root, "status").returncode)
    flag.touch()
    with (
        edited(own.root, ("app.py", "cents * 2", "2 * cents" + " " * len(command))),
        something_to_save(own.root) if "--crawl" in command else nullcontext(),
    ):
        run = cli(own.root, *command, PYTHONPATH=str(tmp_path), **SECRETS)
    said = run.stdout + run.stderr
    assert run.returncode in codes and "Traceback" not in said and "Reticle failed" not in said, said
    assert command == ["gate"] or "No space left" in said, said
    flag.unlink()
    assert flows_of(own.root) == before and cli(own.root, "verify", **SECRETS).returncode == 0
