"""Starts Playwright's driver. It imports nothing of the host, so that the driver can boot while the host loads."""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.async_api import Playwright

_SPAWN_SECONDS = 0.01
_early: list["asyncio.Task[Playwright]"] = []


async def _start() -> "Playwright":
    from playwright.async_api import async_playwright

    return await async_playwright().start()


async def start_early() -> None:
    _early.append(asyncio.create_task(_start()))
    await asyncio.sleep(0)  # The task imports Playwright.
    await asyncio.sleep(_SPAWN_SECONDS)  # Playwright does not say when it has spawned the process.


def has_started_early() -> bool:
    return bool(_early)


async def started_driver() -> "Playwright":
    return await (_early.pop() if _early else _start())
