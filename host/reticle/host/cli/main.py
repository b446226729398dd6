"""The command line. Each command loads its own code, so that all of them start quickly."""

import argparse
import io
import os
import re
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import ToolError

_ABOUT = "Check what your web app really does. To begin, run `reticle init` and then `reticle verify --crawl`."
_URL = "a server that you run yourself; with none, or only a path, Reticle starts the app on a copy of your data"
_SINCE = "compare with the commit at which this branch left REF (default: HEAD)"


def _between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from {low} to {high}")
        return int(text)

    return number


def _shard(text: str) -> tuple[int, int]:
    part, _, parts = text.partition("/")
    if not (part.isdecimal() and parts.isdecimal() and 1 <= int(part) <= int(parts)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shard such as 1/3")
    return int(part), int(parts)


def _address(text: str) -> str:
    if re.fullmatch(r"[\w-]+", text) and text != "localhost" and not text.isdecimal():
        replay = f"""reticle call flow_replay '{{"flowName": "{text}"}}'"""
        raise argparse.ArgumentTypeError(f"{text!r} is no URL or path, such as /{text}. To replay one flow: {replay}")
    return text


class _Version(argparse.Action):
    """Unlike argparse's own, it reads the package's metadata only when it is asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        print(f"reticle {import_module('importlib.metadata').version('reticle-py')}")
        parser.exit()


def _label_option(command: argparse.ArgumentParser) -> None:
    words = "only the flows with this label; can be repeated"
    command.add_argument("--select", action="append", default=[], metavar="LABEL", help=words)


def _replay_options(command: argparse.ArgumentParser) -> None:
    option = command.add_argument
    option("--confirm-dangerous", action="store_true", help="allow steps that delete, pay or the like")
    option("--parallel", type=_between(1, 16), default=1, metavar="N", help="play this many flows at once")
    option("--json", action="store_true", help="print the result as JSON")


def _verify_options(verify: argparse.ArgumentParser) -> None:
    option = verify.add_argument
    option("url", nargs="?", type=_address, help=_URL)
    option("--headed", action="store_true", help="show the browser")
    option("--storage-state", type=Path, metavar="FILE", help="load a login saved by Playwright")
    option(
        "--timeout",
        type=_between(1, 600_000),
        metavar="MS",
        help="give up a page load after this long (default: wait while it makes progress)",
    )
    option("--port", type=_between(1, 65535), help="the port for Reticle's background process, if this starts it")
    option("--session-id", metavar="ID", help="use this connected tab")
    option("--crawl", action="store_true", help="first go through the app, report what crashes, and save new flows")
    option("--budget", type=_between(5, 7200), metavar="SECONDS", help="how long the crawl may take (default: 180)")
    option("--login", metavar="FLOW", help="log in with this flow (default: the crawl logs in by itself)")
    option(
        "--seed", type=_between(0, 2**31), metavar="N", help="have the crawl try things in another order (default: 1)"
    )
    option("--exclude", action="append", metavar="PATH", help="keep a crawl out of this path, such as /admin/")
    option(
        "--submit-forms", action="store_true", help="let a crawl of your own server send forms, which changes its data"
    )
    option("--explore", action="store_true", help="let a model record flows first, if there are none")
    option("--persona", metavar="TEXT", help="who explores, and what for; implies --explore")
    _label_option(verify)
    option("--since", metavar="REF", help="only flows that the changes since this git ref affect")
    option("--expect", metavar="JSON", help="judge this check on the page, and replay no flow")
    _replay_options(verify)
    option("--shard", type=_shard, default=(1, 1), metavar="I/N", help="replay only part I of N, such as 1/3")
    option("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    option("--html", type=Path, metavar="FILE", help="write a self-contained report")


def _gate_options(gate: argparse.ArgumentParser) -> None:
    option = gate.add_argument
    option("files", nargs="*", metavar="file", help="judge only the changes to these files")
    option("--since", metavar="REF", help=_SINCE)
    option(
        "--hook", action="store_true", help="run as a coding agent's Stop hook, which `reticle init --hooks` sets up"
    )
    option(
        "--coverage",
        type=Path,
        metavar="FILE",
        help="also count the lines in this coverage.py file (default: .coverage)",
    )
    option("--approve", action="store_true", help="as a person, approve the checks that this change gives up")
    option("--accept-coverage", action="store_true", help="as a person, accept the lines that never ran")
    option("--mutate", action="store_true", help="also put faults into the changed lines, which the flows must notice")
    option("--github", action="store_true", help="print annotations; the default in GitHub Actions")
    _replay_options(gate)


def _diff_options(diff: argparse.ArgumentParser) -> None:
    option = diff.add_argument
    option("--since", metavar="REF", help=_SINCE)
    option("--login", metavar="FLOW", help="log in with this flow (default: it logs in by itself)")
    option(
        "--budget",
        type=_between(5, 7200),
        metavar="SECONDS",
        help="how long to search for the changed lines (default: 120)",
    )
    option("--save", action="store_true", help="keep the journeys as flows")
    option("--confirm-dangerous", action="store_true", help="allow destructive steps on a stage with no fence")
    option("--json", action="store_true", help="print the result as JSON")
    option("--html", type=Path, metavar="FILE", help="write a self-contained report")
    option("--github", action="store_true", help="write a summary and annotations; the default in GitHub Actions")


def _audit_options(audit: argparse.ArgumentParser) -> None:
    option = audit.add_argument
    option("flows", nargs="*", metavar="FLOW", help="the flows to audit (default: all)")
    option(
        "--only",
        action="append",
        default=[],
        choices=["access", "failure", "race", "growth"],
        help="look only for this kind of mistake; can be repeated",
    )
    option(
        "--since", metavar="REF", help="only the steps that run changed code, and only what is new since this git ref"
    )
    option("--budget", type=_between(5, 7200), metavar="SECONDS", help="how long the audit may take (default: 180)")
    option("--save", action="store_true", help="keep each finding as a flow, which fails until the app is fixed")
    option("--json", action="store_true", help="print the result as JSON")
    option("--html", type=Path, metavar="FILE", help="write a self-contained report")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="reticle", description=_ABOUT)
    root.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = root.add_subparsers(required=True, metavar="command")

    def command(name: str, module: str, words: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=words, description=words)
        made.set_defaults(module=module, command=name)
        return made

    run = command("run", "run", "run the app's server or a worker, with Reticle watching each Python and Node process")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="-- command ...")
    _verify_options(command("verify", "verify", "replay the saved flows; exit 0 only on a pass"))
    accept = command("accept", "accept", "accept what the flows do now as expected, and show what that changes")
    accept.add_argument("flows", nargs="*", metavar="flow", help="default: all")
    _label_option(accept)
    _replay_options(accept)
    seed = command("seed", "seed", "copy your own data again, as the data that flows start from")
    seed.add_argument("--share", action="store_true", help="write the kept data without its secrets, to be committed")
    seed.add_argument("--json", action="store_true", help="print the result as JSON")
    _gate_options(command("gate", "gate", "exit 0 only if each changed line ran in a flow that passes"))
    _diff_options(
        command("diff", "diff", "show how the running app differs from the last commit; exit 0 if it does not")
    )
    _audit_options(
        command("audit", "audit", "look for missing owner checks, transactions and locks in what the flows do")
    )
    record = command("record", "record", "open a browser, and save what you do in it as a flow")
    record.add_argument("name", nargs="?", help="the flow's name, which you can still change while you record")
    record.add_argument("url", nargs="?", help=_URL)
    record.add_argument(
        "--needs", action="append", default=[], metavar="FLOW", help="begin where this flow ends, such as a login"
    )
    record.add_argument(
        "--as", action="append", default=[], dest="actors", metavar="FLOW",
        help="open another window for the user whom this flow logs in, and record there too",
    )  # fmt: skip
    record.add_argument("--confirm-dangerous", action="store_true", help="let the replay repeat destructive steps")
    show = command("show", "show", "open the last run in the viewer, and follow an agent's verdicts as they come")
    show.add_argument("--no-open", action="store_true", help="only print the address")
    show.add_argument("--html", type=Path, metavar="FILE", help="write the last run or gate as one file, and end")
    command("up", "up", "keep the app running on data that is thrown away, and print its address")
    call = command("call", "call", "call one tool; exit 1 on an error or a verdict other than yes")
    call.add_argument("tool")
    call.add_argument(
        "args", nargs="?", default="{}", metavar="json", help="its arguments, or - to read them from stdin"
    )
    affected = command("affected", "call", "list the flows that changed files affect")
    affected.add_argument("--since", metavar="REF", help=_SINCE)
    affected.add_argument("files", nargs="*", metavar="file")
    command("mcp", "mcp", "serve the tools over MCP on stdio")
    init = command("init", "init", "work out how to start this app, try that, and set up your coding agent")
    clients = ("claude", "cursor", "vscode", "codex", "gemini")
    init.add_argument(
        "--client",
        type=str.lower,
        choices=clients,
        action="append",
        help="the coding agent to set up (default: those that the project uses, or claude)",
    )
    init.add_argument("--hooks", action="store_true", help="also write the gate's Stop hook, and a skill")
    init.add_argument("--dry-run", action="store_true", help="write nothing, and start nothing")
    init.add_argument("--no-start", action="store_true", help="do not start the app to try the settings")
    command("doctor", "doctor", "check why Reticle cannot see your app, and say how to fix that").add_argument(
        "url", nargs="?"
    )
    proxy = command("proxy", "proxy", "put Reticle in front of any dev server")
    proxy.add_argument("upstream", metavar="upstream-url")
    proxy.add_argument("--port", type=_between(0, 65535), default=0, help="default: a free one")
    extension = command("extension", "extension", "connect this project to the browser extension, or undo that")
    extension.add_argument("verb", choices=("install", "uninstall"))
    extension.add_argument(
        "--browser", type=str.lower, choices=("chrome", "chromium", "edge"), help="default: those in use"
    )
    extension.add_argument("--user-data-dir", type=Path, metavar="DIR", help="a profile other than the usual one")
    native = command("native", "extension", "relay the extension's native messages; the browser starts this")
    native.add_argument("--bindings", type=Path, help=argparse.SUPPRESS)
    native.add_argument("caller", nargs="*", help=argparse.SUPPRESS)
    command("serve", "serve", "keep Reticle's background process (the host) running").add_argument(
        "--port", type=_between(0, 65535)
    )
    command("status", "serve", "show the host and its tabs; exit 1 if none runs")
    command("stop", "serve", "stop the host")
    return root


def main() -> None:
    options = parser().parse_args()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    run = getattr(import_module(f"reticle.host.cli.{options.module}"), options.command)
    try:
        status = run(Project.find(), options)
        if sys.stdout:
            sys.stdout.flush()
        sys.exit(status)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except ToolError as error:
        print(error.explained, file=sys.stderr)
        sys.exit(2 if error.code == "usage" else 1)
    except KeyboardInterrupt:
        sys.exit(130)
