"""Puts a project's server, workers, database and front end together."""

import re
from pathlib import Path

from reticle.host.cli.detect import databases
from reticle.host.cli.detect.django_settings import ask_django
from reticle.host.cli.detect.front_ends import FrontEnd, find_front_end
from reticle.host.cli.detect.interpreter import python_for
from reticle.host.cli.detect.node_data import add_node_data
from reticle.host.cli.detect.node_package import NodePackage, packages_in
from reticle.host.cli.detect.node_servers import NodeServer, find_node_server, find_node_worker
from reticle.host.cli.detect.plan import Plan
from reticle.host.cli.detect.python_code import PythonCode
from reticle.host.cli.detect.servers import Server, find_server
from reticle.host.cli.detect.variables import AppVariables, find_variables
from reticle.host.cli.detect.workers import find_workers
from reticle.host.cli.frameworks import project_texts
from reticle.host.errors import Json
from reticle.host.protocol.server import Database

_RUNSERVER = "manage.py runserver 127.0.0.1:{port} --noreload"
_BESIDE_THE_APP = re.compile(r"(^|/)(docs?|website|examples?|samples?|test|e2e|test_\w+\.py|conftest\.py)(/|$)")


def _django(code: PythonCode) -> Server | None:
    manage = next((path for path, text in code.texts.items() if path.name == "manage.py" and "django" in text), None)
    return Server(manage.parent, manage.parent, _RUNSERVER, 8000) if manage else None


def _look(
    plan: Plan, code: PythonCode, server: Server, python: str, given: AppVariables
) -> tuple[Json, Database | None]:
    """Django's settings and the app's database, with these variables."""
    if server.arguments != _RUNSERVER:
        return {}, databases.of_other_app(code, server.home, given.values)
    variables = {name: value for name, value in given.values.items() if given.files or name in given.env}
    settings = ask_django(plan.root, server.home, python, variables)
    return settings, databases.of_django(settings, server.home)


def _add_server(plan: Plan, code: PythonCode, server: Server) -> None:
    home, code = server.home, code.under(server.home)
    python, given = python_for(plan, home), find_variables(plan.root, home, code)
    if given.names_postgres:
        # A developer who works on SQLite has those variables only for the containers.
        alone = AppVariables({} if given.files else given.from_files)
        given = alone if databases.is_there(_look(plan, code, server, python, alone)[1]) else given
    django, database = _look(plan, code, server, python, given)

    def command(arguments: str) -> str:
        return plan.within(home, f"{python} {arguments}")

    plan.start = command(server.arguments)
    plan.workers = list(map(command, find_workers(plan, code, given.values, django)))
    plan.env_file, plan.env = list(map(plan.name_of, given.files)), dict(given.env)
    plan.notes += given.notes
    if server.imports_from != home:
        plan.env["PYTHONPATH"] = server.imports_from.name
    if database:
        databases.name_in_plan(plan, database)
    if django:
        plan.migrate = command("manage.py migrate --run-syncdb")
        plan.seed = (
            plan.migrate if database and database.dialect == "sqlite" and not databases.is_there(database) else None
        )
    elif (home / "alembic.ini").exists():
        plan.migrate = command("-m alembic upgrade head")
    elif (home / "migrations" / "alembic.ini").exists() and " flask " in server.arguments:
        plan.migrate = command(f"{server.arguments.partition(' run ')[0]} db upgrade")


def _add_node_worker_and_data(plan: Plan, package: NodePackage, packages: list[NodePackage]) -> None:
    if worker := find_node_worker(package):
        plan.workers.append(plan.within(package.folder, worker.text))
        plan.env = worker.variables | plan.env
    add_node_data(plan, package, packages)


def _add_node_server(plan: Plan, server: NodeServer) -> None:
    package = server.package
    plan.start, plan.usual_ports = plan.within(package.folder, server.command.text), [server.usual_port]
    plan.env = server.command.variables | {"PORT": "{port}"}
    if install := package.install_command(server.framework):
        plan.to_install.append(plan.within(package.folder, install))


def _add_front_end(plan: Plan, front: FrontEnd, usual_port: int | None) -> None:
    """`usual_port` is that of the server which the plan has already."""
    command = plan.within(front.package.folder, front.command)
    if (install := front.install_command()) and plan.within(front.package.folder, install) not in plan.to_install:
        plan.to_install.append(plan.within(front.package.folder, install))
    if not usual_port:
        plan.start = command
    elif front.serves_pages:
        api_port = front.api_port(usual_port)
        plan.start, plan.workers = command, [plan.start.replace("{port}", "{port2}"), *plan.workers]
        plan.usual_ports = [front.usual_port, api_port]
        plan.env = {name: value.replace("{port}", "{port2}") for name, value in plan.env.items()}
        plan.env |= front.proxy_variables(api_port)
    else:
        plan.workers.insert(0, command.replace("{port}", "{port2}"))
        plan.usual_ports = [usual_port, front.usual_port]


def _plan_from(root: Path, texts: dict[Path, str]) -> Plan:
    plan, code = Plan(root), PythonCode(root, {path: text for path, text in texts.items() if path.suffix == ".py"})
    packages = packages_in(texts)
    server, front = _django(code) or find_server(code), find_front_end(packages)
    usual_port = server.usual_port if server else None
    if server:
        _add_server(plan, code, server)
    elif node_server := find_node_server(packages):
        _add_node_server(plan, node_server)
        _add_node_worker_and_data(plan, node_server.package, packages)
        usual_port, front = node_server.usual_port, None if node_server.serves_front_end else front
    serves_scripts = front and server and code.has(r"django_vite|flask_vite|@vite/client")
    if front and serves_scripts and not front.serves_pages and (install := front.install_command()):
        # The developer works without it, so it serves few pages, or none.
        command = plan.within(front.package.folder, install)
        advice = f"If a page needs it, run `{command}`, delete `[app]`, and run init again."
        plan.notes.append(f"Vite was left out, because its packages are not installed. {advice}")
    elif front and (front.serves_pages or serves_scripts):
        _add_front_end(plan, front, usual_port)
        if front.has_server:
            _add_node_worker_and_data(plan, front.package, packages)
    return plan


def find_app(root: Path) -> Plan:
    """Its `start` is empty if there is none. An example counts only where the project has no app of its own."""
    texts = project_texts(root)
    own = {path: text for path, text in texts.items() if not _BESIDE_THE_APP.search(path.relative_to(root).as_posix())}
    plan = _plan_from(root, own)
    return plan if plan.start or own == texts else _plan_from(root, texts)
