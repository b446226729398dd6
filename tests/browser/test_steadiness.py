"""A suite stays green on another day, when the developer's data changes, and in a clone that has none of it."""

import json
import sqlite3
import subprocess
from contextlib import closing

from tests.support.agent import agent_in, cli, click, text
from tests.support.journeys import SECRETS, Journey, record_on_stage
from tests.support.kiosk import JOURNEYS, commit_all
from tests.support.servers import PYTHON, copy_app
from tests.support.shop import PASSWORD

SETTINGS = f'[app]\nstart = "{PYTHON} app.py {{port}}"\n'
SHOWS_PASSWORD_FITS = ("users.name from", f"users.name || (password is '{PASSWORD}') from")
SHOWS_UPLOADS = "items=rows + [(name, 1, '') for name in sorted(os.listdir('media'))]"


def test_the_suite_keeps_its_data_until_it_is_taken_anew_and_a_clone_gets_it(tmp_path):
    copy_app("kiosk", root := tmp_path.resolve() / "kiosk")
    (root / "app.py").write_text(
        (root / "app.py").read_text().replace("items=rows", SHOWS_UPLOADS).replace(*SHOWS_PASSWORD_FITS)
    )
    (root / "media").mkdir()
    (root / "media" / "first.png").touch()
    subprocess.run([PYTHON, "app.py", "seed"], cwd=root, check=True)
    with agent_in(root) as agent:
        (root / ".reticle" / "config.toml").write_text(SETTINGS)
        saved = record_on_stage(agent, "join", JOURNEYS["join"])
        assert "reticle seed --share" in saved["data"] and "first.png" in str(saved["footprint"])
        with closing(sqlite3.connect(root / "kiosk.db")) as connection:
            connection.executescript(
                f"update items set name = 'Rice' where id = 2; update users set password = '{PASSWORD}'"
            )
        (root / "media" / "first.png").rename(root / "media" / "second.png")
        assert agent.flow_replay(flowName="join")["status"] == "ok"
        assert "kiosk.db, 1 file" in cli(root, "seed").stdout
        changed = str(agent.flow_replay(flowName="join")["changed"])
        assert "Rice" in changed and "Ada1" in changed and "second.png" in changed
        assert agent.verify(action="accept")["status"] == "pass"
        assert (run := cli(root, "seed", "--share")).returncode == 0, run.stderr
    (root / "media" / "second.png").unlink()
    commit_all(root)
    subprocess.run(["git", "clone", "-q", root, clone := tmp_path.resolve() / "clone"], check=True)
    with agent_in(clone, **SECRETS) as agent:
        assert agent.flow_replay(flowName="join")["status"] == "ok"


def test_a_replay_runs_on_the_suites_day_and_in_any_process(tmp_path):
    copy_app("diary", root := tmp_path.resolve())
    with agent_in(root) as agent:
        (root / ".reticle" / "config.toml").write_text(SETTINGS)
        clock = {"format": 1, "at": "2020-03-01T01:00:00+14:00", "zone": "Pacific/Kiritimati"}
        (root / ".reticle" / "clock.json").write_text(json.dumps(clock))
        saved = record_on_stage(agent, "enter", Journey("/", [(click("Enter"), text("Welcome"))]))
        shown = "\n".join(saved["footprint"]["footprint"])
        for line in ("Server 2020-03-01", "Database 2020-02-29", "Page 2020-03-01 2020-03-01 seen=1", "Build <varies>"):
            assert line in shown
        assert "Process <varies>" in shown and "Tags <varies>" not in shown
        assert (run := cli(root, "verify")).returncode == 0 and "Warning" not in run.stdout, run.stdout
        (root / ".reticle" / "clock.json").unlink()
        assert "clock.json" in str(agent.flow_replay(flowName="enter")["error"])
