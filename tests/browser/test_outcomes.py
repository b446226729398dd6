"""The ways in which real stacks report a failure, from the click to the verdict."""

import json
from urllib.parse import urlencode

import pytest

from tests.support.agent import clause, click, net, text
from tests.support.corpus import write_page
from tests.support.scripted import gist

SAVE, SAVED, YES = click("Save"), text("Saved"), ("yes",)
SUSPECT, FAILED = (("unknown", "failure-in-ok-response"), ("no", "failure-in-ok-response"))


def page(code, setup=""):
    return f"<button id=go>Save</button><script>{setup}; go.onclick = async () => {{ {code} }}</script>"


def streaming(*pieces, **options):
    return f"fetch('/stream?{urlencode({'pieces': json.dumps(pieces), **options})}', {{method: 'POST'}})"


def warnings(verdict):
    return [each["kind"] for each in verdict.get("warnings", ())]


def answering(body, **options):
    return f"await save({json.dumps({'body': json.dumps(body), **options})})"


def accepted(state):
    report = json.dumps({"body": json.dumps({"state": state})})
    return f"{answering({'jobId': 'j7'}, status=202)}; await (await fetch(api('job-j7', {report}))).json()"


def retried(status):
    attempt = "await fetch('/api/save?failFirst=' + key + '&failWith=401&status=%d', {method: 'POST', body: JSON.stringify({n: 1, ts: Date.now()})})"
    return f"const key = Math.random(); {attempt % status}; await fetch(api('refresh'), {{method: 'POST'}}); {attempt % status}"


ANSWERS = {
    "an error": (answering({"error": "Out of stock"}), SUSPECT),
    "no error": (answering({"error": None}), YES),
    "a row's own status": (answering({"id": 7, "status": "error"}), YES),
    "long, failed": (answering({"ok": False}, pad=70_000), FAILED),
    "long, fine": (answering({"ok": True}, pad=70_000), YES),
    "accepted, done": (accepted("done"), YES),
    "accepted, running": (accepted("running"), ("unknown", "write-pending")),
    "refused, made good": (retried(200), YES),
    "made good at once": ("const failFirst = Math.random(); await save({failFirst}); await save({failFirst})", YES),
    "refused twice": (retried(401), ("unknown", "write-refused")),
}


@pytest.mark.parametrize(("code", "answer"), ANSWERS.values(), ids=ANSWERS)
def test_a_page_that_says_saved_whatever_came_back(agent, show, code, answer):
    show(page(f"{code}; say('Saved')"))
    assert gist(agent.prove(SAVE, SAVED)) == answer


READINGS = {
    "never": "",
    "whole": "await r.text()",
    "reader": "const reader = r.body.getReader(); while (!(await reader.read()).done);",
    "pipe": "await r.body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream())",
    "loop": "for await (const _ of r.body);",
}


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize(("last", "answer"), [("error", SUSPECT), ("done", YES)])
def test_the_last_event_of_a_writes_stream(agent, show, reading, last, answer):
    call = streaming("data: a\n\n", "event: ", f"{last}\ndata: x\n\n", pause=100)
    show(page(f"const r = await {call}; say('Saved'); {READINGS[reading]}"))
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize("pause", [0, 200])
@pytest.mark.parametrize(("last", "answer"), [('{"error":"full"}', SUSPECT), ('{"id":7}', YES)])
def test_lines_of_json_that_the_app_reads_and_then_aborts(agent, show, pause, last, answer):
    call = streaming('{"n":1}\n', '{"n":2}\n', f"{last}\n", "", pause=pause, type="application/json")
    code = f"""const stop = new AbortController(), r = await {call.replace("{method", "{signal: stop.signal, method")};
        let all = ''; const reader = r.body.pipeThrough(new TextDecoderStream()).getReader();
        while (all.split('\\n').length < 4) all += (await reader.read()).value; stop.abort()"""
    show(page(code))
    assert gist(agent.prove(SAVE, net("/stream"))) == answer


@pytest.mark.parametrize(("status", "answer"), [(9, FAILED), (0, YES)])
def test_a_grpc_trailer(agent, show, status, answer):
    show(
        page(
            f"await {streaming(f'grpc-status: {status}' + chr(13) + chr(10), type='application/grpc-web+proto')}; say('Saved')"
        )
    )
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize("send", ["save({to})", "xhr(api('save', {to}))"])
@pytest.mark.parametrize(
    ("to", "answer"), [("/accounts/login/?next=/", ("unknown", "wrong-answer")), ("/landing", YES)]
)
def test_a_redirect_to_the_login_page(agent, show, send, to, answer):
    show(page(f"const to = '{to}'; await {send}; say('Saved')"))
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize(
    ("until", "answer"), [(SAVED, ("unknown", "wrong-answer")), (clause("route", pathname="/accounts/login/"), YES)]
)
def test_a_form_that_lands_on_the_login_page(either, root, until, answer):
    agent, url = either
    agent.open(
        url + write_page(root, '<form method=post action="/api/save?to=/accounts/login/"><button>Save</button></form>')
    )
    assert gist(agent.prove(SAVE, until)) == answer


@pytest.mark.parametrize(("kind", "answer"), [("error", ("unknown", "failure-on-socket")), ("saved", YES)])
def test_a_reply_on_a_socket(agent, show, kind, answer):
    setup = "const socket = new WebSocket(`ws://${location.host}/echo`); go.disabled = true; socket.onopen = () => go.disabled = false"
    show(page(f"socket.send(JSON.stringify({{type: '{kind}'}})); say('Saved')", setup))
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize("loop", ["setInterval(flush, 700)", "(function lap() { flush(); setTimeout(lap, 700) })()"])
@pytest.mark.parametrize(("status", "answer"), [(500, ("unknown", "ambient-write-failed")), (200, YES)])
def test_a_write_that_is_left_to_a_standing_timer(agent, show, loop, status, answer):
    show(
        page(
            "queue.push(1); say('Saved')",
            f"const queue = [], flush = () => queue.pop() && save({{status: {status}}}); {loop}",
        )
    )
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize(
    "load",
    [
        "await import(url).catch(() => {})",
        "document.head.append(Object.assign(document.createElement('script'), {src: url}))",
    ],
)
@pytest.mark.parametrize(("url", "answer"), [("/chunk.js", ("unknown", "read-refused")), ("/page.js?again", YES)])
def test_code_that_did_not_load(agent, show, load, url, answer):
    show(page(f"const url = '{url}'; {load}; say('Saved')"))
    assert gist(agent.prove(SAVE, SAVED)) == answer


@pytest.mark.parametrize(("form", "reason"), [("", "already_true"), ("action=/landing", "proved")])
def test_a_submit_that_only_reloads(agent, show, form, reason):
    show(f"<h1>Saved</h1><form {form}><input name=q><button>Save</button></form>")
    assert agent.prove(SAVE, SAVED)["verifiedReason"] == reason


REQUIRED = '<ul class="errorlist"><li>This field is required.</li></ul>'


@pytest.mark.parametrize(
    ("back", "until", "verified", "words"),
    [
        (None, net("/form", method="POST"), "yes", ""),
        ("", net("/form", method="POST"), "unknown", "page again"),
        ("", net("/form", method="POST", status=200), "yes", ""),
        (REQUIRED, net("/form", method="POST", status=200), "unknown", "This field is required."),
        (REQUIRED, SAVED, "no", '"This field is required." for the field Title'),
        (REQUIRED, text("is required"), "yes", ""),
        ('<p style="color: crimson">Pick another</p>', net("/form", status=200), "unknown", "for the field Title"),
        ('<b style="color: crimson">*</b>', net("/form", status=200), "yes", ""),
    ],
)
def test_a_form_that_comes_back(agent, pages, back, until, verified, words):
    agent.open(f"{pages}/form?" + ("" if back is None else urlencode({"back": back})))
    verdict = agent.prove(SAVE, until, timeout_ms=1000)
    assert verdict["verified"] == verified and words in verdict["because"], verdict


def red(words, tag="p", colour="oklch(57.7% .245 27.325)"):
    return f'<{tag} style="color: {colour}">{words}</{tag}>'


@pytest.mark.parametrize(
    ("before", "beside", "below", "is_error"),
    [
        ("", red("Pick another"), "", True),
        ("", red("Pick another", colour="#d32f2f"), "", True),
        ("", "", red("That name is already taken"), True),
        ("", red("Pick another", colour="green"), "", False),
        ("", red("*", "span"), red("* Required"), False),
        ("", red("Now $4.99"), "", False),
        ("", red("Delete", "button"), red("Danger zone"), False),
        (red("Only 3 left"), red("Only 2 left"), "", False),
    ],
    ids=["oklch", "rgb", "of the form", "green", "asterisk", "price", "button", "a standing hint"],
)
def test_an_error_that_only_its_colour_marks(agent, show, before, beside, below, is_error):
    def fields(note):
        return f"<div><label>Title <input name=title></label><div>{note}</div></div><div><input name=more></div>"

    back = json.dumps(f"Saved {fields(beside)}{below}")
    swap = f"box.innerHTML = await (await fetch('/fragment?' + new URLSearchParams({{html: {back}}}), {{method: 'POST'}})).text()"
    show(f"<form id=box>{fields(before)}</form>" + page(swap))
    verdict = agent.prove(SAVE, SAVED)
    assert (gist(verdict), warnings(verdict)) == (("unknown", "error-shown") if is_error else YES, [])


@pytest.mark.parametrize(
    ("markup", "answer", "warned"),
    [
        ("Saved for undefined at NaN:NaN", YES, ["garbage-shown"]),
        ("Saved <b>[object Object]</b>", YES, ["garbage-shown"]),
        ("Saved <p role=alert>Could not sync</p>", YES, ["error-shown"]),
        ("Saved <p class=alert-danger>No stock</p>", YES, ["error-shown"]),
        ("<pre>Traceback (most recent call last):\n  say(Saved)\nValueError</pre>", ("unknown", "error-shown"), []),
        ("<p role=alert>Saved</p><button class=btn-danger>Delete</button><p hidden class=error>No</p>", YES, []),
        ("Saved for Nan <code>undefined</code>", YES, []),
    ],
)
def test_what_the_page_newly_shows(agent, show, markup, answer, warned):
    show("<p class=error>An old error</p>" + page(f"out.innerHTML = {json.dumps(markup)}"))
    verdict = agent.prove(SAVE, SAVED)
    assert (gist(verdict), warnings(verdict)) == (answer, warned)


def link(**options):
    return f'<a role=button download=orders.csv href="/api/export?{urlencode({"body": "id,tea", **options})}">Save</a>'


BLOB = page(
    "Object.assign(document.createElement('a'), {href: URL.createObjectURL(new Blob(['id,tea'])), download: 'orders.csv'}).click()"
)
ATTACHMENT = '<form method=post action="/api/export?attachment=1&body=id,tea"><button>Save</button></form>'


@pytest.mark.parametrize(
    ("body", "until", "verified"),
    [
        (link(), net("/api/export", count=1), "yes"),
        (link(delay=400), clause("download", name="orders", contains="tea", count=1), "yes"),
        (link(), clause("download", contains="coffee"), "no"),
        (link(), clause("download", absent=True), "no"),
        (link(status=500), clause("download"), "no"),
        (link(status=404), net("/api/export"), "no"),
        (BLOB, clause("download", name=".csv", contains="tea"), "yes"),
        (BLOB, clause("download", count=2), "no"),
        (ATTACHMENT, clause("download", name="a.json", contains="tea", count=1), "yes"),
        (page("say('Saved')"), clause("download"), "no"),
        (page("say('Saved')"), clause("allOf", predicates=[SAVED, clause("download", absent=True)]), "yes"),
    ],
    ids=range(11),
)
def test_downloads(agent, show, body, until, verified):
    show(body)
    verdict = agent.prove(SAVE, until, timeout_ms=2000)
    assert verdict["verified"] == verified, verdict


@pytest.mark.parametrize(("status", "answer"), [(500, ("no", "request-failed")), (200, YES)])
def test_a_failed_download_is_a_failed_request(agent, show, status, answer):
    show(link(status=status).replace("<a", "<a onclick=\"say('Saved')\""))
    assert gist(agent.prove(SAVE, SAVED)) == answer
