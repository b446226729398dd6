"""Gathers the lines that an environment's processes report."""

from dataclasses import dataclass, field

from reticle.host.lines.ran import Lines, Ran, add
from reticle.host.protocol.server import Handled, Process


@dataclass
class LineCollector:
    ran: Ran = field(default_factory=Ran)
    _seed_called: set[str] = field(default_factory=set)

    def take(self, message: Handled | Process) -> None:
        """The timeline has no use for them, so they are taken out."""
        if isinstance(message, Handled):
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
        self.ran, self._seed_called = Ran(seed=seed, ever=ever), set() if with_new_data else self._seed_called

    def begin_flow(self) -> None:
        self.ran.own, self.ran.used, self.ran.is_whole = {}, set(), True

    def so_far(self) -> Lines:
        """Whole lines, without their parts."""
        return {file: {each for each in lines if each >= 0} for file, lines in self.ran.own.items()}
