"""The MCP server, over stdio. It speaks the protocol itself, because importing the SDK takes a second."""

import json
import os
from argparse import Namespace
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from reticle._project import Project
from reticle.host.cli.json_rpc import INVALID_PARAMS, UNKNOWN_METHOD, Peer
from reticle.host.cli.passed_variables import drop_unset
from reticle.host.client import Answer, HostClient
from reticle.host.errors import Json
from reticle.host.tool_names import IMAGE, INSTRUCTIONS

_BY_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_UNSUPPORTED_VERSION = -32022
_ABOUT = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_PATIENCE_SECONDS = 3


def _member(holder: Any, name: str) -> Json:
    return holder[name] if isinstance(holder, dict) and isinstance(holder.get(name), dict) else {}


def _folders_in(listed: Any) -> list[Path]:
    from urllib.request import url2pathname

    addresses = [urlsplit(each["uri"]) for each in listed["roots"]]
    folders = (Path(url2pathname(each.path)).resolve() for each in addresses if each.scheme == "file")
    return list(filter(Path.is_dir, folders))


def _project_among(roots: list[Path], found: Project) -> Project:
    """`found` is that of the current folder."""
    if not roots or any(found.root.is_relative_to(root) for root in roots):
        return found
    projects = list(map(Project.find, roots))
    return next((each for each in projects if each.folder.is_dir()), projects[0])


def _content(answer: Answer) -> Json:
    result = answer.result
    images = [{"type": "image", "data": result.pop(IMAGE), "mimeType": "image/png"}] if IMAGE in result else []
    text = json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": text}, *images], "isError": answer.failed}


class _Server:
    def __init__(self, project: Project) -> None:
        self._client, self._peer = HostClient(project, warm=True), Peer()
        self._may_ask_for_roots = False
        self._wanted: dict[Any, Future[Answer] | None] = {}
        """The calls that are neither answered nor cancelled."""
        # It may wait for the host or for the client, while the main thread goes on reading.
        self._sender = ThreadPoolExecutor(1)
        self._listing: Future[Future[Answer]] | None = None
        if project.folder.is_dir():  # Else this may be no project at all.
            self._sender.submit(self._client.submit, "_warm_up", kind="private")
            self._listing = self._sender.submit(self._client.submit, kind="tools")

    @cached_property
    def _identity(self) -> Json:
        from importlib.metadata import version

        return {"name": "reticle", "version": version("reticle-py")}

    def _reply(self, request: Json, result: Json, if_stateless: Json | None = None) -> None:
        if f"{_META}protocolVersion" in _member(request.get("params"), "_meta"):
            stamp = {"resultType": "complete", "_meta": {f"{_META}serverInfo": self._identity}}
            result = {**result, **stamp, **(if_stateless or {})}
        self._peer.send(id=request["id"], result=result)

    def _tools(self) -> Json:
        """The host has them loaded already."""
        with suppress(TimeoutError):
            answer = self._listing and self._listing.result(_PATIENCE_SECONDS).result(_PATIENCE_SECONDS)
            if answer and not answer.failed:
                return answer.result
        from reticle.host.tools.catalog import listed_for_mcp

        return listed_for_mcp()

    def _settle_on_project(self) -> None:
        self._may_ask_for_roots, found = False, self._client.project
        with suppress(TimeoutError, TypeError, KeyError, ValueError, AttributeError):  # A client need not answer well.
            project = _project_among(_folders_in(self._peer.ask("roots/list").result(_PATIENCE_SECONDS)), found)
            if project != found:
                self._client.close()
                self._client = HostClient(project, warm=True)

    def _report(self, token: Any, report: Json) -> None:
        said = {"progress": report["done"], "total": report["total"], "message": report["message"]}
        self._peer.send(method="notifications/progress", params={"progressToken": token, **said})

    def _finish(self, request: Json, answer: Future[Answer]) -> None:
        if self._wanted.pop(request["id"], None):
            self._reply(request, _content(answer.result()))

    def _call(self, request: Json) -> None:
        if self._may_ask_for_roots:
            self._settle_on_project()
        number, params = request["id"], request["params"]
        if number not in self._wanted:
            return
        token = _member(params, "_meta").get("progressToken")
        progress = None if token is None else partial(self._report, token)
        answer = self._client.submit(params["name"], params.get("arguments"), progress)
        if number in self._wanted:
            self._wanted[number] = answer
            answer.add_done_callback(partial(self._finish, request))
        else:
            answer.cancel()

    def _answer(self, request: Json, params: Json) -> None:
        match request["method"]:
            case "initialize":
                has_roots = _member(params, "capabilities").get("roots") is not None
                self._may_ask_for_roots = has_roots and not os.environ.get("RETICLE_PROJECT")
                asked = params.get("protocolVersion")
                version = asked if asked in _BY_HANDSHAKE else _BY_HANDSHAKE[-1]
                self._reply(request, {**_ABOUT, "protocolVersion": version, "serverInfo": self._identity})
            case "server/discover":
                self._reply(request, {**_ABOUT, "supportedVersions": [_STATELESS]}, _UNCACHED)
            case "ping":
                self._reply(request, {})
            case "tools/list":
                self._reply(request, self._tools(), _UNCACHED)
            case "tools/call" if isinstance(params.get("name"), str) and isinstance(
                params.get("arguments") or {}, dict
            ):
                self._wanted[request["id"]] = None
                self._sender.submit(self._call, request)
            case "tools/call":
                self._peer.refuse(request["id"], INVALID_PARAMS, "A call has a `name`, and an object as `arguments`.")
            case _:
                self._peer.refuse(request["id"], UNKNOWN_METHOD, "Method not found")

    def _take(self, request: Json) -> None:
        params = _member(request, "params")
        version = _member(params, "_meta").get(f"{_META}protocolVersion", _STATELESS)
        if request.get("id") is None:
            is_cancel = request["method"] == "notifications/cancelled" and isinstance(
                params.get("requestId"), str | int
            )
            if is_cancel and (answer := self._wanted.pop(params["requestId"], None)):
                answer.cancel()
        elif version != _STATELESS:
            versions = {"supported": [_STATELESS], "requested": version}
            self._peer.refuse(request["id"], _UNSUPPORTED_VERSION, "Unsupported protocol version", data=versions)
        else:
            self._answer(request, params)

    def serve(self) -> None:
        try:
            for request in self._peer.requests():
                self._take(request)
        finally:
            self._wanted.clear()
            self._sender.shutdown(cancel_futures=True)
            self._client.close()


def mcp(project: Project, _options: Namespace) -> int:
    drop_unset(project)
    _Server(project).serve()
    return 0
