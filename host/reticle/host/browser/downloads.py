"""Tells a driven tab's timeline of the files that the browser saves for it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reticle.host.browser.devtools import Session, in_background
from reticle.host.errors import Json
from reticle.host.protocol.browser import Saving
from reticle.host.protocol.vocabulary import MAX_DOWNLOAD
from reticle.host.session.tab import Tab

_FAILED = {"error": "the download failed"}


def _read_and_remove(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            read = {"size": path.stat().st_size, "contents": file.read(MAX_DOWNLOAD).decode(errors="replace")}
        path.unlink()
    except OSError:
        return _FAILED
    return read


class Downloads:
    def __init__(self, browser: Session, folder: Path, tab_of_frame: Callable[[str], Tab | None]) -> None:
        self._browser, self._folder, self._tab_of_frame = browser, folder, tab_of_frame
        self._saving: dict[str, tuple[Tab, Saving]] = {}
        browser.on("Browser.downloadWillBegin", self._on_begun)
        browser.on("Browser.downloadProgress", self._on_progress)

    def allow_in(self, context: str) -> None:
        behavior = {"behavior": "allowAndName", "downloadPath": str(self._folder), "eventsEnabled": True}
        self._browser.send("Browser.setDownloadBehavior", {"browserContextId": context, **behavior})

    def _on_begun(self, event: Json) -> None:
        if tab := self._tab_of_frame(event["frameId"]):
            file = Saving(
                url=event["url"] if event["url"].startswith("http") else "", filename=event["suggestedFilename"]
            )
            self._saving[event["guid"]] = tab, file
            tab.tell(file)

    def _on_progress(self, event: Json) -> None:
        if event["state"] != "inProgress" and event["guid"] in self._saving:
            in_background(self._finish(event["guid"], is_whole=event["state"] == "completed"))

    async def _finish(self, name: str, *, is_whole: bool) -> None:
        if saving := self._saving.pop(name, None):
            tab, file = saving
            outcome = await asyncio.to_thread(_read_and_remove, self._folder / name) if is_whole else _FAILED
            tab.tell(file.model_copy(update={"done": True, **outcome}))
