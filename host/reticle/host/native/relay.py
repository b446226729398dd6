"""Joins the extension to the host of each bound project, as those come and go."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from reticle._config import read_settings
from reticle._connecting import connect_to_host
from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.errors import Json
from reticle.host.native.frames import encode, encode_text, read_frames

_LOOK_SECONDS = 0.5


def _listing(project: Project) -> Json:
    origins = []
    with suppress(ValueError, OSError, TypeError, AttributeError):  # The host says what is wrong with them.
        origins = list(map(origin_of, read_settings(project).get("origins", [])))
    return {"name": str(project.root), "origins": origins}


class NativeRelay:
    def __init__(self, projects: Callable[[], list[Project]], to_browser: BinaryIO) -> None:
        self._projects = projects
        self._to_browser = to_browser
        self._sockets: dict[str, ClientConnection] = {}
        self._writing = threading.Lock()
        self._ended = threading.Event()

    def _write(self, frames: bytes) -> None:
        with self._writing, suppress(OSError):  # The reading side notices that the browser has gone.
            if not self._ended.is_set():
                self._to_browser.write(frames)
                self._to_browser.flush()

    def _listen(self, name: str, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            for text in socket:
                self._write(encode_text(name, str(text)))
        self._write(encode({"project": name, "closed": True}))
        del self._sockets[name]

    def _find_hosts(self) -> None:
        told = None
        while not self._ended.is_set():
            projects = {str(project.root): project for project in self._projects()}
            if (listed := list(map(_listing, projects.values()))) != told:
                self._write(encode({"projects": (told := listed)}))
            for name, socket in list(self._sockets.items()):
                if name not in projects:
                    socket.close()
            for name, project in projects.items():
                with suppress(OSError):
                    project.waiting_file.touch()
                if name not in self._sockets and (opened := connect_to_host(project, "/page")):
                    self._sockets[name] = opened
                    threading.Thread(target=self._listen, args=(name, opened), daemon=True).start()
            self._ended.wait(_LOOK_SECONDS)

    def run(self, from_browser: BinaryIO) -> None:
        """Raises BrokenFrame. The extension then starts a new relay."""
        threading.Thread(target=self._find_hosts, daemon=True).start()
        try:
            for frame in read_frames(from_browser):
                socket, text = self._sockets.get(str(frame.get("project"))), frame.get("text")
                with suppress(ConnectionClosed, UnicodeError):
                    if socket and isinstance(text, str):
                        socket.send(text)
        finally:
            with self._writing:
                self._ended.set()
