"""What a scout reads from a page's HTML, and what it sends."""

import asyncio

import pytest
from aiohttp import web

from reticle.host.crawl.scouting.loading import Loader
from reticle.host.crawl.scouting.markup import HtmlPage, Upload
from reticle.host.crawl.walker import OutOfReach

URL = "http://localhost:8000/notes/1?tab=2"


def page(html):
    return HtmlPage(URL, html.encode())


def sent(html, button="Save", **entered):
    opened = page(html)
    by_name = {each.name or each.attrs.get("name", ""): each.ref for each in opened.survey.offers}
    for name, value in entered.items():
        opened.enter(by_name[name], value)
    return opened.submission(by_name[button])


@pytest.mark.parametrize(
    ("fields", "entered", "entries"),
    [
        ('<input type="hidden" name="csrf" value="x"><input name="a" value="1">', {}, [("csrf", "x"), ("a", "1")]),
        ('<input name="a" value="1">', {"a": "Zoë"}, [("a", "Zoë")]),
        ('<input name="a" disabled><input name="b" value="2" readonly><input value="3">', {}, [("b", "2")]),
        ('<input type="checkbox" name="a"><input type="checkbox" name="b" value="2" checked>', {}, [("b", "2")]),
        ('<input type="checkbox" name="a"><input type="checkbox" name="b" checked>', {"a": True, "b": False}, [("a", "on")]),
        ('<input type="radio" name="r" value="1" checked title="x"><input type="radio" name="r" value="2" title="y">', {"y": True}, [("r", "2")]),
        ('<select name="s"><option value="">None<option value="7">Tea</select>', {}, [("s", "")]),
        ('<select name="s"><option value="">None<option value="7">Tea</select>', {"s": "Tea"}, [("s", "7")]),
        ('<select name="s" multiple><option>A<option selected>B<option>C</select>', {}, [("s", "B")]),
        ('<select name="s" multiple><option>A<option>B</select>', {"s": ["A", "B"]}, [("s", "A"), ("s", "B")]),
        ('<textarea name="t">\nOne &amp; two</textarea>', {}, [("t", "One & two")]),
        ('<input type="file" name="f">', {"f": Upload("a.txt", b"a")}, [("f", Upload("a.txt", b"a"))]),
        ('<button name="other" value="1">Other</button><template><input name="later"></template>', {}, []),
    ],
)  # fmt: skip
def test_a_form_sends_what_a_browser_would(fields, entered, entries):
    assert sent(f"<FORM METHOD=Post>{fields}<button>Save</button></FORM>", **entered).entries == entries


@pytest.mark.parametrize(
    ("html", "method", "url", "entries"),
    [
        ('<form><button name="do" value="1">Save</button></form>', "GET", URL, [("do", "1")]),
        ('<form action="edit" method="post"><input type="submit" value="Save"></form>', "POST", "http://localhost:8000/notes/edit", []),
        ('<form id="f" action="/a"></form><input form="f" name="q"><button form="f" formaction="/b" formmethod="post">Save</button>', "POST", "http://localhost:8000/b", [("q", "")]),
    ],
)  # fmt: skip
def test_where_a_form_goes(html, method, url, entries):
    submission = sent(html)
    assert (submission.method, submission.url, submission.entries) == (method, url, entries)


def test_a_form_that_only_a_script_sends_can_be_sent():
    html = '<form method="post"><input name="a" value="1"><button type="button">Go</button></form>'
    assert sent(html, button="").entries == [("a", "1")]


@pytest.mark.parametrize(("form", "value", "missing"), [("", "", ["a"]), ("", "1", []), ("novalidate", "", [])])
def test_what_a_browser_would_not_send(form, value, missing):
    assert sent(f'<form {form}><input name="a" required><button>Save</button></form>', a=value).missing == missing


def test_a_refusal_names_the_field_beside_it():
    form = '<form><p>Enter your details</p><div><input name="a">{}</div><div><input name="b"></div></form>'
    refused = page(form.format("<ul><li>This field is required.</li></ul>"))
    assert refused.refusals(page(form.format(""))) == [("a", "This field is required.")]
    assert refused.refusals(refused) == []


def test_only_links_that_open_a_page_are_offered():
    links = (
        '<a href="/a">A</a><a href="#top">B</a><a href="javascript:go()">C</a><a href="/d" data-method="delete">D</a>'
    )
    assert [each.name for each in page(links).survey.offers] == ["A"]


async def _serving(test):
    asked = []

    async def answer(request):
        asked.append((request.host, request.method, request.path, dict(request.cookies), dict(await request.post())))
        to = request.query.get("to")
        response = web.Response(
            status=302 if to else 200, headers={"Location": to} if to else {}, content_type="text/html"
        )
        response.set_cookie("id", "7", expires="Thu, 01 Jan 2015 00:00:00 GMT", max_age=60)
        response.del_cookie("old")
        return response

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        await test(runner.addresses[0][1], asked)
    finally:
        await runner.cleanup()


def test_cookies_follow_a_redirect_whatever_the_stages_clock():
    async def test(port, asked):
        loader = Loader({(origin := f"http://127.0.0.1:{port}"): None}, {"old": "1"})
        html = f'<form method="post" action="{origin}/a?to=/b"><input name="x" value="é"><button>Save</button></form>'
        loaded = await loader.submit(sent(html), origin)
        assert [each.status for each in loaded.hops] == [302, 200]
        assert [each[1:] for each in asked] == [
            ("POST", "/a", {"old": "1"}, {"x": "é"}),
            ("GET", "/b", {"id": "7"}, {}),
        ]

    asyncio.run(_serving(test))


def test_nothing_is_sent_to_another_origin():
    async def test(port, asked):
        loader = Loader({(origin := f"http://127.0.0.1:{port}"): None})
        for url in (f"{origin}/a?to=http://localhost:{port}/b", f"http://localhost:{port}/b"):
            with pytest.raises(OutOfReach, match="out of the app"):
                await loader.load(url, origin)
        assert [each[2] for each in asked] == ["/a"]

    asyncio.run(_serving(test))
