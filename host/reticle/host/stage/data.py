"""All the databases of one stage."""

import asyncio
import hashlib
import platform
import secrets
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Protocol

from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import identity_of
from reticle.host.stage.sqlite_copy import SqliteCopy

State = dict[object, object]
_in_use: set[str] = set()
"""The PostgreSQL databases of this host's stages."""


class Copy(Protocol):
    original: Database
    own: Database

    async def make(self, *, is_empty: bool) -> None: ...

    async def settle(self) -> None:
        """What it holds now is its base."""

    async def save(self) -> object:
        """None if that cannot be done."""

    async def restore(self, state: object) -> bool:
        """To its base, if `state` is None. False if only a new copy will do."""

    async def drop(self) -> None: ...


def name_prefix(root: Path) -> str:
    """Checkouts and machines that share a server must not drop each other's copies."""
    return f"reticle_stage_{hashlib.sha256(f'{platform.node()}:{root}'.encode()).hexdigest()[:10]}_"


class Data:
    def __init__(self, root: Path, folder: Path) -> None:
        self.copies: dict[object, Copy] = {}
        self.queues: set[object] = set()
        self.is_settled = False
        self._root, self._folder = root, folder
        self._making = asyncio.Lock()

    @property
    def databases(self) -> list[Database]:
        return [each.own for key, each in self.copies.items() if key not in self.queues]

    def is_own(self, database: Database) -> bool:
        if database.dialect != "sqlite":
            return any(each.own.name == database.name for each in self.copies.values())
        file = Path(database.name)
        # The app may make a database of its own for a moment, as for an export.
        is_scratch = file.is_relative_to(Path(tempfile.gettempdir()).resolve()) and not file.is_relative_to(self._root)
        return file.is_relative_to(self._folder) or (is_scratch and not (file.exists() and file.stat().st_size))

    async def _new_copy(self, original: Database) -> Copy:
        if original.dialect == "sqlite":
            return SqliteCopy(original, self._folder / secrets.token_hex(4) / Path(original.name).name)
        await asyncio.to_thread(import_module, "reticle.host.stage.postgres_server")
        from reticle.host.stage.postgres_server import NamedCopy, drop_leftovers

        prefix = name_prefix(self._root)
        await drop_leftovers(original, prefix, _in_use)
        _in_use.add(name := prefix + secrets.token_hex(6))
        return NamedCopy(original, name)

    async def copy_of(self, original: Database, *, is_empty: bool) -> Copy:
        async with self._making:
            if (key := identity_of(original)) not in self.copies:
                made = await self._new_copy(original)
                try:
                    await made.make(is_empty=is_empty)
                    if self.is_settled:
                        await made.settle()
                except BaseException:
                    await asyncio.shield(made.drop())
                    raise
                self.copies[key] = made
            return self.copies[key]

    async def settle(self) -> None:
        async with self._making:
            await asyncio.gather(*(each.settle() for each in self.copies.values()))
            self.is_settled = True

    async def save(self) -> State | None:
        state = {key: await each.save() for key, each in list(self.copies.items())}
        return None if None in state.values() else state

    async def restore(self, state: State) -> bool:
        return all(await asyncio.gather(*(each.restore(state.get(key)) for key, each in self.copies.items())))

    async def drop(self) -> None:
        async with self._making:
            while self.copies:
                await (dropped := self.copies.popitem()[1]).drop()
                _in_use.discard(dropped.own.name)
            self.is_settled = False
