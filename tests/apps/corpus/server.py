"""Serves the corpus. `app` is bare, and `with_middleware` is for a person's own tab."""

import asyncio
import html
import json
import os
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from reticle.inject.asgi import ReticleMiddleware
from tests.apps.corpus.cases import CASES

HERE = Path(__file__).parent
MODULES = HERE.parent / "node_modules"
METHODS = ["GET", "POST", "PUT", "DELETE"]
attempts = Counter()


def _document(body):
    return f'<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Corpus</title>{body}'


async def page(request):
    case, is_bug = CASES[request.path_params["name"]], request.path_params["twin"] == "bug"
    handler = f"$one('#go').onclick = async (event) => {{ {case.on_click} }};" if case.on_click else ""
    libraries = '<script src="/libraries.js"></script>' * case.category.endswith("libraries")
    markup = case.html.replace("BUG_STATUS", "500" if is_bug else "200")
    script = f"<script>const BUG = {json.dumps(is_bug)}; {case.setup}; {handler}</script>"
    return HTMLResponse(_document(f'<script src="/page.js"></script>{libraries}{markup}<p id="out"></p>{script}'))


async def worker(request):
    case, is_bug = CASES[request.path_params["name"]], request.path_params["twin"] == "bug"
    code = f"const BUG = {json.dumps(is_bug)}; {(HERE / 'page.js').read_text()}\n{case.worker}"
    return Response(code, media_type="text/javascript")


async def _late(body):
    await asyncio.sleep(0.15)
    yield body


async def api(request):
    options = request.query_params
    await request.body()
    await asyncio.sleep(int(options.get("delay", 0)) / 1000)
    status = int(options.get("status", 200))
    if key := options.get("failFirst"):
        attempts[key] += 1
        status = int(options.get("failWith", 503)) if attempts[key] == 1 else status
    if "to" in options and status < 400:
        return RedirectResponse(options["to"], 303)
    if "html" in options:
        return HTMLResponse(_document(options["html"]), status)
    body = options.get("body", '{"ok":true,"id":7}' if status < 400 else '{"error":"the database is down"}')
    if "pad" in options:
        body = json.dumps({"pad": "x" * int(options["pad"]), **json.loads(body)})
    headers = {"Content-Disposition": "attachment; filename=a.json"} if "attachment" in options else {}
    if "lateBody" in options:
        return StreamingResponse(_late(body), status, {"Content-Length": str(len(body))}, "application/json")
    return Response("" if status == 204 else body * int(options.get("times", 1)), status, headers, "application/json")


async def fragment(request):
    options = request.query_params
    return HTMLResponse(options.get("html") or html.escape(options["text"]), int(options.get("status", 200)))


async def landing(_request):
    return HTMLResponse(_document("<h1>Saved</h1>"))


async def events(request):
    async def frames():
        for number in range(int(request.query_params.get("count", 10_000))):
            yield f"data: {request.query_params.get('text', number)}\n\n"
            await asyncio.sleep(0.04)

    return StreamingResponse(frames(), media_type="text/event-stream")


async def stream(request):
    """Answers with each `piece` in turn."""
    options = request.query_params

    async def pieces():
        for piece in json.loads(options["pieces"]):
            yield piece
            await asyncio.sleep(int(options.get("pause", 0)) / 1000)

    return StreamingResponse(pieces(), media_type=options.get("type", "text/event-stream"))


async def form(request):
    """A form that comes back as the query says, or else redirects."""
    back = request.query_params.get("back")
    if request.method == "POST" and back is None:
        return RedirectResponse("/landing", 303)
    errors = back if request.method == "POST" else ""
    fields = f'<div><label for="t">Title</label>{errors}<input id="t" name="title"></div>'
    return HTMLResponse(_document(f'<form method="post">{fields}<button>Save</button></form>'))


async def echo(socket):
    await socket.accept()
    async for message in socket.iter_text():
        await socket.send_text(message)


@cache
def _libraries():
    command = [MODULES / ".bin" / "esbuild", "--bundle", "--minify", "--define:process.env.NODE_ENV='development'"]
    return subprocess.run([*command, HERE / "libraries.js"], check=True, capture_output=True).stdout


app = Starlette(
    routes=[
        Route("/case/{name}/{twin}/", page),
        Route("/case/{name}/{twin}/worker.js", worker),
        Route("/api/{name}", api, methods=METHODS),
        Route("/fragment", fragment, methods=METHODS),
        Route("/landing", landing),
        Route("/events", events),
        Route("/stream", stream, methods=METHODS),
        Route("/form", form, methods=METHODS),
        Route("/accounts/login/", landing),
        Route("/page.js", lambda _request: FileResponse(HERE / "page.js")),
        Route("/htmx.js", lambda _request: FileResponse(MODULES / "htmx.org" / "dist" / "htmx.min.js")),
        Route("/libraries.js", lambda _request: Response(_libraries(), media_type="text/javascript")),
        Mount("/files", StaticFiles(directory=os.environ["RETICLE_PROJECT"], html=True, follow_symlink=True)),
        WebSocketRoute("/echo", echo),
    ]
)
with_middleware = ReticleMiddleware(app)
