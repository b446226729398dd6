import os
import re
import subprocess
from pathlib import Path

from tests.support.agent import cli
from tests.support.servers import PYTHON, ROOT
from tests.support.shop import Shop


def test_the_examples_run_on_the_example_shop(tmp_path):
    shop = Shop(tmp_path.resolve())
    before = (shop.root / "db.sqlite3").read_bytes()
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL))
    env = os.environ | {"PATH": f"{Path(PYTHON).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(
        ["sh", "-ec", script],
        cwd=shop.root,
        env=env,
        capture_output=True,
        text=True,
    )
    cli(shop.root, "stop")
    assert run.returncode == 0 and "1 of 1 flows passed" in run.stdout, run.stdout + run.stderr
    assert (shop.root / "db.sqlite3").read_bytes() == before


def test_the_demo_catches_its_hidden_bugs():
    run = subprocess.run([PYTHON, "-m", "tests.demo"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0 and "the server raised IntegrityError" in run.stdout, run.stdout + run.stderr
    assert "shop/tasks.py:" in run.stdout
