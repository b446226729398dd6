"""A to-do list, for flows that the TypeScript Reticle saved. `/bug/NAME` switches a fault on, and starts afresh."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import FileResponse, JSONResponse
from starlette.routing import Route

state = {}


async def start_afresh(request):
    titles = ("Buy seeds", "Oil the gate", "Sweep")
    state["todos"] = {at: {"id": at, "title": title, "done": False} for at, title in enumerate(titles)}
    state["bug"] = request.path_params["name"]
    return JSONResponse({})


async def todos(request):
    if request.method == "GET":
        return JSONResponse({"todos": list(state["todos"].values()), "bug": state["bug"]})
    made = {"id": max(state["todos"]) + 1, "done": False, **await request.json()}
    state["todos"] = {made["id"]: made, **state["todos"]}
    return JSONResponse(made, 201)


async def todo(request):
    changed = state["todos"][request.path_params["id"]]
    if request.method == "PATCH" and state["bug"] == "tick-fails":
        return JSONResponse({}, 500)
    if request.method == "PATCH" or state["bug"] != "title-not-saved":
        changed |= await request.json()
    return JSONResponse(changed)


app = Starlette(
    routes=[
        Route("/bug/{name}", start_afresh),
        Route("/api/todos", todos, methods=["GET", "POST"]),
        Route("/api/todos/{id:int}", todo, methods=["PUT", "PATCH"]),
        Route("/api/search-index", lambda _request: JSONResponse({}), methods=["POST"]),
        Route("/{path:path}", lambda _request: FileResponse(Path(__file__).with_name("page.html"))),
    ]
)
