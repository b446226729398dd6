"""Takes down the lines that a replay runs: the server's from its environment, and the page's from the browser."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from reticle._origins import is_loopback
from reticle.host.environment import Environment
from reticle.host.lines import scripts
from reticle.host.lines.kinds import SCRIPT, kind_of
from reticle.host.lines.ran import Lines, Ran, add, union

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

_NOT_THE_APP = re.compile(r"/(node_modules|__reticle|@vite)/|node_modules_")


@dataclass
class LineWatch:
    environment: Environment
    page: "DrivenPage"
    others: Sequence["DrivenPage"] = ()
    """The tabs of the flow's other actors."""
    _in_page: Lines = field(default_factory=dict)
    _runnable: Lines = field(default_factory=dict)
    _checked: Lines | None = None
    _used: set[str] = field(default_factory=set)
    _reads_scripts: bool = False

    @property
    def _pages(self) -> list["DrivenPage"]:
        return [self.page, *self.others] if self._reads_scripts else []

    async def start(self, *, with_scripts: bool) -> None:
        await self.environment.lines.catch_up()
        self.environment.lines.begin_flow()
        self._reads_scripts = (
            with_scripts
            and self.environment.records_lines
            and any(kind_of(each) == "script" for each in self.environment.stamps)
        )
        for page in self._pages:
            await page.start_coverage()

    async def _script(self, url: str) -> scripts.Script | None:
        """With the project's own names for its sources."""
        if url not in self.environment.scripts:
            script, find = await asyncio.to_thread(scripts.load, url), self.page.tab.context.sources.find
            places = (
                {file: lines for name, lines in script.places.items() if (file := await find(name))} if script else {}
            )
            self.environment.scripts[url] = script and replace(script, places=places)
        known: scripts.Script | None = self.environment.scripts[url]
        return known

    def _is_served_here(self, url: str) -> bool:
        address = urlsplit(url)
        return is_loopback(address.hostname) and address.port in self.environment.ports

    async def _take_scripts(self) -> None:
        for covered in [each for page in self._pages for each in await page.take_coverage()]:
            url = covered["url"]
            # An inline script has its page's address, which must not be asked for again.
            if SCRIPT.search(urlsplit(url).path) and not _NOT_THE_APP.search(url):
                script = await self._script(url) if self._is_served_here(url) else None
                ran, runnable = script.lines_run(covered["functions"]) if script else ({}, {})
                add(self._in_page, ran)
                add(self._runnable, runnable)

    async def _so_far(self) -> Lines:
        await self.environment.lines.catch_up()
        on_server = union(self.environment.lines.ran.own)
        await self._take_scripts()
        return union(on_server, self._in_page)

    async def after_last_check(self) -> None:
        self._used = set(self.environment.lines.ran.used)
        self._checked = await self._so_far()

    async def finish(self) -> Ran:
        ran = await self.take()
        for page in self._pages:
            await page.stop_coverage()
        return ran

    async def take(self) -> Ran:
        """The page's lines count from here again."""
        own, seen = await self._so_far(), self.environment.lines.ran
        self._in_page = {}
        return replace(
            seen,
            own=own,
            checked=own if self._checked is None else self._checked,
            used=set(seen.used) if self._checked is None else self._used,
            runnable=union(seen.runnable, self._runnable),
            is_whole=seen.is_whole and self.environment.records_lines,
            has_agent=self.environment.has_agent,
        )
