"""The `reticle` fixture."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urljoin

import pytest

from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import Json, ToolError, compact
from reticle.inject._agent import hooks

_CLIENT = pytest.StashKey[HostClient]()


def client_for(config: pytest.Config) -> HostClient:
    if _CLIENT not in config.stash:
        config.stash[_CLIENT] = HostClient(Project.find(config.invocation_params.dir))
        config.add_cleanup(config.stash[_CLIENT].leave)
    return config.stash[_CLIENT]


class Driver:
    """`reticle.look(...)` calls reticle_look, and so on. An error, or a verdict other than yes, fails the test."""

    def __init__(self, client: HostClient, url: str | None) -> None:
        self._client = client
        self._url = url
        self._session: str | None = None

    def _call(self, tool: str, args: Json, check: bool) -> Json:
        __tracebackhide__ = True
        answer = self._client.call(tool, args)
        result = answer.result
        if answer.failed:
            pytest.fail(f"{tool}: {result['error']} {result['recovery']}")
        if check and result.get("verified", "yes") != "yes":
            places = "".join(f"\n  {name}: {result[name]}" for name in ("source", "serverSource") if name in result)
            raise AssertionError(f"{result['verified']}: {result['because']}{places}")
        if check and "stalled_at" in result:
            pytest.fail(f"{tool}, step {result['stalled_at']}: {result['result']['steps'][-1]['error']}")
        if check and not answer.is_good:
            raise AssertionError(f"{tool}: {result}")
        return result

    def call(self, tool: str, args: Json | None = None, /, *, check: bool = True, **more: Any) -> Json:
        """With `check=False`, a verdict is returned whatever it is."""
        __tracebackhide__ = True
        args = {**(args or {}), **{"as" if name == "as_" else name: each for name, each in more.items()}}
        going_to = args.get("url") if tool.removeprefix("reticle_") == "navigate" and "as" not in args else None
        if self._session is None and (going_to or self._url):
            url = urljoin(self._url or "", going_to or "")
            lease = self._call("reticle_lease", {"action": "acquire", "url": url}, check)
            self._session = lease["sessionId"]
            if going_to:
                return {
                    "ok": True,
                    "url": url,
                    "confirmed": lease["ready"],
                    "sessionId": self._session,
                    **compact(stage=lease.get("stage")),
                }
        if self._session is None:
            pytest.fail("No app is open. Call reticle.navigate(url=...), give --reticle-url, or run `reticle init`.")
        result = self._call(tool, args, check)
        if going_to:  # Another environment has another tab.
            self._session = result["sessionId"]
        return result

    def __getattr__(self, name: str) -> Callable[..., Json]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self.call, f"reticle_{name.rstrip('_')}")

    def _release(self) -> None:
        if self._session:
            self._client.call("reticle_lease", {"action": "release", "sessionId": self._session})


@contextmanager
def driver_for(config: pytest.Config, live_server: Any = None) -> Iterator[Driver]:
    client, url = client_for(config), config.getoption("reticle_url")
    if isinstance(getattr(live_server, "url", None), str):  # pytest-django's, which serves from this very process.
        url = live_server.url
        hooks.start_with_process()
    try:
        has_stage = client.call("_begin_test", {"url": url if origin_of(url or "") else None}, kind="private").value()[
            "hasStage"
        ]
    except ToolError as error:
        pytest.fail(error.explained, pytrace=False)
    driver = Driver(client, url or ("/" if has_stage else None))
    try:
        yield driver
    finally:
        driver._release()
