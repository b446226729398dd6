"""Bugs in requests, page loads, streams and workers."""

from tests.apps.corpus.case import ONCE, POSTED, SAVED, Case, category
from tests.apps.corpus.verdicts import doubted, missed, unknown, vetoed
from tests.support.agent import all_of, clause, net

FAILS = "{status: BUG ? 500 : 200}"
FORM = '<form method="post" action="{}"><button>Save</button></form>'
IN_WORKER = {
    "on_click": "worker.postMessage(1)",
    "setup": "const worker = new Worker('worker.js'); worker.onmessage = () => say('Saved')",
}
SOCKET = "const socket = new WebSocket(`ws://${location.host}/echo`); const opened = new Promise((r) => (socket.onopen = r));"

# fmt: off
CASES = [
    *category(
        "request status",
        Case("post-500", f"await save({FAILS}); say('Saved')", says="the database is down", broken=vetoed("request-failed")),
        Case("optimistic-500", "say('Saved'); save({status: BUG ? 500 : 200, delay: 300})", says="500", broken=vetoed("request-failed")),
        Case("xhr-500", f"await xhr(api('save', {FAILS})); say('Saved')", says="500", broken=vetoed("request-failed")),
        Case("second-request-500", f"await save(); say('Saved'); await fetch(api('list', {FAILS}))", says="/api/list", broken=vetoed("request-failed")),
        Case("network-error", "await fetch(BUG ? 'http://127.0.0.1:1/x' : api('save'), {method: 'POST'}).catch(() => {}); say('Saved')", broken=vetoed("request-failed")),
        Case("request-object-500", f"await fetch(new Request(api('save', {FAILS}), {{method: 'PUT', body: 'x'}})); say('Saved')", broken=vetoed("request-failed")),
        Case("refused-422", "await save({status: BUG ? 422 : 201}); say('Saved')", broken=doubted("write-refused")),
        Case("named-request-403", "await save({status: BUG ? 403 : 200})", POSTED, says="403", broken=missed("net.match")),
        Case("wrong-status", "await save({status: BUG ? 200 : 201})", net("/api/save", status=201), broken=missed("net.match")),
        Case("wrong-method", "await fetch(api('save'), {method: BUG ? 'GET' : 'POST'})", POSTED, says="GET", broken=missed("net.absent")),
        Case("wrong-url", "await fetch(api(BUG ? 'draft' : 'save'), {method: 'POST'})", POSTED, says="/api/draft", broken=missed("net.absent")),
        Case("wrong-payload", "await save({}, JSON.stringify({qty: BUG ? 0 : 2}))", net("/api/save", requestBodyMatches={"qty": {"$gt": 0}}), broken=missed("net.match")),
        Case("image-500", f"const image = new Image(); image.src = api('photo', {FAILS}); document.body.append(image); say('Saved')", broken=vetoed("request-failed")),
    ),
    *category(
        "request count",
        Case("never-sent", "BUG || await save(); say('Saved')", POSTED, says="no request", broken=missed("net.absent")),
        Case("double-post", "save(); BUG && save()", ONCE, broken=missed("net.count")),
        Case("second-post-200ms", "await save(); BUG && setTimeout(save, 200)", ONCE, broken=missed("net.count")),
        Case("second-post-600ms", "await save(); BUG && setTimeout(save, 600)", ONCE, broken=missed("net.count")),
        Case("second-post-1s", "await save(); setTimeout(() => BUG && save(), 1000)", ONCE, broken=missed("net.count")),
        Case("second-post-after-a-read", "await save(); await (await fetch(api('list', {delay: 200}))).json(); BUG && save()", ONCE, broken=missed("net.count")),
        Case("second-post-on-coming-into-view", "await save(); new IntersectionObserver(() => BUG && save()).observe(out); say('Saved')", ONCE, broken=missed("net.count")),
        Case("second-post-on-a-resize", "await save(); say('Saved')", ONCE, setup="new ResizeObserver(() => out.textContent && BUG && save()).observe(out)", broken=missed("net.count")),
        Case("second-post-on-a-scroll", "await save(); document.body.style.height = '200vh'; scrollTo(0, 9)", ONCE, setup="onscroll = () => BUG && save()", broken=missed("net.count")),
        Case("duplicate-uncounted", "await save(); BUG && await save(); say('Saved')", broken=doubted("duplicate-request")),
        Case("forbidden-request", "say('Saved'); BUG && setTimeout(() => fetch(api('track')), 300)", all_of(SAVED, net("/api/track", count=0)), broken=missed("net.count")),
        Case("forbidden-by-not", "say('Saved'); BUG && setTimeout(() => fetch(api('track')), 300)", all_of(SAVED, clause("not", predicate=net("/api/track"))), broken=missed("not")),
    ),
    *category(
        "hangs",
        Case("request-hangs", "await save({delay: BUG ? 20000 : 50})", POSTED, says="pending", broken=unknown("outcome_pending")),
        Case("refetch-hangs", "await save(); fetch(api('list', {delay: BUG ? 20000 : 50}))", POSTED, broken=doubted("work-pending")),
        Case("optimistic-hang", "say('Saved'); save({delay: BUG ? 20000 : 50})", broken=doubted("write-pending")),
        Case("only-accepted", "await save({status: BUG ? 202 : 200}); say('Saved')", says="202", broken=doubted("write-pending")),
        Case("client-timeout", "await fetch(api('save', {delay: BUG ? 9000 : 0}), {method: 'POST', signal: AbortSignal.timeout(BUG ? 100 : 9000)}).catch(() => {}); say('Saved')", broken=vetoed("request-failed")),
        Case("spinner-stays", "say('Saving'); await save(); BUG || say('Saved')", broken=missed("text.present")),
    ),
    *category(
        "errors in a 200",
        Case("ok-false", "await save({body: JSON.stringify({ok: !BUG})}); say('Saved')", broken=vetoed("failure-in-ok-response")),
        Case("success-false", "await xhr(api('save', {body: JSON.stringify({success: !BUG})}))", POSTED, broken=vetoed("failure-in-ok-response")),
        Case("graphql-errors", "await save({body: JSON.stringify({data: null, errors: BUG ? [{message: 'denied'}] : []})}, '{\"query\":\"mutation { save }\"}'); say('Saved')", says="denied", broken=vetoed("failure-in-ok-response")),
        Case("wrong-total", "await save({body: JSON.stringify({total: BUG ? 0 : 30})})", net("/api/save", bodyMatches={"total": 30}), broken=missed("net.match")),
        Case("body-too-long", "await save({body: BUG ? 'filler ' : 'receipt', times: BUG ? 20000 : 1})", net("/api/save", bodyContains="receipt"), broken=unknown("inconclusive")),
    ),
    *category(
        "cause",
        Case("dead-beside-a-poll", "BUG || save()", POSTED, "poll('save', {}, {method: 'POST'})", broken=unknown("ambient_match")),
        Case("dead-beside-a-timeout-poll", "BUG || save()", POSTED, "(async function again() { await save(); setTimeout(again, 40) })()", broken=unknown("ambient_match")),
        Case("dead-beside-a-poll-that-writes-the-text", "if (!BUG) { await save(); say('Saved') }", SAVED, "let n = 0; addEventListener('click', () => n++, true); setInterval(() => BUG && n && say('Saved'), 40)", broken=doubted("no-effect")),
        Case("dead-beside-a-signal-poll", "BUG || reticle.signal('saved')", clause("signal", name="saved"), "setInterval(() => reticle.signal('saved'), 40)", broken=unknown("ambient_match")),
        Case("earlier-action-sent-it", "BUG || save()", POSTED, "$one('#other').onclick = () => setTimeout(save, 700)", '<button id="other">Other</button><button id="go">Save</button>', before=[{"target": {"text": "Other"}, "action": "click"}], broken=unknown("ambient_match")),
        Case("own-500-beside-a-healthy-poll", f"await save({FAILS}); say('Saved')", setup="poll('save', {}, {method: 'POST'})", broken=vetoed("request-failed")),
        Case("debounced-500", f"say('Saved'); clearTimeout(window.t); window.t = setTimeout(() => save({FAILS}), 500)", broken=vetoed("request-failed")),
        Case("500-after-frames-and-messages", f"say('Saved'); await new Promise(requestAnimationFrame); const c = new MessageChannel(); c.port1.onmessage = () => save({FAILS}); c.port2.postMessage(0)", broken=vetoed("request-failed")),
        Case("500-after-an-import", f"say('Saved'); await import('/page.js?' + Math.random()); await save({FAILS})", broken=doubted("request-failed")),
        Case("500-behind-a-backlog-of-polls", f"say('Saved'); await queue; await save({FAILS})", setup="let queue, waiting = 0, ticks = 0; $one('#go').disabled = true; setInterval(() => { if (++ticks === 10) $one('#go').disabled = false; while (waiting < 3) { waiting++; queue = Promise.resolve(queue).then(() => fetch(api('ping', {delay: 120}))).then(() => waiting--) } }, 20)", broken=doubted("ambient-write-failed")),
        Case("500-in-a-queue-shared-with-a-poll", f"say('Saved'); queue = queue.then(() => save({FAILS}))", setup="let queue = Promise.resolve(); setInterval(() => (queue = queue.then(() => fetch(api('ping', {delay: 30})))), 80)", broken=vetoed("request-failed")),
    ),
    *category(
        "page loads",
        Case("form-500", html=FORM.format("/api/save?status=BUG_STATUS&html=Saved"), says="500", broken=vetoed("request-failed")),
        Case("form-redirect-skipped", until=all_of(net("/api/save", method="POST", status=303), SAVED), html=FORM.format("/api/save?to=/landing"), setup="if (BUG) Object.assign($one('form'), {action: '/landing', method: 'get'})", broken=missed("net.absent")),
        Case("landing-page-500", html=FORM.format("/api/save?to=/api/next%3Fhtml=Saved%26status=BUG_STATUS"), says="/api/next", broken=vetoed("request-failed")),
        Case("landing-page-throws", "await save(); location = api('next', {html: `Saved<script>${BUG} && null.x<\\/script>`})", broken=vetoed("uncaught-error")),
        Case("500-then-leave", f"await save({FAILS}); location = '/landing'", says="500", broken=vetoed("request-failed")),
        Case("write-cut-off-by-leaving", "const sent = save({delay: BUG ? 9000 : 0}); BUG || await sent; location = '/landing'", broken=doubted("write-pending")),
        Case("error-in-a-late-body-then-leave", "await save({lateBody: 1, body: JSON.stringify(BUG ? {ok: false, error: 'denied'} : {ok: true})}); location = '/landing'", says="denied", broken=vetoed("failure-in-ok-response")),
        Case("lost-on-reload", "BUG || sessionStorage.setItem('note', 'Saved'); say('Saved')", setup="say(sessionStorage.getItem('note')); sessionStorage.removeItem('note')", options={"durable": True}, says="after a reload", broken=missed("text.present")),
    ),
    *category(
        "streams",
        Case("socket-answers-an-error", "await opened; socket.send(BUG ? 'Refused' : 'Saved')", setup=SOCKET + "socket.onmessage = ({data}) => say(data)", broken=missed("text.present")),
        Case("socket-handler-throws", "await opened; socket.send('Saved')", setup=SOCKET + "socket.onmessage = ({data}) => { say(data); BUG && fail() }", broken=doubted("uncaught-error")),
        Case("events-never-finish", "new EventSource('/events?text=' + (BUG ? 'Working' : 'Saved')).onmessage = ({data}) => say(data)", broken=missed("text.present")),
        Case("stream-reader-throws", "const reader = (await fetch('/events?count=2')).body.getReader(); say('Saved'); await reader.read(); BUG && fail()", broken=vetoed("uncaught-error")),
    ),
    *category(
        "workers",
        Case("worker-500", **IN_WORKER, worker=f"onmessage = async () => {{ await save({FAILS}); postMessage(1) }}", says="500", broken=vetoed("request-failed")),
        Case("worker-500-after-its-answer", **IN_WORKER, worker=f"onmessage = () => {{ postMessage(1); setTimeout(() => save({FAILS}), 200) }}", broken=vetoed("request-failed")),
        Case("worker-throws", **IN_WORKER, worker="onmessage = () => { postMessage(1); BUG && fail() }", says="boom", broken=vetoed("uncaught-error")),
        Case("worker-posts-twice", **IN_WORKER, until=ONCE, worker="onmessage = async () => { await save(); BUG && save() }", broken=missed("net.count")),
        Case("worker-cannot-reach-another-origin", **IN_WORKER, worker="onmessage = async () => { await fetch(`http://127.0.0.1:${BUG ? 1 : location.port}/api/list`, {mode: 'no-cors'}); postMessage(1) }", broken=missed("request-failed")),
        Case("shared-worker-reaches-another-origin", "worker.port.onmessage = () => say('Saved')", setup="const worker = new SharedWorker('worker.js')", worker="onconnect = async ({ports}) => { await fetch(`http://127.0.0.1:${location.port}/api/list`, {mode: 'no-cors'}); ports[0].postMessage(1) }", broken=None),
        Case("service-worker-reaches-another-origin", "await navigator.serviceWorker.register('worker.js'); const kept = await navigator.serviceWorker.ready; say('Saved'); kept.unregister()", worker="oninstall = (event) => event.waitUntil(fetch(`http://127.0.0.1:${location.port}/api/list`, {mode: 'no-cors'}))", broken=None),
        Case("module-worker-500", "new Worker('worker.js', {type: 'module'}).onmessage = () => say('Saved')", worker=f"await save({FAILS}); postMessage(1)", broken=vetoed("request-failed")),
    ),
]
