"""Everything that keeps one stage's commands to the stage: its folders, its services, and the fence around them."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from reticle._connecting import host_address
from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.server import Mail
from reticle.host.protocol.stage import Fence, Running, StageSetup
from reticle.host.settings import App
from reticle.host.stage.command_lines import CommandLines, named_databases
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
from reticle.host.stage.variables import write_mail_programs
from reticle.inject._agent.variables import LINES_VARIABLE, STAGE_VARIABLE

FENCE_VARIABLE = "RETICLE_FENCE"
_SEATBELT_PORTS = 64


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
        self._trust, self._authority = Trust(app.trust, layout.project), Authority(layout.slot.parent)
        self._writable = [*map(str, layout.writable), *self._trust.paths]
        named = named_databases(app, layout.project, environ)
        layout.logs.mkdir(parents=True)
        self._keeper = Keeper(stage, layout.logs)
        self.commands, self._services = Commands(self._keeper, "app"), Commands(self._keeper, "services")
        second = next((each for each in (*app.workers, app.start or "") if "{port2}" in each), " ".join(app.workers))
        self._own = OwnAddresses(
            dict(zip(ports, (app.start or "", second), strict=True)), layout.repository, self.commands.processes
        )
        self.gateway = Gateway(self._own, self._trust, self._authority, list(map(str, layout.writable)))
        self.calls = Calls(self._trust, self.stopped.append, self.mail.append)
        self.command_lines = lines = CommandLines(app, layout, ports, environ, self.gateway, self._trust)
        needs_node = not all(map(lines.is_python, app.commands))
        files = Files(layout, lines.home, lines.rewriter.env_file, copies_packages=needs_node)
        redis = RedisServers(layout.temporary, lines.environ.get("PATH"), self._start_service, self._services.end_all)
        self.data = Data(
            layout, named, files, redis, has_seed=bool(app.seed), on_copy=on_copy,
            certificate=self._authority.server_file, on_stopped=self.stopped.append,
        )  # fmt: skip
        self._usual_ports = dict(zip(app.usual_ports, ports, strict=False))
        self.gateway.services = Services(
            {"postgres": self.data.relay_postgres, "redis": redis.relay},
            HttpProxy(self.calls, environ, self.gateway.own_port_for, self._usual_ports),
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
            moved_ports={str(usual): own for usual, own in self._usual_ports.items()},
            clock=str(self.data.clock.file) if self.data.clock.held else "",
        )

    async def _raise_fence(self) -> None:
        fence = fence_of_this_system()
        if self.command_lines.environ.get(FENCE_VARIABLE, "").strip().lower() == "off":
            why: str | None = f"{FENCE_VARIABLE} is off"
        elif fence == "none":
            why = "this system has none"
        else:
            beside_project = self._layout.logs.parent
            why = await why_unproved(self._setup(fence), self._layout.caches, beside_project, self.gateway.forbidden)
        self.fence, self.control.why_unfenced = ("none", why) if why else (fence, "")
        self.stopped.clear()
        if why:
            logging.warning("A stage has no fence: %s", why)

    def _prepare(self) -> None:
        self._authority.prepare(self.command_lines.environ.get("SSL_CERT_FILE"))
        self.command_lines.find_environment()

    async def open(self) -> None:
        await self.control.open()
        host = host_address(Project(self._layout.project))
        self.gateway.open_ports |= {self.control.port, host.get("port", 0), host.get("agents", 0)} - {0}
        self._layout.caches.mkdir(parents=True, exist_ok=True)
        await asyncio.gather(self._raise_fence(), asyncio.to_thread(self._prepare))
        if self.fence == "seatbelt":
            self.gateway.reserve_ports(_SEATBELT_PORTS)
        write_mail_programs(self._layout.programs, self.gateway.port_for(Address("mail", 25)))
        self.command_lines.lead_to_stage(moves_ports=self.fence != "supervisor")
        self._own.learn_usual_ports(self.command_lines.dotenv())
        self._own.usual |= self._usual_ports
        self._require_watched()

    def _require_watched(self) -> None:
        if self.fence != "none" or self._trust.has_name("start"):
            return
        for text in self._app.commands:
            if (name := self.command_lines.unwatched_in(text)) and not self._trust.has_name(name):
                stopped = unfenced_refusal(Running(sort="program", name=name), self.control.why_unfenced)
                raise ToolError("stage_refused", f"`{text}` means {stopped.what}. Nothing was run.", stopped.advice)

    def _fenced(self, words: list[str], *, may_detach: bool) -> list[str]:
        ports = [*self._ports, *self.gateway.open_ports]
        return behind_fence(words, self._setup(self.fence), ports, may_detach=may_detach)

    def start(self, setting: str, text: str) -> Command:
        line, env = self.command_lines.filled(text), self.command_lines.variables(self._authority)
        env = ({LINES_VARIABLE: "seed"} if setting == "seed" else {}) | env
        env[STAGE_VARIABLE] = self._setup(self.fence).model_dump_json(by_alias=True)
        if (held := self.data.clock.held) and "TZ" not in self._app.env and os.name != "nt":
            env["TZ"] = held.zone
        words = line if self.fence == "none" else self._fenced(["/bin/sh", "-c", line], may_detach=setting != "seed")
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
