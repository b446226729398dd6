"""The suite's clock: what is stored of it, where it holds, and what a Python process on a stage reads."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.settings import App
from reticle.host.stage.clock import StageClock, can_hold, load_clock, set_clock, start_for
from reticle.host.stage.postgres.relay.clock import may_read_clock, on_stage_clock
from tests.support.servers import ROOT
from tests.support.services import python_of
from tests.support.surface import RELEASED

READINGS = {
    "datetime.now(UTC).isoformat()[:13]": "2020-02-29T09",
    "str(datetime.utcnow().date())": "2020-02-29",
    "[date.today().year, datetime.today().year, Later.now().year]": [2020] * 3,
    "[time.gmtime().tm_year, time.localtime(None).tm_year, time.gmtime(0).tm_year]": [2020, 2020, 1970],
    "[time.strftime('%Y'), time.ctime()[-4:], time.asctime()[-4:]]": ["2020"] * 3,
    "[time.time() // 3600, time.time_ns() // 3600e9, time.clock_gettime(time.CLOCK_REALTIME) // 3600]": [439713] * 3,
    "logging.Formatter().formatTime(logging.makeLogRecord({}), '%Y')": "2020",
    "[time.monotonic() - began < 60, wall_ms() / 1000 - time.time() > 1e8, time.time_ns() < time.time_ns() + 1]": [True] * 3,
    "[type(datetime.now()) is datetime, type(Later.now()) is Later, datetime.now.__name__]": [True, True, "now"],
    "[pickle.loads(pickle.dumps(each)) == each for each in (time.time, datetime.now, date.today())]": [True] * 3,
    "[each.default for each in inspect.signature(datetime.now).parameters.values()]": [None],
    "ms_until(datetime.now() + timedelta(hours=1)) // 60_000 in (59, 60)": True,
    "sql('current_date', \"date('NOW', '+1 day')\", 'date()', \"strftime('%Y')\")": ["2020-02-29", "2020-03-01", "2020-02-29", "2020"],
    "sql('substr(made, 1, 13)', 'substr(current_time, 1, 2)', \"date('2001-01-01')\", 'date(null)')": ["2020-02-29 09", "09", "2001-01-01", None],
}  # fmt: skip
PROCESS = """
import json, sqlite3, sys, time
began = time.monotonic()
from reticle.inject._agent.jobs import ms_until, wall_ms
from reticle.inject._agent.sql.sqlite_clock import hold_clock
from reticle.inject._agent.stage import clock
from datetime import date, datetime, timedelta, timezone
UTC = timezone.utc
datetime.now(), date.today()
clock.hold(sys.argv[1])
import inspect, logging, pickle

class Later(datetime): pass

hold_clock(database := sqlite3.connect(":memory:"))
database.executescript("create table t (made default current_timestamp); create index i on t (date(made)); insert into t default values")
sql = lambda *columns: database.execute(f"select {', '.join(columns)} from t").fetchone()
print(json.dumps({each: eval(each) for each in sys.argv[2:]}))
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".reticle").mkdir()
    shutil.copy(RELEASED / "clock-v1.json", tmp_path / ".reticle" / "clock.json")
    return Project(tmp_path)


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13", "3.14"])
def test_a_process_reads_the_stages_date_wherever_it_asks(project, version):
    python = sys.executable if sys.version.startswith(version) else python_of(version)
    (clock := StageClock(project.root / "offset")).start(load_clock(project))
    output = subprocess.check_output(
        [python, "-c", PROCESS, clock.file, *READINGS], env=os.environ | {"PYTHONPATH": str(ROOT / "host")}
    )
    assert json.loads(output) == READINGS


def test_it_is_put_back_with_the_data_and_never_before_it(project, monkeypatch):
    real_ms = [2 * 10**12]
    monkeypatch.setattr("time.time_ns", lambda: real_ms[0] * 10**6)
    (clock := StageClock(project.root / "offset")).start(stored := load_clock(project))

    def after(seconds, step):
        real_ms[0] += seconds * 1000
        return asyncio.run(step), (real_ms[0] + int(clock.file.read_text())) // 1000 - stored.at.timestamp()

    assert after(2, clock.settle())[1] == 2
    saved, _ = after(3, clock.save())
    assert [after(86400, clock.restore(state))[1] for state in (None, saved)] == [2, 5]


@pytest.mark.parametrize(
    ("now", "start"), [("10:07:30", "10:07:31"), ("23:57:00", "00:00:00"), ("18:26:00", "18:30:00")]
)
def test_it_does_not_begin_just_before_a_midnight(now, start):
    assert str(start_for(datetime.fromisoformat(f"2027-01-01T{now}.5Z")).time()) == start


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", ":Asia/Kolkata", "nonsense", "../etc"])
def test_it_keeps_the_zone_and_git_sees_it(tmp_path, zone):
    stored = set_clock(project := Project(tmp_path), {"TZ": zone})
    assert load_clock(project) == stored and 0 <= (stored.at - datetime.now(UTC)).total_seconds() + 30 < 340
    assert (stored.zone == zone.lstrip(":")) == ("/K" in zone) and "!clock.json" in (
        project.folder / ".gitignore"
    ).read_text()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"{\n", b"\xef\xbb\xbf{\r\n", None),
        (b": 1,", b": 2,", "format 2"),
        (b"+01:00", b"", "at"),
        (b"Europe/Berlin", b"x y", "zone"),
        (b"{", b"<<<<<<< HEAD\n{", "clock.json"),
        (b"Berlin", b"Z\xfcrich", "UTF-8"),
    ],
)
def test_an_edited_file_opens_or_says_why_not(project, old, new, said):
    file = project.folder / "clock.json"
    file.write_bytes(file.read_bytes().replace(old, new))
    if said:
        with pytest.raises(ToolError, match=said):
            load_clock(project)
    else:
        assert load_clock(project).at == datetime(2020, 2, 29, 9, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("app", "packages", "holds"),
    [
        ({"workers": ["python worker.py"], "trust": ["localhost:9100", "/tmp/out"]}, "", True),
        ({"workers": ["npm run dev"]}, '{"vite": "7"}', True),
        ({"workers": ["npm run dev"]}, '{"next": "16"}', True),
        ({"workers": ["npm run dev"]}, '{"nuxt": "4"}', False),
        ({"start": "node app.js {port}"}, '{"express": "5", "better-sqlite3": "12"}', True),
        ({"start": "node app.js {port}"}, '{"express": "5", "sqlite3": "5"}', False),
        ({"start": "npx next dev -p {port}"}, '{"next": "16", "@prisma/client": "6"}', False),
        ({"start": "npx next dev -p {port}"}, '{"next": "16", "@prisma/client": "7", "@prisma/adapter-pg": "7"}', True),
        ({"workers": ["./worker"]}, "", False),
        ({"start": "npx vite --port {port}"}, "", False),
        ({"trust": ["mysql"]}, "", False),
        ({"clock": False}, "", False),
    ],
)
def test_it_holds_only_where_all_that_serves_can_follow(app, packages, holds):
    app = App(**{"start": "python app.py {port}"} | app)
    assert can_hold(app, lambda command: command.startswith("python"), lambda: packages) == holds


@pytest.mark.parametrize(
    ("sql", "moved"),
    [
        ("select NOW(), pg_catalog.now ()", "select @now(), @now ()"),
        (
            "select CURRENT_DATE, current_timestamp(3)",
            'select @"current_date"(), @"current_timestamp"()::timestamptz(3)',
        ),
        ("do $$ begin perform now(); end $$", "do  $reticle$ begin perform @now(); end $reticle$ "),
        ("select 'now()', \"current_date\", mine.now(), t.localtime, 1 as current_date, now -- now()", None),
        ('DROP SCHEMA "reticle_clock" CASCADE; drop schema mine', "do 'begin end'; drop schema mine"),
        ("create function now() returns int as 'now()' language c", None),
    ],
)
def test_postgresql_is_asked_for_the_stages_time(sql, moved):
    assert on_stage_clock(sql) == (moved or sql).replace("@", "reticle_clock.") and may_read_clock(sql.encode())
