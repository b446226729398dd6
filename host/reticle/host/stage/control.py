"""Rules on what the agents and the fence of one stage ask."""

import asyncio
import json
import logging
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from reticle.host.errors import ToolError
from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.stage import Connecting, Opening, Question, Ruling, Running, Writing
from reticle.host.stage.data import Data
from reticle.host.stage.network.gateway import Gateway
from reticle.host.stage.network.trust import Trust

_QUESTION: TypeAdapter[Question] = TypeAdapter(
    Annotated[Question, Field(discriminator="kind")], config={"defer_build": True}
)
# Programs try these, and do as well without.
_OPTIONAL_WRITE = re.compile(r"/__pycache__(/|$)|^/(proc|sys|dev)/(?!shm/)|/fontconfig(/|$)|/\.git/.*index\.lock$")
# What libraries make in shared memory, under names that no other process has.
_SCRATCH_MEMORY = re.compile(r"/dev/shm/(sem\.|psm_|pym-|wgunicorn-|torch_|joblib_|\.org\.chromium\.|\.com\.google\.)")


def unfenced_refusal(running: Running, why_unfenced: str) -> Stopped:
    verb = "running" if running.sort == "program" else "loading"
    return Stopped(
        sort="program",
        what=f"{verb} {running.name}, which Reticle's agent cannot follow",
        advice=f"This stage has no fence ({why_unfenced}), so nothing would keep that from your own data."
        f' If you have made sure that it cannot reach any, add "{running.name}" to `app.trust`.',
    )


def _advice_on_write(path: Path, repository: Path) -> str:
    """What is trusted can be destroyed, so it never offers the project, or a folder that other programs share."""
    if path.is_relative_to(repository):
        inside = path.relative_to(repository).as_posix()
        return f"That is your own file, not the stage's copy. Have the app find {inside} from the project's folder."
    advice = "The stage writes only in its own copy of the project. Give the app a relative path, or one under $TMPDIR"
    is_shared = len(path.parts) <= 3 or any(each.is_relative_to(path.parent) for each in (repository, Path.home()))
    if is_shared and not path.is_file():
        return f"{advice}, with `app.env`."
    entry = path if path.is_file() else path.parent
    return (
        f'{advice}, with `app.env`, or add "{entry}" to `app.trust` if the stage may change and delete what is there.'
    )


class ControlServer:
    def __init__(self, data: Data, gateway: Gateway, trust: Trust, on_stopped: Callable[[Stopped], None]) -> None:
        self.token = secrets.token_hex(16)
        self.port = 0
        self.why_unfenced = ""
        self.failure: ToolError | None = None
        """Something that the app asked for could not be made."""
        self._data, self._gateway, self._trust, self._on_stopped = data, gateway, trust, on_stopped
        self._server: asyncio.Server | None = None

    def _stop(self, stopped: Stopped) -> Ruling:
        self._on_stopped(stopped)
        return Ruling(refusal=f"{stopped.what}. {stopped.advice}")

    async def _rule_on_write(self, writing: Writing) -> Ruling:
        if _SCRATCH_MEMORY.match(writing.real_path) or await self._data.files.make_writable(writing.path):
            return Ruling()
        what = f"a write to {writing.real_path}"
        if _OPTIONAL_WRITE.search(writing.real_path):
            return Ruling(refusal=f"{what}.", lasts=True)
        advice = _advice_on_write(Path(writing.real_path), Path(self._data.files.repository.original))
        return self._stop(Stopped(sort="file", what=what, advice=advice))

    async def _rule(self, question: Question) -> Ruling:
        match question:
            case Opening():
                return Ruling(path=str(await self._data.open_sqlite(question)))
            case Connecting():
                return await self._gateway.rule_on(question)
            case Writing():
                return await self._rule_on_write(question)
            case Running() if self._trust.has_name(question.name):
                return Ruling(lasts=True)
        return self._stop(unfenced_refusal(question, self.why_unfenced))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError, asyncio.CancelledError):
                if secrets.compare_digest((await reader.readline()).strip(), self.token.encode()):
                    ruling = await self._rule(_QUESTION.validate_python(json.loads(await reader.readline())))
                    writer.write(json.dumps(ruling.model_dump()).encode())
        except ToolError as error:
            self.failure = self.failure or error
            writer.write(Ruling(refusal=f"this: {error}").model_dump_json().encode())
        except Exception:  # With no ruling, nothing is let through.
            logging.exception("A stage could not rule")
        finally:
            writer.close()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=1 << 20, backlog=512)
        self.port = self._server.sockets[0].getsockname()[1]

    def close(self) -> None:
        if self._server:
            self._server.close()
