import json

import pytest

from tests.support.agent import Agent, all_of, clause, click, fill, net, text
from tests.support.corpus import write_page


def pressing(code):
    return f"<button id=go>Go</button><script>go.onclick = async () => {{ {code} }}</script>"


def events_of(agent, verdict, *filters):
    return agent.observe(since=verdict["since"], filters=list(filters))["events"]


@pytest.mark.parametrize(
    ("code", "kind", "data"),
    [
        ("document.body.append(Object.assign(document.createElement('h2'), {textContent: 'New'}))", "dom.added", {"role": "heading", "name": "New"}),
        ("go.remove()", "dom.removed", {"role": "button"}),
        ("go.ariaExpanded = true", "dom.attr", {"attr": "aria-expanded", "value": "true"}),
        ("go.firstChild.data = 'Went'", "dom.text", {"text": "Went", "old": "Go"}),
        ("await save({status: 201})", "net.request", {"status": 201, "requestBody": '{"title":"Milk"}', "ok": True}),
        ("navigator.sendBeacon('/api/x', 'hi')", "net.request", {"initiator": "beacon"}),
        ("const s = new WebSocket(`ws://${location.host}/echo`); s.onopen = () => s.send('hi')", "net.stream", {"direction": "in", "data": "hi"}),
        ("new EventSource('/events?text=hi')", "net.stream", {"transport": "sse", "data": "hi"}),
        ("history.replaceState(0, '', '?a=1#b')", "route.change", {"search": "?a=1", "hash": "#b"}),
        ("const o = {get bad() { throw 1 }, n: 1n}; o.o = o; console.warn('%s!', 'x', o)", "console.warn", {"message": 'x! {"bad":"[unreadable]","n":"1","o":"[circular]"}'}),
        ("reticle.state('step', 2)", "state.change", {"name": "step", "value": 2}),
        ("sessionStorage.setItem('k', 'v')", "storage.change", {"area": "session", "key": "k", "new": "v"}),
        ("(await database()).transaction('notes', 'readwrite').objectStore('notes').put(1, 1)", "storage.change", {"area": "indexeddb"}),
        ("go.animate({opacity: 0.5}, {duration: 10, id: 'fade'})", "anim.end", {"name": "fade"}),
        ("Object.assign(document.createElement('a'), {href: URL.createObjectURL(new Blob(['a,b'], {type: 'text/csv'})), download: 'a.csv'}).click()", "download", {"filename": "a.csv", "bytes": 3, "preview": "a,b"}),
        ("for (const end = Date.now() + 90; Date.now() < end; );", "perf", {"metric": "longtask"}),
        ("document.body.style.height = '9000px'; scrollTo(0, 500)", "scroll.position", {"y": 500, "direction": "down"}),
        ("for (let n = 0; n < 900; n++) console.log(n)", "truncated", {"channel": "console.log", "dropped": 700}),
    ],
)  # fmt: skip
def test_each_observer(agent, show, code, kind, data):
    show(pressing(code))
    events = events_of(agent, agent.prove(click("Go"), clause("settled", quietMs=350)), kind)
    assert any(data.items() <= event["data"].items() for event in events), events


def test_the_first_script_is_heard_before_python_is_ready(root, agent, pages):
    fresh = Agent(root)
    fresh.lease(action="acquire", url=pages + write_page(root, "<script>fetch('/api/first'); fail()</script>"))
    assert fresh.assert_(action="wait", predicate=all_of(net("/api/first"), clause("console", contains="boom")))["pass"]
    fresh.client.close()


SAME_FOR_THE_APP = """<script>
const results = {}, order = [];
const failure = (work) => Promise.resolve().then(work).then(() => "none", (error) => `${error.name}: ${error.message}`);
window.finished = (async () => {
  const request = new Request("/api/x?status=204", {method: "POST", body: "a"});
  const [empty, moved] = [await fetch(request), await fetch("/api/x?to=/api/y")];
  results.fetch = [request.bodyUsed, empty.status, await empty.text(), moved.redirected, moved.type, moved.bodyUsed, await moved.json()];
  results.errors = await Promise.all([() => fetch("http://["), () => fetch("/", {signal: AbortSignal.abort()}), () => history.pushState(fail, ""),
    () => moved.json(), async () => (await fetch("/landing")).json(), () => new XMLHttpRequest().send(), () => setTimeout(), () => new WebSocket("x:")].map(failure));
  results.shapes = [fetch, setTimeout, XMLHttpRequest, Promise.prototype.then].map((f) => [f.name, f.length, String(f).includes("native code")]);
  onunhandledrejection = () => order.push("rejection");
  setTimeout((a, b) => order.push(a + b), 0, 1, 2); Promise.resolve().then(() => order.push("micro")); clearTimeout(setTimeout(() => order.push("no")));
  await sleep(50);
  Object.assign(results, {order, stored: Object.keys(sessionStorage), html: document.documentElement.outerHTML.length});
  globalThis.reticle?.signal("done", results);
  return results;
})()</script>"""


SAME_REJECTIONS = """<script>
const broken = () => new Blob(["not gzip"]).stream().pipeThrough(new DecompressionStream("gzip"));
const face = () => new FontFace("F", "url(/api/font)");
const failing = {
  fontAlone: () => face().load(),
  fontHandledElsewhere() { const font = face(); font.load(); font.loaded.catch(() => {}) },
  fontOnlyLookedAt: () => new FontFace("F", new Uint8Array(4)).loaded,
  soundWithCallback: () => new OfflineAudioContext(1, 1, 8000).decodeAudioData(new ArrayBuffer(4), () => {}, () => {}),
  play: () => new Audio("/api/sound").play(),
  read: () => broken().getReader().read(),
  pipe: () => broken().pipeTo(new WritableStream()),
  compile: () => WebAssembly.compile(new Uint8Array(4)),
};
window.finished = (async () => {
  const results = {};
  for (const [name, begin] of Object.entries(failing)) {
    const seen = (results[name] = []);
    onunhandledrejection = ({reason}) => seen.push(reason.name);
    await new Promise((heard) => { addEventListener("unhandledrejection", heard); setTimeout(heard, 600); begin() });
  }
  globalThis.reticle?.signal("done", results);
  return results;
})()</script>"""


@pytest.mark.parametrize("body", [SAME_FOR_THE_APP, SAME_REJECTIONS], ids=["results", "rejections"])
def test_the_app_cannot_tell(root, either, peer, pages, body):
    (agent, url), path = either, write_page(root, body)
    peer.goto(pages + path)
    agent.open(url + path)
    done = agent.assert_(action="wait", predicate=clause("signal", name="done"), timeout_ms=10_000)
    assert done["evidence"]["data"] == peer.evaluate("finished")


LOGIN = """<input aria-label=Email data-testid=login-email><input aria-label=Password type=password><button id=go>Sign in</button><script>
go.onclick = async () => { say("Signing in…"); const [email, password] = [...document.querySelectorAll("input")].map((e) => e.value);
  const answer = await save({status: password === "correct-horse" ? 200 : 401, delay: 60}, JSON.stringify({email, password}));
  answer.ok ? reticle.signal("auth:granted", {email}) : say("Invalid email or password") }</script>"""


def test_steps_send_a_wrong_password_and_prove_nothing(agent, show):
    show(LOGIN)
    email, password = (each["ref"] for each in agent.find(role="textbox"))
    steps = [
        {"ref": email, "action": "fill", "args": {"value": "ada@example.test"}},
        {"ref": password, "action": "fill", "value": "wrong-horse"},
    ]
    run = agent.act_sequence(steps=[*steps, click("Sign in")])
    effects = run["result"]["effects"]
    assert (run["result"]["ok"], run["result"]["count"], "verified" in run) == (True, 3, False)
    assert [each["focusMoved"] for each in effects[:2]] == [f"null->{email}", f"{email}->{password}"]
    assert (effects[2]["appeared"], run["result"]["steps"][0]["testid"]) == (
        "Signing in… | Invalid email or password",
        "login-email",
    )


def test_the_right_password_is_proved_at_signal_grade(agent, show):
    show(LOGIN)
    agent.act(steps=[fill("Email", "ada@example.test"), fill("Password", "correct-horse")])
    verdict = agent.proved(click("Sign in"), clause("signal", name="auth:granted"))
    assert verdict["verdict"]["evidence"] == {"name": "auth:granted", "data": {"email": "ada@example.test"}}
    assert (verdict["honesty"]["grade"], verdict["honesty"]["coverage"]) == ("signal", {"pct": 100, "partial": False})
    assert len(json.dumps(verdict, separators=(",", ":"))) <= 900


def test_act_then_assert_is_as_strict_as_act_and_wait(agent, show):
    for status, verified in ((200, "yes"), (500, "no")):
        show(pressing(f"say('Saved'); await save({{status: {status}, delay: 200}})"))
        agent.act(**click("Go"))
        assert agent.assert_(predicate=text("Saved"))["verified"] == verified


def test_state_capabilities_storage_and_animations(agent, show):
    show("""<i id=spin>x</i><script>store({user: {name: "Ada", tags: [1, 2]}}); localStorage.setItem("k", "v");
      reticle.registerCapabilities({testids: ["a", "a"]}); spin.animate({opacity: 0}, {duration: 99, iterations: Infinity, id: "spin"})</script>""")
    assert agent.look(action="state", path="user.tags.length")["value"] == 2
    assert agent.look(action="state", path="user.age")["availableKeys"] == ["name", "tags"]
    assert agent.capabilities() == {"testids": ["a"], "signals": [], "stores": ["app"], "flows": []}
    assert agent.storage(area="local", key="k")["value"] == "v"
    assert [each["name"] for each in agent.animations()["animations"]] == ["spin"]


def test_the_clock_holds_timers_until_it_is_moved(agent, show):
    show(pressing("const began = Date.now(); setTimeout(() => say(`After ${Date.now() - began}`), 60000)"))
    assert agent.clock(freeze=True)["frozen"]
    agent.act(**click("Go"))
    assert not agent.find(text="After")
    agent.clock(advanceMs=60000)
    assert agent.assert_(predicate=text("After 60000"))["verified"] == "yes"
    assert not agent.clock(reset=True)["frozen"]


SECRETS = """<input aria-label=Password type=password id=pw><input type=hidden name=csrf_token value=planted-hidden><button id=go>Go</button>
<a href="/reset/planted-link-1234/?token=planted-href">Link</a><script>go.onclick = async () => {
  const jwt = "eyJplantedJWT123.abc.def";
  console.log("typed", pw.value, {apiKey: "planted-log"}, jwt); store({}).set({session: {accessToken: "planted-state"}});
  reticle.signal("in", {refresh_token: "planted-signal"}); localStorage.setItem("authToken", "planted-storage"); document.cookie = "sid=planted-cookie";
  history.pushState(0, "", "#access_token=planted-hash");
  await fetch(api("x", {api_key: "planted-query", status: 500, body: '{"secret":"planted-answer"}'}), {method: "POST", body: `a=1&password=${pw.value}&cvv=planted-form`});
  throw new Error(`Bearer planted-bearer-1234567 for ${pw.value}`) }</script>"""


def test_no_planted_secret_reaches_a_reply_a_log_or_a_file(root, agent, show):
    show(SECRETS)
    agent.record(action="start", recordingName="secrets")
    replies = [
        agent.act(**fill("Password", "planted-typed")),
        agent.prove(click("Go"), clause("state", path="session.accessToken", equals="planted-state")),
    ]
    assert replies[1]["verdict"]["pass"], "masking must not change what is judged"
    replies += [agent.observe(action=action, since=0) for action in ("events", "network", "console")]
    replies += [agent.look(), agent.look(action="state"), agent.storage(), agent.session(), agent.record(action="stop")]
    replies += [
        agent.find(scope="input, a", self=True, attrs=["value", "href"]),
        saved := agent.flow_save(flowName="secrets"),
    ]
    agent.client.env |= dict.fromkeys(saved["variables"], "planted-typed")
    replies.append(agent.verify(action="flows", names=["secrets"]))
    files = [path.read_text(errors="replace") for path in (root / ".reticle").rglob("*") if path.is_file()]
    leaks = [
        each[max(0, at - 90) : at + 30]
        for each in [*map(json.dumps, replies), *files]
        if (at := each.find("planted")) >= 0
    ]
    assert not leaks, "\n".join(leaks)


@pytest.mark.parametrize(
    ("tick", "is_pending"),
    [("() => {}", False), ("() => ($one('button').dataset.at = Date.now())", True)],
    ids=["idle", "busy"],
)
def test_an_interval_that_a_click_starts_is_waited_for_only_while_it_does_something(
    root, agent, pages, tick, is_pending
):
    agent.open(pages + write_page(root, f"""<button onclick="say('Saved'); setInterval({tick}, 20)">Save</button>"""))
    assert ("pending" in agent.proved(click("Save"), text("Saved"))["honesty"]) == is_pending
