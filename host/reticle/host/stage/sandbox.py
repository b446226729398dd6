"""Everything that keeps one stage's commands to the stage: its folders, its services, and the fence around them."""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from reticle._connecting import host_address
from reticle._project import Project
from reticle.host.agent_environment import agent_environment, with_project_python
from reticle.host.errors import ToolError
from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.server import Database, Mail
from reticle.host.protocol.stage import Fence, Running, StageSetup
from reticle.host.rows.addresses import as_url, server_address
from reticle.host.settings import PLACEHOLDERS, App
from reticle.host.stage.addresses import Rewriter, variables_in
from reticle.host.stage.commands import Command, Commands, Keeper
from reticle.host.stage.control import ControlServer, unfenced_refusal
from reticle.host.stage.data import Data
from reticle.host.stage.fence.proof import why_unproved
from reticle.host.stage.fence.wrapping import DEVICES, behind_fence, fence_of_this_system
from reticle.host.stage.files.resource import Files
from reticle.host.stage.layout import Layout
from reticle.host.stage.network.calls import Calls
from reticle.host.stage.network.certificates import Authority
from reticle.host.stage.network.gateway import Gateway, Services
from reticle.host.stage.network.http import HttpProxy
from reticle.host.stage.network.own_addresses import OwnAddresses
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.redis_servers import RedisServers
from reticle.host.stage.resource import Address
from reticle.host.stage.variables import managed_environment, own_variables, write_mail_programs
from reticle.inject._agent.stage.programs import unwatched_in_shell
from reticle.inject._agent.variables import LINES_VARIABLE, STAGE_VARIABLE

FENCE_VARIABLE = "RETICLE_FENCE"
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(PLACEHOLDERS)})\}}")
_SANDBOX_PORTS = 64


class Sandbox:
    def __init__(
        self,
        stage: str,
        app: App,
        layout: Layout,
        ports: list[int],
        environ: Mapping[str, str],
        on_copy: Callable[[], Awaitable[None]],
    ) -> None:
        self.stopped: list[Stopped] = []
        self.mail: list[Mail] = []
        self.fence: Fence = "none"
        self._id, self._app, self._layout, self._ports = stage, app, layout, ports
        self._environ = with_project_python(layout.project, environ)
        self._home = Path(environ.get("HOME") or Path.home())
        try:
            self._named = app.databases(layout.project, environ)
        except ValueError as error:
            raise ToolError("settings_invalid", f"`app.database`: {error}.", "Correct it and try again.") from error
        self._trust, self._authority = Trust(app.trust, layout.project), Authority(layout.slot.parent)
        self._writable = [*map(str, layout.writable), *self._trust.paths]
        layout.logs.mkdir(parents=True)
        self._keeper = Keeper(stage, layout.logs)
        self.commands, self._services = Commands(self._keeper, "app"), Commands(self._keeper, "services")
        second = next((each for each in (*app.workers, app.start or "") if "{port2}" in each), " ".join(app.workers))
        self._own = OwnAddresses(
            dict(zip(ports, (app.start or "", second), strict=True)), layout.repository, self.commands.processes
        )
        self.gateway = Gateway(self._own, self._trust, self._authority, list(map(str, layout.writable)))
        self.calls = Calls(self._trust, self.stopped.append, self.mail.append)
        self._rewriter = Rewriter(self.gateway, self._trust, {}, moves_ports=False)
        files = Files(
            layout, self._home, self._rewriter.env_file, copies_packages=not all(map(self.is_python, app.commands))
        )
        redis = RedisServers(layout.temporary, self._environ.get("PATH"), self._start_service, self._services.end_all)
        self.data = Data(
            layout, self._named, files, redis, has_seed=bool(app.seed), on_copy=on_copy,
            certificate=self._authority.server_file, on_stopped=self.stopped.append,
        )  # fmt: skip
        self.gateway.services = Services(
            {"postgres": self.data.relay_postgres, "redis": redis.relay},
            HttpProxy(self.calls, environ, self.gateway.own_port_for),
            self.mail.append,
            self.stopped.append,
        )
        self.control = ControlServer(self.data, self.gateway, self._trust, self.stopped.append)

    def _setup(self, fence: Fence) -> StageSetup:
        return StageSetup(
            id=self._id,
            port=self.control.port,
            token=self.control.token,
            fence=fence,
            original=str(self._layout.repository),
            folder=str(self._layout.copy),
            writable=[*self._writable, *DEVICES],
            caches=str(self._layout.caches),
            authority=str(self._authority.certificate),
        )

    async def _raise_fence(self) -> None:
        fence = fence_of_this_system()
        if self._environ.get(FENCE_VARIABLE, "").strip().lower() == "off":
            why: str | None = f"{FENCE_VARIABLE} is off"
        elif fence == "none":
            why = "this system has none"
        else:
            beside_project = self._layout.logs.parent
            why = await why_unproved(self._setup(fence), self._layout.caches, beside_project, self.gateway.forbidden)
        self.fence, self.control.why_unfenced = ("none", why) if why else (fence, "")
        self.stopped.clear()

    def _prepare(self) -> None:
        self._authority.prepare(self._environ.get("SSL_CERT_FILE"))
        self._environ |= managed_environment(self._layout.project, self._environ)

    async def open(self) -> None:
        await self.control.open()
        host = host_address(Project(self._layout.project))
        self.gateway.open_ports |= {self.control.port, host.get("port", 0), host.get("agents", 0)} - {0}
        self._layout.caches.mkdir(parents=True, exist_ok=True)
        await asyncio.gather(self._raise_fence(), asyncio.to_thread(self._prepare))
        if self.fence == "sandbox":
            self.gateway.reserve_ports(_SANDBOX_PORTS)
        write_mail_programs(self._layout.programs, self.gateway.port_for(Address("mail", 25)))
        for database in (each for each in self._named if each.dialect == "postgres"):
            self.gateway.speaks[self._address_of(database)] = "postgres"
        self._lead_addresses()
        self._require_watched()

    @staticmethod
    def _address_of(database: Database) -> Address:
        host, port = server_address(database)
        return Address.of(host, port) if port else Address(host)

    def _lead_addresses(self) -> None:
        layout, rewriter = self._layout, self._rewriter
        files = (Path(each.name) for each in self._named if each.dialect == "sqlite")
        environments = (str(layout.project / name) for name in (".venv", "venv", "env"))
        rewriter.paths = {
            str(layout.repository): str(layout.copy),
            **{each: each for each in environments if Path(each, "pyvenv.cfg").exists()},
        }
        rewriter.paths |= {str(each): str(self.data.sqlite.place_of(each)) for each in files}
        rewriter.moves_ports = self.fence != "supervisor"
        rewriter.settings = {
            name: _PLACEHOLDER.sub(lambda found: self._value_of(found[1]), text)
            for name, text in rewriter.variables(self._app.env).items()
        }
        text = ""
        with suppress(OSError):
            text = (layout.project / ".env").read_text(errors="replace")
        self._own.learn_usual_ports(variables_in(text))

    def _value_of(self, placeholder: str) -> str:
        if placeholder != "database":
            return str({"port": self._ports[0], "port2": self._ports[1], "slot": self._layout.slot.name}[placeholder])
        database, url = self._named[0], self._app.urls(self._environ)[0]
        if database.dialect == "sqlite":
            own: dict[str, object] = {"name": str(self.data.sqlite.place_of(Path(database.name)))}
        else:
            own = {"host": "127.0.0.1", "port": self.gateway.port_for(self._address_of(database), "postgres")}
        return as_url(database.model_copy(update=own), url.partition("://")[0].strip())

    def _unwatched_in(self, text: str) -> str | None:
        return unwatched_in_shell(_PLACEHOLDER.sub("0", text), self._environ, str(self._layout.project))

    def is_python(self, text: str) -> bool:
        return not self._unwatched_in(text)

    def _require_watched(self) -> None:
        if self.fence != "none" or self._trust.has_name("start"):
            return
        for text in self._app.commands:
            if (name := self._unwatched_in(text)) and not self._trust.has_name(name):
                stopped = unfenced_refusal(Running(sort="program", name=name), self.control.why_unfenced)
                raise ToolError("stage_refused", f"`{text}` means {stopped.what}. Nothing was run.", stopped.advice)

    def _variables(self) -> dict[str, str]:
        env = self._rewriter.variables(self._environ)
        env |= own_variables(self._layout, self._authority, env, self._home) | dict(self._rewriter.settings)
        env.pop("RETICLE_DISABLE", None)
        env = agent_environment(Project(self._layout.project_copy), env)
        return env | {STAGE_VARIABLE: self._setup(self.fence).model_dump_json()}

    def _fenced(self, words: list[str], *, may_detach: bool) -> list[str]:
        ports = [*self._ports, *self.gateway.open_ports]
        return behind_fence(words, self._setup(self.fence), ports, may_detach=may_detach)

    def start(self, setting: str, text: str) -> Command:
        def quoted(found: re.Match[str]) -> str:
            is_in_quotes = any(line[: found.start()].count(mark) % 2 for mark in "'\"")
            return self._value_of(found[1]) if is_in_quotes else shlex.quote(self._value_of(found[1]))

        line = self._rewriter.text(text)
        filled, env = (
            _PLACEHOLDER.sub(quoted, line),
            ({LINES_VARIABLE: "seed"} if setting == "seed" else {}) | self._variables(),
        )
        words = (
            filled if self.fence == "none" else self._fenced(["/bin/sh", "-c", filled], may_detach=setting != "seed")
        )
        return self.commands.start(setting, text, words, self._layout.project_copy, env)

    def _start_service(self, words: list[str]) -> Command:
        """It is fenced too, since a client can tell it to write a file or to connect."""
        env = {**os.environ, STAGE_VARIABLE: self._setup(self.fence).model_dump_json()}
        fenced = words if self.fence == "none" else self._fenced(words, may_detach=False)
        return self._services.start("redis", Path(words[0]).name, fenced, self._layout.temporary, env)

    async def close(self) -> None:
        await self.commands.end_all()
        self.control.close()
        await self.gateway.close()
        with suppress(OSError):
            await self.data.drop()
            await self.data.files.close()
        await self._keeper.close()
