"""Responses that are hard to inject into, from each kind of server."""

import gzip

import django
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import re_path

from reticle.inject import asgi, wsgi

PAGE = (
    b"<!doctype html><html><head><title>T</title></head><body><button onclick=this.append(1)>Go</button></body></html>"
)
HTML = {"Content-Type": "text/html"}
POLICY = "Content-Security-Policy"
# Status, headers and chunks.
RESPONSES = {
    "page": (200, HTML | {"Content-Length": str(len(PAGE)), "ETag": '"1"'}, [PAGE]),
    "split": (200, HTML, [PAGE[at : at + 5] for at in range(0, len(PAGE), 5)]),
    "gzip": (
        200,
        HTML | {"Content-Encoding": "gzip", "Content-Length": str(len(gzip.compress(PAGE)))},
        [gzip.compress(PAGE)],
    ),
    "latin": (200, {"Content-Type": "text/html; charset=latin-1"}, [PAGE.replace(b"Go", b"G\xe9")]),
    "error": (500, HTML, [PAGE]),
    "nonce": (200, HTML | {POLICY: "default-src 'none'; script-src 'nonce-abc' 'strict-dynamic'"}, [PAGE]),
    "closed": (
        200,
        HTML | {POLICY: "default-src 'none'; require-trusted-types-for 'script'; trusted-types app"},
        [PAGE],
    ),
    "meta": (
        200,
        HTML,
        [PAGE.replace(b"<title>", b"<meta http-equiv=Content-Security-Policy content=\"default-src 'none'\"><title>")],
    ),
    "self": (200, HTML | {POLICY: "default-src 'self'"}, [PAGE]),
    "brotli": (200, HTML | {"Content-Encoding": "br"}, [b"\x1b\x03"]),
    "binary": (200, HTML, [b"PK\x03\x04" + PAGE]),
    "download": (200, HTML | {"Content-Disposition": "attachment"}, [PAGE]),
    "partial": (206, HTML | {"Content-Range": f"bytes 0-{len(PAGE) - 1}/999"}, [PAGE]),
    "events": (200, {"Content-Type": "text/event-stream"}, [b"data: <head>\n\n"] * 2),
    "empty": (204, HTML, []),
}


def bare_wsgi(environ, start_response):
    status, headers, chunks = RESPONSES.get(environ["PATH_INFO"].rpartition("/")[2], RESPONSES["empty"])
    start_response(f"{status} Any", list(headers.items()))
    return chunks


async def bare_asgi(scope, _receive, send):
    status, headers, chunks = RESPONSES.get(scope["path"].rpartition("/")[2], RESPONSES["empty"])
    await send(
        {
            "type": "http.response.start",
            "status": status,
            "headers": [(k.encode(), v.encode()) for k, v in headers.items()],
        }
    )
    for chunk in chunks:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body"})


def view(_request, name):
    status, headers, chunks = RESPONSES.get(name, RESPONSES["empty"])
    return (StreamingHttpResponse if chunks[1:] else HttpResponse)(chunks, status=status, headers=headers)


urlpatterns = [re_path(r"(\w*)$", view)]
settings.configure(
    DEBUG=True, ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], MIDDLEWARE=["reticle.inject.django.ReticleMiddleware"] * 2
)
django.setup()
# Each is installed twice, which must do no harm.
on_wsgi = wsgi.ReticleMiddleware(wsgi.ReticleMiddleware(bare_wsgi))
on_asgi = asgi.ReticleMiddleware(asgi.ReticleMiddleware(bare_asgi))
django_wsgi, django_asgi = get_wsgi_application(), get_asgi_application()
