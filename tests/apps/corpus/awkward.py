"""Healthy apps that do odd things, and bugs in apps on real libraries."""

from functools import partial

from tests.apps.corpus.case import ONCE, POSTED, SAVED, Case, category
from tests.apps.corpus.verdicts import doubted, missed, unknown, vetoed
from tests.support.agent import all_of, clause, click, net, text

Healthy = partial(Case, broken=None)
SAVE = "await save(); say('Saved')"
ROOT = '<div id="root"></div>'
FAILS = "{status: BUG ? 500 : 200}"
NO_ERRORS = clause("console", level="error", absent=True)
HTMX = '<script src="/htmx.js"></script><button hx-post="/fragment?text=Saved&status=BUG_STATUS" hx-target="#out">Save</button>'


def react(body, on_click, props="null"):
    view = f"h('div', null, h('button', {{onClick: {on_click}}}, 'Save'), h('p', {props}, note))"
    return {
        "html": ROOT,
        "setup": f"mount(() => {{ const [note, setNote] = React.useState(''); {body}; return {view} }})",
    }


# fmt: off
CASES = [
    *category(
        "awkward",
        Healthy("failing-poll", SAVE, setup="poll('ping', {status: 500})"),
        Healthy("failing-write-poll", "await save({delay: 150}); say('Saved')", setup="fetch(api('beat', {status: 500}), {method: 'POST'}); poll('beat', {status: 500}, {method: 'POST'})"),
        Healthy("poll-to-the-same-url", "await save({delay: 150})", ONCE, "poll('save', {}, {method: 'POST'})"),
        Healthy("throwing-poll", "await save({delay: 150}); say('Saved')", all_of(SAVED, NO_ERRORS), "setInterval(fail, 40)"),
        Healthy("rejecting-poll", "await save({delay: 150}); say('Saved')", setup="setInterval(async () => fail(), 40)"),
        Healthy("long-poll", SAVE, all_of(SAVED, ONCE), "fetch(api('wait', {delay: 20000}))"),
        Healthy("click-starts-a-poll", f"{SAVE}; poll('status')", all_of(SAVED, ONCE)),
        Healthy("failing-beacon", f"navigator.sendBeacon(api('track', {{status: 500}})); {SAVE}"),
        Healthy("missing-image", f"const image = new Image(); image.src = '/gone.png'; document.body.append(image); {SAVE}"),
        Healthy("toast", "await save(); $one('[role=status]').append('Saved'); setTimeout(() => $one('[role=status]').replaceChildren(), 500)", html='<button id="go">Save</button><div role="status"></div>'),
        Healthy("slow-toast", f"{SAVE}; setTimeout(() => say(''), 5000)"),
        Healthy("retry", "const failFirst = Math.random(); while (!(await save({failFirst})).ok) await sleep(150); say('Saved')"),
        Healthy("aborted-search", "const stop = new AbortController(); fetch(api('find', {delay: 900}), {signal: stop.signal}).catch(() => {}); stop.abort(); await fetch(api('find')); say('Saved')"),
        Healthy("wrong-password", "await save({status: 401}); say('Wrong password')", all_of(text("Wrong password"), net("/api/save", status=401))),
        Healthy("declared-500", "await save({status: 500}); say('Try again')", all_of(text("Try again"), net("/api/save", ok=False))),
        Healthy("declared-202", "await save({status: 202})", net("/api/save", status=202)),
        Healthy("declared-failure-in-200", "await save({body: '{\"ok\":false}'})", net("/api/save", bodyMatches={"ok": False})),
        Healthy("no-content", "await save({status: 204})", ONCE),
        Healthy("server-echoes-a-new-id", "await save({body: '{\"id\":8,\"version\":2,\"error\":null,\"errors\":[]}'}, '{\"id\":7,\"version\":1}'); say('Saved')"),
        Healthy("graphql-query-twice", "await save({}, '{\"query\":\"{ me }\"}'); await save({}, '{\"query\":\"{ me }\"}'); say('Saved')"),
        Healthy("redirected-fetch", "await save({to: '/api/list'}); say('Saved')", all_of(SAVED, POSTED)),
        Healthy("debounce", "clearTimeout(window.t); window.t = setTimeout(save, 600)", ONCE),
        Healthy("standing-autosave", "window.dirty = say('Edited')", net("/api/save", ambient=True), "setInterval(() => { window.dirty && save(); window.dirty = false }, 100)"),
        Healthy("never-idle", SAVE, all_of(SAVED, ONCE), "(function draw(time) { document.title = $one('#go').dataset.t = time; requestAnimationFrame(draw) })()"),
        Healthy("click-starts-an-animation-loop", f"(function draw() {{ requestAnimationFrame(draw) }})(); {SAVE}", all_of(SAVED, ONCE)),
        Healthy("endless-events", SAVE, all_of(SAVED, POSTED), "new EventSource('/events').onmessage = ({data}) => (document.title = data)"),
        Healthy("cancelled-stream", "const reader = (await fetch('/events')).body.getReader(); await reader.read(); await reader.cancel(); say('Saved')"),
        Healthy("five-thousand-rows", f"for (let n = 0; n < 5000; n++) document.body.append(Object.assign(document.createElement('li'), {{textContent: n}})); {SAVE}"),
        Healthy("app-wraps-fetch", SAVE, ONCE, "const native = fetch; window.fetch = (...args) => native(...args)"),
        Healthy("confirm-dialog", f"if (confirm('Sure?')) {{ {SAVE} }}", step=click("Save", dialog="accept")),
        Healthy("clears-session-storage", "await save(); sessionStorage.clear(); location = '/landing'", all_of(SAVED, ONCE)),
        Healthy("xhr-used-twice", "const x = new XMLHttpRequest(); x.responseType = 'json'; x.open('GET', api('list')); x.onload = () => { x.onload = null; x.open('POST', api('save')); x.responseType = 'arraybuffer'; x.send() }; x.send()", all_of(ONCE, net("/api/list", count=1))),
        Healthy("form-answers-with-a-download", until=POSTED, html='<form method="post" action="/api/save?attachment=1"><button>Save</button></form>'),
        Healthy("start-up-throws", SAVE, setup="fetch(api('boot', {status: 500})); setTimeout(fail)"),
    ),
    *category(
        "awkward libraries",
        Healthy("react-beside-a-poll-that-sets-state", until=all_of(SAVED, ONCE), **react("const [, tick] = React.useState(0); React.useEffect(() => void setInterval(() => fetch(api('ping')).then(() => tick(Math.random())), 40), [])", "async () => { await save(); setNote('Saved') }")),
        Healthy("query-with-a-failing-refetch", **react("Query.useQuery({queryKey: ['ping'], queryFn: () => axios.get(api('ping', {status: 500})), refetchInterval: 50, retry: false}); const m = Query.useMutation({mutationFn: () => save({delay: 150}), onSuccess: () => setNote('Saved')})", "() => m.mutate()")),
        Healthy("query-retries", **react("const [failFirst] = React.useState(Math.random); const m = Query.useMutation({mutationFn: () => axios.post(api('save', {failFirst})), retry: 1, retryDelay: 100, onSuccess: () => setNote('Saved')})", "() => m.mutate()")),
        Healthy("jquery-beside-a-failing-poll", "jQuery.post(api('save', {delay: 100})).then(() => 1).then(() => say('Saved'))", all_of(SAVED, ONCE), "setInterval(() => jQuery.get(api('ping', {status: 500})), 40)"),
        Healthy("htmx-beside-a-failing-poll", html=HTMX + '<i hx-get="/api/ping?status=500" hx-trigger="every 50ms" hx-swap="none"></i>'),
    ),
    *category(
        "libraries",
        Case("axios-500", f"await axios.post(api('save', {FAILS})).catch(() => {{}}); say('Saved')", broken=vetoed("request-failed")),
        Case("axios-posts-twice", "await axios.post(api('save')); BUG && await axios.post(api('save'))", ONCE, broken=missed("net.count")),
        Case("jquery-500", f"jQuery.get(api('list')).then(() => jQuery.post(api('save', {FAILS}))).always(() => say('Saved'))", broken=vetoed("request-failed")),
        Case("htmx-500", html=HTMX, broken=vetoed("request-failed")),
        Case("react-effect-500", **react(f"React.useEffect(() => {{ note && save({FAILS}) }}, [note])", "() => setNote('Saved')"), broken=vetoed("request-failed")),
        Case("react-effect-posts-again", until=ONCE, **react("React.useEffect(() => { note && BUG && save() }, [note])", "async () => { await save(); setNote('Saved') }"), broken=missed("net.count")),
        Case("react-500-after-a-transition", **react("", "() => setNote('Saved')", f"{{style: {{transition: '400ms', marginTop: note ? 40 : 0}}, onTransitionEnd: () => save({FAILS})}}"), broken=vetoed("request-failed")),
        Case("jquery-500-after-a-fade", f"say('Saved'); jQuery('#go').fadeTo(400, 0.5, () => save({FAILS}))", broken=doubted("request-failed")),
        Case("react-render-throws", until=POSTED, **react("note && BUG && fail()", "async () => { await save(); setNote('Saved') }"), broken=vetoed("uncaught-error")),
        Case("query-optimistic-500", **react(f"const m = Query.useMutation({{mutationFn: () => save({FAILS}), onMutate: () => setNote('Saved')}})", "() => m.mutate()"), broken=vetoed("request-failed")),
        Case("query-dead-beside-its-refetch", until=net("/api/list"), **react("const q = Query.useQuery({queryKey: ['list'], queryFn: () => fetch(api('list')).then(() => 1), refetchInterval: 60})", "() => BUG || fetch(api('list'))"), broken=unknown("ambient_match")),
    ),
]
