"""Finds a Node server that the app's own code starts, as with Express, and its workers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reticle.host.cli.detect.node_package import NodePackage

_FRAMEWORKS = ("@nestjs/core", "express", "fastify", "@hono/node-server", "koa", "@hapi/hapi")
_RENDERS_PAGES = ("next", "@sveltejs/kit", "@react-router/dev", "@remix-run/dev")
_SCRIPTS_FOR_DEVELOPMENT = ("dev", "dev:server", "server:dev", "dev:api", "start:dev", "devstart", "watch")
_OTHER_SCRIPTS = ("server", "serve", "start")
_RUNS_A_SCRIPT = re.compile(r"\b(?:(?:npm|pnpm|yarn)(?: run | |:))([\w:-]+)")
_NOT_THE_SERVER = re.compile(r"\b(dist|build)/|worker|migrat|seed")
_MOST_NESTED_SCRIPTS = 4
_ENTRIES = [f"{folder}{name}.js" for folder in ("", "src/") for name in ("server", "app", "index")]
_COMMAND = re.compile(
    r"(?:cross-env +)?(?P<variables>(?:\w+=(?:'[^']*'|\"[^\"]*\"|\S*) +)*)(?:npx +)?"
    r"(?P<program>node|nodemon|tsx|ts-node(?:-dev)?|nest|fastify)(?: +|$)(?P<arguments>[^&|;<>$`]*)"
)
_VARIABLE = re.compile(r"""(\w+)=(?:'([^']*)'|"([^"]*)"|(\S*))""")
# The stage restarts the app itself, and two debuggers cannot share a port.
_WATCHES = re.compile(r"(^| )(watch|-w|--watch(-path[= ]\S+|-preserve-output)?|--inspect(-brk)?(=\S+)?|--debug)(?= |$)")
_OF_A_WATCHER = re.compile(
    r"(^| )((--(watch|ext|ignore|delay|config|signal)|-[weid])[ =](\"[^\"]*\"|'[^']*'|\S+)"
    r"|--respawn|--quiet|-[qLV])(?= |$)"
)
_PORT = r"(?i)(?:\.listen\(|\bport\b[\w :]*?[=:] *(?:[^\n;]*?(?:\|\||\?\?) *)?)\s*['\"]?(\d{4,5})\b"
_PORTS_OF_SERVICES = {"5432", "6379", "3306", "1025", "2525", "27017"}


@dataclass(frozen=True)
class NodeCommand:
    text: str
    variables: dict[str, str]


def _without_nodemon(arguments: str, package: NodePackage) -> str | None:
    rest = _OF_A_WATCHER.sub("", arguments).strip()
    if found := re.search(r"(?:--exec|-x)[ =](.*)", rest):
        return " ".join([re.sub("[\"']", "", found[1]), rest[: found.start()]])
    entry = rest or package.main
    program = "node" if not re.search(r"\.[cm]?ts\b", entry) else "tsx" if "tsx" in package.packages else "ts-node"
    return f"{program} {entry}" if entry else None


def plain_command(script: str, package: NodePackage) -> NodeCommand | None:
    """The script without what watches its files. None unless it runs a single Node program."""
    if not (found := _COMMAND.fullmatch(script)):
        return None
    program, arguments = found["program"], found["arguments"]
    if program == "nodemon":
        text = _without_nodemon(arguments, package)
    elif program == "ts-node-dev":
        text = f"ts-node {_OF_A_WATCHER.sub('', arguments)}"
    else:
        text = f"{program} {arguments}"
    if not text:
        return None
    variables = {name: "".join(value) for name, *value in _VARIABLE.findall(found["variables"]) if name != "PORT"}
    return NodeCommand(package.run(" ".join(_WATCHES.sub("", text).split())), variables)


def _commands_in(script: str, package: NodePackage, depth: int = 0) -> Iterator[NodeCommand]:
    """Its own, or else those of the scripts that it runs, as with `concurrently "npm run api" "vite"`."""
    named = [package.scripts[name] for name in _RUNS_A_SCRIPT.findall(script) if name in package.scripts]
    quoted = re.findall(r'"([^"]+)"', script) if script.startswith("concurrently") else []
    if not named and (command := plain_command(script, package)):
        yield command
    for inner in [*named, *quoted] if depth < _MOST_NESTED_SCRIPTS else ():
        yield from _commands_in(inner, package, depth + 1)


def _server_command(package: NodePackage) -> NodeCommand | None:
    """A build that is lying there may be older than the code, so no command that only runs one is taken."""

    def first_of(scripts: Iterable[str]) -> NodeCommand | None:
        commands = (each for script in scripts for each in _commands_in(script, package))
        return next((each for each in commands if not _NOT_THE_SERVER.search(each.text)), None)

    if not package.packages.isdisjoint(_RENDERS_PAGES):  # Only a custom server is started by the app's own code.
        return first_of([package.scripts.get("dev", "")])
    entries = [f"node {each}" for each in (package.main, *_ENTRIES) if (package.folder / each).is_file()]
    scripts = [package.scripts.get(name, "") for name in (*_SCRIPTS_FOR_DEVELOPMENT, *_OTHER_SCRIPTS)]
    whole = next((f"{package.manager} run {name}" for name in ("dev", "start") if name in package.scripts), None)
    if whole and whole.endswith("start") and "build" in package.scripts:
        whole = f"{package.manager} run build && {whole}"
    return first_of(scripts) or (NodeCommand(whole, {}) if whole else first_of(entries))


@dataclass(frozen=True)
class NodeServer:
    package: NodePackage
    framework: str
    command: NodeCommand

    @property
    def usual_port(self) -> int:
        """The one that its code names."""
        return int(next((each for each in self.package.find_all(_PORT) if each not in _PORTS_OF_SERVICES), 3000))

    @property
    def serves_front_end(self) -> bool:
        """It runs Vite or Next.js within itself."""
        return "next" in self.package.packages or self.package.has(r"middlewareMode|vite-express|@fastify/vite")


def _server_in(package: NodePackage) -> NodeServer | None:
    framework = next((each for each in (*_FRAMEWORKS, "next") if each in package.packages), None)
    command = _server_command(package) if framework else None
    return NodeServer(package, framework, command) if framework and command else None


def find_node_server(packages: list[NodePackage]) -> NodeServer | None:
    return next(filter(None, map(_server_in, packages)), None)


def find_node_worker(package: NodePackage) -> NodeCommand | None:
    """The script that starts BullMQ's workers. One for development comes before one that runs a build."""
    names = sorted((name for name in package.scripts if "worker" in name), key=lambda name: "dev" not in name)
    commands = (plain_command(package.scripts[name], package) for name in names if "bullmq" in package.packages)
    return next(filter(None, commands), None)
