"""Gathers the lines that an environment's processes report."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from reticle.host.lines.ran import Lines, Ran, add, union
from reticle.host.lines.server_scripts import Counted, ServerScripts
from reticle.host.protocol.server import Covered, Handled, Process


@dataclass
class LineCollector:
    ask: Callable[[], Awaitable[bool]] | None = None
    """Has the processes report that count lines only when asked, and says whether all did."""
    ran: Ran = field(default_factory=Ran)
    _seed_called: set[str] = field(default_factory=set)
    _uncounted: list[Covered] = field(default_factory=list)
    _scripts: ServerScripts = field(default_factory=ServerScripts)
    _counting: asyncio.Lock = field(default_factory=asyncio.Lock)

    def take(self, message: Handled | Process | Covered) -> None:
        """The timeline has no use for them, so they are taken out."""
        if isinstance(message, Covered):
            self._uncounted.append(message)
        elif isinstance(message, Handled):
            self.ran.is_whole &= message.lines is not None or message.stray
            add(self.ran.own, message.lines or {})
            add(self.ran.ever, message.lines or {})
            self.ran.used.update(message.used)
            message.lines, message.used = None, []
        elif started := message.started:
            add(self.ran.seed if started.is_seed else self.ran.start_up, started.lines)
            self._seed_called.update(started.called * started.is_seed)
            self.ran.settings.update(() if started.is_seed else started.settings)
            message.started = None

    def _add(self, covered: Covered, counted: Counted) -> None:
        self.ran.is_whole &= covered.is_whole
        add(self.ran.runnable, counted.runnable)
        self.ran.on_server.update(counted.runnable)
        add(self.ran.seed if covered.during == "seed" else self.ran.start_up, counted.loading)
        if covered.during == "seed":
            self._seed_called.update(counted.in_functions)
        kept = {"seed": [self.ran.seed], "start-up": [self.ran.start_up], "units": [self.ran.own, self.ran.ever]}
        for lines in kept[covered.during]:
            add(lines, counted.in_functions)

    async def catch_up(self) -> None:
        """Before `ran` is read."""
        async with self._counting:
            self.ran.is_whole &= not self.ask or await self.ask()
            while self._uncounted:
                covered = self._uncounted.pop(0)
                try:
                    self._add(covered, await asyncio.to_thread(self._scripts.count, covered))
                except (LookupError, ValueError, TypeError) as error:
                    logging.warning("A server's lines could not be read: %r", error)
                    self.ran.is_whole = False

    async def tell_set_up_apart(self, ask_again: Callable[[], Awaitable[object]]) -> None:
        """A dev server sets the app up within its first request. That is what the same request does not run again."""
        await self.catch_up()
        first = union(self.ran.own)
        self.begin_flow()
        await ask_again()
        await self.catch_up()
        add(self.ran.start_up, {file: lines - self.ran.own.get(file, set()) for file, lines in first.items()})

    def made_the_data(self, files: list[str]) -> bool:
        return any(
            each in self._seed_called or (each in self.ran.seed and each not in self.ran.start_up) for each in files
        )

    def restart(self, changed: list[str], *, with_new_data: bool) -> None:
        seed: Lines = (
            {} if with_new_data else {file: lines for file, lines in self.ran.seed.items() if file not in changed}
        )
        # A reset may restart the same code, and a crawl's count must outlast that.
        ever = {} if changed else self.ran.ever
        self._uncounted, self._scripts = [], ServerScripts()
        self.ran, self._seed_called = Ran(seed=seed, ever=ever), set() if with_new_data else self._seed_called

    def begin_flow(self) -> None:
        self.ran.own, self.ran.used, self.ran.is_whole = {}, set(), True

    def so_far(self) -> Lines:
        """Whole lines, without their parts."""
        return {file: {each for each in lines if each >= 0} for file, lines in self.ran.own.items()}
