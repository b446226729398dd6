"""The viewer as one page that needs no network. All that comes from the app is data in it, never markup."""

import base64
import json
from hashlib import sha256
from html import escape
from pathlib import Path

from reticle._scripts import script
from reticle.host.errors import Json
from reticle.host.protocol.viewer import RunView, ViewerAssets
from reticle.host.reports.view import view_of
from reticle.host.reports.words import printable


def as_data(model: ViewerAssets) -> str:
    """In ASCII, since a page's text may hold half a surrogate pair."""
    return json.dumps(model.model_dump(by_alias=True, exclude_defaults=True), separators=(",", ":"))


def _without_script(view: RunView) -> str:
    """Some CI servers show a report with its scripts switched off."""
    lines = [
        *view.about,
        *view.notes,
        *(f"{each.status}: {each.name}. {each.reason} {each.source or ''}" for each in view.flows),
    ]
    items = "".join(f"<li>{escape(printable(line))}</li>" for line in lines)
    return f"<noscript><h1>{escape(view.summary)}</h1><ul>{items}</ul><p>The rest needs scripts.</p></noscript>"


def viewer_page(view: RunView | None) -> str:
    """With no run of its own, it asks the host that served it."""
    code = script("viewer.js")
    digest = base64.b64encode(sha256(code.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline' data:; img-src data:; "
        f"font-src data:; form-action 'none'; base-uri 'none'{'' if view else '; connect-src ws://127.0.0.1:*'}"
    )
    data = as_data(view).replace("<", "\\u003c") if view else "null"
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width"><meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,"><title>Reticle{f": {view.status}" if view else ""}</title>
<style>{script("viewer.css")}</style></head>
<body>{_without_script(view) if view else ""}
<script type="application/json" id="run">{data}</script>
<script>{code}</script></body></html>
"""


def as_html(run: Json, folder: Path | None, root: Path = Path()) -> str:
    return viewer_page(view_of(run, folder, root))
