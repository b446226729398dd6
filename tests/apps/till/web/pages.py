"""A Django app with a module beside its project's folder, and pages that have no line of their own to run."""

from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.urls import path
from django.views.generic import RedirectView
from tax import with_tax

HEAD = '<!doctype html><link rel="icon" href="data:,"><title>Till</title>'


def home(request):
    links = {"Buy": "/buy/", "Takings": "/takings/", "Office": "/takings/?staff", "Terms": "/terms/"}
    return HttpResponse(HEAD + " ".join(f'<a href="{url}">{name}</a>' for name, url in links.items()))


def price(request):
    return HttpResponse(f"{HEAD}<p>It costs {with_tax(100)}</p>")


def terms(request):
    return HttpResponse(HEAD + Path("terms.md").read_text())


def takings(request):
    if "staff" not in request.GET:
        raise PermissionDenied
    return HttpResponse(f"{HEAD}<p>Nothing taken</p>")


class Buy(RedirectView):
    url = "/price/"


class Help(RedirectView):
    url = "/"


urlpatterns = [
    path("", home),
    path("buy/", Buy.as_view()),
    path("price/", price),
    path("takings/", takings),
    path("terms/", terms),
    path("help/", Help.as_view()),
]
