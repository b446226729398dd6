"""Finds a Node server that the app's own code starts, as with Express, and its workers."""

import re
from dataclasses import dataclass

from reticle.host.cli.detect.node_package import NodePackage

_FRAMEWORKS = ("@nestjs/core", "express", "fastify", "@hono/node-server", "koa", "@hapi/hapi")
_RENDERS_PAGES = ("next", "@sveltejs/kit", "@react-router/dev", "@remix-run/dev")
_SERVER_SCRIPTS = ("dev", "dev:server", "server:dev", "dev:api", "start:dev", "devstart", "server", "serve", "start")
_ENTRIES = [f"{folder}{name}.js" for folder in ("", "src/") for name in ("server", "app", "index")]
_COMMAND = re.compile(
    r"(?:cross-env +)?(?P<variables>(?:\w+=(?:'[^']*'|\"[^\"]*\"|\S*) +)*)(?:npx +)?"
    r"(?P<program>node|nodemon|tsx|ts-node(?:-dev)?|nest|fastify) *(?P<arguments>[^&|;<>$`]*)"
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
    renders_pages = not package.packages.isdisjoint(_RENDERS_PAGES)
    if not (framework := next((each for each in (*_FRAMEWORKS, "next") if each in package.packages), None)):
        return None
    # A framework's `start` script serves its build.
    scripts = [package.scripts.get(name, "") for name in (("dev",) if renders_pages else _SERVER_SCRIPTS)]
    if not renders_pages:
        scripts += [f"node {each}" for each in (package.main, *_ENTRIES) if (package.folder / each).is_file()]
    command = next(filter(None, (plain_command(each, package) for each in scripts)), None)
    return NodeServer(package, framework, command) if command else None


def find_node_server(packages: list[NodePackage]) -> NodeServer | None:
    return next(filter(None, map(_server_in, packages)), None)


def find_node_worker(package: NodePackage) -> NodeCommand | None:
    """The script that starts BullMQ's workers. One for development comes before one that runs a build."""
    names = sorted((name for name in package.scripts if "worker" in name), key=lambda name: "dev" not in name)
    commands = (plain_command(package.scripts[name], package) for name in names if "bullmq" in package.packages)
    return next(filter(None, commands), None)
