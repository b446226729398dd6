"""The apps. Only their wiring is ours: a port, local copies of what they take from a CDN, and a settings file."""

import shutil

from tests.bench.outside.install import edit, pip, readme_example, run, sdist
from tests.bench.outside.model import App, Break, Journey
from tests.support.agent import all_of, button, clause, click, fill, net, text

UMIN_SITE = """
from pathlib import Path
BASE_DIR = Path(__file__).parent
SECRET_KEY, DEBUG, ROOT_URLCONF, STATIC_URL = "bench", True, "site_urls", "/static/"
STATIC_ROOT, STATICFILES_DIRS = BASE_DIR / "lib/django_umin/static", [BASE_DIR / "node_modules"]
INSTALLED_APPS = [f"django.contrib.{n}" for n in "auth contenttypes sessions messages staticfiles".split()] + ["django_umin"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware", "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = ["django.template.context_processors.request", "django.contrib.messages.context_processors.messages"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": PROCESSORS}}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
"""
UMIN_URLS = """
from django.contrib.auth.models import Group
from django.http import HttpResponse
from django.urls import include, path
from django_umin.urls import registry
from django_umin.views import CRUDView
registry.register(type("Groups", (CRUDView,), dict(model=Group, fields=["name"], list_display=["name"], search_fields=["name"], htmx_redirect_on_success=True)))
urlpatterns = [path("crud/", include(registry.get_urls())), path("accounts/login/", lambda _: HttpResponse("<!doctype html><title>Log in</title><input type=password>"))]
"""
DASH_APP = """
import sys
from dash import Dash, html
from dashframe.examples import gen_examples
app = Dash(__name__)
app.layout = html.Div(gen_examples())
app.run(port=sys.argv[1], debug=True, use_reloader=False)
"""
# These two have no example with a button.
PANEL_APP = """
import panel as pn
note, button = pn.pane.Markdown(""), pn.widgets.Button(label="Save")
def save(_event):
    note.object = "Saved"
button.on_click(save)
pn.Column(button, note).servable()
"""
SHINY_APP = """
from shiny import App, reactive, ui
def server(input):
    @reactive.effect
    @reactive.event(input.save)
    def _():
        ui.notification_show("Saved")
app = App(ui.page_fluid(ui.input_action_button("save", "Save")), server)
"""


def umin(folder):
    pip(folder, "django-umin==0.2.0", "django==5.2.*")
    run(folder, "npm", "install", "--silent", "--prefix", ".", "htmx.org@1.9.10", "alpinejs@3")
    base = folder / "lib/django_umin/templates/django_umin/base.html"
    edit(base, r'https://[^"]*htmx[^"]*', "/static/htmx.org/dist/htmx.min.js")
    edit(base, r'https://[^"]*alpinejs[^"]*', "/static/alpinejs/dist/cdn.min.js")
    (folder / "site_settings.py").write_text(UMIN_SITE)
    (folder / "site_urls.py").write_text(UMIN_URLS)


def flask_example(name):
    def fetch(folder):
        pip(folder, "flask==3.1.3")
        sdist(folder, "flask==3.1.3")
        shutil.copytree(folder / "flask-3.1.3" / "examples" / name, folder, dirs_exist_ok=True)

    return fetch


def chainlit(folder):
    pip(folder, "chainlit==2.12.0")
    shutil.copy(folder / "lib/chainlit/sample/hello.py", folder / "app.py")


def from_readme(package, version, launch=None):
    def fetch(folder):
        pip(folder, f"{package}=={version}")
        (folder / "app.py").write_text(readme_example(folder, package))
        if launch:
            edit(folder / "app.py", *launch)

    return fetch


def own_app(package, source):
    def fetch(folder):
        pip(folder, package)
        (folder / "app.py").write_text(source)

    return fetch


def dash(folder):
    pip(folder, "dash==4.5.2", "dashframe==0.3.0", "dash-bootstrap-components")
    (folder / "app.py").write_text(DASH_APP)


def t3(folder):
    run(folder, "npx", "-y", "create-t3-app@7.40.0", "web", "--CI", "--trpc", "--appRouter", "--noGit", "--noInstall", "--tailwind", "false")  # fmt: skip
    edit(folder / "web/src/app/layout.tsx", r'import \{ Geist \}[^;]*;', 'const Geist = (_: object) => ({className: "", variable: ""});')  # fmt: skip
    run(folder / "web", "npm", "install", "--silent")


def sveltekit(folder):
    run(
        folder,
        "npx",
        "-y",
        "sv@0.17.1",
        "create",
        "web",
        "--template",
        "demo",
        "--no-types",
        "--no-add-ons",
        "--no-install",
    )
    run(folder / "web", "npm", "install", "--silent")


def by(action="click", args=None, **locator):
    return {"target": locator, "action": action, "args": args or {}}


def route(path):
    return clause("route", pathname=path)


def shown(**query):
    return clause("element", query=query)


def posted(part, **more):
    return net(part, method="POST", **more)


VIEWS, BLOG, DJANGO = (
    "lib/django_umin/views.py",
    "flaskr/blog.py",
    "env/bin/python -m django {} --settings site_settings",
)
CREATING = r"(def form_valid\(self, form\):\n)"
ACCOUNT = [fill("Username", "{{unique}}"), fill("Password", "bench-pass-1")]
LOG_IN = [{"url": "/auth/register"}, [*ACCOUNT, click("Register"), *ACCOUNT, click("Log In")]]
NEW_POST = [click("New", "link"), fill("Title", "Post {{unique}}"), fill("Body", "Words")]
ROUTER, FORM = "web/src/server/api/routers/post.ts", "web/src/app/_components/post.tsx"
GAME = "web/src/routes/sverdle/+page.server.js"
GUESS = [by(css=f"[data-key={letter}]") for letter in "crane"]

# fmt: off
APPS = [
    App("django-umin", "Django, htmx", umin, DJANGO.format("runserver --noreload {port}"), [
        Journey("create", "/crud/group/create/", [[fill("Name", "Team {{unique}}")]], by(css="form [type=submit]"), [posted("/create/"), text("was created successfully"), all_of(route("/crud/group/"), text("Team {{unique}}"))], [
            Break("view raises", VIEWS, CREATING, r"\1        1 / 0\n"),
            Break("sent to the login page", VIEWS, CREATING, r'\1        return __import__("django.shortcuts").shortcuts.redirect("/accounts/login/?next=/crud/")\n'),
            Break("form always invalid", VIEWS, CREATING, r'\1        form.add_error("name", "This field is required."); return self.form_invalid(form)\n'),
            Break("wrong target", "lib/django_umin/templates/django_umin/includes/form_card.html", 'hx-target="this"', 'hx-target="#form"'),
        ]),
        Journey("create, by its message", "/crud/group/create/", [[fill("Name", "Team {{unique}}")]], by(css="form [type=submit]"), [text("was created successfully")], [
            Break("raises with the message in its traceback", VIEWS, r"(        messages.success\(self.request, msg\)\n)", r'\1        raise RuntimeError(msg)\n'),
        ]),
        Journey("search", "/crud/group/create/", [[fill("Name", "Team {{unique}}"), by(css="form [type=submit]")]], by("fill", {"value": "nothing-like-it"}, css="input[name=q]"), [text("Team {{unique}}", absent=True, scope="#results-table"), net("q=nothing-like-it")], [
            Break("wrong address", "lib/django_umin/templates/django_umin/list.html", r'hx-get="[^"]*"', 'hx-get="/crud/groups/"'),
        ]),
    ], reset=DJANGO.format("migrate -v0")),
    App("flaskr", "Flask", flask_example("tutorial"), "env/bin/flask --app flaskr run --debug --no-reload --port {port}", [
        Journey("register", "/auth/register", [ACCOUNT], click("Register"), [route("/auth/login"), posted("/auth/register", status=302), shown(**button("Log In"))]),
        Journey("write", "/", [*LOG_IN, NEW_POST], click("Save"), [text("Post {{unique}}"), all_of(route("/"), text("Post {{unique}}"))], [
            Break("no commit", BLOG, r"db\.commit\(\)", "pass"),
            Break("raises with the title in its traceback", BLOG, r"db\.commit\(\)", "raise ValueError(title)"),
        ]),
        Journey("write, by its request", "/", [*LOG_IN, NEW_POST], click("Save"), [posted("/create")], [
            Break("session lost on a write", "flaskr/auth.py", r"if g\.user is None:", 'if g.user is None or request.method == "POST":'),
            Break("field renamed", "flaskr/templates/blog/create.html", 'name="title"', 'name="heading"'),
            Break("always refused", BLOG, "if not title:", "if title:"),
        ]),
        Journey("edit", "/", [*LOG_IN, [*NEW_POST, click("Save"), click("Edit", "link"), fill("Title", "Changed {{unique}}")]], click("Save"), [text("Changed {{unique}}")], [
            Break("wrong row", BLOG, r"\(title, body, id\)", "(title, body, -id)"),
        ]),
        Journey("log out", "/", LOG_IN, click("Log Out", "link"), [shown(role="link", name="Log In"), text("{{unique}}", absent=True)]),
    ], reset="env/bin/flask --app flaskr init-db"),
    App("flask-javascript", "Flask, fetch", flask_example("javascript"), "env/bin/flask --app js_example run --port {port}", [
        Journey("add", "/fetch", [[by("fill", {"value": "20"}, css="[name=a]"), by("fill", {"value": "22"}, css="[name=b]")]], click("Calculate"), [posted("/add"), text("42"), posted("/add", bodyMatches={"result": 42})], [
            Break("error in a 200", "js_example/views.py", r"jsonify\(result=a \+ b\)", 'jsonify(error="Could not add")'),
            Break("catch-all answers", "js_example/views.py", r"jsonify\(result=a \+ b\)", 'index("fetch")'),
            Break("handler not attached", "js_example/templates/fetch.html", r"form\.addEventListener\('submit'", "form.addEventListener('sumbit'"),
        ]),
    ]),
    App("chainlit", "FastAPI, React, Socket.IO", chainlit, "env/bin/chainlit run app.py --headless --port {port}", [
        Journey("answer", "/", [[by("fill", {"value": "Ada"}, css="#chat-input")]], by(css="#chat-submit"), [text("Your name is: Ada"), all_of(text("Ada"), text("installation is working"))], [
            Break("raises first", "app.py", "if res:", "if 1 / 0:"),
            Break("wrong key", "app.py", r"res\['output'\]", "res['name']"),
            Break("raises after its message", "app.py", r"(await Message\(.*\)\.send\(\))", r"\1; 1 / 0", is_server_only=True),
            Break("never sent", "app.py", r"(await Message\(.*\))\.send\(\)", r"\1.remove()"),
        ], shows=text("What is your name?")),
    ]),
    App("streamlit", "Streamlit", from_readme("streamlit", "1.69.0"), "env/bin/streamlit run app.py --server.headless true --server.address 127.0.0.1 --server.port {port}", [
        Journey("submit", "/", [], click("Submit for sign-off"), [text("Submitted 6 months"), shown(role="status", text="Submitted")], [
            Break("raises first", "app.py", 'if_exists="append"', 'if_exists="apend"'),
            Break("raises after its message", "app.py", r"\Z", "    plan.to_sql('plans')\n"),
            Break("raises with the message in its traceback", "app.py", r"st\.success\((.*)\)\n", r"raise ValueError(\1)\n"),
        ], shows=shown(**button("Submit for sign-off"))),
    ]),
    App("gradio", "Gradio", from_readme("gradio", "6.34.0", (r"launch\(\)", 'launch(server_port=int(__import__("sys").argv[1]))')), "env/bin/python app.py {port}", [
        Journey("greet, by its request", "/", [[fill("name", "Ada")]], click("Submit"), [posted("/queue/join"), shown(label="output", value="Hello, Ada")], [
            Break("raises", "app.py", r"int\(intensity\)", "int(name)"),
            Break("refuses", "app.py", r'return "Hello.*?\n', 'raise gr.Error("No such name")\n'),
        ], shows=shown(**button("Submit"))),
        Journey("greet", "/", [[fill("name", "Ada")]], click("Submit"), [shown(label="output", value="Hello, Ada")], [
            Break("raises after its text", "app.py", r'return ("Hello[^\n]*)', r"yield \1; 1 / 0"),
            Break("returns nothing", "app.py", 'return "Hello', '"Hello'),
        ], shows=shown(**button("Submit"))),
    ]),
    App("dashframe", "Dash", dash, "env/bin/python app.py {port}", [
        Journey("type", "/", [], by("fill", {"value": "tea"}, role="textbox"), [text("Output: tea"), posted("_dash-update-component")], [
            Break("raises", "lib/dashframe/examples.py", r"\{input_value\}", "{input_value if len(input_value) > 3 else 1 / 0}"),
            Break("no update", "lib/dashframe/examples.py", r'return (f"Output[^\n]*)', r'return \1 if len(input_value) > 3 else __import__("dash").no_update'),
        ], shows=text("Output: initial value")),
    ]),
    App("nicegui", "NiceGUI", from_readme("nicegui", "4.2.0", (r"ui\.run\(\)", 'ui.run(host="127.0.0.1", port=int(__import__("sys").argv[1]), show=False, reload=False)')), "env/bin/python app.py {port}", [
        Journey("notify", "/", [], click("BUTTON"), [text("button was pressed"), shown(role="alert", text="pressed")], [
            Break("raises first", "app.py", r"ui\.notify\(", "1 / 0 or ui.notify("),
            Break("reports a failure too", "app.py", r"(ui\.notify\([^)]*\))", r"(\1, ui.notify('Not saved', type='negative'))"),
            Break("raises after its message", "app.py", r"(ui\.notify\([^)]*\))", r"(\1, 1 / 0)", is_server_only=True),
            Break("handler not attached", "app.py", r", on_click=lambda: ui\.notify\([^)]*\)", ""),
        ], shows=shown(**button("BUTTON"))),
    ]),
    App("panel", "Panel", own_app("panel==1.9.6", PANEL_APP), "env/bin/panel serve app.py --address 127.0.0.1 --port {port}", [
        Journey("save", "/app", [], click("Save"), [text("Saved")], [
            Break("raises first", "app.py", "note.object =", "note.object = 1 / 0 or"),
            Break("raises after its message", "app.py", '"Saved"', '"Saved"; 1 / 0', is_server_only=True),
        ], shows=shown(**button("Save"))),
    ]),
    App("shiny", "Shiny", own_app("shiny==1.8.0", SHINY_APP), "env/bin/shiny run app.py --port {port}", [
        Journey("save", "/", [], click("Save"), [text("Saved")], [
            Break("raises first", "app.py", "ui.notification_show", "1 / 0 or ui.notification_show"),
            Break("raises after its message", "app.py", r'"Saved"\)', '"Saved"); 1 / 0', is_server_only=True),
        ], shows=clause("settled", quietMs=1000)),
    ]),
    App("create-t3-app", "Next.js, tRPC", t3, "web/node_modules/.bin/next dev web --turbo -H 127.0.0.1 -p {port}", [
        Journey("post, by its request", "/", [[by("fill", {"value": "Post {{unique}}"}, placeholder="Title")]], click("Submit"), [posted("post.create"), text("Your most recent post: Post {{unique}}")], [
            Break("procedure throws", ROUTER, r"posts\.push\(post\);", 'throw new Error("no table");'),
            Break("input does not fit", ROUTER, r"z\.string\(\)\.min\(1\)", "z.number()"),
            Break("the refetch throws", ROUTER, r"return posts\.at", 'if (posts.length > 1) throw new Error("no column"); return posts.at'),
        ], shows=text("Your most recent post"), limit_ms=15000),
        Journey("post", "/", [[by("fill", {"value": "Post {{unique}}"}, placeholder="Title")]], click("Submit"), [text("Your most recent post: Post {{unique}}")], [
            Break("not kept", ROUTER, r"posts\.push\(post\);", ""),
            Break("not invalidated", FORM, r"await utils\.post\.invalidate\(\);", ""),
        ], shows=text("Your most recent post"), limit_ms=15000),
    ]),
    App("sv-demo", "SvelteKit", sveltekit, "env -C web node_modules/.bin/vite --host 127.0.0.1 --port {port}", [
        Journey("count", "/", [], click("Increase the counter by one"), [text("1", scope=".counter strong:not(.hidden)")], [
            Break("wrong way", "web/src/routes/Counter.svelte", r"\+= 1", "-= 2"),
        ], shows=clause("settled", quietMs=1500)),
        Journey("go", "/", [], click("About", "link"), [route("/about"), text("About this app")], shows=clause("settled", quietMs=1500)),
        Journey("guess", "/sverdle", [GUESS], click("enter"), [posted("/enter"), shown(css=".row:nth-of-type(2).current")], [
            Break("always refused", GAME, r"if \(!game\.enter", "if (game.enter"),
            Break("action throws", GAME, r"if \(!game\.enter", "if (!game.entre"),
        ], shows=clause("settled", quietMs=1500)),
    ]),
]
