"""A copy of the example shop as a project of its own."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.back_end import watched, worker
from tests.support.servers import APPS, PYTHON, serving

PASSWORD = "shop-keeper-1"


class Shop:
    def __init__(self, root):
        self.root = root
        self.url = None
        shutil.copytree(APPS / "shop", root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.sqlite3", ".reticle"))
        (root / ".reticle").mkdir(exist_ok=True)
        self.reset()

    def reset(self):
        subprocess.run([PYTHON, "manage.py", "reset"], cwd=self.root, check=True)

    def staged(self):
        start = f"{PYTHON} manage.py runserver --noreload --insecure {{port}}"
        settings = f'[app]\nstart = "{start}"\ndatabase = "sqlite:///db.sqlite3"\n'
        (self.root / ".reticle" / "config.toml").write_text(settings)
        return self

    @contextmanager
    def running(self, **env):
        # Without DEBUG, only `--insecure` serves the admin's scripts.
        command = ["manage.py", "runserver", "--noreload", "--insecure", "{port}"]
        with serving(PYTHON, *command, cwd=self.root, **env) as self.url:
            yield self

    @contextmanager
    def watched(self):
        """With no middleware and a worker of its own, both under `reticle run`."""
        env = {"SHOP_MIDDLEWARE": "0", "SHOP_WORKER": "1"}
        with (
            watched("manage.py", "runserver", "--noreload", "{port}", cwd=self.root, **env) as self.url,
            worker(self.root, ["manage.py", "run_huey"], "send_receipt", env),
        ):
            yield self

    @contextmanager
    def bugs(self, *names):
        (self.root / "bugs").write_text("\n".join(names))
        try:
            yield
        finally:
            (self.root / "bugs").unlink()


def line_of(root, file, words):
    """The `file:line` that holds these words."""
    lines = (root / file).read_text().splitlines()
    return f"{file}:{next(number for number, line in enumerate(lines, 1) if words in line)}"
