"""Bugs that only a Django server can see. Each view takes `bug`, which is false in its healthy twin."""

import contextlib
import logging
import os
import threading
import time
import uuid

import django
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.mail import send_mail
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection, models, transaction
from django.http import HttpResponse, JsonResponse
from django.urls import path
from page import PAGE

SQLITE = {"ENGINE": "django.db.backends.sqlite3", "NAME": "django.sqlite3"}
POSTGRES = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres", "HOST": "127.0.0.1"}
settings.configure(
    DEBUG=True,
    SECRET_KEY="corpus",
    ROOT_URLCONF=__name__,
    MIDDLEWARE=["reticle.inject.django.ReticleMiddleware"],
    DATABASES={"default": POSTGRES | {"PORT": os.environ["PG_PORT"]} if "PG_PORT" in os.environ else SQLITE},
    EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend",
)
django.setup()
log = logging.getLogger(__name__)


class Note(models.Model):
    id = models.AutoField(primary_key=True)
    text = models.CharField(max_length=80, unique=True)

    class Meta:
        app_label = "corpus"
        db_table = "note"


def add():
    return Note.objects.create(text=f"private-{uuid.uuid4()}")


def swallowed(bug):
    try:
        Note.objects.create(text=None if bug else str(uuid.uuid4()))
    except DatabaseError:
        log.exception("Could not save")


def swallowed_in_silence(bug):
    with contextlib.suppress(DatabaseError):
        Note.objects.create(text=None if bug else str(uuid.uuid4()))


def rolled_back(bug):
    with transaction.atomic():
        add()
        transaction.set_rollback(bug)


def savepoint_rolled_back(bug):
    with transaction.atomic(), contextlib.suppress(KeyError), transaction.atomic():
        add()
        if bug:
            raise KeyError


def aborted_transaction(bug):
    with transaction.atomic(), connection.cursor() as cursor:
        add()
        with contextlib.suppress(DatabaseError):
            cursor.execute("select 1 / 0" if bug else "select 1")


def updates_nothing(bug):
    Note.objects.filter(pk=-1 if bug else add().pk).update(text=str(uuid.uuid4()))


def inserts_twice(bug):
    Note.objects.bulk_create(Note(text=str(uuid.uuid4())) for _ in range(1 + bug))


def unsent_mail(bug):
    send_mail("Receipt", "Thanks", "shop@example.test", [] if bug else ["ada@example.test"])


def query_in_a_loop(bug):
    for number in range(12 if bug else 1):
        Note.objects.filter(pk=number).first()


def on_commit_fails(bug):
    with transaction.atomic():
        add()
        transaction.on_commit(lambda: 1 / (not bug), robust=True)


def thread_fails(bug):
    def work():
        time.sleep(0.2)
        Note.objects.create(text=str(uuid.uuid4().int // (not bug)))

    threading.Thread(target=work).start()


def logs_an_error(bug):
    (log.error if bug else log.info)("The payment provider said no")


def recovers_from_a_conflict(_bug):
    with transaction.atomic(), contextlib.suppress(DatabaseError):
        text = add().text
        with transaction.atomic():
            Note.objects.create(text=text)


def view(request, name, twin):
    if request.method == "GET":
        return HttpResponse(PAGE)
    globals()[name](twin == "bug")
    return JsonResponse({})


def make_table():
    if "note" not in connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.create_model(Note)
    connection.close()


maker = threading.Thread(target=make_table)  # An ASGI server imports this inside its event loop.
maker.start()
maker.join()
urlpatterns = [path("<name>/<twin>", view)]
wsgi, asgi = get_wsgi_application(), get_asgi_application()
