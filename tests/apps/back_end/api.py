"""A FastAPI app. A POST to `/<library>/<what>` does that with that library."""

import asyncio
import contextlib
import inspect
import multiprocessing
import queue
import socket
import subprocess
import sys

import clients
import drivers
from fastapi import BackgroundTasks, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse
from page import PAGE

app = FastAPI()
app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"])
outbox = queue.Queue()


async def on_child(what):
    if what == "fork":
        multiprocessing.get_context("fork").Process(target=drivers.on_sqlite3, args=["commits"]).start()
    elif what == "queue":
        outbox.put("receipt")
    elif what in ("rpush", "set"):
        import fakeredis

        getattr(fakeredis.FakeRedis(), what)("outbox", "receipt")
    elif what == "socket":
        with socket.create_server(("127.0.0.1", 0)) as broker, socket.create_connection(broker.getsockname()) as line:
            line.sendall(b"receipt")
    elif what != "none":
        python = [
            sys.executable,
            "-c",
            "import sqlite3; c = sqlite3.connect('shop.db'); c.execute(input()); c.commit()",
        ]
        subprocess.run(python if what == "python" else ["cat"], input=drivers.INSERT, text=True, capture_output=True)


async def fulfil(bug):
    await clients.on_httpx_async("201")
    await clients.on_aiosmtplib("up")
    return 1 / (not bug)


@app.get("/{library}/{what}", response_class=HTMLResponse)
def page():
    return PAGE


@app.post("/whole/{twin}")
async def whole(twin: str, background: BackgroundTasks):
    await drivers.on_asyncpg("returning")
    background.add_task(fulfil, twin == "bug")


@app.post("/view/{twin}")
def view(twin: str):
    return {"total": 1 / (twin != "bug")}  # raises in the view


@app.post("/{library}/{what}")
async def use(library: str, what: str):
    work = (vars(drivers) | vars(clients) | globals())[f"on_{library}"]
    with contextlib.suppress(Exception):
        await (work(what) if inspect.iscoroutinefunction(work) else asyncio.to_thread(work, what))
