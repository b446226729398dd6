"""Bugs in the page: state, storage, errors, routes, timing and controls."""

from tests.apps.corpus.case import POSTED, SAVED, Case, category
from tests.apps.corpus.verdicts import BLOCKED, doubted, missed, unknown, vetoed
from tests.support.agent import all_of, button, clause, click, fill, text

NO_ERRORS = all_of(SAVED, clause("console", level="error", absent=True))
CART = "const cart = store({items: [], total: 0})"
SAY = "say('Saved')"
SHADOW = "const root = $one('#host').attachShadow({mode: 'open'}); root.innerHTML = '<button>Save</button><i></i>'; root.firstChild.onclick = async () => { %s }"
FRAME = """<iframe srcdoc="<button onclick='parent.inFrame(window)'>Save</button><i></i>"></iframe>"""
HOST = '<div id="host"></div>'
HIDING = '<button id="go">Save</button><div id="box"></div>'

# fmt: off
CASES = [
    *category(
        "state",
        Case("store-not-updated", f"BUG || cart.set({{items: ['Milk']}}); {SAY}", clause("state", path="items.length", equals=1), CART, broken=missed("state.equals")),
        Case("store-wrong-value", "cart.set({total: BUG ? '30' : 30})", clause("state", path="total", equals=30), CART, says='\\"30\\"', broken=missed("state.equals")),
        Case("store-reverted", "cart.set({total: 30}); BUG && setTimeout(() => cart.set({total: 0}), 300)", clause("state", path="total", equals=30), CART, broken=missed("state.equals")),
        Case("screen-not-updated", f"cart.set({{total: 30}}); BUG || {SAY}", all_of(clause("state", path="total", equals={"$gte": 30}), SAVED), CART, broken=missed("text.present")),
        Case("state-was-already-so", "cart.set({total: 30})", clause("state", path="total", equals=30), f"{CART}; BUG && cart.set({{total: 30}})", broken=unknown("already_true")),
        Case("text-was-already-there", f"BUG || {SAY}", setup=f"BUG && {SAY}", broken=unknown("already_true")),
        Case("field-rejects-the-value", until=clause("element", label="Title", value="Milk"), html="<label>Title <input></label>", setup="$one('input').oninput = ({target}) => BUG && (target.value = '')", step=fill("Title", "Milk"), broken=missed("element.present")),
    ),
    *category(
        "signals",
        Case("signal-missing", f"BUG || reticle.signal('saved'); {SAY}", clause("signal", name="saved"), broken=missed("signal.absent")),
        Case("signal-wrong-data", "reticle.signal('saved', {item: {id: BUG ? null : 7}})", clause("signal", name="saved", dataMatches={"item.id": {"$gt": 0}}), broken=missed("signal.payload")),
        Case("signal-twice", "reticle.signal('saved'); BUG && setTimeout(() => reticle.signal('saved'), 400)", clause("signal", name="saved", count=1), broken=missed("signal.count")),
        Case("signal-before-a-failed-write", "reticle.signal('saved'); save({status: BUG ? 500 : 200, delay: 100})", clause("signal", name="saved"), says="contradicted", broken=vetoed("request-failed")),
    ),
    *category(
        "storage",
        Case("not-stored", f"BUG || localStorage.setItem('note', 'Milk'); {SAY}", clause("storage", area="local", key="note", equals="Milk"), "localStorage.clear()", broken=missed("storage.present")),
        Case("stored-in-the-wrong-area", "(BUG ? sessionStorage : localStorage).setItem('note', '{\"n\":1}')", clause("storage", area="local", key="note", equals={"n": 1}), "localStorage.clear()", broken=missed("storage.present")),
        Case("token-left-behind", "BUG || localStorage.removeItem('user')", clause("storage", area="local", key="user", absent=True), "localStorage.setItem('user', 'Ada')", broken=missed("storage.absent")),
        Case("cookie-wrong", "document.cookie = `theme=${BUG ? 'light' : 'dark'}`", clause("storage", area="cookies", key="theme", equals="dark"), "document.cookie = 'theme=none'", broken=missed("storage.equals")),
        Case("indexeddb-aborted", f"const t = (await database()).transaction('notes', 'readwrite'); t.objectStore('notes').put('Milk', 1).onsuccess = () => {{ {SAY}; BUG && t.abort() }}", broken=vetoed("storage-write-aborted")),
        Case("indexeddb-conflict", f"const notes = (await database()).transaction('notes', 'readwrite').objectStore('notes'); notes.add('a', 1); notes.add('b', BUG ? 1 : 2); {SAY}", says="ConstraintError", broken=vetoed("storage-write-aborted")),
    ),
    *category(
        "console",
        Case("throws-after-success", setup=f"$one('#go').onclick = () => {{ {SAY}; BUG && fail() }}", says="boom", broken=vetoed("uncaught-error")),
        Case("rejects-after-success", f"await save(); {SAY}; BUG && fail()", says="boom", broken=vetoed("uncaught-error")),
        Case("throws-200ms-later", f"{SAY}; setTimeout(() => BUG && fail(), 200)", broken=vetoed("uncaught-error")),
        Case("throws-1s-later", f"{SAY}; setTimeout(() => BUG && fail(), 1000)", broken=vetoed("uncaught-error")),
        Case("throws-in-a-frame-callback", f"{SAY}; requestAnimationFrame(() => requestAnimationFrame(() => BUG && fail()))", broken=vetoed("uncaught-error")),
        Case("answer-is-no-json", f"{SAY}; await (await save({{body: BUG ? '<html>' : '{{}}'}})).json()", says="SyntaxError", broken=vetoed("uncaught-error")),
        Case("parses-no-json", f"{SAY}; await save(); JSON.parse(BUG ? '<' : '1')", says="SyntaxError", broken=vetoed("uncaught-error")),
        Case("logs-an-error", f"{SAY}; BUG && console.error('no id', {{n: 1n}})", NO_ERRORS, says="no id", broken=missed("console.absent")),
        Case("logs-an-error-later", f"{SAY}; setTimeout(() => BUG && console.error('no id'), 700)", NO_ERRORS, broken=missed("console.absent")),
        Case("error-among-dropped-logs", f"{SAY}; for (let n = 0; n < (BUG ? 300 : 3); n++) console.log(n === 250 ? 'leak' : n)", all_of(SAVED, clause("console", contains="leak", absent=True)), broken=unknown("absence_blind_spot")),
        Case("error-loop", f"{SAY}; BUG && setTimeout(function again() {{ setTimeout(again); fail() }})", broken=vetoed("uncaught-error")),
    ),
    *category(
        "routing",
        Case("wrong-route", "history.pushState(0, '', BUG ? '/login' : '/done'); say('Page')", clause("route", pathname="/done"), says="/login", broken=missed("route.pathname")),
        Case("hash-not-set", "if (!BUG) location.hash = '/done'", clause("route", contains="#/done"), "onhashchange = () => say('Page')", broken=missed("route.contains")),
        Case("new-view-throws", "history.pushState(0, '', '/done'); document.body.textContent = ''; await sleep(30); BUG && fail(); document.body.append('Page')", clause("route", pathname="/done"), says="boom", broken=vetoed("uncaught-error")),
        Case("new-view-blank", "history.pushState(0, '', '/done'); document.body.textContent = BUG ? '' : 'Page'", clause("route", pathname="/done"), broken=doubted("route-rendered-nothing")),
        Case("bounced-back", "history.pushState(0, '', '/done'); say('Page'); BUG && setTimeout(() => history.replaceState(0, '', '/login'), 300)", clause("route", pathname="/done"), broken=missed("route.pathname")),
    ),
    *category(
        "timing",
        Case("undone-soon", f"{SAY}; BUG && setTimeout(() => say(''), 400)", broken=doubted("transient")),
        Case("row-comes-back", "$one('li').remove(); BUG && setTimeout(() => say('Milk'), 400)", text("Milk", absent=True), html='<button id="go">Save</button><li>Milk</li>', broken=missed("text.absent")),
        Case("animation-missing", "BUG || $one('#go').animate({opacity: [0.5, 1]}, {duration: 80, id: 'pulse'})", clause("animation", name="pulse", completed=True), broken=missed("animation.completed")),
        Case("css-animation-missing", "$one('#go').className = BUG ? 'of' : 'on'", clause("animation", name="pop"), html='<style>@keyframes pop {to {color: red}} .on {animation: pop 50ms}</style><button id="go">Save</button>', broken=missed("animation.present")),
    ),
    *category(
        "controls",
        Case("dead-button", f"BUG || {SAY}", broken=missed("text.present")),
        Case("disabled", SAY, setup="$one('#go').disabled = BUG", says="not_actionable", broken=BLOCKED),
        Case("disabled-fieldset", SAY, html='<fieldset><button id="go">Save</button></fieldset>', setup="$one('fieldset').disabled = BUG", says="disabled", broken=BLOCKED),
        Case("covered", SAY, html='<button id="go">Save</button><div style="position:fixed;inset:0">Cookies</div>', setup="$one('div').hidden = !BUG", says="Cookies", broken=BLOCKED),
        Case("ignores-the-pointer", SAY, setup="if (BUG) $one('#go').style.pointerEvents = 'none'", broken=BLOCKED),
        Case("transparent", SAY, setup="if (BUG) $one('#go').style.opacity = 0", says="hidden", broken=BLOCKED),
        Case("behind-a-modal", SAY, html='<button id="go">Save</button><dialog>Wait</dialog>', setup="BUG && $one('dialog').showModal()", says="inert", broken=BLOCKED),
        Case("text-in-a-hidden-box", "$one('#box').hidden = BUG; $one('#box').append('Saved')", html=HIDING, says="hidden", broken=missed("text.present")),
        Case("text-under-a-transparent-box", "$one('#box').style.opacity = BUG ? 0 : 1; $one('#box').innerHTML = '<b>Saved</b>'", html=HIDING, broken=missed("text.present")),
        Case("stays-disabled", "$one('#next').disabled = BUG", clause("element", query=button("Next"), state="enabled"), html='<button id="go">Save</button><button id="next" disabled>Next</button>', broken=missed("element.enabled")),
        Case("download-missing", "if (!BUG) Object.assign(document.createElement('a'), {href: URL.createObjectURL(new Blob(['a'])), download: 'a.txt'}).click(), say('Saved')", broken=missed("text.present")),
    ),
    *category(
        "frames and shadows",
        Case("shadow-500", html=HOST, setup=SHADOW % "await save({status: BUG ? 500 : 200}); root.lastChild.append('Saved')", broken=vetoed("request-failed")),
        Case("shadow-text-missing", html=HOST, setup=SHADOW % "BUG || root.lastChild.append('Saved')", broken=missed("text.present")),
        Case("shadow-error-shown", until=all_of(SAVED, text("Failed", absent=True)), html=HOST, setup=SHADOW % f"{SAY}; BUG && root.lastChild.append('Failed')", broken=missed("text.absent")),
        Case("closed-shadow-may-hold-it", f"{SAY}; $one('#box').attachShadow({{mode: BUG ? 'closed' : 'open'}}).append(BUG ? 'Failed' : 'Fine')", all_of(SAVED, text("Failed", absent=True)), html=HIDING, says="closed shadow root", broken=unknown("absence_blind_spot")),
        Case("frame-500", html=FRAME, setup="window.inFrame = async (frame) => { await frame.fetch(location.origin + api('save', {status: BUG ? 500 : 200}), {method: 'POST'}); frame.document.body.append('Saved') }", broken=vetoed("request-failed")),
        Case("frame-throws", html=FRAME, setup=f"window.inFrame = (frame) => {{ {SAY}; BUG && frame.eval('setTimeout(() => null.x, 100)') }}", broken=vetoed("uncaught-error")),
        Case("frame-never-posts", until=POSTED, html=FRAME, setup="window.inFrame = (frame) => BUG || frame.fetch(location.origin + api('save'), {method: 'POST'})", broken=missed("net.absent")),
        Case("foreign-frame-may-hold-it", SAY, all_of(SAVED, text("Failed", absent=True)), html='<button id="go">Save</button><iframe></iframe>', setup="$one('iframe').src = (BUG ? location.origin.replace('localhost', '127.0.0.1') : '') + api('x', {html: BUG ? 'Failed' : 'Fine'})", broken=unknown("absence_blind_spot")),
        Case("unmounted-row-may-hold-it", SAY, all_of(SAVED, text("Row 900", absent=True)), html='<button id="go">Save</button><div style="height:100px;overflow:auto"><div id="rows"><p>Row 1<p>Row 2<p>Row 3</div></div>', setup="if (BUG) $one('#rows').style.height = '30000px'", says="unmounted", broken=unknown("absence_blind_spot")),
        Case("opens-a-tab", f"BUG ? open('/landing') : {SAY}", step=click("Save"), broken=unknown("unclean_capture")),
    ),
]
