"""Finds a project's running host. The middleware imports this, so it stays light."""

import json
from typing import TYPE_CHECKING, Any

from reticle._project import Project

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection


def host_address(project: Project) -> dict[str, Any]:
    """Empty if no host has left one."""
    try:
        return dict(json.loads(project.host_file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def connect_to_host(project: Project, route: str) -> "ClientConnection | None":
    address = host_address(project)
    if not isinstance(address.get("port"), int):
        return None
    import logging

    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect

    try:
        return connect(
            f"ws://127.0.0.1:{address['port']}{route}",
            additional_headers={"Authorization": f"Bearer {address.get('token')}"},
            proxy=None,
            compression=None,
            max_size=None,
            close_timeout=1,
            ping_timeout=60,
            logger=logging.Logger("websockets", logging.CRITICAL),
        ).__enter__()
    except (OSError, ValueError, WebSocketException):
        return None
