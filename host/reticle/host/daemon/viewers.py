"""Serves the viewer, and tells it of each verdict and run."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Response

from reticle._project import Project
from reticle.host.protocol.viewer import News, RunView
from reticle.host.reports.html import as_data, viewer_page
from reticle.host.reports.view import stored_view
from reticle.host.run_folders import folders
from reticle.host.viewer.feed import Inbox
from reticle.host.workspace import Workspace

_LOOK_SECONDS = 0.3


def page_response() -> Response:
    body = viewer_page(None).encode()
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body)), "Connection": "close"}
    headers |= {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin"}
    return Response(HTTPStatus.OK.value, HTTPStatus.OK.phrase, Headers(headers), body)


def _last_run(project: Project) -> News:
    views = (stored_view(folder, project.root) for folder in reversed(folders(project)))
    none = RunView(root=project.root.as_posix(), status="waiting", summary="No run yet")
    return News(run=next(filter(None, views), none))


def _newest_files(project: Project) -> list[tuple[Path, int]]:
    with suppress(OSError):  # A file that is being written has another name for a moment.
        return [(each, each.stat().st_mtime_ns) for last in folders(project)[-1:] for each in last.glob("*.json")]
    return []


async def _deliver(connection: ServerConnection, inbox: Inbox, project: Project) -> None:
    """The folder of runs is watched, because a command may keep one with no host."""
    sent = None
    while True:
        if (files := _newest_files(project)) != sent:
            sent = files
            await connection.send(as_data(await asyncio.to_thread(_last_run, project)))
        try:
            news = await asyncio.wait_for(inbox.get(), _LOOK_SECONDS)
        except TimeoutError:
            continue
        await connection.send(as_data(news))


async def follow(workspace: Workspace, connection: ServerConnection) -> None:
    """A viewer only listens."""
    with workspace.feed.following() as inbox:
        delivery = asyncio.create_task(_deliver(connection, inbox, workspace.project))
        await connection.wait_closed()
        delivery.cancel()
        await asyncio.gather(delivery, return_exceptions=True)
