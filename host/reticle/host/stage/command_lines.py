"""The app's commands and their variables, as they are on one stage."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from reticle._project import Project
from reticle.host.agent_environment import agent_environment, with_project_python
from reticle.host.env_files import read_env_file
from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import as_url, server_address
from reticle.host.settings import PLACEHOLDERS, App, with_variables
from reticle.host.stage.addresses import Rewriter
from reticle.host.stage.layout import Layout
from reticle.host.stage.network.certificates import Authority
from reticle.host.stage.network.gateway import Gateway
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.resource import Address
from reticle.host.stage.variables import managed_environment, own_variables
from reticle.inject._agent.stage.programs import unwatched_in_shell

_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(PLACEHOLDERS)})\}}")


def _address_of(database: Database) -> Address:
    host, port = server_address(database)
    return Address.of(host, port) if port else Address(host)


def named_databases(app: App, project: Path, environ: Mapping[str, str]) -> list[Database]:
    try:
        return app.databases(project, environ)
    except ValueError as error:
        raise ToolError("settings_invalid", f"`app.database`: {error}.", "Correct it and try again.") from error


class CommandLines:
    def __init__(
        self, app: App, layout: Layout, ports: list[int], environ: Mapping[str, str], gateway: Gateway, trust: Trust
    ) -> None:
        self.environ = with_project_python(layout.project, environ)
        """The developer's."""
        self.home = Path(environ.get("HOME") or Path.home())
        self.rewriter = Rewriter(gateway, trust, {}, moves_ports=False)
        self._app, self._layout, self._ports, self._gateway = app, layout, ports, gateway
        self._named = named_databases(app, layout.project, environ)

    def find_environment(self) -> None:
        self.environ |= managed_environment(self._layout.project, self.environ)

    def lead_to_stage(self, *, moves_ports: bool) -> None:
        layout, rewriter = self._layout, self.rewriter
        environments = (layout.project / name for name in (".venv", "venv", "env"))
        rewriter.moves_ports = moves_ports
        rewriter.paths = {str(each): str(each) for each in environments if (each / "pyvenv.cfg").exists()}
        rewriter.paths[str(layout.repository)] = str(layout.copy)
        for database in self._named:
            if database.dialect == "sqlite":
                rewriter.paths[database.name] = str(layout.database_file(Path(database.name)))
            else:
                self._gateway.speaks[_address_of(database)] = "postgres"
        known = self._app.known_variables(layout.project, self.environ)
        given = {name: with_variables(text, known) for name, text in self._app.env.items()}
        rewriter.settings = {
            name: _PLACEHOLDER.sub(lambda found: self._value_of(found[1]), text)
            for name, text in rewriter.variables(given).items()
        }

    def dotenv(self) -> dict[str, str]:
        return read_env_file(self._layout.project / ".env")

    def _value_of(self, placeholder: str) -> str:
        if placeholder != "database":
            return str({"port": self._ports[0], "port2": self._ports[1], "slot": self._layout.slot.name}[placeholder])
        database, url = self._named[0], self._app.urls(self._layout.project, self.environ)[0]
        if database.dialect == "sqlite":
            own: dict[str, object] = {"name": self.rewriter.paths[database.name]}
        else:
            own = {"host": "127.0.0.1", "port": self._gateway.port_for(_address_of(database))}
        return as_url(database.model_copy(update=own), url.partition("://")[0].strip())

    def filled(self, text: str) -> str:
        """For the shell."""
        line = self.rewriter.text(text)

        def quoted(found: re.Match[str]) -> str:
            is_in_quotes = any(line[: found.start()].count(mark) % 2 for mark in "'\"")
            return self._value_of(found[1]) if is_in_quotes else shlex.quote(self._value_of(found[1]))

        return _PLACEHOLDER.sub(quoted, line)

    def variables(self, authority: Authority) -> dict[str, str]:
        # libpq reads these by itself, so an app that loads no `.env` may count on the shell for them.
        login = {name: value for name, value in self.dotenv().items() if name in ("PGUSER", "PGPASSWORD")}
        env = self.rewriter.variables(login | self._app.file_variables(self._layout.project) | self.environ)
        env |= own_variables(self._layout, authority, env, self.home) | dict(self.rewriter.settings)
        env.pop("RETICLE_DISABLE", None)
        return agent_environment(Project(self._layout.project_copy), env)

    def unwatched_in(self, text: str) -> str | None:
        """The name of a program in it that would run without the agent."""
        return unwatched_in_shell(_PLACEHOLDER.sub("0", text), self.environ, str(self._layout.project))

    def is_python(self, text: str) -> bool:
        return not self.unwatched_in(text)
