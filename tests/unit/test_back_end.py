"""Jobs, sockets, processes and what is not watched, from scripted messages."""

import pytest

from reticle.host.engine.outcome import amount, tally
from reticle.host.engine.predicates import parse_predicate
from tests.support.agent import all_of, clause, db
from tests.support.scripted import ORIGIN, POLL, Script, gist, request, signal

SAVED, NO_MAIL, ROW = clause("signal", name="saved"), clause("mail", absent=True), db("insert", "orders")
INSERT = {"sql": "insert into orders values (?)", "rows": 1, "committed": True}
CRASH = [{"type": "ValueError", "message": "boom", "source": "tasks.py:7"}]
JOB = {"queue": "celery", "key": "k", "name": "shop.tasks.fulfil"}


def process(script, name="web", **more):
    return script.tell("server", kind="process", id=name, **{"serves": name == "web"} | more)


def posted(chain=None, path="/save", unit="r1", script=None, web=None, **report):
    script = script or process(Script(), **web or {}).says(signal())
    script.fetches(200, *filter(None, [chain]), path=path, headers={"server-timing": f"reticle;desc={unit}"})
    return script.served(unit, path, process="web", **{"began": 1000} | report)


def with_job(is_watched=True, **started):
    script = process(process(Script(), "worker", works=["celery"] * is_watched)).says(signal())
    return posted(script=script, started=[{**JOB, "at": 1000, "worker": "celery worker", **started}]).read()


def attempt(script, unit, end, began=2000, job=(), **report):
    head = {"id": unit, "process": "worker", "began": began, "open": end is None}
    return script.tell("server", kind="handled", **head, job={**JOB, "end": end, **dict(job)}, **report)


@pytest.mark.parametrize(
    ("attempts", "expected"),
    [
        (["ok"], ("yes",)),
        (["failed"], ("no", "job-failed")),
        (["retry", "ok"], ("yes",)),
        (["retry", "failed"], ("no", "job-failed")),
        (["retry"], ("unknown", "write-pending")),
        (["skipped"], ("unknown", "job-failed")),
        ([None], ("unknown", "write-pending")),
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["in order", "out of order"])
def test_a_job_is_judged_by_its_last_attempt(attempts, expected, order):
    script = with_job().at(300)
    for index, end in list(enumerate(attempts))[::order]:
        attempt(script, f"j{index}", end, 2000 + index, exceptions=CRASH * (end in ("retry", "failed")))
    verdict = script.verdict(SAVED)
    assert gist(verdict) == expected
    assert attempts[-1] not in ("retry", "failed") or verdict["serverSource"] == "tasks.py:7"


@pytest.mark.parametrize(
    ("job", "until", "answer", "waited"),
    [
        ({"is_watched": False}, SAVED, "yes", 500),
        ({"is_watched": False}, ROW, "unknown", 500),
        ({"is_watched": False}, NO_MAIL, "unknown", 500),
        ({"dueMs": 600_000}, ROW, "unknown", 200),
        ({"dueMs": 20_000}, SAVED, "yes", 200),
        ({}, ROW, "unknown", 2300),
    ],
)
def test_a_job_that_will_not_come_is_listed_and_not_waited_out(job, until, answer, waited):
    verdict = with_job(**job).verdict(until, timeout_ms=60_000)
    assert (verdict["verified"], verdict["ms"] <= waited) == (answer, True), verdict
    assert "fulfil" in verdict["honesty"]["pending"][0]


def test_a_job_that_is_due_within_the_limit_is_waited_for_by_a_check_that_needs_it():
    script = attempt(with_job(dueMs=3000).at(3100), "j1", "ok", sql=[INSERT])
    verdict = script.verdict(ROW)
    assert gist(verdict) == ("yes",), verdict["because"]


def test_an_earlier_job_with_the_same_id_is_not_this_one():
    script = attempt(with_job(), "old", "ok", began=900, sql=[INSERT])
    assert script.verdict(ROW)["verified"] == "unknown"


def test_a_worker_that_dies_in_a_job_is_no_success():
    script = attempt(with_job(), "j1", None).at(200).tell("server", kind="process gone", id="worker")
    verdict = script.verdict(SAVED)
    assert gist(verdict) == ("unknown", "evidence-lost") and verdict["ms"] < 500


def test_a_polls_job_is_not_the_actions():
    script = posted(POLL, "/poll", "r2", posted(), started=[{**JOB, "at": 1000}])
    attempt(process(script, "worker"), "j1", "failed", exceptions=CRASH).read()
    assert gist(script.verdict(all_of(SAVED, clause("job", absent=True)))) == ("yes",)


@pytest.mark.parametrize(
    ("hides", "until", "answer"),
    [
        ("mail", NO_MAIL, "unknown"),
        ("sql", NO_MAIL, "yes"),
        ("any", NO_MAIL, "unknown"),
        ("any", ROW, "yes"),
        ("sql", ROW | {"count": 1}, "unknown"),
        ("sql", db("delete", "orders"), "unknown"),
        ("mail", db("delete", "orders"), "no"),
        ("call", clause("call", count=0), "unknown"),
    ],
)
def test_a_library_that_is_not_watched_blinds_only_what_it_could_do(hides, until, answer):
    script = posted(web={"unwatched": [{"what": "the app uses x", "hides": hides}]}, sql=[INSERT]).read()
    verdict = script.verdict(until)
    assert (verdict["verified"], verdict["honesty"]["coverage"]) == (answer, {"partial": True}), verdict


@pytest.mark.parametrize(
    ("url", "answer"), [("https://api.sendgrid.com/v3/send", "unknown"), ("https://pay.test/", "yes")]
)
def test_a_call_to_a_mail_service_may_be_mail(url, answer):
    assert posted(calls=[{"method": "POST", "url": url, "status": 202}]).read().verdict(NO_MAIL)["verified"] == answer


@pytest.mark.parametrize(("exceptions", "expected"), [([], ("yes",)), (CRASH, ("unknown", "server-error"))])
def test_a_watched_service_that_is_called_is_part_of_the_tree(exceptions, expected):
    script = posted(
        calls=[{"method": "POST", "url": "http://localhost:9/", "status": 200, "serverTiming": "reticle;desc=s1"}]
    )
    script.read().at(200).served("s1", process="web", sql=[INSERT], exceptions=exceptions)
    assert gist(script.verdict(ROW)) == expected


@pytest.mark.parametrize(
    ("catalog", "table", "answer"),
    [(True, "orders", "yes"), (True, "nonsense", "unknown"), (False, "ordrs", "unknown"), (False, "nonsense", "yes")],
)
def test_an_absence_needs_a_table_that_exists(catalog, table, answer):
    script = posted().tell("server", kind="catalog", process="web", tables=["orders"], isWhole=catalog).read()
    assert script.verdict(clause("db", table=table, absent=True))["verified"] == answer


@pytest.mark.parametrize(
    ("gone_at", "changed", "is_back", "reason"),
    [
        (100, ["views.py"], False, "server_reloaded"),
        (-2000, ["views.py"], False, "server_reloaded"),
        (-2000, ["views.py"], True, "contradicted"),
        (100, [], False, "contradicted"),
    ],
    ids=["under the action", "not yet back", "back before it", "a crash"],
)
def test_a_dropped_connection_is_the_apps_fault_unless_its_server_was_reloading(gone_at, changed, is_back, reason):
    script = process(Script().at(-3000)).at(gone_at).tell("server", kind="process gone", id="web", changed=changed)
    if is_back:
        process(script.at(-1000), "next", serves=True)
    script.at(10).says(signal()).says(request()).says(request(error="Failed to fetch", durationMs=5)).read()
    assert script.verdict(SAVED)["verifiedReason"] == reason


def messaged(*reports, opened=(), **frame):
    """Each report is on a socket of its own, and `opened` lists those that were sent nothing."""
    url = ORIGIN.replace("http", "ws") + "/socket"
    sockets = [
        {"id": f"w{index}", "url": f"{ORIGIN}/socket", "openedAt": at}
        for index, at in enumerate([*(at for at, _ in reports), *opened])
    ]
    script = process(Script(), sockets=sockets).says(signal())
    sent = {"number": 3, "at": 5000, "openedFrom": 100, "openedTo": 150}
    script.says(
        {"type": "net.stream", "transport": "ws", "direction": "out", "url": url, "data": "go", "sent": sent, **frame}
    ).read()
    for socket, (_, report) in zip(sockets, reports, strict=False):
        head = {"id": f"m{socket['id']}", "process": "web", "began": 5001, "message": {"socket": socket, "number": 3}}
        script.at(20).tell("server", kind="handled", **head | report)
    return script


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param(lambda: messaged((120, {})), ("yes",), id="healthy"),
        pytest.param(lambda: messaged((120, {"exceptions": CRASH})), ("no", "server-error"), id="raised"),
        pytest.param(lambda: messaged((120, {"open": True})), ("unknown", "write-pending"), id="still running"),
        pytest.param(lambda: messaged((120, {"lingers": True})), ("yes",), id="a library's task goes on"),
        pytest.param(lambda: messaged(opened=[120]), ("unknown", "write-pending"), id="never read"),
        pytest.param(lambda: messaged((120, {}), (900, {"exceptions": CRASH})), ("yes",), id="another tab's"),
        pytest.param(
            lambda: messaged((120, {}), (130, {"exceptions": CRASH, "began": 4000})), ("yes",), id="a twin's, earlier"
        ),
        pytest.param(
            lambda: messaged((120, {}), (130, {"exceptions": CRASH})),
            ("unknown", "evidence-lost"),
            id="a twin's, at once",
        ),
        pytest.param(
            lambda: messaged((120, {"open": True})).tell(
                "server", kind="handled", id="x", process="web", began=5002, stray=True, exceptions=CRASH
            ),
            ("unknown", "server-error", "write-pending"),
            id="raised where no message leads",
        ),
    ],
)
def test_a_sockets_message_is_the_actions_only_if_no_other_could_be(script, expected):
    assert gist(script().verdict(SAVED)) == expected


@pytest.mark.parametrize(
    ("wanted", "words", "passing", "final"),
    [
        ({"$lte": 2}, "at most 2", [0, 1, 2], [3, 4]),
        ({"$lt": 1}, "no", [0], [1, 2, 3, 4]),
        ({"$gte": 2}, "at least 2", [2, 3, 4], [2, 3, 4]),
        ({"$gt": 0, "$lt": 3}, "1 to 2", [1, 2], [3, 4]),
        (2, "exactly 2", [2], [3, 4]),
    ],
)
def test_a_count_may_be_a_pattern(wanted, words, passing, final):
    outcomes = dict(enumerate(tally(found, wanted, gap="unseen", cumulative=True) for found in range(5)))
    assert [found for found, each in outcomes.items() if each.passed] == passing
    assert [found for found, each in outcomes.items() if not each.gap] == final
    assert amount(wanted, "thing").startswith(words)


@pytest.mark.parametrize(
    "count", [{}, {"$gte": 0}, {"$gt": 2, "$lt": 3}, {"$lte": 1.5}, {"$max": 1}, {"$lte": True}, -1, "2"]
)
def test_a_count_that_could_only_mislead_is_refused(count):
    with pytest.raises(ValueError, match="count"):
        parse_predicate(clause("db", count=count))


@pytest.mark.parametrize("kind", ["net", "signal", "download", "db", "mail", "job", "call"])
def test_a_budget_alone_proves_no_consequence(kind):
    assert [parse_predicate(clause(kind, count=each)).is_consequence for each in ({"$lte": 5}, {"$gte": 1})] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("sql", "dialect", "verified"),
    [
        ("select place_order(?, ?)", "postgres", "unknown"),
        ("SELECT * FROM shop.place_order(?)", "postgres", "unknown"),
        ("update carts set total = check_out(id)", "mysql", "unknown"),
        ("select count(*), lower(name), now(), last_insert_id() from carts where id in (?, ?)", "mysql", "yes"),
        (
            "select set_config(?, ?, false), pg_advisory_lock(?), jsonb_build_object(?, id) from carts",
            "postgres",
            "yes",
        ),
        ("select django_date_trunc(?, made) from carts", "sqlite", "yes"),
    ],
)
def test_a_stored_function_may_have_written_where_rows_are_not_read(sql, dialect, verified):
    script = posted(sql=[{"sql": sql, "dialect": dialect, "rows": 1, "committed": True}]).read()
    assert script.verdict(all_of(SAVED, db("insert", "orders", count=0)))["verified"] == verified
