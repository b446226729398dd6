from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.templating import Jinja2Templates

from reticle.inject.asgi import ReticleMiddleware

app = FastAPI()
app.add_middleware(ReticleMiddleware)
templates = Jinja2Templates("templates")
app.get("/htmx.js")(lambda: FileResponse("node_modules/htmx.org/dist/htmx.min.js"))
app.get("/as-json")(lambda: {"html": templates.get_template("count.html").render()})


@app.get("/")
async def page(request: Request):
    return templates.TemplateResponse(request, "page.html")


@app.post("/count")
def count(request: Request):
    return templates.TemplateResponse(request, "count.html")
