"""Outcomes in their protocols' own terms.

The samples were answered by json-rpc 1.15, Strawberry 0.350, fastapi-problem, sse-starlette 4.0, sonora, tRPC 11.25,
Next.js 16.5, React Router 7.18, SvelteKit 2.70, Streamlit 1.69, Gradio 6.34, Dash 4.5 and NiceGUI 4.2.
Stack traces and rows that only describe a page were left out.
"""

import base64
import json
import random
from pathlib import Path

import pytest

from tests.support.agent import all_of, clause, net
from tests.support.scripted import CAUSED, ORIGIN, UNTRACED, Script, gist, request, signal

SAMPLES = json.loads((Path(__file__).parent / "samples" / "answers.json").read_text())
SAVED = clause("signal", name="saved")
YES, FAILED = ("yes",), ("no", "failure-in-ok-response")
SUSPECT, PENDING, DETOUR = (("unknown", kind) for kind in ("failure-in-ok-response", "write-pending", "wrong-answer"))
SOCKET_FAILED, SOCKET_SUSPECT = ("no", "failure-on-socket"), ("unknown", "failure-on-socket")


def frame(direction, path="/ws", transport="ws", **more):
    return {
        "type": "net.stream",
        "transport": transport,
        "direction": direction,
        "url": ORIGIN + path,
        "lineId": path,
        **more,
    }


def answered(body, path="/save", method="POST", status=200, sent="{}", headers=None, script=None, **more):
    headers = {"content-type": "application/json"} | (headers or {})
    body = body if isinstance(body, str) else json.dumps(body)
    answer = {"responseBody": body, "headers": headers, "contentType": headers["content-type"]}
    return (script or Script().at(10)).fetches(status, path=path, method=method, requestBody=sent, **answer, **more)


def verdict_on(script, until=SAVED):
    return script.says(signal()).read().verdict(until)


def played(sample):
    script = Script().at(10)
    for each in sample.get("frames", ()):
        content = {"binary": each["bytes"]} if "bytes" in each else {"data": each["data"]}
        script.says(
            frame(each["direction"], each["path"], **content), UNTRACED if each["direction"] == "in" else CAUSED
        )
    if "body" in sample:
        answered(script=script, **{key: value for key, value in sample.items() if key != "stream"})
    if "stream" in sample:
        script.says(frame("in", "/gradio_api/queue/data", "fetch", data=sample["stream"]))
    return script


RIGHT = {
    "jsonrpc-error": FAILED, "jsonrpc-batch": FAILED, "graphql-error": FAILED, "graphql-invalid": FAILED,
    "problem": ("unknown", "write-refused"), "sse-error": SUSPECT, "grpc-error": FAILED,
    "trpc-error": ("unknown", "write-refused"), "trpc-stream-error": FAILED, "trpc-batch": FAILED,
    "trpc-stream-batch": FAILED, "next-throw": ("no", "request-failed"), "next-error": SUSPECT, "next-bad": FAILED,
    "streamlit-error": SOCKET_FAILED, "nicegui-error": SOCKET_SUSPECT, "gradio-error": FAILED,
    "sveltekit-error": FAILED, "react-router-throw": ("no", "request-failed"), "react-router-error": SUSPECT,
    "react-router-login": DETOUR,
}  # fmt: skip


@pytest.mark.parametrize(
    ("body", "status", "expected"),
    [
        ([{"error": {"message": "Taken"}}], 207, SUSPECT),
        ([{"id": 1}, {"id": 2}], 207, YES),
        ({"data": {"book": {"userErrors": [{"message": "Taken"}]}}}, 200, SUSPECT),
        ({"data": {"book": {"userErrors": []}}}, 200, YES),
        ({"imported": 3, "errors": {"count": 0}}, 200, YES),
        ({"imported": 3, "errors": {"count": 1}}, 200, FAILED),
        ([{"message": "No such note"}, 404], 200, SUSPECT),
        ({"status_code": 403, "detail": "Not yours", "headers": None}, 200, SUSPECT),
        ({"id": 7, "status_code": 500}, 200, YES),
        ([{"message": "Saved"}, 201], 200, YES),
    ],
)
def test_a_failure_that_names_no_protocol_is_known_by_its_shape(body, status, expected):
    assert gist(verdict_on(answered(body, status=status))) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_what_real_servers_answered(name):
    assert gist(verdict_on(played(SAMPLES[name]))) == RIGHT.get(name, YES)


@pytest.mark.parametrize("name", ["graphql-partial", "dash-none"])
def test_what_was_done_in_part_is_a_warning(name):
    assert [each["kind"] for each in verdict_on(played(SAMPLES[name]))["warnings"]] == ["partial-failure"]


@pytest.mark.parametrize(("name", "part"), [("streamlit-ok", "frames"), ("gradio-ok", "stream")])
def test_an_outcome_that_never_comes_is_waited_for_and_then_doubted(name, part):
    verdict = verdict_on(played(SAMPLES[name] | {part: SAMPLES[name][part][:2]}))
    assert (gist(verdict), verdict["ms"]) == (PENDING, 4000)


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ({"error": "Out of stock"}, SUSPECT),
        ({"error": {"code": 4}}, SUSPECT),
        ({"status": "error"}, SUSPECT),
        ({"status": "FAIL", "message": "No", "took": 3}, SUSPECT),
        ({"success": False}, FAILED),
        ({"error": None}, YES),
        ({"error": False, "data": 1}, YES),
        ({"id": 7, "status": "error"}, YES),
        ({"title": "Nightly", "status": "error"}, YES),
        ({"id": 7, "error": "the build's own"}, YES),
        ({"errors": []}, YES),
        ([], YES),
    ],
    ids=str,
)
def test_plain_json(body, answer):
    assert gist(verdict_on(answered(body))) == answer


@pytest.mark.parametrize(
    ("headers", "body", "answer"),
    [
        ({"content-type": "application/problem+json"}, SAMPLES["problem"]["body"], FAILED),
        ({"content-type": "application/grpc-web", "grpc-status": "5"}, "", FAILED),
        ({"content-type": "application/grpc-web-text"}, base64.b64encode(SAMPLES["grpc-error"]["body"].encode("latin-1")).decode(), FAILED),
        ({"content-type": "application/grpc-web-text"}, "AAAAAAIIBw==gAAAABBncnBjLXN0YXR1czogMA0K", YES),
        ({"content-type": "application/x-ndjson"}, '{"n":1}\n{"error":"full"}\n', SUSPECT),
        ({"content-type": "application/x-ndjson"}, '{"n":1}\n{"n":2}\n', YES),
        ({"hx-redirect": "/accounts/login/?next=/"}, "", DETOUR),
        ({"hx-location": '{"path": "/signin"}'}, "", DETOUR),
        ({"hx-redirect": "/orders/7"}, "", YES),
        ({"hx-trigger": '{"showError": "No"}'}, "", SUSPECT),
        ({"hx-trigger": "orderSaved, clearError"}, "", YES),
        ({"content-type": "text/html"}, "<!DOCTYPE html><div id=root>", DETOUR),
        ({"content-type": "text/html"}, "<li>Milk</li>", YES),
    ],
    ids=str,
)  # fmt: skip
def test_headers_and_media_types(headers, body, answer):
    assert gist(verdict_on(answered(body, headers=headers))) == answer


CALL = '{"jsonrpc":"2.0","id":1,"method":"save"}'
SUBSCRIBE = '{"type":"subscribe","id":"1","payload":{"query":"mutation { save }"}}'


@pytest.mark.parametrize(
    ("sent", "received", "answer"),
    [
        ("save", '{"type":"error"}', SOCKET_SUSPECT),
        ("save", '{"type":"saved"}', YES),
        (None, '{"type":"error"}', YES),
        (CALL, '{"jsonrpc":"2.0","id":1,"error":{"message":"No"}}', SOCKET_FAILED),
        (CALL, '{"jsonrpc":"2.0","id":1,"result":7}', YES),
        (CALL, '{"jsonrpc":"2.0","id":9,"result":7}', PENDING),
        (SUBSCRIBE, '{"type":"next","id":"1","payload":{"errors":[{"message":"No"}]}}', SOCKET_FAILED),
        (SUBSCRIBE, '{"type":"next","id":"1","payload":{"data":{"save":7}}}', YES),
        ('42/shop,3["save"]', '43/shop,3[{"ok":false}]', SOCKET_FAILED),
        ('42/shop,3["save"]', '43/shop,3[{"ok":true}]', YES),
        ('423["save"]', '432[{"ok":true}]', PENDING),
        ('42["save"]', '42["exception",{"message":"No"}]', SOCKET_SUSPECT),
    ],
)
def test_sockets(sent, received, answer):
    script = Script().at(10)
    if sent:
        script.says(frame("out", data=sent))
    assert gist(verdict_on(script.says(frame("in", data=received), UNTRACED))) == answer


def test_a_check_that_expects_the_failure_passes():
    until = all_of(SAVED, net("/rpc", bodyContains="Server error"))
    assert gist(verdict_on(played(SAMPLES["jsonrpc-error"]), until)) == YES


@pytest.mark.parametrize(
    ("path", "target", "answer"),
    [
        ("/save", "/accounts/login/?next=/save", DETOUR),
        ("/save", "/users/sign_in", DETOUR),
        ("/save", "/orders/7", YES),
        ("/save", "/authors/", YES),
        ("/logout", "/login", YES),
        ("/auth/register", "/auth/login", YES),
    ],
)
def test_redirects(path, target, answer):
    script = answered("<!doctype html>", path, headers={"content-type": "text/html"}, finalUrl=ORIGIN + target)
    assert gist(verdict_on(script)) == answer


@pytest.mark.parametrize(
    ("first", "second", "is_retry"),
    [
        ({"n": 1, "ts": 1}, {"n": 1, "ts": 2}, True),
        ({"n": 1, "sentAt": 1798000000000}, {"n": 1, "sentAt": 1798000000150}, True),
        ({"when": "2026-01-01T10:00:00.100Z"}, {"when": "2026-01-01T10:00:00.300Z"}, True),
        ({"when": "2026-01-01T10:00:00Z"}, {"when": "2026-01-01T11:00:00Z"}, False),
        ({"order": 1798000000000}, {"order": 1798000000001}, False),
        ({"n": 1, "ts": 1}, {"n": 2, "ts": 2}, False),
    ],
)
def test_a_retry_may_differ_only_in_what_is_made_for_each_attempt(first, second, is_retry):
    script = answered({}, sent=json.dumps(second), id="again", script=answered({}, status=401, sent=json.dumps(first)))
    assert gist(verdict_on(script)) == (YES if is_retry else ("unknown", "write-refused"))


@pytest.mark.parametrize(
    ("path", "report", "answer"),
    [
        ("/status", {"state": "done"}, YES),
        ("/jobs/j7", {"id": "j7", "status": "SUCCESS"}, YES),
        ("/status", {"state": "running"}, PENDING),
        ("/jobs/j7", {"id": "j7", "state": "failed"}, SUSPECT),
        ("/orders/3", {"id": 3, "status": "completed"}, PENDING),
    ],
)
def test_accepted_work_that_the_page_asks_after(path, report, answer):
    assert gist(verdict_on(answered(report, path, "GET", script=answered({"jobId": "j7"}, status=202)))) == answer


@pytest.mark.parametrize(
    ("path", "sent", "is_read"),
    [
        ("/search", "q=tea", True),
        ("/rpc", '{"jsonrpc":"2.0","method":"orders.list"}', True),
        ("/rpc", '{"jsonrpc":"2.0","method":"getOrCreate"}', False),
        ("/query", '{"query":"mutation { save }"}', False),
        ("/searches", "q=tea", False),
    ],
)
def test_a_read_by_post_may_be_sent_twice(path, sent, is_read):
    script = answered({}, path, sent=sent, id="again", script=answered({}, path, sent=sent))
    assert gist(verdict_on(script)) == (YES if is_read else ("unknown", "duplicate-request"))


@pytest.mark.parametrize(("has_written", "answer"), [(False, ("unknown", "read-refused")), (True, YES)])
def test_a_refused_read(has_written, answer):
    script = Script().at(10).fetches(403, path="/report", method="GET")
    assert gist(verdict_on(script.fetches(200) if has_written else script)) == answer


@pytest.mark.parametrize(("earlier", "answer"), [(200, ("unknown", "ambient-write-failed")), (500, YES)])
def test_a_standing_write_that_begins_to_fail_after_a_click_that_sent_nothing(earlier, answer):
    poll = {"origin": "d1", "traced": False, "fromPoll": True}
    script = Script(before=[(request(id="old"), poll), (request(earlier, id="old"), poll)])
    assert gist(verdict_on(script.at(10).fetches(500, poll))) == answer


def test_no_damaged_answer_breaks_a_reader():
    chance, answers = random.Random(1), set()
    for sample in [each for each in SAMPLES.values() if each.get("body")] * 8:
        body, at = sample["body"], chance.randrange(len(sample["body"]))
        damaged = body[:at] + chance.choice(["", "null", "[]", "{}", '"', "\n"]) + body[at + chance.randrange(30) :]
        answers.add(verdict_on(played(sample | {"body": damaged}))["verified"])
    assert answers == {"yes", "no", "unknown"}


@pytest.mark.parametrize(
    ("status", "body", "named"),
    [(500, "", "POST /save -> 500"), (200, {"ok": False}, "POST /save -> 200 reports a failure"), (200, {}, None)],
)
def test_a_failure_that_ignore_excuses_is_named(status, body, named):
    verdict = answered(body, status=status).says(signal()).read().verdict(SAVED, ignore=["/metrics", "/sav"])
    told = [(each["counter"], each["detail"]) for each in verdict.get("warnings", ())]
    assert (gist(verdict), told) == (YES, [(named, "excused by `ignore`: /sav")] if named else [])


@pytest.mark.parametrize(
    ("media", "body", "excerpt"),
    [
        ("text/html", "<title>KeyError: &#39;a&#39; // Debugger</title>", "KeyError: 'a' // Debugger"),
        ("text/html", "Tea &amp; milk", "Tea & milk"),
        ("text/plain", "a=1&copy=2", "a=1&copy=2"),
    ],
)
def test_an_excerpt_of_html_has_no_entities(media, body, excerpt):
    verdict = verdict_on(answered(body, status=500, headers={"content-type": media}))
    assert verdict["contradictions"][0]["detail"] == excerpt


FILLED = '<form><input type=hidden name=csrf value=new><input name=title value="Tea &amp; milk"></form>'


@pytest.mark.parametrize(
    ("back", "more", "answer"),
    [
        (FILLED, {}, DETOUR),
        ("<![odd]><textarea name=title>\nTea &amp; milk</textarea><button type=submit>", {}, DETOUR),
        (FILLED, {"status": 200}, YES),
        (FILLED + "Saved", {"bodyContains": "Saved"}, YES),
        ("<li>Tea &amp; milk</li><form><input name=title></form>", {}, YES),
        ('<tr><td><input name=title value="Tea &amp; milk">', {}, YES),
    ],
    ids=["input", "textarea", "status declared", "body declared", "emptied", "a row"],
)
def test_a_fragment_that_brings_the_form_back_is_not_proved_by_its_request(back, more, answer):
    script = answered(back, sent="csrf=old&title=Tea+%26+milk", headers={"content-type": "text/html"})
    assert gist(verdict_on(script, net("/save", **more))) == answer


@pytest.mark.parametrize("media_type", ["application/json", "application/jsonl"])
@pytest.mark.parametrize(("rest", "answer"), [("error", FAILED), ("ok", YES), (None, PENDING)])
def test_a_streamed_read_is_followed_to_its_end(media_type, rest, answer):
    path, failure = "/trpc/list?batch=1", {"error": {"code": -32603, "data": {"httpStatus": 500}}}
    script = answered("", path, "GET", headers={"content-type": media_type}, streamed=True)
    script.says(frame("in", path, "fetch", data='{"0":[[0],[null,0,0]]}\n')).says(signal()).read()
    if rest:
        line = json.dumps([0, 0, [[failure if rest == "error" else {"result": {}}]]])
        script.at(300).says(frame("in", path, "fetch", data=line)).says(frame("close", path, "fetch")).read()
    assert gist(script.verdict(SAVED)) == answer


def test_a_read_of_endless_lines_is_not_waited_for():
    script = answered("", "/feed", "GET", headers={"content-type": "application/x-ndjson"}, streamed=True)
    verdict = verdict_on(script.says(frame("in", "/feed", "fetch", data='{"n":1}\n')))
    assert gist(verdict) == YES and verdict["ms"] < 1000
