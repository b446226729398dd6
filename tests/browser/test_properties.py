"""`satisfies`, `compare`, `repeatable`, `reticle.busy`, checks in a batch of steps, and a seeded lease."""

import json

import pytest

from tests.support.agent import Agent, all_of, clause, click, net, text
from tests.support.corpus import write_page

PAGE = """<p id="total">$1,200</p><p id="note"></p><p id="pair">1 of 2</p><p id="gone" hidden>7</p><button id="go">Go</button>
<script>const app = store({count: 3, tags: ["a"]}); go.onclick = async () => { %s }</script>"""
SAVING = "const { id } = await (await save()).json();"


def of_text(scope, name, **fields):
    return clause("text", scope=scope, self=True, satisfies={"property": name, **fields})


def of_state(path, name, **fields):
    return clause("state", path=path, satisfies={"property": name, **fields})


def compare(left, right, **more):
    return clause("compare", left=left, right=right, **more)


def shown(scope):
    return {"from": "text", "scope": scope}


ID, COUNT = {"from": "net", "urlContains": "/save", "path": "id"}, {"from": "state", "path": "count"}
NUMBER, BY_50 = {"as": "number"}, {"by": {"op": "equals", "value": 50}}
WAITING = "new Promise((resolve, reject) => setTimeout(%s, 700))"
CASES = {
    "rose": ("total.textContent = '$1,250'", of_text("#total", "increased", **BY_50), "proved"),
    "rose too far": ("total.textContent = '$1,251'", of_text("#total", "increased", **BY_50), "assertion_failed"),
    "no digits": ("total.textContent = 'free'", of_text("#total", "decreased"), "inconclusive"),
    "filled": ("note.textContent = 'Hi'", of_text("#note", "nonEmpty"), "proved"),
    "still empty": ("say('Hi')", of_text("#note", "nonEmpty"), "assertion_failed"),
    "was filled": ("say('Hi')", of_text("#total", "nonEmpty"), "already_true"),
    "hidden": ("gone.textContent = 8", of_text("#gone", "changed"), "assertion_failed"),
    "kept": ("say('Hi')", of_text("#total", "unchanged"), "proved"),
    "not kept": ("await sleep(200); total.textContent = 1", of_text("#total", "unchanged"), "assertion_failed"),
    "list changed": ("app.set({tags: ['b']})", of_state("tags", "changed"), "proved"),
    "list the same": ("app.set({tags: ['a']})", of_state("tags", "changed"), "assertion_failed"),
    "agree": (f"{SAVING} say('No. ' + id)", compare(shown("#out"), ID, **NUMBER), "proved"),
    "differ": (f"{SAVING} say('No. 8')", compare(shown("#out"), ID, **NUMBER), "assertion_failed"),
    "text is no number": (f"{SAVING} say(id)", compare(shown("#out"), ID), "assertion_failed"),
    "no call": ("say(7)", compare(shown("#out"), ID, **NUMBER), "assertion_failed"),
    "two numbers": (SAVING, compare(shown("#pair"), ID, **NUMBER), "inconclusive"),
    "the last call": (f"{SAVING} say(7); await save({{body: '{{\"id\":9}}'}}, 'b')", compare(shown("#out"), ID, **NUMBER), "assertion_failed"),
    "signal": ("app.set({count: 4}); reticle.signal('n', {n: 4})", compare(COUNT, {"from": "signal", "name": "n", "path": "n"}), "proved"),
    "near": ("app.set({count: 1199.9})", compare(COUNT, shown("#total"), tolerance=0.1, **NUMBER), "proved"),
    "agreed before": ("say('Hi')", compare(COUNT, shown("#total"), tolerance=2000, **NUMBER), "already_true"),
    "twice": ("await save(); await save()", net("/save"), "evidence_incomplete"),
    "may repeat": ("await save(); await save()", net("/save", repeatable=True), "proved"),
    "another may repeat": ("await save(); await save(); await fetch(api('b'))", all_of(net("/save"), net("/api/b", repeatable=True)), "evidence_incomplete"),
    "repeats past its count": ("await save(); await save()", net("/save", repeatable=True, count=1), "assertion_failed"),
    "busy": (f"const p = {WAITING % 'resolve'}; say(reticle.busy(p) === p)", all_of(text("true"), clause("signal", name="reticle:busy", count=2)), "proved"),
    "busy for ever": ("reticle.busy(new Promise(() => {})); say('Hi')", all_of(text("Hi"), clause("settled", quietMs=0)), "outcome_pending"),
    "busy is no signal of the app's": ("reticle.busy(sleep(1))", clause("signal"), "assertion_failed"),
    "busy fails unheard": (f"reticle.busy({WAITING % 'reject'}); say('Hi')", text("Hi"), "evidence_incomplete"),
    "busy fails, awaited": (f"say('Hi'); await reticle.busy({WAITING % 'reject'})", text("Hi"), "contradicted"),
    "busy fails, caught": (f"try {{ await reticle.busy({WAITING % 'reject'}) }} catch {{ say('Hi') }}", text("Hi"), "proved"),
}  # fmt: skip


@pytest.mark.parametrize(("on_click", "until", "reason"), CASES.values(), ids=CASES)
def test_verdicts(agent, show, on_click, until, reason):
    show(PAGE % on_click)
    verdict = agent.prove(click("Go"), until, timeout_ms=1500 if "busy" in on_click else 600)
    assert verdict["verifiedReason"] == reason, verdict


def test_a_change_needs_a_reading_from_before(agent, show):
    show(PAGE % "")
    assert agent.assert_(predicate=of_state("count", "unchanged"))["verified"] == "unknown"


@pytest.mark.parametrize(("keeps", "verified"), [("sessionStorage.n = ", "yes"), ("", "no")])
def test_a_change_may_have_to_outlast_a_reload(agent, show, keeps, verified):
    show(
        PAGE % f"total.textContent = {keeps}1300"
        + f"<script>if ({bool(keeps):d} && sessionStorage.n) total.textContent = 1300</script>"
    )
    verdict = agent.prove(click("Go"), of_text("#total", "increased"), durable=True, timeout_ms=600)
    assert verdict["verified"] == verified, verdict


BUTTONS = """<button onclick="say('One')">A</button><button onclick="say('Two')">B</button>
<button onclick="save({status: 500})">Fail</button>"""
A, B, MISS = (
    click("A") | {"expect": text("One")},
    click("B") | {"expect": text("Two")},
    click("A") | {"expect": text("Six")},
)


@pytest.mark.parametrize(
    ("steps", "more", "expected"),
    [
        ([A, B], {}, {"verified": "yes", "completed": 2, "stopped_at": None}),
        ([click("A"), click("B")], {}, {"verified": None, "completed": 2}),
        ([MISS, B], {}, {"verified": "no", "completed": 1, "stopped_at": 0, "tail": [B]}),
        ([MISS, B], {"onDeviation": "continue"}, {"verified": "no", "completed": 2, "stopped_at": None}),
        ([A, A, B], {}, {"verified": "unknown", "stopped_at": 1}),
        ([click("Fail"), A], {}, {"verified": "no", "completed": 2}),
        ([A, click("Nothing")], {}, {"verified": "unknown", "stopped_at": 1, "tail": [click("Nothing")]}),
    ],
    ids=["held", "no checks", "missed", "goes on", "already true", "unchecked failure", "stalled"],
)
def test_checks_in_a_batch(agent, show, steps, more, expected):
    show(BUTTONS)
    result = agent.act(steps=steps, timeout_ms=400, **more)
    assert {key: result.get(key) for key in expected} == expected, result


def test_a_batchs_checks_are_recorded(agent, show, pages):
    show(BUTTONS)
    agent.record(action="start", recordingName="batch")
    agent.act(steps=[A, B])
    agent.flow_save(flowName="batch")
    assert [each["verified"] for each in agent.flow_replay(flowName="batch")["steps"]] == ["yes", "yes"]


SEEDED = """<script>document.write(`<p>${localStorage.list} ${sessionStorage.tab} [${document.cookie}]</p>`);
localStorage.clear(); sessionStorage.clear()</script>"""


@pytest.mark.parametrize(
    ("cookies", "visible"), [({"who": "ada"}, "who=ada"), ([{"name": "who", "value": "ada", "httpOnly": True}], "")]
)
def test_a_lease_is_seeded_once_and_for_itself(root, agent, pages, cookies, visible):
    driver, url = Agent(root), pages + write_page(root, SEEDED)
    first = driver.lease(action="acquire", url=url)
    seed = {"local": {"list": "'\"é"}, "session": {"tab": "two"}, "cookies": cookies}
    lease = driver.lease(action="acquire", url=url, seedStorage=seed)
    has_cookie = clause("storage", area="cookies", key="who", equals="ada")
    assert driver.assert_(predicate=all_of(text(f"'\"é two [{visible}]"), has_cookie))["verified"] == "yes"
    assert first["sessionId"] not in json.dumps(driver.session()) and lease["leased"] == 1
    driver.navigate(reload=True)
    assert driver.assert_(predicate=text("undefined undefined"))["verified"] == "yes"
    driver.lease(action="release")
    driver.lease(action="acquire", url=url)
    assert driver.assert_(predicate=has_cookie)["verified"] == "no"
    driver.lease(action="release")


@pytest.mark.parametrize(
    ("seed", "words"),
    [
        ({"cookies": [], "origins": [{"origin": "hush-hush"}]}, "Playwright's storage state"),
        ({"local": {"a": ["hush-hush"]}}, "valid string"),
        ({"cookies": {"a": "hush-hush;"}}, "no `;`"),
        ({"cookies": {"__Host-a": "hush-hush"}}, "refused the cookies"),
    ],
)
def test_a_bad_seed_is_refused_without_its_values(agent, pages, seed, words):
    said = json.dumps(agent.refusal("reticle_lease", action="acquire", url=pages, seedStorage=seed))
    assert words in said and "hush-hush" not in said
