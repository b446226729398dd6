"""A Django app. A POST to `/<queue>/<what>` leaves that work to the queue."""

import time
import uuid
from pathlib import Path

import django
import on_celery
import on_dramatiq
import on_huey
import on_rq
import work
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import path
from page import PAGE

django.setup()
import on_tasks  # noqa: E402

QUEUES = {"celery": on_celery, "rq": on_rq, "huey": on_huey, "dramatiq": on_dramatiq, "tasks": on_tasks}


def order(request, queue, what):
    if request.method == "GET":
        return HttpResponse(PAGE)
    if what == "edited":
        Path(work.__file__).touch()
        time.sleep(20)
    elif queue in QUEUES:
        QUEUES[queue].send(what, uuid.uuid4().hex)
    return JsonResponse({})


urlpatterns = [path("<queue>/<what>", order)]
wsgi = get_wsgi_application()
