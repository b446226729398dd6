"""False alarms of a passing suite: on other days, in a fresh clone, under load, and on other data of the developer's."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from reticle.host.stage.files.kinds import has_sqlite_name, is_sqlite
from tests.bench.moved_clock import days_later
from tests.support.agent import cli
from tests.support.kiosk import git

_LINKED = (".venv", "node_modules")


def _link_packages(root: Path, copy: Path) -> None:
    for name in (each for each in _LINKED if (root / each).exists() and not (copy / each).exists()):
        (copy / name).symlink_to((root / name).resolve())


def _change_data(root: Path) -> None:
    """Each table of the developer's SQLite files loses its last row, and each text gains a word."""
    for file in (each for each in root.glob("*") if has_sqlite_name(each.name) and is_sqlite(str(each))):
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            for (table,) in database.execute("select name from sqlite_master where type = 'table'").fetchall():
                edits = [f'delete from "{table}" where rowid = (select max(rowid) from "{table}")']
                texts = database.execute("select name from pragma_table_info(?) where type like '%char%'", [table])
                edits += [f"""update "{table}" set "{column}" = "{column}" || ' too'""" for (column,) in texts]
                for edit in edits:
                    with suppress(sqlite3.Error):
                        database.execute(edit)
    (root / "media").mkdir(exist_ok=True)
    (root / "media" / "new.txt").write_text("The developer's own upload")


def _clone(root: Path, clone: Path) -> Path:
    """With what the manual says to commit."""
    if (root / ".reticle" / "data").exists() and not (root / ".reticle" / "seed").exists():
        shared = cli(root, "seed", "--share")
        cli(root, "stop")
        assert shared.returncode == 0, shared.stderr
    git(root, "add", ".reticle")
    git(root, "commit", "--allow-empty", "-qm", "Share the data")
    git(root, "clone", "-q", root, clone)
    _link_packages(root, clone)
    return clone


@contextmanager
def _busy() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(2):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(process.kill)
        yield


def _count(condition: str, root: Path, runs: int, **env: str) -> None:
    """Each replay of the suite has a new host, and so new processes of the app."""
    alarms, played, reasons = 0, 0, set()
    for _ in range(runs):
        run = cli(root, "verify", "--json", **env)
        cli(root, "stop", **env)
        suite = json.loads(run.stdout).get("suite", {}) if run.stdout.strip() else {}
        total = suite.get("total") or 1
        played, alarms = played + total, alarms + max(total - suite.get("passed", 0), run.returncode != 0)
        reasons |= {json.dumps(suite.get("failures") or run.stderr)[:600]} if run.returncode else set()
    print(f"| {condition} | {runs} | {played} | {alarms} |", flush=True)
    for reason in sorted(reasons):
        print(f"{condition}: {reason}", file=sys.stderr)


def steadiness(root: Path, runs: int) -> None:
    """`root` is a committed project whose suite passes. It is left as it is. The flows' secrets are in the environment."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        left_out = shutil.ignore_patterns(*_LINKED, "host.json")
        shutil.copytree(root, copy := folder / root.name, symlinks=True, ignore=left_out)
        _link_packages(root, copy)
        print("| Condition | Replays of the suite | Flows played | False alarms |\n|---|---|---|---|")
        _count("A day later", copy, runs, **days_later(1, folder))
        _count("A year later", copy, runs, **days_later(365, folder))
        with _busy():
            _count("Under load", copy, runs)
        _change_data(copy)
        _count("After the developer's data has changed", copy, runs)
        _count("In a fresh clone", _clone(copy, folder / "clone"), runs)
