"""An unedited Django app on PostgreSQL, with a real worker for each queue."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.apps.corpus.verdicts import PROVED, doubted, missed, unknown, vetoed
from tests.support import services
from tests.support.agent import Agent, all_of, clause, click, db, net
from tests.support.back_end import (
    CHARGE,
    NO_MAIL,
    RECEIPT,
    ROW,
    SAVED,
    blamed_line,
    save_at,
    surroundings,
    watched,
    worker,
)
from tests.support.servers import PYTHON, is_listening, wait_for

WORKERS = {
    "celery": (["-m", "celery", "-A", "on_celery", "worker", "-c", "2", "-l", "info", "--without-mingle"], "ready."),
    "rq": (["-m", "rq.cli", "worker", "--url", "{REDIS_URL}"], "Listening on"),
    "huey": (["-m", "huey.bin.huey_consumer", "on_huey.huey", "-m", "0.2"], "+ on_huey.fulfil"),
    "dramatiq": (["-m", "dramatiq", "on_dramatiq", "-p", "1", "-t", "2"], "ready for action"),
    "tasks": (["manage.py", "db_worker", "--interval", "0.1", "--no-reload", "--no-startup-delay"], "Starting worker"),
}
COMMANDS = {
    "celery": "celery -A on_celery worker",
    "rq": "rq worker default",
    "huey": "huey_consumer on_huey.huey",
    "dramatiq": "dramatiq on_dramatiq",
    "tasks": "python manage.py db_worker",
}
JOB = clause("job", name="fulfil", count=1)
ALL = all_of(SAVED, net("/", method="POST"), JOB, ROW, CHARGE, RECEIPT)
PATIENT = {"timeout_ms": 30_000}


@pytest.fixture(scope="module")
def env(root, agent):
    with surroundings(root) as env, services.redis() as redis_url:
        env |= {"REDIS_URL": redis_url, "DJANGO_SETTINGS_MODULE": "settings", "dramatiq_worker_timeout": "100"}
        subprocess.run(
            [PYTHON, "manage.py", "migrate"], cwd=root, env=os.environ | env, check=True, capture_output=True
        )
        yield env


@contextmanager
def gunicorn_on(root, env):
    options = ["--preload", "--workers=2", "--graceful-timeout=1", "--bind=127.0.0.1:{port}"]
    with watched("-m", "gunicorn", *options, "store:wsgi", cwd=root, **env) as url:
        yield url


def worker_for(queue, root, env, **more):
    arguments, ready = WORKERS[queue]
    return worker(root, [each.format(**env) for each in arguments], ready, env, **more)


class TestWithWorkers:
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, root, env):
        with gunicorn_on(root, env) as url:
            yield url

    @pytest.fixture(scope="class", params=WORKERS)
    @classmethod
    def url(cls, request, root, env, site):
        with worker_for(request.param, root, env):
            yield f"{site}/{request.param}"

    def test_one_verdict_holds_the_request_the_job_its_sql_its_call_and_its_mail(self, agent, url):
        verdict = save_at(agent, f"{url}/slow", ALL, **PATIENT)
        assert (verdict["verified"], verdict["honesty"]["coverage"]["partial"]) == ("yes", False), verdict
        summary = verdict["summary"]["server"]
        assert (summary["writes"], summary["mail"]) == (["insert orders"], ["Receipt to ada@example.test"])
        [request] = agent.observe(action="server", since=verdict["since"])["requests"]
        [attempt] = request["jobs"][0]["attempts"]
        assert (attempt["causedBy"], attempt["calls"][0]["status"]) == (request["id"], 201)
        assert "private-" not in json.dumps(request)
        assert any(each.endswith(" worker") for each in verdict["honesty"]["watched"])

    @pytest.mark.parametrize(
        ("what", "until", "expected", "blames"),
        [
            ("crashes", SAVED, vetoed("job-failed"), "no stock"),
            ("crashes", clause("job", name="fulfil", ok=False), PROVED, None),
            ("unpaid", SAVED, doubted("call-failed"), "requests.post"),
            ("slow", NO_MAIL, missed("mail.count"), "send_mail"),
            ("chain-well", all_of(JOB, db("insert", "orders", count=2)), PROVED, None),
            ("chain-crashes", SAVED, vetoed("job-failed"), "no stock"),
            ("later", SAVED, PROVED, None),
            ("later", NO_MAIL, unknown("absence_blind_spot"), None),
            ("later", ROW, unknown("outcome_pending"), None),
            ("later", clause("job", absent=True), missed("job.count"), None),
        ],
    )
    def test_verdict_on_a_job(self, root, agent, url, what, until, expected, blames):
        verdict = save_at(agent, f"{url}/{what}", until, **PATIENT)
        assert expected.as_given(verdict) == expected, verdict
        assert not blames or blames in blamed_line(root, verdict)
        assert ("fulfil, which is due in" in str(verdict["honesty"].get("pending"))) == (what == "later")

    def test_a_retry_makes_a_failure_good_unless_it_fails_too(self, root, agent, url):
        if url.endswith("tasks"):
            pytest.skip("django.tasks has no retries")
        good, bad = save_at(agent, f"{url}/flaky", ALL, **PATIENT), save_at(agent, f"{url}/hopeless", SAVED, **PATIENT)
        assert (good["verified"], [each["kind"] for each in good["warnings"]]) == ("yes", ["job-retried"]), good
        assert bad["verified"] == "no" and "never works" in blamed_line(root, bad), bad

    def test_tabs_that_act_at_once_never_get_each_others_jobs(self, root, url):
        def verdicts(what):
            own = Agent(root)
            own.lease(action="acquire", url=f"{url}/{what}")
            given = {own.prove(click("Save"), all_of(JOB, ROW), **PATIENT)["verified"] for _ in range(3)}
            own.client.close()
            return given

        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(verdicts, ["well", "crashes"])) == [{"yes"}, {"no"}]

    def test_a_job_whose_process_is_killed_is_no_success(self, agent, url):
        verdict = save_at(agent, f"{url}/killed", SAVED, **PATIENT)
        # Only a pool's parent lives to say that the job has failed.
        answers = ("no",) if url.endswith(("celery", "rq")) else ("unknown",)
        assert verdict["verified"] in answers and "fulfil" in verdict["because"], verdict


class TestWithoutWorkers:
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, root, env):
        with gunicorn_on(root, env) as url:
            yield url

    @pytest.mark.parametrize(("what", "expected"), [("well", "yes"), ("crashes", "no")])
    def test_a_job_that_runs_inline_is_a_job(self, agent, site, what, expected):
        assert save_at(agent, f"{site}/celery/eager-{what}", ALL)["verified"] == expected

    def test_an_action_that_starts_no_job_proves_an_absence(self, agent, site):
        verdict = save_at(agent, f"{site}/none/well", all_of(SAVED, NO_MAIL, clause("job", absent=True)))
        assert verdict["verified"] == "yes" and {"celery", "psycopg"} < set(verdict["honesty"]["watched"])

    def test_a_job_on_a_queue_that_no_worker_reads_is_pending(self, root, agent, env, site):
        with worker_for("celery", root, env):
            verdict = save_at(agent, f"{site}/celery/misrouted", ROW, **PATIENT)
        assert verdict["verified"] == "unknown" and "worker -Q unread`" in verdict["because"], verdict

    def test_a_worker_that_is_not_watched_is_never_taken_for_idle(self, root, agent, env, site):
        with worker_for("celery", root, env, is_watched=False):
            checks = [NO_MAIL, JOB, db("insert", "orders", count={"$lte": 5}), net("/pay/", count=0)]
            began = time.monotonic()
            assert {save_at(agent, f"{site}/celery/well", each, timeout_ms=200_000)["verified"] for each in checks} == {
                "unknown"
            }
            assert time.monotonic() - began < 200, "it waited out its limit"

    def test_a_worker_that_is_older_than_its_code_proves_nothing(self, root, agent, env):
        with worker_for("celery", root, env):
            (root / "work.py").touch()
            with gunicorn_on(root, env) as fresh:
                verdict = save_at(agent, f"{fresh}/celery/well", ALL, **PATIENT)
        assert verdict["verifiedReason"] == "stale_code" and "work.py changed after the worker" in verdict["because"]
        os.utime(root / "work.py", (0, 0))

    @pytest.mark.parametrize("queue", WORKERS)
    def test_the_reply_gives_the_command_that_would_show_the_job(self, agent, site, queue):
        verdict = save_at(agent, f"{site}/{queue}/well", SAVED)
        assert verdict["verified"] == "yes" and "no watched worker" in verdict["honesty"]["pending"][0], verdict
        assert f"`reticle run -- {COMMANDS[queue]}" in verdict["honesty"]["integrity"]["issues"][0]


def test_a_reload_under_the_action_is_named_and_the_next_process_is_watched(root, agent, env):
    with watched("manage.py", "runserver", "127.0.0.1:{port}", cwd=root, **env) as url:
        verdict = save_at(agent, f"{url}/none/edited", net("/edited", status=200), **PATIENT)
        assert verdict["verifiedReason"] == "server_reloaded" and "work.py" in verdict["because"], verdict
        wait_for(lambda: is_listening(int(url.rpartition(":")[2])))
        assert save_at(agent, f"{url}/celery/eager-well", ALL)["verified"] == "yes"
        os.killpg(url.process.pid, signal.SIGKILL)
        assert agent.prove(click("Save"), net("/eager-well", status=200), timeout_ms=1000)["verified"] == "no"
