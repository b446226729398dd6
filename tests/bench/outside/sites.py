"""Whole projects with data and journeys: the example shop, and two apps that we did not write."""

import shutil
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from tests.bench.outside.catalog import by, flask_example, posted
from tests.bench.outside.install import installed, pip, run
from tests.support.agent import all_of, cli, click, db, fill, text
from tests.support.journeys import Journey, link, route
from tests.support.servers import ROOT
from tests.support.shop import PASSWORD, Shop

# django-todo is a reusable app, and these files are the site around it that its manual asks for.
TODO_SITE = {
    "manage.py": """import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
execute_from_command_line(sys.argv)
""",
    "site_settings.py": """from pathlib import Path
BASE_DIR = Path(__file__).parent
SECRET_KEY, DEBUG, ROOT_URLCONF, STATIC_URL, SITE_ID = "bench", True, "site_urls", "/static/", 1
INSTALLED_APPS = [f"django.contrib.{n}" for n in "admin auth contenttypes sessions messages staticfiles sites".split()]
INSTALLED_APPS += ["dal", "dal_select2", "todo"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware", "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth", "django.contrib.messages.context_processors.messages"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [BASE_DIR / "site_templates"], "APP_DIRS": True, "OPTIONS": {"context_processors": PROCESSORS}}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
EMAIL_BACKEND, LOGIN_REDIRECT_URL = "django.core.mail.backends.console.EmailBackend", "/"
TODO_DEFAULT_LIST_SLUG, TODO_DEFAULT_ASSIGNEE, TODO_PUBLIC_SUBMIT_REDIRECT = "garden", "bob", "/"
""",
    "site_urls.py": """from django.contrib.auth.views import LoginView
from django.urls import include, path
urlpatterns = [path("accounts/login/", LoginView.as_view(template_name="login.html")), path("", include("todo.urls"))]
""",
    "site_templates/base.html": """<!doctype html><link rel="icon" href="data:,"><title>{% block title %}{% endblock %}</title>
<script src="/static/admin/js/vendor/jquery/jquery.min.js"></script>{% block extrahead %}{% endblock %}
<form action="/search/"><input name="q" aria-label="Search"> <button>Find</button></form>
{% for message in messages %}<p role="status">{{ message }}</p>{% endfor %}
{% block content %}{% endblock %}{% block extra_js %}{% endblock %}
""",
    "site_templates/login.html": """{% extends "base.html" %}
{% block content %}<form method="post">{% csrf_token %}{{ form }}<button>Log in</button></form>{% endblock %}
""",
}
TODO_DATA = f"""from django.contrib.auth.models import Group, User
from todo.models import Comment, Task, TaskList
home, work = (Group.objects.create(name=name) for name in ("Home", "Work"))
ada, bob = (User.objects.create_user(n, n + "@example.test", "{PASSWORD}", first_name=n.title(), is_staff=True) for n in ("ada", "bob"))
home.user_set.add(ada, bob); work.user_set.add(bob)
for name, group in (("Garden", home), ("Kitchen", home), ("Office", work)):
    tasks = TaskList.objects.create(name=name, slug=name.lower(), group=group)
    for n, verb in enumerate(("Clean", "Paint", "Measure")):
        task = Task.objects.create(title=f"{{verb}} the {{name.lower()}}", task_list=tasks, created_by=bob, completed=n == 2, priority=n, created_date="2025-03-04", due_date="2025-04-05", note="Soon" * n)
        task.assigned_to.add((ada, bob, ada)[n])
Comment.objects.create(author=bob, task_id=1, body="Bring a rake", date="2025-03-05T10:00:00Z")
"""


def _copy(source, package, root):
    shutil.copytree(
        source / package, root / package.rpartition("/")[2], ignore=shutil.ignore_patterns("__pycache__", "tests")
    )
    (root / "env").symlink_to(source / "env")


def todo(root, postgres=None):
    _copy(
        installed("django-todo", lambda folder: pip(folder, "django-todo==2.7.0", "django==5.2.*", "psycopg[binary]")),
        "lib/todo",
        root,
    )
    files = dict(TODO_SITE)
    if postgres:
        files["site_settings.py"] += (
            f'DATABASES = {{"default": {postgres | {"ENGINE": "django.db.backends.postgresql"}}}}\n'
        )
    for name, content in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content)
    run(root, "env/bin/python", "manage.py", "migrate", "-v0", "--skip-checks")
    run(root, "env/bin/python", "manage.py", "shell", "-v0", "-c", TODO_DATA)


def flaskr(root):
    _copy(installed("flaskr", flask_example("tutorial")), "flaskr", root)
    run(root, "env/bin/python", "-m", "flask", "--app", "flaskr", "init-db")
    hashing = f"from werkzeug.security import generate_password_hash as h; print(h('{PASSWORD}'))"
    hashed = subprocess.check_output([root / "env/bin/python", "-c", hashing], text=True).strip()
    with closing(sqlite3.connect(root / "instance/flaskr.sqlite")) as database, database:
        database.executemany("insert into user (username, password) values (?, ?)", [("ada", hashed), ("bob", hashed)])
        posts = [(1, "Tea", "Green", "2025-03-04 10:00:00"), (2, "Rain", "Again", "2025-03-05 10:00:00")]
        database.executemany("insert into post (author_id, title, body, created) values (?, ?, ?, ?)", posts)


def shop(root):
    Shop(root)
    (root / "env").symlink_to(ROOT / ".venv")


@dataclass
class Site:
    name: str
    make: Callable
    journeys: dict[str, Journey]
    code: str
    """The folder of the app's own code."""
    database: str

    def set_up(self, root, **options):
        """As a user would, up to `reticle init`."""
        (root / ".reticle").mkdir(parents=True)
        self.make(root, **options)
        assert "[app]" in cli(root, "init", "--no-start").stdout
        return root


ADA = [fill("Username", "ada"), fill("Password", PASSWORD)]
LOGGED_IN = ("log-in",)
EMAIL = fill("Email", "cy@example.test")
TWO_LINES = [click("Add Mug"), click("Add Kettle"), link("Cart")]


def nth(number, name, role="button"):
    return {"target": {"role": role, "name": name, "scope": f"li:nth-child({number})"}, "action": "click", "args": {}}


def mail(to):
    return {"kind": "mail", "to": to}


# fmt: off
SITES = [
    Site("shop", shop, {
        "add-to-cart": Journey("/", [(click("Add Kettle"), all_of(text("1 in your cart"), db("insert", "shop_cartline")))]),
        "search": Journey("/", [[fill("Search", "mug")], (click("Find"), all_of(text("Add Mug"), text("Kettle", absent=True)))]),
        "subscribe": Journey("/", [[fill("Newsletter address", "cy@example.test")], (click("Subscribe"), all_of(text("Subscribed"), posted("/subscribe/")))]),
        "review": Journey("/products/3/", [(click("Check stock"), text("In stock")), [fill("Your review", "Sturdy")], (click("Post review"), all_of(text("Thanks for your review"), text("Sturdy"), db("insert", "shop_review", count=1)))]),
        "quantity": Journey("/", [[click("Add Mug"), link("Cart"), fill("Quantity", "3")], (click("Update"), all_of(text("Quantity changed"), text("Total: €18")))]),
        "remove": Journey("/", [TWO_LINES, (nth(1, "Remove"), all_of(text("Line removed"), text("Mug", absent=True)))]),
        "check-out": Journey("/", [[*TWO_LINES, EMAIL], (click("Check out"), all_of(text("Thank you"), db("insert", "shop_order")))]),
        "contact": Journey("/contact/", [[fill("Message", "Hello")], (click("Send"), all_of(text("Message sent"), mail("help@example.test")))]),
        "sign-up": Journey("/", [[link("Sign up"), EMAIL, fill("Password", PASSWORD)], (click("Create account"), all_of(text("Check your mail"), mail("cy@example.test")))]),
        "log-in": Journey("/login/", [[fill("Username", "admin"), fill("Password", PASSWORD)], (click("Log in"), all_of(route("/team/"), text("Signed in as admin")))]),
        "invite": Journey("/team/", [[fill("Teammate's email", "di@example.test")], (click("Invite"), all_of(text("Invitation sent"), text("di@example.test")))], needs=LOGGED_IN),
    }, "shop", "db.sqlite3"),
    Site("flaskr", flaskr, {
        "register": Journey("/", [[link("Register"), fill("Username", "cy"), fill("Password", PASSWORD)], (click("Register"), route("/auth/login"))]),
        "name-taken": Journey("/auth/register", [ADA, (click("Register"), text("already registered"))]),
        "wrong-password": Journey("/auth/login", [[fill("Username", "ada"), fill("Password", "Pw-{{unique}}")], (click("Log In"), text("Incorrect password"))]),
        "log-in": Journey("/auth/login", [ADA, (click("Log In"), all_of(route("/"), text("Log Out")))]),
        "write": Journey("/", [[link("New"), fill("Title", "Snow"), fill("Body", "Deep")], (click("Save"), all_of(route("/"), text("Snow")))], needs=LOGGED_IN),
        "edit": Journey("/", [[link("Edit"), fill("Title", "Coffee")], (click("Save"), all_of(route("/"), text("Coffee")))], needs=LOGGED_IN),
        "delete": Journey("/", [[link("Edit")], (click("Delete", dialog="accept"), all_of(route("/"), text("Tea", absent=True)))], needs=LOGGED_IN),
        "log-out": Journey("/", [(link("Log Out"), text("Log In"))], needs=LOGGED_IN),
    }, "flaskr", "instance/flaskr.sqlite"),
    Site("django-todo", todo, {
        "log-in": Journey("/accounts/login/", [ADA, (click("Log in"), all_of(route("/"), text("Garden")))]),
        "add-list": Journey("/add_list/", [[fill("List Name", "Shed")], (click("Submit"), all_of(text("A new list has been added"), db("insert", "todo_tasklist")))], needs=LOGGED_IN),
        "add-task": Journey("/1/garden/", [[by("fill", {"value": "Sow beans"}, css="#id_title"), fill("Description", "Two rows"), by("select", {"value": "2"}, label="Assigned To")], (click("Submit"), all_of(text("has been added"), text("Sow beans"), db("insert", "todo_task")))], needs=LOGGED_IN),
        "edit-task": Journey("/task/1/", [[by("fill", {"value": "Weed"}, css="#id_title")], (click("Submit"), all_of(text("has been edited"), route("/1/garden/")))], needs=LOGGED_IN),
        "comment": Journey("/task/1/", [[by("fill", {"value": "Found one"}, css="[name=comment-body]")], (click("Add Comment"), all_of(text("Comment posted"), text("Found one")))], needs=LOGGED_IN),
        "mark-done": Journey("/task/2/", [(click("Mark Done"), text("Task status changed")), (link("View completed tasks"), text("Paint the garden"))], needs=LOGGED_IN),
        "delete-task": Journey("/task/2/", [(click("Delete", dialog="accept"), text("has been deleted"))], needs=LOGGED_IN),
        "delete-list": Journey("/2/kitchen/", [[link("Delete this list")], (click("Do it! →"), text("Kitchen is gone"))], needs=LOGGED_IN),
        "search": Journey("/", [[fill("Search", "paint")], (click("Find"), all_of(text("search results"), text("Paint the garden")))], needs=LOGGED_IN),
    }, "todo", "db.sqlite3"),
]
# fmt: on
