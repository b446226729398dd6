"""The kiosk app as a project with a stage, a payment service and two recorded flows."""

import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.agent import agent_in, click, fill, text
from tests.support.journeys import Journey, link, record_on_stage
from tests.support.servers import PYTHON, copy_app
from tests.support.shop import PASSWORD

JOURNEYS = {
    "order": Journey("/", [[fill("Note", "No bag")], (click("Order"), text("Saved"))]),
    "join": Journey(
        "/",
        [[link("Join"), fill("Name", "{{unique}}"), fill("Password", PASSWORD)], (click("Join now"), text("Items"))],
    ),
}
SETTINGS = f"""[app]
start = "{PYTHON} app.py {{port}}"
workers = ["{PYTHON} -m huey.bin.huey_consumer jobs.huey -d 0.02 -b 1"]
seed = "{PYTHON} app.py seed"
database = "sqlite:///kiosk.db"
"""


class _Payments(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def payments():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Payments) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/charges"
        server.shutdown()


@contextmanager
def kiosk(root, python=PYTHON):
    """Yields an agent. What each save answered is in its `saved`."""
    copy_app("kiosk", root)
    (root / ".reticle").mkdir(exist_ok=True)
    with payments() as url, agent_in(root) as agent:
        (root / ".reticle" / "config.toml").write_text(
            f'{SETTINGS.replace(str(PYTHON), str(python))}env = {{ PAY_URL = "{url}" }}\n'
            f'trust = ["localhost:{urlsplit(url).port}"]\n'
        )
        agent.saved = {name: record_on_stage(agent, name, journey) for name, journey in JOURNEYS.items()}
        yield agent


@contextmanager
def edited(root, *edits):
    """Each edit is a file, a text in it and its replacement. With no text, the replacement is the whole file."""
    before = {file: (root / file).read_bytes() if (root / file).exists() else None for file, _, _ in edits}
    try:
        for file, old, new in edits:
            assert not old or old in (root / file).read_text(), old
            (root / file).write_text((root / file).read_text().replace(old, new) if old else new)
        yield
    finally:
        for file, data in before.items():
            (root / file).unlink(missing_ok=True) if data is None else (root / file).write_bytes(data)


def gate(own, *edits):
    with edited(own.root, *edits):
        return own.verify(action="gate")


def git(root, *arguments):
    who = ["-c", "user.name=Tests", "-c", "user.email=tests@example.test"]
    subprocess.run(["git", *who, *arguments], cwd=root, check=True, stdout=subprocess.DEVNULL)


def commit_all(root):
    (root / ".gitignore").write_text("__pycache__\n*.db\n*.sqlite*\nenv\nnode_modules\n")
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Work"]):
        git(root, *command)
