"""The variables that an app gets from `.env` and a compose file, as they must be outside its containers."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from reticle.host.cli.detect.compose import Service, services_in
from reticle.host.cli.detect.node_package import NodePackage
from reticle.host.cli.detect.python_code import PythonCode
from reticle.host.env_files import read_env_file
from reticle.host.settings import with_variables

_LOADS_DOTENV = r"\b(load_dotenv|dotenv_values|read_env|read_dotenv|decouple)\b|\benv_file\b|\bConfig\(.*\.env"
_URL = re.compile(r"([\w+]+://)(?:([^:@/]*)(?::(.*))?@)?([\w.-]+)(?::\d+)?(/.*)?")
_OF_A_CONTAINER = re.compile(r"PORT|HOST|PATH|PYTHON\w+|\w*(POLLING|RELOAD)\w*")
_OF_A_FRONT_END = re.compile(r"NODE_ENV|(VITE|NEXT)_\w+")
_USUAL_PORTS = {"postgres": 5432, "redis": 6379}


@dataclass
class AppVariables:
    from_files: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    """The `.env` files that the app does not load by itself."""
    env: dict[str, str] = field(default_factory=dict)
    """For the settings, which are committed. So no value of a `.env` file's that may be secret is in it."""
    notes: list[str] = field(default_factory=list)

    @property
    def values(self) -> dict[str, str]:
        return self.from_files | {name: with_variables(text, self.from_files) for name, text in self.env.items()}

    @property
    def names_postgres(self) -> bool:
        return any(re.match("postg", value) or re.match("POSTGRES_|PG", name) for name, value in self.values.items())

    def _password(self, name: str, password: str, services: list[Service]) -> str:
        if name in self.env or any(password in each.environment.values() for each in services):
            return f":{password}"  # The compose file shows it already.
        if holder := next((key for key, value in self.from_files.items() if value == password), None):
            return f":${{{holder}}}"
        self.notes.append(f"The password in {name} was left out of the settings. Put it into .env as PGPASSWORD.")
        return ""

    def lead_out_of_containers(self, services: list[Service]) -> None:
        """A service's name means nothing on this machine."""
        known = {each.name: each for each in services if each.kind in _USUAL_PORTS}
        values = self.values
        for name, value in values.items():
            url = _URL.fullmatch(self.env.get(name, "")) or _URL.fullmatch(value)
            is_host = re.search("(HOST|HOSTNAME|SERVER)$", name)
            if not (service := known.get(url[4] if url else value if is_host else "")):
                continue
            port = service.port or _USUAL_PORTS[service.kind]
            if url:
                password = self._password(name, url[3], services) if url[3] and service.kind == "postgres" else ""
                login = f"{url[2]}{password}@" if url[2] and service.kind == "postgres" else ""
                self.env[name] = f"{url[1]}{login}localhost:{port}{url[5] or ''}"
            elif is_host:
                self.env[name], port_name = "localhost", f"{name[: is_host.start()]}PORT"
                if port_name != "PORT" and (port_name in values or port != _USUAL_PORTS[service.kind]):
                    self.env[port_name] = str(port)
            if service.kind == "postgres" and not service.port:
                note = f'The compose service {service.name} publishes no port. Give it `ports: ["5432:5432"]`.'
                self.notes += [] if note in self.notes else [note]


def _url_of(postgres: Service) -> str:
    given = postgres.environment
    user, password = given.get("POSTGRES_USER", "postgres"), given.get("POSTGRES_PASSWORD")
    login = f"{user}:{password}" if password else user
    return f"postgresql://{login}@{postgres.name}/{given.get('POSTGRES_DB', user)}"


def _from_compose(services: list[Service], code: PythonCode | NodePackage) -> dict[str, str]:
    postgres = next((each for each in services if each.kind == "postgres"), None)
    apps = [each.environment for each in services if each.kind == "app"]
    own = max((each for each in apps if not any(map(_OF_A_FRONT_END.fullmatch, each))), key=len, default={})
    given = {
        name: value
        for name, value in own.items()
        if value and not _OF_A_CONTAINER.fullmatch(name) and not re.match("/|sqlite.*:////", value)
    }
    if postgres and postgres.port and code.has(r"\bDATABASE_URL\b|dj_database_url|\benv\.db\("):
        given.setdefault("DATABASE_URL", _url_of(postgres))
    return given


def find_variables(root: Path, home: Path, code: PythonCode | NodePackage) -> AppVariables:
    folders = list(dict.fromkeys([root, home]))
    files = [each / ".env" for each in folders if read_env_file(each / ".env")]
    found = AppVariables(files=[] if code.has(_LOADS_DOTENV) else files)
    for file in files:
        found.from_files |= read_env_file(file)
    try:
        services = [each for folder in folders for each in services_in(folder, found.from_files)]
    except ValueError as error:
        found.notes.append(str(error))
        return found
    found.env = {name: value for name, value in _from_compose(services, code).items() if name not in found.from_files}
    found.lead_out_of_containers(services)
    if any("${" in each for each in found.env.values()) and files != [root / ".env"]:
        found.files = files  # A reference is looked up in these, and in the project's own.
    return found
