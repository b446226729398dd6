"""The command verify."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.call import parse_object
from reticle.host.cli.output import print_json
from reticle.host.client import HostClient
from reticle.host.errors import Json, ToolError, compact
from reticle.host.files import write_atomically
from reticle.host.reports.junit import as_junit
from reticle.host.reports.terminal import Terminal


def read_storage_state(path: Path) -> Json:
    try:
        state = parse_object(path.read_bytes(), str(path), "storage_state_invalid")
    except OSError as error:
        raise ToolError(
            "storage_state_invalid", f"{path} cannot be read: {error.strerror}.", "Check --storage-state."
        ) from error
    if not state or not all(key in ("cookies", "origins") and isinstance(value, list) for key, value in state.items()):
        raise ToolError(
            "storage_state_invalid",
            f"{path} is no saved login.",
            "It needs Playwright's `cookies` and `origins` lists.",
        )
    return state


def _crawl(client: HostClient, options: Namespace, where: Json, terminal: Terminal) -> Json | None:
    asked = {
        "budget": options.budget,
        "login": options.login,
        "seed": options.seed,
        "exclude": options.exclude,
        "submitForms": options.submit_forms or None,
    }
    if not options.crawl:
        explores = options.explore or options.persona
        if any(each is not None for name, each in asked.items() if not (explores and name == "login")):
            problem = "--budget, --login, --seed, --exclude and --submit-forms are for a crawl."
            raise ToolError("usage", problem, "Add --crawl.")
        return None
    if options.expect or options.session_id:
        raise ToolError(
            "usage", "A crawl has a tab of its own, and judges no --expect.", "Leave out --expect and --session-id."
        )
    return client.call("_crawl", where | asked, terminal.progress, kind="private").value()


def _explore(client: HostClient, options: Namespace, where: Json, terminal: Terminal) -> Json | None:
    if not (options.explore or options.persona) or options.expect:
        return None
    names = [each["name"] for each in client.call("reticle_flow").value()["flows"]]
    loaded = (client.call("reticle_flow", {"action": "load", "flowName": name}).result for name in names)
    if not options.crawl and any("crawl" not in flow.get("labels", []) for flow in loaded):
        terminal.note("This project has flows, so they are replayed and nothing is explored.")
        return None
    client.call("_allow", where, kind="private").value()
    explored = client.call(
        "reticle_verify",
        {"action": "explore", "persona": options.persona, "login": options.login, **where},
        terminal.progress,
    ).value()
    terminal.explored(explored)
    return explored


def _run(client: HostClient, options: Namespace, terminal: Terminal) -> Json:
    where = compact(url=options.url, sessionId=options.session_id, confirmDangerous=options.confirm_dangerous)
    args = {
        "labels": options.select,
        "parallel": options.parallel,
        "shard": options.shard,
        "since": options.since,
        "timeoutMs": options.timeout,
    }
    args["expect"] = None if options.expect is None else parse_object(options.expect, "--expect")
    args["storageState"] = options.storage_state and read_storage_state(options.storage_state)
    crawled = _crawl(
        client, options, where | compact(storageState=args["storageState"], timeoutMs=options.timeout), terminal
    )
    crashes = crawled.pop("_crashFlows") if crawled else []
    args["parallel"] = max(options.parallel or 1, crawled.pop("_stages") if crawled else 1)
    # Off a stage a crash's steps would write to the app's data once more.
    args["crashes"] = [] if options.url and not options.url.startswith("/") else crashes
    explored = _explore(client, options, where, terminal)
    run = client.call("_suite", where | args, terminal.progress, kind="private").value() | compact(
        explore=explored, crawl=crawled
    )
    run |= compact(stage=run.get("stage") or (crawled and crawled.get("stage")))
    if findings := [each for drive in (crawled, explored) if drive for each in drive.get("findings", [])]:
        run["verdict"] = {
            "status": "fail",
            "reasons": [*(each["because"] for each in findings), *run["verdict"]["reasons"]],
        }
    return run


def verify(project: Project, options: Namespace) -> int:
    if options.port:
        os.environ["RETICLE_PORT"] = str(options.port)
    client, terminal = HostClient(project), Terminal(sys.stderr if options.json else sys.stdout)
    client.env |= {"RETICLE_HEADED": "1"} if options.headed else {}
    with client:
        try:
            run = _run(client, options, terminal)
        except ToolError as error:
            if error.code == "usage":
                raise
            from reticle.host.flows.runs import failure

            # The reports are written all the same, or CI would show those of an earlier run.
            run = {"url": options.url or "a stage", **failure(error)}
    folder = run.pop("folder", None)
    if not folder or "crawl" in run or "explore" in run:
        from reticle.host.flows.runs import keep_outcome

        kept = keep_outcome(project, run, folder)
        folder = kept if run["flows"] or "crawl" in run else None
    terminal.summary(run, folder)
    if options.json:
        print_json(run)
    if options.junit:
        write_atomically(options.junit, as_junit(run))
    if options.html:
        from reticle.host.reports.html import as_html

        write_atomically(options.html, as_html(run, folder and Path(folder), project.root))
    return 0 if run["verdict"]["status"] == "pass" else 1
