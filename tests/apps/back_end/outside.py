"""Other people's services. `/pay/<status>` answers with that status, and `/pay/once/<key>` fails the first time."""

import json

_seen = set()


def app(environ, start_response):
    *_, before, last = environ["PATH_INFO"].split("/")
    status = int(last) if last.isdecimal() else 503 if before == "once" and last not in _seen else 200
    _seen.add(last)
    sent = environ["wsgi.input"].read().decode()
    start_response(f"{status} Status", [("Content-Type", "application/json")])
    return [json.dumps({"ok": last != "declined", "charge": "ch_1", "echo": sent}).encode()]
