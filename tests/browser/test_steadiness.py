"""A suite stays green when the developer's data changes, and in a clone that has none of it."""

import sqlite3
import subprocess
from contextlib import closing

from tests.support.agent import agent_in, cli
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.kiosk import JOURNEYS, commit_all
from tests.support.servers import PYTHON, copy_app

SETTINGS = f'[app]\nstart = "{PYTHON} app.py {{port}}"\n'
SHOWS_UPLOADS = "items=rows + [(name, 1, '') for name in sorted(os.listdir('media'))]"


def test_the_suite_keeps_its_data_until_it_is_taken_anew_and_a_clone_gets_it(tmp_path):
    copy_app("kiosk", root := tmp_path.resolve() / "kiosk")
    (root / "app.py").write_text((root / "app.py").read_text().replace("items=rows", SHOWS_UPLOADS))
    (root / "media").mkdir()
    (root / "media" / "first.png").touch()
    subprocess.run([PYTHON, "app.py", "seed"], cwd=root, check=True)
    with agent_in(root) as agent:
        (root / ".reticle" / "config.toml").write_text(SETTINGS)
        saved = record_on_stage(agent, "join", JOURNEYS["join"])
        assert "reticle seed --share" in saved["data"] and "first.png" in str(saved["footprint"])
        with closing(sqlite3.connect(root / "kiosk.db")) as connection:
            connection.executescript("update items set name = 'Rice' where id = 2")
        (root / "media" / "first.png").rename(root / "media" / "second.png")
        assert agent.flow_replay(flowName="join")["status"] == "ok"
        assert "kiosk.db, 1 file" in cli(root, "seed").stdout
        changed = str(agent.flow_replay(flowName="join")["changed"])
        assert "Rice" in changed and "second.png" in changed
        assert agent.verify(action="accept")["status"] == "pass"
        assert (run := cli(root, "seed", "--share")).returncode == 0, run.stderr
    (root / "media" / "second.png").unlink()
    commit_all(root)
    subprocess.run(["git", "clone", "-q", root, clone := tmp_path.resolve() / "clone"], check=True)
    with agent_in(clone, **SECRETS) as agent:
        assert agent.flow_replay(flowName="join")["status"] == "ok"
