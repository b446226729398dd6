"""The same small app for each kind of server, run as `python servers.py <kind> <port>` or by name.

A POST saves a row, and at `/bug` it then raises. A socket says "Saved" first, and does the same.
"""

import asyncio
import logging
import sqlite3
import sys
import threading
import time
import traceback
from contextlib import closing

from page import PAGE

SOCKET_PAGE = """<!doctype html><link rel="icon" href="data:,"><p></p><script>
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => document.body.insertAdjacentHTML("afterbegin", "<button onclick='socket.send(location.pathname)'>Save</button>");
socket.onmessage = (event) => document.querySelector("p").append(event.data);
</script>"""
DIALOGUES = {}


def save(path):
    with closing(sqlite3.connect("shop.db")) as connection, connection:
        connection.execute("create table if not exists orders (id integer primary key, text text not null)")
        connection.execute("insert into orders (text) values (?)", [path])
    if path.endswith("bug"):
        raise KeyError("no such basket")  # raises after the write


def page_for(path):
    return SOCKET_PAGE if path.startswith("/socket") else PAGE


def later(path):
    time.sleep(0.3)
    save(path)


async def wake_or_wait(path):
    """A dialogue: the handler of the socket's first message waits for the second."""

    async def converse(answered):
        await answered.wait()
        await on_message(f"logs/{path.rpartition('/')[2]}")

    if path in DIALOGUES:
        DIALOGUES.pop(path)[0].set()
    else:
        DIALOGUES[path] = (answered := asyncio.Event()), asyncio.create_task(converse(answered))


async def on_message(path):
    """As frameworks run a handler: at once or later, and with what it raises passed on, logged or printed."""
    if "waits" in path:
        return await wake_or_wait(path)
    if "thread" in path:
        threading.Thread(target=later, args=[path]).start()
        return None
    await asyncio.sleep(0.2)
    try:
        save(path)
    except KeyError:
        if "raises" in path:
            raise
        logging.exception("A handler failed") if "logs" in path else traceback.print_exc()


def wsgi(environ, start_response):
    if environ["REQUEST_METHOD"] == "POST":
        save(environ["PATH_INFO"])
    start_response("200 OK", [("Content-Type", "text/html")])
    return [page_for(environ["PATH_INFO"]).encode()]


async def asgi(scope, receive, send):
    if scope["type"] == "websocket":
        await receive()
        await send({"type": "websocket.accept"})
        while path := (await receive()).get("text"):
            await send({"type": "websocket.send", "text": "Saved"})
            await on_message(path)
    elif scope["type"] == "http":
        if scope["method"] == "POST":
            save(scope["path"])
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]})
        await send({"type": "http.response.body", "body": page_for(scope["path"]).encode()})


def on_starlette(port):
    import uvicorn
    from starlette.applications import Starlette
    from starlette.routing import Mount

    uvicorn.run(Starlette(routes=[Mount("/", asgi)]), port=port)


def on_django_asgi(port):
    import uvicorn
    from django.conf import settings
    from django.core.asgi import get_asgi_application
    from django.db import connection
    from django.http import HttpResponse
    from django.urls import re_path

    async def view(request):
        from django.contrib.contenttypes.models import ContentType

        if request.method == "POST":
            await ContentType.objects.acreate(app_label="shop", model=str(time.time()))  # the async ORM
            save(request.path)
        return HttpResponse(PAGE)

    globals()["urlpatterns"] = [re_path("", view)]
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}
    apps = ["django.contrib.contenttypes"]
    settings.configure(ROOT_URLCONF=__name__, DEBUG=True, DATABASES={"default": database}, INSTALLED_APPS=apps)
    app = get_asgi_application()
    connection.cursor().execute(
        "create table if not exists django_content_type (id integer primary key, app_label, model)"
    )
    uvicorn.run(app, port=port, lifespan="off")


def on_flask(port):
    from flask import Flask, request

    app = Flask(__name__)
    app.get("/<path:_path>", endpoint="page")(lambda _path: PAGE)
    app.post("/<path:_path>", endpoint="save")(lambda _path: save(request.path) or {})
    app.run(port=port, debug=True)


def on_aiohttp(port):
    from aiohttp import web

    async def answer(request):
        if request.method == "POST":
            save(request.path)
        return web.Response(text=PAGE, content_type="text/html")

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    web.run_app(app, host="127.0.0.1", port=port, shutdown_timeout=1)


def on_tornado(port):
    from tornado import web, websocket

    class Page(web.RequestHandler):
        def get(self):
            self.write(page_for(self.request.path))

        def post(self):
            save(self.request.path)

    class Socket(websocket.WebSocketHandler):
        async def on_message(self, path):
            await self.write_message("Saved")
            await on_message(path)

    async def serve():
        web.Application([("/socket", Socket), ("/.*", Page)]).listen(port, "127.0.0.1")
        await asyncio.Event().wait()

    asyncio.run(serve())


if __name__ == "__main__":
    globals()[f"on_{sys.argv[1]}"](int(sys.argv[2]))
