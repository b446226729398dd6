"""Rules on what the agents of one stage ask."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated

from pydantic import Field, TypeAdapter

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.protocol.stage import Calling, Greeting, OnRedis, Opening, Question, Reaching, Ruling
from reticle.host.rows.addresses import identity_of, is_local
from reticle.host.settings import App
from reticle.host.stage.calls import Calls
from reticle.host.stage.data import Data

_QUESTION: TypeAdapter[Question] = TypeAdapter(
    Annotated[Question, Field(discriminator="kind")], config={"defer_build": True}
)
_TRUST = 'If `app.env` points it at something that may be written, add "{name}" to `app.trust`.'
_REFUSALS = {
    "driver": ("The app uses {name}, whose connections cannot be redirected to a copy.", _TRUST),
    "hook": ("Reticle cannot redirect {name} in this version or form.", _TRUST),
    "program": ("The app runs {name}, which cannot be redirected.", _TRUST),
    "file": (
        "The app reached for {name} in a way that is not redirected to the stage's copy.",
        "Open it with `sqlite3.connect`, or pass the copy's address to the app as {{database}}.",
    ),
    "broker": (
        "A worker of your own may read the broker {name} too, and take the stage's jobs.",
        "Give each stage a broker of its own, with {{slot}} in `app.env`.",
    ),
}


class Door:
    def __init__(
        self, app: App, named: list[Database], data: Data, calls: Calls, on_copy: Callable[[], Awaitable[None]]
    ) -> None:
        self.token = secrets.token_hex(16)
        self.port = 0
        self.greeted: set[int] = set()
        self.refusal: ToolError | None = None
        self.is_seeding = False
        self._app, self._data, self._calls, self._on_copy = app, data, calls, on_copy
        self._named = set(map(identity_of, named))
        self._on_redis: set[tuple[str, str]] = set()
        self._server: asyncio.Server | None = None

    async def _open(self, opening: Opening) -> str:
        database, key = opening.database, identity_of(opening.database)
        if key not in self._named and self._data.is_own(database):
            return ""
        if key not in self._named and not is_local(database):
            problem = f"The app opens the database {database.name} on {database.host}, which is not this machine."
            raise ToolError(
                "stage_refused",
                problem,
                "Point it at a local one with `app.env`, or name it in `app.database` to have it copied there.",
            )
        is_new = key not in self._data.copies
        is_empty = bool(self._app.seed) and (key in self._named or (self.is_seeding and not self._named))
        self._data.queues |= {key} if opening.is_queue and key not in self._named else set()
        copy = await self._data.copy_of(database, is_empty=is_empty or (opening.is_queue and key not in self._named))
        if is_new:
            await self._on_copy()
        return copy.own.name

    def _look_at_redis(self, redis: OnRedis) -> None:
        server = redis.address.rpartition("/")[0].rpartition(":")[2]
        self._on_redis.add((server, redis.own))
        if "redis" not in self._app.trust and any((server, each) not in self._on_redis for each in redis.takers):
            problem = f"A worker that is not this stage's reads {redis.address}, and would take the stage's jobs."
            example = f'env = {{ CELERY_BROKER_URL = "{redis.address.rpartition("/")[0]}/1{{slot}}" }}'
            raise ToolError(
                "stage_refused",
                problem,
                f"Give each stage its own in `[app]`, by the variable that the app reads: {example}",
            )

    def _look_at(self, reaching: Reaching) -> None:
        if reaching.name not in self._app.trust and not (reaching.sort == "broker" and self._app.uses("slot")):
            raise ToolError("stage_refused", *(each.format(name=reaching.name) for each in _REFUSALS[reaching.sort]))

    async def _rule(self, question: Question) -> Ruling:
        try:
            match question:
                case Greeting():
                    self.greeted.add(question.pid)
                case Opening():
                    return Ruling(instead=await self._open(question))
                case Calling():
                    return Ruling(instead=await self._calls.instead_of(question.method, question.url))
                case OnRedis():
                    self._look_at_redis(question)
                case Reaching():
                    self._look_at(question)
        except ToolError as error:
            self.refusal = self.refusal or error
            return Ruling(refusal=error.explained)
        return Ruling()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.CancelledError):
                if secrets.compare_digest((await reader.readline()).strip(), self.token.encode()):
                    ruling = await self._rule(_QUESTION.validate_json(await reader.readline()))
                    writer.write(ruling.model_dump_json().encode() + b"\n")
        except Exception:  # With no ruling, the agent opens nothing.
            logging.exception("A stage could not rule")
        finally:
            writer.close()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=1 << 20)
        self.port = self._server.sockets[0].getsockname()[1]

    def close(self) -> None:
        if self._server:
            self._server.close()
