"""Work that reaches its end by a less usual road, and text that only seems to be shown."""

from functools import partial

from tests.apps.corpus.case import ONCE, SAVED, Case, category
from tests.apps.corpus.verdicts import doubted, missed, unknown, vetoed
from tests.support.agent import all_of, clause, click, net, text

Healthy = partial(Case, broken=None)
SAY = "say('Saved')"
WRITE = "save({status: BUG ? 500 : 200, delay: 80})"
BOX = '<button id="go">Save</button><div id="box">Box</div>'
FADING = f"<style>#box {{transition: opacity 400ms}} @keyframes leave {{to {{opacity: 0}}}}</style>{BOX}"
RIPPLE = "$one('#go').classList.toggle('pressed')"
OTHER = {"html": '<button id="other">Other</button><button id="go">Save</button>', "before": [click("Other")]}
SOCKET = "const socket = new WebSocket(`ws://${location.host}/echo`); const opened = new Promise((r) => (socket.onopen = r));"
FRAMED = '<form method="post" target="side" action="/api/save?status=BUG_STATUS&html=Saved"><button>Save</button></form><iframe name="side"></iframe>'


def shown_in(style, outer=""):
    """The text goes into a box that has this style only when the bug is on."""
    return {
        "html": '<button id="go">Save</button><div id="outer"><div id="box"></div></div>',
        "on_click": f"if (BUG) [$one('#box').style, $one('#outer').style] = ['{style}', '{outer}']; $one('#box').append('Saved')",
    }


# fmt: off
CASES = [
    *category(
        "detours",
        Case("500-after-a-transition", f"{SAY}; $one('#box').ontransitionend = () => {WRITE}; $one('#box').style.opacity = 0", html=FADING, broken=vetoed("request-failed")),
        Case("500-after-a-css-animation", f"{SAY}; $one('#box').addEventListener('animationend', () => {WRITE}); $one('#box').style.animation = 'leave 300ms 100ms'", html=FADING, broken=vetoed("request-failed")),
        Case("500-after-a-web-animation", f"{SAY}; await $one('#box').animate({{opacity: 0}}, 400).finished; {WRITE}", html=BOX, broken=vetoed("request-failed")),
        Case("stalled-animation-before-the-write", f"{SAY}; const fade = $one('#box').animate({{opacity: 0}}, 100), end = fade.finished; fade.playbackRate = BUG ? 0.001 : 1; await end; save()", html=BOX, options={"timeout_ms": 2500}, broken=doubted("work-pending")),
        Case("500-after-a-view-transition", f"await document.startViewTransition(() => {SAY}).finished; {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-window-messages", f"{SAY}; let n = 0; onmessage = () => (++n < 200 ? postMessage(n) : {WRITE}); postMessage(0)", broken=doubted("request-failed")),
        Case("500-after-a-broadcast", f"{SAY}; new BroadcastChannel('c').postMessage(1)", setup=f"(window.kept = new BroadcastChannel('c')).onmessage = () => setTimeout(() => {WRITE}, 200)", broken=doubted("request-failed")),
        Case("500-from-a-mutation-observer", SAY, setup=f"new MutationObserver(() => {WRITE}).observe($one('#out'), {{childList: true}})", broken=vetoed("request-failed")),
        Case("500-from-a-resize-observer", f"{SAY}; new ResizeObserver(() => {WRITE}).observe($one('#box'))", html=BOX, broken=doubted("request-failed")),
        Case("500-from-an-intersection-observer", f"{SAY}; new IntersectionObserver(() => {WRITE}).observe($one('#box'))", html=BOX, broken=doubted("request-failed")),
        Case("500-when-a-dialog-closes", f"{SAY}; $one('dialog').close()", setup=f"$one('dialog').show(); $one('dialog').onclose = () => {WRITE}", html='<dialog><button id="go">Save</button></dialog>', broken=vetoed("request-failed")),
        Case("500-when-details-open", f"{SAY}; $one('details').open = true", setup=f"$one('details').ontoggle = () => {WRITE}", html='<button id="go">Save</button><details></details>', broken=vetoed("request-failed")),
        Case("500-after-a-loose-image", f"{SAY}; const image = new Image(); image.onerror = () => {WRITE}; image.src = api('photo', {{delay: 300}})", broken=vetoed("request-failed")),
        Case("500-after-a-lock", f"{SAY}; await navigator.locks.request('k', () => sleep(100)); await sleep(100); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-a-file-write", f"{SAY}; const file = await (await navigator.storage.getDirectory()).getFileHandle('a', {{create: true}}); const out = await file.createWritable(); await out.write('x'); await out.close(); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-compressing", f"{SAY}; const reader = new Blob([new Uint8Array(5e6)]).stream().pipeThrough(new CompressionStream('gzip')).getReader(); while (!(await reader.read()).done); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-piping", f"{SAY}; await new Blob([new Uint8Array(5e6)]).stream().pipeTo(new WritableStream()); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-iterating-a-file", f"{SAY}; for await (const chunk of new Blob([new Uint8Array(5e6)]).stream()); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-the-fonts-are-ready", f"{SAY}; document.fonts.add(new FontFace('F', `url(${{api('font', {{delay: 300}})}})`)); $one('#out').style.fontFamily = 'F'; $one('#out').offsetWidth; await document.fonts.ready; {WRITE}", broken=vetoed("request-failed")),
        # Not PNG, which Chromium encodes in idle time: that takes anything up to seven seconds.
        Case("500-after-encoding-a-picture", f"{SAY}; const canvas = new OffscreenCanvas(900, 900); canvas.getContext('2d').fillRect(0, 0, 9, 9); await canvas.convertToBlob({{type: 'image/webp'}}); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-a-file-read-past-the-horizon", f"{SAY}; const reader = new FileReader(); reader.onload = () => {WRITE}; reader.readAsDataURL(new Blob([new Uint8Array(3e7)]))", options={"horizon_ms": 0}, broken=vetoed("request-failed")),
        Case("500-after-compiling", f"{SAY}; await WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-a-font", f"{SAY}; await new FontFace('F', `url(${{api('font', {{delay: 300}})}})`).load().catch(() => {{}}); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-browser-lookups", f"{SAY}; await indexedDB.databases(); await navigator.storage.persisted(); await navigator.serviceWorker.getRegistration(); await navigator.mediaDevices.enumerateDevices(); {WRITE}", broken=vetoed("request-failed")),
        Case("500-after-asking-for-a-place", f"{SAY}; const go = () => {WRITE}; navigator.geolocation.getCurrentPosition(go, go, {{timeout: 0}})", broken=vetoed("request-failed")),
        Case("500-from-an-older-stream-reader", f"{SAY}; feed.enqueue(1)", setup=f"let feed; const reader = new ReadableStream({{start: (given) => (feed = given)}}).getReader(); (async () => {{ await reader.read(); {WRITE} }})()", broken=vetoed("request-failed")),
        Case("500-after-a-countdown", f"{SAY}; let left = 4; const id = setInterval(() => --left || (clearInterval(id), {WRITE}), 150)", broken=doubted("request-failed")),
        Case("500-after-even-sleeps", f"{SAY}; for (let n = 0; n < 5; n++) await sleep(100); {WRITE}", broken=doubted("request-failed")),
        Case("500-after-a-scripted-slide", f"{SAY}; const end = performance.now() + 400; while (performance.now() < end) await new Promise(requestAnimationFrame); {WRITE}", broken=doubted("request-failed")),
        Case("last-of-a-paced-batch-500", f"{SAY}; for (let n = 0; n < 5; n++) {{ await save({{status: BUG && n === 4 ? 500 : 200}}, `${{n}}`); await sleep(60) }}", broken=doubted("request-failed")),
        Case("500-after-waiting-for-start-up", f"{SAY}; await booted; await {WRITE}", setup="const booted = fetch(api('config', {delay: 700}))", broken=doubted("ambient-write-failed")),
        Case("500-after-awaiting-a-poll", f"{SAY}; await turn; await {WRITE}", setup="let turn; (async function again() { await (turn = fetch(api('ping', {delay: 300}))); again() })()", broken=doubted("ambient-write-failed")),
        Case("dead-but-for-rearming-a-poll", "arm(); BUG || save()", net("/api/save"), "let id; const arm = () => { clearTimeout(id); id = setTimeout(() => save().then(arm), 900) }; arm()", broken=unknown("ambient_match")),
        Case("reported-error", f"{SAY}; BUG && reportError(new Error('boom'))", broken=vetoed("uncaught-error")),
        Case("error-that-the-app-silences", f"{SAY}; BUG && fail()", setup="onerror = () => true; onunhandledrejection = (event) => event.preventDefault()", broken=vetoed("uncaught-error")),
        Case("timer-of-text-throws", f"{SAY}; setTimeout(`${{BUG}} && fail()`, 300)", broken=doubted("uncaught-error")),
        Case("sync-xhr-500", f"const x = new XMLHttpRequest(); x.open('POST', api('save', {{status: BUG ? 500 : 200}}), false); x.send('a'); {SAY}", broken=vetoed("request-failed")),
        Case("fetch-of-a-fresh-frame-500", f"const frame = document.body.appendChild(document.createElement('iframe')); await frame.contentWindow.fetch(location.origin + api('save', {{status: BUG ? 500 : 200}}), {{method: 'POST'}}); {SAY}", broken=vetoed("request-failed")),
        Case("form-into-a-frame-500", html=FRAMED, broken=vetoed("request-failed")),
        Case("frame-page-500", f"{SAY}; $one('iframe').src = api('panel', {{html: 'Panel', status: BUG ? 500 : 200, delay: 200}})", html='<button id="go">Save</button><iframe></iframe>', broken=vetoed("request-failed")),
        Case("new-frame-page-500", f"{SAY}; document.body.append(Object.assign(document.createElement('iframe'), {{src: api('panel', {{html: 'Panel', status: BUG ? 500 : 200, delay: 1100}})}}))", broken=vetoed("request-failed")),
        Case("sandboxed-frame-page-500", f"{SAY}; $one('iframe').src = api('panel', {{html: 'Panel', status: BUG ? 500 : 200}})", html='<button id="go">Save</button><iframe sandbox></iframe>', broken=vetoed("request-failed")),
        Case("frame-moves-to-a-500", f"{SAY}; frames[0].location = api('panel', {{html: 'Panel', status: BUG ? 500 : 200, delay: 200}})", html='<button id="go">Save</button><iframe src="/api/first?html=First"></iframe>', broken=vetoed("request-failed")),
        Case("blank-frame-moves-to-a-500", f"{SAY}; frames[0].location = api('panel', {{html: 'Panel', status: BUG ? 500 : 200, delay: 200}})", html='<button id="go">Save</button><iframe></iframe>', broken=vetoed("request-failed")),
        Case("event-source-500", f"{SAY}; new EventSource(BUG ? api('feed', {{status: 500}}) : '/events')", broken=doubted("connection-failed")),
        Case("socket-refused", f"{SAY}; new WebSocket(`ws://${{location.host}}/${{BUG ? 'gone' : 'echo'}}`)", broken=doubted("connection-failed")),
        Case("sent-on-a-closed-socket", f"await opened; BUG && socket.close(); await sleep(50); socket.send('save'); {SAY}", setup=SOCKET, broken=doubted("connection-failed")),
        Case("next-page-500-after-load", "location = api('next', {html: `Saved<script>onload = () => setTimeout(() => fetch('${api('list', {status: BUG ? 500 : 200})}'), 300)<\\/script>`})", broken=vetoed("request-failed")),
        Case("refresh-bounces-to-login", "location = api('next', {html: `Saved${BUG ? '<meta http-equiv=refresh content=\"1;url=/api/login?html=Login\">' : ''}`})", broken=doubted("transient")),
        Case("script-bounces-to-login", f"{SAY}; BUG && setTimeout(() => (location = api('login', {{html: 'Login'}})), 300)", broken=doubted("transient")),
        Case("ripple-beside-a-poll-that-writes-the-text", f"{RIPPLE}; if (!BUG) {{ await save(); {SAY} }}", setup=f"let n = 0; addEventListener('click', () => n++, true); setInterval(() => BUG && n && {SAY}, 40)", broken=doubted("no-effect")),
        Case("ripple-beside-an-earlier-result", f"{RIPPLE}; BUG || {SAY}", setup=f"$one('#other').onclick = () => BUG && setTimeout(() => {SAY}, 700)", **OTHER, broken=doubted("no-effect")),
        Case("ripple-beside-an-earlier-state-change", f"{RIPPLE}; BUG || cart.set({{total: 30}})", clause("state", path="total", equals=30), "const cart = store({total: 0}); $one('#other').onclick = () => BUG && setTimeout(() => cart.set({total: 30}), 700)", **OTHER, broken=doubted("no-effect")),
        Case("ripple-beside-an-earlier-route", f"{RIPPLE}; BUG || go()", clause("route", pathname="/done"), "const go = () => { history.pushState(0, '', '/done'); say('Page') }; window.go = go; $one('#other').onclick = () => BUG && setTimeout(go, 700)", **OTHER, broken=unknown("ambient_match")),
    ),
    *category(
        "unseen text",
        Case("text-off-the-page", **shown_in("position: absolute; left: -9999px"), broken=missed("text.present")),
        Case("text-slid-away", **shown_in("position: fixed; top: 0; right: 0; transform: translateX(100%)"), broken=missed("text.present")),
        Case("text-below-a-fixed-edge", **shown_in("position: fixed; top: 100%"), broken=missed("text.present")),
        Case("text-scaled-away", **shown_in("transform: scale(0)"), broken=missed("text.present")),
        Case("text-of-no-size", **shown_in("font-size: 0"), broken=missed("text.present")),
        Case("text-of-no-colour", **shown_in("color: transparent"), broken=missed("text.present")),
        Case("text-clipped-by-a-path", **shown_in("clip-path: inset(100%)"), broken=missed("text.present")),
        Case("text-in-a-collapsed-box", **shown_in("", "max-height: 0; overflow: hidden"), broken=missed("text.present")),
        Case("text-skipped-by-the-browser", **shown_in("", "content-visibility: hidden"), broken=missed("text.present")),
        Case("text-in-closed-details", "$one('details').open = !BUG; $one('details').append('Saved')", html='<button id="go">Save</button><details><summary>More</summary></details>', broken=missed("text.present")),
        Case("text-fades-away", "$one('#box').append('Saved'); if (BUG) $one('#box').style.opacity = 0", html=FADING, broken=doubted("transient")),
    ),
    *category(
        "awkward",
        Healthy("text-fades-in", "$one('#box').append('Saved'); $one('#box').style.opacity = 1", html=FADING.replace('id="box"', 'id="box" style="opacity: 0"')),
        Healthy("text-slides-in", "$one('#box').append('Saved'); $one('#box').style.translate = '0'", html='<button id="go">Save</button><div id="box" style="position: fixed; right: 0; translate: 100%; transition: 300ms">&nbsp;</div>'),
        Healthy("text-painted-by-a-gradient", "$one('#box').append('Saved')", html='<button id="go">Save</button><h1 id="box" style="color: transparent; background: linear-gradient(red, blue) text"></h1>'),
        Healthy("text-down-a-scrolling-box", "$one('#box').append('Saved')", html='<button id="go">Save</button><div style="position: fixed; top: 50px; height: 50px; overflow: auto"><div id="box" style="margin-top: 2000px"></div></div>'),
        Healthy("awaits-what-never-comes", f"new CompressionStream('gzip').readable.getReader().read(); navigator.serviceWorker.ready.then(fail); await save(); {SAY}"),
        Healthy("endless-spinner", f"$one('#box').style.animation = 'leave 300ms infinite'; await save(); {SAY}", all_of(SAVED, ONCE), html=FADING),
        Healthy("token-refreshed", f"const url = api('save', {{failFirst: Math.random()}}); await fetch(url, {{method: 'POST'}}); await fetch(api('token'), {{method: 'POST'}}); await fetch(url, {{method: 'POST'}}); {SAY}"),
        Healthy("reloads-after-saving", "await save(); sessionStorage.note = 'Saved'; location.reload()", all_of(SAVED, ONCE), "say(sessionStorage.note ?? ''); sessionStorage.clear()"),
        Healthy("a-poll-shows-the-result", "await save(); window.done = true", all_of(SAVED, ONCE), f"setInterval(() => window.done && {SAY}, 100)"),
        Healthy("a-poll-shows-the-result-alone", "await save(); window.done = true", SAVED, f"setInterval(() => window.done && {SAY}, 100)"),
        Healthy("typewriter", "let n = 0; const id = setInterval(() => { say('Saved'.slice(0, ++n)); n > 4 && clearInterval(id) }, 60)"),
        Healthy("leaves-during-a-read", "await save(); fetch(api('list', {delay: 5000})).then(() => 1); location = '/landing'", all_of(SAVED, ONCE)),
        Healthy("rejection-handled-late", f"const late = Promise.reject(new Error('x')); await save({{delay: 100}}); await late.catch(() => {{}}); {SAY}"),
        Healthy("same-toast-again", "say(''); await save(); say('Saved')", all_of(SAVED, ONCE), SAY),
        Healthy("optional-read-404", f"await fetch(api('draft', {{status: 404}})); await save(); {SAY}"),
        Healthy("search-as-you-type", until=text("Found milk"), html="<label>Find <input></label>", setup="let stop; $one('input').oninput = ({target}) => { stop?.abort(); stop = new AbortController(); fetch(api('find', {delay: 150}), {signal: stop.signal}).then(() => say(`Found ${target.value}`), () => {}) }", step={"target": {"label": "Find"}, "action": "type", "args": {"text": "milk"}}),
    ),
]
