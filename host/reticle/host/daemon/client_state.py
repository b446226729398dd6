"""What each client holds, on disk, so that the next host can tell it what was lost."""

import hashlib
import logging
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from reticle.host.errors import ToolError
from reticle.host.files import write_atomically
from reticle.host.tools.call import Client

_KEPT_SECONDS = 7 * 86400


class ClientState(BaseModel):
    tab_id: str | None
    is_isolated: bool
    unique: str
    recordings: list[str]
    """Those that are not saved."""


def _state_of(client: Client) -> ClientState | None:
    unsaved = [each.name for each in (*client.recorded.values(), client.recording) if each and not each.is_saved]
    untold = client.lost_recordings if client.news else []
    names = list(dict.fromkeys([*unsaved, *untold]))
    state = ClientState(tab_id=client.tab_id, is_isolated=client.is_isolated, unique=client.unique, recordings=names)
    return state if client.tab_id or names else None


class ClientStateStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, ClientState | None] = {}
        for path in folder.glob("*.json"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.json"

    def restore(self, name: str) -> Client:
        """The client as an earlier host left it, or else a new one."""
        try:
            state = self._written[name] = ClientState.model_validate_json(self._path(name).read_bytes())
        except (OSError, ValueError):
            return Client(name=name)
        client = Client(state.tab_id, name, state.is_isolated, unique=state.unique, lost_recordings=state.recordings)
        client.news += [
            f"The recording {each!r} ended with the last host, and its steps are lost. Record it again from its start."
            for each in state.recordings
        ]
        return client

    def keep(self, client: Client) -> None:
        state = _state_of(client)
        if state is None:
            self.forget(client.name)
        elif state != self._written.get(client.name):
            self._written[client.name] = state
            try:
                write_atomically(self._path(client.name), state.model_dump_json())
            except ToolError as error:  # A full disk must not cost the call.
                logging.warning("%s", error)

    def forget(self, name: str) -> None:
        if self._written.pop(name, None):
            with suppress(OSError):
                self._path(name).unlink()
