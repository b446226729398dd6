"""Full apps from PyPI, each copied into a project of its own with a little data. None calls another machine."""

import shutil
from dataclasses import dataclass, field

from tests.bench.outside.install import edit, installed, pip, run, uv

_MANAGE = """import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
execute_from_command_line(sys.argv)
"""
_SETTINGS = """from pathlib import Path
BASE_DIR = Path(__file__).parent
SECRET_KEY, DEBUG, ROOT_URLCONF, STATIC_URL, SITE_ID = "bench", True, "site_urls", "/static/", 1
MEDIA_ROOT, MEDIA_URL, USE_TZ, TIME_ZONE = BASE_DIR / "media", "/media/", True, "UTC"
INSTALLED_APPS = [f"django.contrib.{n}" for n in "admin auth contenttypes sessions messages staticfiles sites humanize".split()]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [f"django.template.context_processors.{n}" for n in "request i18n media static tz".split()]
PROCESSORS += ["django.contrib.auth.context_processors.auth", "django.contrib.messages.context_processors.messages"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": PROCESSORS}}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
EMAIL_BACKEND, DEFAULT_AUTO_FIELD = "django.core.mail.backends.console.EmailBackend", "django.db.models.AutoField"
"""
_URLS = """from django.conf import settings
from django.conf.urls.static import static
from django.contrib import admin
from django.urls import include, path
urlpatterns = [path("admin/", admin.site.urls), *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT)]
"""
_DEVELOPER = """from django.contrib.auth import get_user_model
ada = get_user_model().objects.create_superuser("ada", "ada@example.test", "known-only-to-ada")
"""


@dataclass
class RealProject:
    name: str
    packages: list[str]
    """The first is the app."""
    folder: str
    views: list[str]
    """The files whose functions count as views."""
    settings: str
    urls: str
    data: str
    is_held_out: bool = False
    is_django: bool = True
    files: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    outside_scripts: dict[str, str] = field(default_factory=dict)
    """By template, a pattern for a script from another machine, of which the app has a copy."""

    def _fetch(self, folder):
        pip(folder, *self.packages)
        shutil.copytree(folder / "lib" / self.folder, folder / "source")
        uv(folder, "pip", "uninstall", "-q", "--python", "env/bin/python", self.packages[0].partition("==")[0])

    def _make_django(self, root):
        site = {"site_settings.py": _SETTINGS + self.settings, "site_urls.py": _URLS + self.urls}
        for name, content in {"manage.py": _MANAGE, **(self.files or site)}.items():
            (root / name).write_text(content)
        for command in ("migrate -v0", *self.commands):
            run(root, ".venv/bin/python", "manage.py", *command.split())
        return f"{_MANAGE.rpartition('execute_from')[0]}import django\ndjango.setup()\n"

    def _make_other(self, root):
        for name, content in self.files.items():
            (root / name).write_text(content)
        return ""

    def make(self, root):
        """As its developer has it, before `reticle init`."""
        source = installed(f"project-{self.name}", self._fetch)
        shutil.copytree(source / "source", root / self.folder, ignore=shutil.ignore_patterns("__pycache__", "tests"))
        (root / ".venv").symlink_to(source / "env")
        for name, pattern in self.outside_scripts.items():
            edit(root / name, pattern, "")
        preamble = self._make_django(root) if self.is_django else self._make_other(root)
        run(root, ".venv/bin/python", "-c", preamble + self.data)
        return root


PROJECTS = [
    RealProject(
        "helpdesk", ["django-helpdesk==2.6.1", "django==5.2.*"], "helpdesk", ["helpdesk/views/*.py"],
        """INSTALLED_APPS += ["rest_framework", "helpdesk"]
HELPDESK_TEAMS_MODE_ENABLED, LOGIN_URL, LOGIN_REDIRECT_URL = False, "helpdesk:login", "helpdesk:home"
""",
        'urlpatterns += [path("", include("helpdesk.urls"))]\n',
        _DEVELOPER + """from helpdesk.models import FollowUp, KBCategory, KBItem, Queue, Ticket
for name in ("Printers", "Billing"):
    queue = Queue.objects.create(title=name, slug=name.lower(), allow_public_submission=True)
    for title in ("Nothing works", "A question"):
        ticket = Ticket.objects.create(queue=queue, title=f"{title} in {name}", description="Please help", submitter_email="bo@example.test")
        FollowUp.objects.create(ticket=ticket, title="Comment", comment="We are on it", user=ada, public=True)
category = KBCategory.objects.create(name="Paper", title="Paper", slug="paper", description="About paper", queue=queue)
KBItem.objects.create(category=category, title="Jams", question="Is it jammed?", answer="Open the tray")
""",
    ),
    RealProject(
        "wiki", ["wiki==0.13.0", "django==5.2.*"], "wiki", ["wiki/views/*.py", "wiki/plugins/*/views.py"],
        """INSTALLED_APPS += ["django_nyt", "mptt", "sekizai", "sorl.thumbnail", "wiki"]
INSTALLED_APPS += [f"wiki.plugins.{n}" for n in "attachments notifications images macros links help globalhistory editsection".split()]
PROCESSORS += ["sekizai.context_processors.sekizai"]
LOGIN_REDIRECT_URL = "/"
""",
        'urlpatterns += [path("notifications/", include("django_nyt.urls")), path("", include("wiki.urls"))]\n',
        _DEVELOPER + """from wiki.models import URLPath
home = URLPath.create_root(title="Home", content="# Welcome\\n\\nSee [tea](/tea/).")
for title in ("Tea", "Coffee"):
    URLPath.create_urlpath(home, title.lower(), title=title, content=f"# {title}\\n\\nIt is hot.")
""",
    ),
    RealProject(
        "oscar", ["django-oscar==4.2.1", "django==5.2.*", "sorl-thumbnail", "pycountry"], "oscar", ["oscar/apps/**/*views.py", "oscar/views/*.py"],
        """import oscar
from oscar.defaults import *
INSTALLED_APPS = list(dict.fromkeys([*INSTALLED_APPS, *oscar.INSTALLED_APPS, "sorl.thumbnail"]))
MIDDLEWARE += ["oscar.apps.basket.middleware.BasketMiddleware", "django.contrib.flatpages.middleware.FlatpageFallbackMiddleware"]
PROCESSORS += ["oscar.apps.search.context_processors.search_form", "oscar.apps.checkout.context_processors.checkout"]
PROCESSORS += ["oscar.apps.communication.notifications.context_processors.notifications", "oscar.core.context_processors.metadata"]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend", "django.contrib.auth.backends.ModelBackend"]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
""",
        """from django.apps import apps
urlpatterns += [path("i18n/", include("django.conf.urls.i18n")), path("", include(apps.get_app_config("oscar").urls[0]))]
""",
        _DEVELOPER + """from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.test.factories import create_order, create_product
books = create_from_breadcrumbs("Books")
for title in ("Tea", "Coffee", "Rain"):
    create_product(title=title, product_class="Book", price=9, num_in_stock=20).categories.add(books)
create_order(user=ada)
""",
        commands=["oscar_populate_countries"],
        outside_scripts={"oscar/templates/oscar/base.html": r'<script src="https://ajax[^>]*></script>'},
    ),
    RealProject(
        "pretalx", ["pretalx==2025.2.2", "faker", "freezegun"], "pretalx", ["pretalx/*/views/*.py"], "", "",
        """from django.core.management import call_command
from pretalx.event.utils import create_organiser_with_team
from pretalx.person.models import User
ada = User.objects.create_user(email="ada@example.test", password="known-only-to-ada", name="Ada", is_administrator=True)
call_command("create_test_event", stage="cfp")
""",
        files={"site_settings.py": """import os
from pathlib import Path
os.environ.setdefault("PRETALX_DATA_DIR", str(Path(__file__).parent / "data"))
os.environ.setdefault("PRETALX_DEBUG", "True")
from pretalx.settings import *
"""},
    ),
    RealProject(
        "ihatemoney", ["ihatemoney==7.2.1"], "ihatemoney", ["ihatemoney/web.py", "ihatemoney/api/*.py"], "", "",
        """from wsgi import app
from ihatemoney.models import Project
with app.app_context():
    Project.create_demo_project()
""",
        is_django=False,
        files={"wsgi.py": """from pathlib import Path
from ihatemoney.currency_convertor import CurrencyConverter
from ihatemoney.run import create_app
CurrencyConverter.get_rates = lambda self: {"USD": 1, "EUR": 0.8, "no_currency": 1, "XXX": 1}
class Settings:
    SQLALCHEMY_DATABASE_URI = f"sqlite:///{Path(__file__).parent / 'money.db'}"
    SECRET_KEY, SESSION_COOKIE_SECURE = "bench", False
app = create_app(Settings)
"""},
    ),
    RealProject(
        "machina", ["django-machina==1.3.1", "django==5.2.*"], "machina", ["machina/apps/**/views.py"],
        """from machina import MACHINA_MAIN_STATIC_DIR, MACHINA_MAIN_TEMPLATE_DIR
INSTALLED_APPS += ["mptt", "haystack", "widget_tweaks", "machina"]
INSTALLED_APPS += [f"machina.apps.forum{n}" for n in ["", *"_conversation _conversation.forum_attachments _conversation.forum_polls _feeds _moderation _search _tracking _member _permission".split()]]
MIDDLEWARE += ["machina.apps.forum_permission.middleware.ForumPermissionMiddleware"]
PROCESSORS += ["machina.core.context_processors.metadata"]
TEMPLATES[0]["DIRS"], STATICFILES_DIRS, LOGIN_URL = [MACHINA_MAIN_TEMPLATE_DIR], [MACHINA_MAIN_STATIC_DIR], "/admin/login/"
CACHES = {name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": name} for name in ("default", "machina_attachments")}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
""",
        'urlpatterns += [path("", include("machina.urls"))]\n',
        _DEVELOPER + """from django.apps import apps
Forum, Topic, Post = (apps.get_model(name) for name in ("forum.Forum", "forum_conversation.Topic", "forum_conversation.Post"))
for name in ("Tea", "Coffee"):
    forum = Forum.objects.create(name=name, type=Forum.FORUM_POST)
    topic = Topic.objects.create(forum=forum, poster=ada, subject=f"On {name}", type=0, status=0)
    Post.objects.create(topic=topic, poster=ada, subject=topic.subject, content="It is hot.")
""",
        is_held_out=True,
    ),
    RealProject(
        "ledger", ["django-ledger==0.8.5", "django==5.2.*"], "django_ledger", ["django_ledger/views/*.py"],
        """INSTALLED_APPS += ["django_ledger"]
PROCESSORS += ["django_ledger.context.django_ledger_context"]
LOGIN_URL = "/auth/login/"
""",
        'urlpatterns += [path("", include("django_ledger.urls", namespace="django_ledger"))]\n',
        _DEVELOPER + """from datetime import timedelta
from django.utils.timezone import now
from django_ledger.models import EntityModel
entity = EntityModel.create_entity(name="Tea house", use_accrual_method=True, admin=ada, fy_start_month=1)
entity.populate_random_data(start_date=now() - timedelta(days=60), days_forward=50, tx_quantity=3)
""",
        is_held_out=True,
    ),
]  # fmt: skip
