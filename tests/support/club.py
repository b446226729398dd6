"""The club app as a committed project with its flows."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.agent import cli
from tests.support.kiosk import commit_all
from tests.support.servers import PYTHON, copy_app

ENV = {"RETICLE_SECRET_PASSWORD": "tea-for-ada"}


def step(action, role, name, **args):
    return {
        "tool": "reticle_act",
        "anchor": {"kind": "role", "role": role, "name": name},
        "action": action,
        "args": args,
    }


def save(root, name, steps, shown, needs=("log-in",)):
    steps[-1] |= {"tool": "reticle_act_and_wait", "expect": {"kind": "text", "contains": shown}}
    flow = {"version": 1, "name": name, "createdAt": 0, "needs": needs, "steps": steps}
    (root / ".reticle" / "flows" / f"{name}.json").write_text(json.dumps(flow))


def write_flows(root):
    (root / ".reticle" / "flows").mkdir(parents=True)
    password = {"tool": "reticle_act", "anchor": {"kind": "css", "value": "[type=password]"}, "action": "fill", "args": {"value": "{{env.RETICLE_SECRET_PASSWORD}}"}}  # fmt: skip
    save(
        root,
        "log-in",
        [step("fill", "textbox", "Name", value="ada"), password, step("click", "button", "Log in")],
        "Club",
        [],
    )
    fair = step("click", "link", "The summer fair")
    save(root, "read", [step("click", "link", "A private diary")], "Rename")
    save(root, "reply", [fair, step("click", "button", "Reply")], "was added")
    save(root, "rename", [fair, step("click", "button", "Rename")], "was saved")
    save(root, "save-as-it-is", [fair, step("click", "button", "Save")], "was saved")
    upload = step("upload", "", "", content="Ada") | {"anchor": {"kind": "css", "value": "#picture"}}
    save(root, "portrait", [upload, step("click", "button", "Hang")], "was saved")
    save(root, "search", [step("click", "button", "Find")], "From the bank")
    thanked = dict.fromkeys(("Give", "Donate"), "Thank you")
    for name, shown in (thanked | {"Book": "was sent", "Invite": "was sent", "Refill": "ist voll"}).items():
        save(root, name.lower(), [step("click", "button", name)], shown)


@contextmanager
def till():
    """A server that the stage trusts."""
    payments = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            payments.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", payments
        server.shutdown()


@contextmanager
def club(folder, url, careless):
    root = copy_app("club", folder.resolve())
    subprocess.run([PYTHON, "app.py", "seed"], cwd=root, check=True, env=os.environ | {"DATABASE_URL": url})
    write_flows(root)
    with till() as (address, payments):
        (root / ".reticle" / "config.toml").write_text(
            f'[app]\nstart = "{PYTHON} app.py {{port}}"\ndatabase = "{url}"\ntrust = ["{address}"]\n'
            f'env = {{DATABASE_URL = "{url}", TILL = "http://{address}/pay", CARELESS = "{careless}"}}\n'
        )
        commit_all(root)
        try:
            yield root, payments
        finally:
            cli(root, "stop")
