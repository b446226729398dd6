import gzip
import re
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.inject._http import Request, header
from reticle.inject._policy import PolicyAdditions
from reticle.inject._rewriting import Rewriter
from reticle.inject.wsgi import _Response

TAG = re.compile(rb'<script src="/__reticle/[^>]*></script>')


def rewrite(chunks, destination="document", headers=(("Content-Type", "text/html"),)):
    request = Request("GET", "http", "/", "", "", "127.0.0.1", {"host": "localhost", "sec-fetch-dest": destination})
    rewriter = Rewriter(request, 200, list(headers))
    body = b"".join(rewriter.feed(chunk) for chunk in chunks) + rewriter.feed(b"", is_last=True)
    assert rewriter.is_decided
    return body, rewriter.headers


@pytest.mark.parametrize(
    "page",
    [
        b"<!DOCTYPE html><HTML lang='a>b'><HEAD>|<script>1</script>",
        b"\xef\xbb\xbf<!doctype html>\r\n<head>\r\n<meta charset=utf-8>|<title>",
        b"<!-- <head> --><!doctype html>|<script>'<head>'</script>",
        b"<!doctype html>|<header>",
        b"\xef\xbb\xbf|<h1>No head</h1>",
        b"<html>|<body>",
    ],
)
def test_the_script_goes_after_the_doctype_and_before_any_other(page):
    whole = page.replace(b"|", b"")
    for chunks in ([whole], [bytes([each]) for each in whole]):
        assert TAG.sub(b"|", rewrite(chunks)[0]) == page


PIECES = [
    b"<!doctype html>",
    b"<html",
    b"<head>",
    b">",
    b"<!--",
    b"-->",
    b" a='",
    b"'",
    b'"',
    b"<meta charset=x>",
    b"\n",
    b"\xe9",
    b"<?",
    b"\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=12), st.booleans())
def test_any_body_in_any_chunks_gains_at_most_one_tag_and_a_true_length(chunks, zipped):
    page = b"".join(chunks)
    sent = [gzip.compress(page)] if zipped else chunks
    given = [
        ("Content-Type", "text/html"),
        ("Content-Length", str(sum(map(len, sent)))),
        *[("Content-Encoding", "gzip")] * zipped,
    ]
    body, headers = rewrite(sent, headers=given)
    assert header(headers, "content-length") in ("", str(len(body)))
    assert TAG.sub(b"", gzip.decompress(body) if header(headers, "content-encoding") else body, count=1) == page


def test_an_endless_comment_is_not_held_for_ever():
    request = Request("GET", "http", "/", "", "", "127.0.0.1", {"host": "localhost", "accept": "text/html"})
    assert Rewriter(request, 200, [("Content-Type", "text/html")]).feed(b"<!--" + b"x" * 70_000)


@pytest.mark.parametrize(("code", "strict"), [(b"/* a */\n'use strict'; x", True), (b"x = 1", False)])
def test_a_workers_mode_and_line_numbers_are_kept(code, strict):
    body, _ = rewrite([code], "worker", [("Content-Type", "text/javascript")])
    assert (body.startswith(b'"use strict"'), body.endswith(code), body.count(b"\n")) == (
        strict,
        True,
        code.count(b"\n"),
    )


@pytest.mark.parametrize(
    ("policy", "loosened", "nonce"),
    [
        ("default-src 'self'", None, None),
        ("img-src 'none'", None, None),
        ("script-src 'nonce-a' 'strict-dynamic'", None, "a"),
        ("script-src 'nonce-a'", "script-src 'nonce-a'; worker-src /r/worker.js", "a"),
        (
            "script-src 'unsafe-inline'; worker-src blob:",
            "script-src 'unsafe-inline' /r/bootstrap.js; worker-src blob: /r/worker.js",
            None,
        ),
        ("default-src 'self'; trusted-types 'none'", "default-src 'self'; trusted-types reticle", None),
    ],
)
def test_a_policy_gets_only_what_the_probe_needs(policy, loosened, nonce):
    loosening = PolicyAdditions("/r/")
    assert loosening.apply([("Content-Security-Policy", policy)]) == [("Content-Security-Policy", loosened or policy)]
    assert (loosening.nonce, bool(loosening.changes)) == (nonce, bool(loosened))


@pytest.mark.parametrize(
    ("padding", "meta", "given", "sent"),
    [
        (930, '<meta charset="utf-8">', "text/html", "text/html; charset=utf-8"),
        (900, '<meta http-equiv=content-type content="text/html; charset=gbk">', "text/html", "text/html; charset=gbk"),
        (930, '<meta charset="utf-8">', "text/html; charset=gbk", "text/html; charset=gbk"),
        (930, '<!-- <meta charset="gbk"> -->', "text/html", "text/html"),
        (10, '<meta charset="utf-8">', "text/html", "text/html"),
    ],
)
def test_a_charset_that_the_script_pushes_too_far_goes_into_the_header(padding, meta, given, sent):
    page = f"<!doctype html><head><title>{'x' * padding}</title>{meta}<body>café 日本".encode()
    for chunks in ([page], [page[:100], page[100:]]):
        body, headers = rewrite(chunks, headers=[("Content-Type", given)])
        assert (TAG.sub(b"", body), header(headers, "content-type")) == (page, sent)


def test_a_request_ends_though_its_server_never_closes_the_answer():
    exchange = Mock()
    response = _Response(exchange, print)
    assert not exchange.end.called
    del response
    assert exchange.end.called
