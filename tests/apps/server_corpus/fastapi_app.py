"""Bugs that only a FastAPI server on async SQLAlchemy can see."""

import asyncio

from fastapi import BackgroundTasks, FastAPI
from fastapi.responses import HTMLResponse
from notes import POSTGRES, Note
from page import PAGE
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from reticle.inject.asgi import ReticleMiddleware

app = FastAPI()
app.add_middleware(ReticleMiddleware)
engine = create_async_engine(POSTGRES or "sqlite+aiosqlite:///alchemy.sqlite3")
running = set()


async def missing_commit(_tasks, bug):
    async with AsyncSession(engine) as session:
        session.add(Note())
        await (session.flush() if bug else session.commit())


async def _late_write(bug):
    await asyncio.sleep(0.2)
    await missing_commit(None, not 1 / (not bug))


async def crashes(_tasks, bug):
    await _late_write(bug)


async def background_fails(tasks, bug):
    tasks.add_task(_late_write, bug)


async def task_fails(_tasks, bug):
    running.add(asyncio.create_task(_late_write(bug)))


async def inserts_twice(tasks, bug):
    await asyncio.gather(*(missing_commit(tasks, False) for _ in range(1 + bug)))


@app.get("/{_name}/{_twin}")
def page():
    return HTMLResponse(PAGE)


@app.post("/{name}/{twin}")
async def view(name: str, twin: str, tasks: BackgroundTasks):
    await globals()[name](tasks, twin == "bug")
    return {}
