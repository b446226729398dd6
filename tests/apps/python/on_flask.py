from flask import Flask, render_template, send_file

from reticle.inject.wsgi import ReticleMiddleware

app = Flask(__name__)
app.wsgi_app = ReticleMiddleware(app.wsgi_app)
app.get("/", endpoint="page")(lambda: render_template("page.html"))
app.post("/count", endpoint="count")(lambda: render_template("count.html"))
app.get("/as-json", endpoint="json")(lambda: {"html": render_template("count.html")})
app.get("/htmx.js", endpoint="htmx")(lambda: send_file("node_modules/htmx.org/dist/htmx.min.js"))
app.get("/form", endpoint="form")(
    lambda: '<!doctype html><form method="post" action="/crash"><button>Save</button></form>'
)


@app.post("/crash")
def crash():
    raise RuntimeError("out of ink")
