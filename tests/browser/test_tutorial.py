"""Follows docs/tutorial.md. In what it shows of a command's output, `...` stands for any text."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.agent import cli
from tests.support.servers import PYTHON, ROOT

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
AUTHOR = {f"GIT_{role}_{part}": "tests@example.test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def test_each_command_prints_what_the_tutorial_shows(tmp_path):
    env = os.environ | AUTHOR | {"PATH": f"{Path(PYTHON).parent}{os.pathsep}{os.environ['PATH']}"}
    folder, printed, place = tmp_path.resolve(), "", tmp_path / "folder"
    try:
        for kind, block in BLOCKS:
            if kind == "sh":
                script = ["sh", "-c", f"exec 2>&1\n{block}pwd > {place}"]
                printed = subprocess.run(script, cwd=folder, env=env, stdout=subprocess.PIPE, text=True).stdout
                folder = Path(place.read_text().strip())
            elif kind == "diff":
                (old, new), file = (line[1:] for line in block.splitlines()), folder / "flaskr" / "blog.py"
                assert old in file.read_text()
                file.write_text(file.read_text().replace(old, new))
            else:
                for line in block.splitlines():
                    assert re.search(".*".join(map(re.escape, line.split("..."))), printed), f"{line}\n\n{printed}"
    finally:
        cli(folder, "stop")
    assert "ACCESS" in printed
