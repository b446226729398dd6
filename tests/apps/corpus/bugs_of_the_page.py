"""Bugs in the page: state, storage, errors, routes, timing and controls."""

from tests.apps.corpus.case import POSTED, SAVED, Case, category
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
        Case("store-not-updated", f"BUG || cart.set({{items: ['Milk']}}); {SAY}", clause("state", path="items.length", equals=1), CART),
        Case("store-wrong-value", "cart.set({total: BUG ? '30' : 30})", clause("state", path="total", equals=30), CART, says='\\"30\\"'),
        Case("store-reverted", "cart.set({total: 30}); BUG && setTimeout(() => cart.set({total: 0}), 300)", clause("state", path="total", equals=30), CART),
        Case("screen-not-updated", f"cart.set({{total: 30}}); BUG || {SAY}", all_of(clause("state", path="total", equals={"$gte": 30}), SAVED), CART),
        Case("state-was-already-so", "cart.set({total: 30})", clause("state", path="total", equals=30), f"{CART}; BUG && cart.set({{total: 30}})", broken="unknown", says="already_true"),
        Case("text-was-already-there", f"BUG || {SAY}", setup=f"BUG && {SAY}", broken="unknown", says="already_true"),
        Case("field-rejects-the-value", until=clause("element", label="Title", value="Milk"), html="<label>Title <input></label>", setup="$one('input').oninput = ({target}) => BUG && (target.value = '')", step=fill("Title", "Milk")),
    ),
    *category(
        "signals",
        Case("signal-missing", f"BUG || reticle.signal('saved'); {SAY}", clause("signal", name="saved")),
        Case("signal-wrong-data", "reticle.signal('saved', {item: {id: BUG ? null : 7}})", clause("signal", name="saved", dataMatches={"item.id": {"$gt": 0}}), says="signal.payload"),
        Case("signal-twice", "reticle.signal('saved'); BUG && setTimeout(() => reticle.signal('saved'), 400)", clause("signal", name="saved", count=1)),
        Case("signal-before-a-failed-write", "reticle.signal('saved'); save({status: BUG ? 500 : 200, delay: 100})", clause("signal", name="saved"), says="contradicted"),
    ),
    *category(
        "storage",
        Case("not-stored", f"BUG || localStorage.setItem('note', 'Milk'); {SAY}", clause("storage", area="local", key="note", equals="Milk"), "localStorage.clear()"),
        Case("stored-in-the-wrong-area", "(BUG ? sessionStorage : localStorage).setItem('note', '{\"n\":1}')", clause("storage", area="local", key="note", equals={"n": 1}), "localStorage.clear()"),
        Case("token-left-behind", "BUG || localStorage.removeItem('user')", clause("storage", area="local", key="user", absent=True), "localStorage.setItem('user', 'Ada')"),
        Case("cookie-wrong", "document.cookie = `theme=${BUG ? 'light' : 'dark'}`", clause("storage", area="cookies", key="theme", equals="dark"), "document.cookie = 'theme=none'"),
        Case("indexeddb-aborted", f"const t = (await database()).transaction('notes', 'readwrite'); t.objectStore('notes').put('Milk', 1).onsuccess = () => {{ {SAY}; BUG && t.abort() }}", says="storage-write-aborted"),
        Case("indexeddb-conflict", f"const notes = (await database()).transaction('notes', 'readwrite').objectStore('notes'); notes.add('a', 1); notes.add('b', BUG ? 1 : 2); {SAY}", says="ConstraintError"),
    ),
    *category(
        "console",
        Case("throws-after-success", setup=f"$one('#go').onclick = () => {{ {SAY}; BUG && fail() }}", says="boom"),
        Case("rejects-after-success", f"await save(); {SAY}; BUG && fail()", says="boom"),
        Case("throws-200ms-later", f"{SAY}; setTimeout(() => BUG && fail(), 200)"),
        Case("throws-1s-later", f"{SAY}; setTimeout(() => BUG && fail(), 1000)"),
        Case("throws-in-a-frame-callback", f"{SAY}; requestAnimationFrame(() => requestAnimationFrame(() => BUG && fail()))"),
        Case("answer-is-no-json", f"{SAY}; await (await save({{body: BUG ? '<html>' : '{{}}'}})).json()", says="SyntaxError"),
        Case("parses-no-json", f"{SAY}; await save(); JSON.parse(BUG ? '<' : '1')", says="SyntaxError"),
        Case("logs-an-error", f"{SAY}; BUG && console.error('no id', {{n: 1n}})", NO_ERRORS, says="no id"),
        Case("logs-an-error-later", f"{SAY}; setTimeout(() => BUG && console.error('no id'), 700)", NO_ERRORS),
        Case("error-among-dropped-logs", f"{SAY}; for (let n = 0; n < (BUG ? 300 : 3); n++) console.log(n === 250 ? 'leak' : n)", all_of(SAVED, clause("console", contains="leak", absent=True)), broken="unknown"),
        Case("error-loop", f"{SAY}; BUG && setTimeout(function again() {{ setTimeout(again); fail() }})"),
    ),
    *category(
        "routing",
        Case("wrong-route", "history.pushState(0, '', BUG ? '/login' : '/done'); say('Page')", clause("route", pathname="/done"), says="/login"),
        Case("hash-not-set", "if (!BUG) location.hash = '/done'", clause("route", contains="#/done"), "onhashchange = () => say('Page')"),
        Case("new-view-throws", "history.pushState(0, '', '/done'); document.body.textContent = ''; await sleep(30); BUG && fail(); document.body.append('Page')", clause("route", pathname="/done"), says="boom"),
        Case("new-view-blank", "history.pushState(0, '', '/done'); document.body.textContent = BUG ? '' : 'Page'", clause("route", pathname="/done"), broken="unknown", says="route-rendered-nothing"),
        Case("bounced-back", "history.pushState(0, '', '/done'); say('Page'); BUG && setTimeout(() => history.replaceState(0, '', '/login'), 300)", clause("route", pathname="/done")),
    ),
    *category(
        "timing",
        Case("undone-soon", f"{SAY}; BUG && setTimeout(() => say(''), 400)", broken="not yes"),
        Case("row-comes-back", "$one('li').remove(); BUG && setTimeout(() => say('Milk'), 400)", text("Milk", absent=True), html='<button id="go">Save</button><li>Milk</li>'),
        Case("animation-missing", "BUG || $one('#go').animate({opacity: [0.5, 1]}, {duration: 80, id: 'pulse'})", clause("animation", name="pulse", completed=True)),
        Case("css-animation-missing", "$one('#go').className = BUG ? 'of' : 'on'", clause("animation", name="pop"), html='<style>@keyframes pop {to {color: red}} .on {animation: pop 50ms}</style><button id="go">Save</button>'),
    ),
    *category(
        "controls",
        Case("dead-button", f"BUG || {SAY}"),
        Case("disabled", SAY, setup="$one('#go').disabled = BUG", says="not_actionable"),
        Case("disabled-fieldset", SAY, html='<fieldset><button id="go">Save</button></fieldset>', setup="$one('fieldset').disabled = BUG", says="disabled"),
        Case("covered", SAY, html='<button id="go">Save</button><div style="position:fixed;inset:0">Cookies</div>', setup="$one('div').hidden = !BUG", says="Cookies"),
        Case("ignores-the-pointer", SAY, setup="if (BUG) $one('#go').style.pointerEvents = 'none'"),
        Case("transparent", SAY, setup="if (BUG) $one('#go').style.opacity = 0", says="hidden"),
        Case("behind-a-modal", SAY, html='<button id="go">Save</button><dialog>Wait</dialog>', setup="BUG && $one('dialog').showModal()", says="inert"),
        Case("text-in-a-hidden-box", "$one('#box').hidden = BUG; $one('#box').append('Saved')", html=HIDING, says="hidden"),
        Case("text-under-a-transparent-box", "$one('#box').style.opacity = BUG ? 0 : 1; $one('#box').innerHTML = '<b>Saved</b>'", html=HIDING),
        Case("stays-disabled", "$one('#next').disabled = BUG", clause("element", query=button("Next"), state="enabled"), html='<button id="go">Save</button><button id="next" disabled>Next</button>'),
        Case("download-missing", "if (!BUG) Object.assign(document.createElement('a'), {href: URL.createObjectURL(new Blob(['a'])), download: 'a.txt'}).click(), say('Saved')"),
    ),
    *category(
        "frames and shadows",
        Case("shadow-500", html=HOST, setup=SHADOW % "await save({status: BUG ? 500 : 200}); root.lastChild.append('Saved')"),
        Case("shadow-text-missing", html=HOST, setup=SHADOW % "BUG || root.lastChild.append('Saved')"),
        Case("shadow-error-shown", until=all_of(SAVED, text("Failed", absent=True)), html=HOST, setup=SHADOW % f"{SAY}; BUG && root.lastChild.append('Failed')"),
        Case("closed-shadow-may-hold-it", f"{SAY}; $one('#box').attachShadow({{mode: BUG ? 'closed' : 'open'}}).append(BUG ? 'Failed' : 'Fine')", all_of(SAVED, text("Failed", absent=True)), html=HIDING, broken="unknown", says="closed shadow root"),
        Case("frame-500", html=FRAME, setup="window.inFrame = async (frame) => { await frame.fetch(location.origin + api('save', {status: BUG ? 500 : 200}), {method: 'POST'}); frame.document.body.append('Saved') }"),
        Case("frame-throws", html=FRAME, setup=f"window.inFrame = (frame) => {{ {SAY}; BUG && frame.eval('setTimeout(() => null.x, 100)') }}"),
        Case("frame-never-posts", until=POSTED, html=FRAME, setup="window.inFrame = (frame) => BUG || frame.fetch(location.origin + api('save'), {method: 'POST'})"),
        Case("foreign-frame-may-hold-it", SAY, all_of(SAVED, text("Failed", absent=True)), html='<button id="go">Save</button><iframe></iframe>', setup="$one('iframe').src = (BUG ? location.origin.replace('localhost', '127.0.0.1') : '') + api('x', {html: BUG ? 'Failed' : 'Fine'})", broken="unknown"),
        Case("unmounted-row-may-hold-it", SAY, all_of(SAVED, text("Row 900", absent=True)), html='<button id="go">Save</button><div style="height:100px;overflow:auto"><div id="rows"><p>Row 1<p>Row 2<p>Row 3</div></div>', setup="if (BUG) $one('#rows').style.height = '30000px'", broken="unknown", says="unmounted"),
        Case("opens-a-tab", f"BUG ? open('/landing') : {SAY}", broken="unknown", step=click("Save")),
    ),
]
