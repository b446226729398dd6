"""The suite's clock. A stage begins at the time at which the suite's data was kept, and each reset goes back there."""

import re
import time
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from reticle._project import Project
from reticle.host.environment import HeldClock
from reticle.host.files import write_atomically
from reticle.host.settings import App
from reticle.host.stage.kept.store import read_model
from reticle.host.time_zones import ZONE_NAME, local_zone, offset_in

FORMAT = 1
FILE = "clock.json"
_CLOSE_TO_HALF_HOUR = timedelta(minutes=5)
_WIDTH = 20
# These only build or serve the page's files, so their own date shows nowhere.
_FRONT_END_TOOL = re.compile(r"\b(vite|webpack|tailwind(css)?|esbuild|parcel|rollup|sass|postcss|react-scripts)\b")
_NODE = re.compile(r"\b(node|npx|npm|pnpm|yarn|tsx|next|nest|react-router)\b")
_SERVES_FROM_NODE = re.compile(
    r'"(next|@sveltejs/kit|@remix-run/\w+|@react-router/dev|express|fastify|hono|koa|@nestjs/core)"\s*:'
)
# These run the app, or date its rows, where no agent can move the clock.
_KEEPS_REAL_TIME = re.compile(
    r'"(nuxt|astro|wrangler|@types/bun|sqlite3|libsql|@libsql/client|@prisma/adapter-libsql|@electric-sql/pglite|mongodb'
    r'|mongoose)"\s*:|^(?!.*"@prisma/adapter-).*"@prisma/client"\s*:',
    re.DOTALL,
)


class StoredClock(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    at: AwareDatetime
    zone: Annotated[str, Field(pattern=ZONE_NAME)]


def _file(project: Project) -> Path:
    return project.folder / FILE


def load_clock(project: Project) -> StoredClock | None:
    return read_model(_file(project), StoredClock, FORMAT) if _file(project).exists() else None


def clock_stamp(project: Project) -> bytes | None:
    return _file(project).read_bytes() if _file(project).is_file() else None


def start_for(now: datetime) -> datetime:
    """No earlier than the data. Some zone's midnight comes at each half hour, and no flow should run into it."""
    half_hour = now.replace(minute=now.minute // 30 * 30, second=0, microsecond=0) + timedelta(minutes=30)
    return half_hour if half_hour - now < _CLOSE_TO_HALF_HOUR else now.replace(microsecond=0) + timedelta(seconds=1)


def set_clock(project: Project, environ: Mapping[str, str]) -> StoredClock:
    zone = local_zone(environ)
    stored = StoredClock(format=FORMAT, at=start_for(datetime.now(offset_in(zone))), zone=zone)
    write_atomically(_file(project), stored.model_dump_json(indent=2) + "\n")
    project.prepare_for_clock()
    return stored


def can_hold(app: App, is_python: Callable[[str], bool], packages: Callable[[], str]) -> bool:
    """Only if all that serves the app has an agent. `packages` gives the text of the project's package.json files."""
    commands = [app.start or "", *app.workers]
    others = [each for each in commands if not is_python(each)]
    text = packages() if others else ""
    has_server = others != commands or bool(_SERVES_FROM_NODE.search(text))
    is_held = all(_NODE.search(each) or _FRONT_END_TOOL.search(each) for each in others)
    # A kind of server or a program that is trusted keeps the real time, and may hold the app's data.
    trusts_others = any(re.fullmatch(r"[\w-]+", each) for each in app.trust)
    return app.clock and not trusts_others and has_server and is_held and not _KEEPS_REAL_TIME.search(text)


class StageClock:
    """It is saved and put back with the data, so that nothing in the data lies in its future."""

    def __init__(self, file: Path) -> None:
        self.file = file
        """Holds the offset for the stage's processes, which keep it mapped."""
        self.held: HeldClock | None = None
        self._base = 0

    def _now_ms(self) -> int:
        return time.time_ns() // 10**6 + (self.held.offset_ms if self.held else 0)

    def _set(self, at_ms: int, like: HeldClock) -> None:
        self.held = HeldClock(at_ms - time.time_ns() // 10**6, like.zone, like.day)
        with self.file.open("r+b" if self.file.exists() else "wb") as file:
            file.write(b"%*d" % (_WIDTH, self.held.offset_ms))

    def start(self, stored: StoredClock | None) -> None:
        self.held = None
        if stored:
            self._set(round(stored.at.timestamp() * 1000), HeldClock(0, stored.zone, stored.at.date()))

    async def settle(self) -> None:
        self._base = self._now_ms()

    async def save(self) -> object:
        return self._now_ms()

    async def restore(self, state: object) -> bool:
        if self.held:
            self._set(1 + (state if isinstance(state, int) else self._base), self.held)
        return True

    async def drop(self) -> None:
        """It runs on, for the data that is made next."""
