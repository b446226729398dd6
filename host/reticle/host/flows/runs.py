"""The record of each run, and the history that shows a flow to be flaky."""

import hashlib
import json
import logging
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.files import write_atomically
from reticle.host.flows.results import Played
from reticle.host.flows.store import as_text
from reticle.host.git import changed_since, git
from reticle.host.lines.kinds import is_source
from reticle.host.redaction import Redactor
from reticle.host.run_folders import AUDIT, DIFF, GATE, RUN, TRACE, folder_of
from reticle.host.viewer.excerpts import excerpts, places_in
from reticle.host.viewer.picture_store import PictureStore

SCHEMA_VERSION = 1
KEPT_RUNS = 50
KEPT_TRACES = 10
FLAKY_AFTER = 5
_REMEMBERED_OUTCOMES = 20


async def code_state(project: Project) -> tuple[str | None, str | None]:
    """The commit, and a fingerprint of it with its uncommitted changes."""
    try:
        commit = (await git(project, "rev-parse", "HEAD")).strip()
        changed = [project.root / path for path in await changed_since(project, "HEAD") if is_source(path)]
    except ToolError:
        return None, None
    return commit, f"{commit} {[(str(path), path.exists() and path.stat().st_mtime_ns) for path in changed]}"


def describe(head: Json, played: list[Played], verdict: Json) -> Json:
    run_id = (
        f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{time.time_ns() // 10**6 % 1000:03}{secrets.token_hex(2)}"
    )
    flows = [each.to_run_json() | compact(screenshot=each.screenshot and f"{each.flow.name}.png") for each in played]
    return {
        "schemaVersion": SCHEMA_VERSION,
        "runId": run_id,
        "createdAt": round(time.time() * 1000),
        **head,
        "verdict": verdict,
        "flows": flows,
    }


def _around(project: Project, redactor: Redactor, places: list[str | None]) -> Json:
    return {place: each.to_json() for place, each in excerpts(project, redactor, places).items()}


def trace_of(project: Project, redactor: Redactor, played: list[Played], album: PictureStore) -> Json:
    """What only the viewer needs."""
    places: list[str | None] = []
    for each in sorted(played, key=lambda each: each.passed):
        places += [(each.decision() or {}).get("whereInSource"), *(change.source for change in each.changes)]
        places += [place for view in each.views for place in places_in(view)]
    steps = {each.flow.name: [view.to_json() for view in each.views] for each in played}
    return {"version": 1, "steps": steps, "excerpts": _around(project, redactor, places), "blobs": album.blobs}


def keep_gate(project: Project, redactor: Redactor, result: Json, folder: str | None) -> str | None:
    """Beside the run of its flows, or as a run of its own."""
    verdict = {"status": result["status"], "reasons": [result["because"]]}
    if folder := folder or keep_outcome(project, {"verdict": verdict}):
        around = _around(project, redactor, [each["source"] for each in result.get("neverRan", [])])
        told = redactor.scrub({key: value for key, value in result.items() if key != "suite"})
        with suppress(ToolError):
            write_atomically(Path(folder, GATE), json.dumps({"version": 1, **told, "excerpts": around}))
    return folder


def keep_diff(project: Project, redactor: Redactor, result: Json, material: Json) -> str | None:
    """As a run of its own. `material` is what only the viewer needs."""
    status = "pass" if result["status"] == "same" else "fail"
    if not (folder := keep_outcome(project, {"verdict": {"status": status, "reasons": [result["because"]]}})):
        return None
    sides = [material.get("sides", {}).get(each["what"], {}) for each in result["differences"]]
    listed = (*result["differences"], *(each for each in result.get("unreached", []) if not each.get("removed")))
    places = [each.get(name) for each in (*listed, *result.get("doubts", [])) for name in ("source", "failsAt")]
    places += [entry.get("source") for each in sides for entry in each.get("work", {}).get("entries", [])]
    trace = {"version": 1, "sides": sides, "blobs": material.get("blobs", {})}
    with suppress(ToolError):
        write_atomically(Path(folder, TRACE), json.dumps(trace | {"excerpts": _around(project, redactor, places)}))
        write_atomically(Path(folder, DIFF), json.dumps({"version": 1, **redactor.scrub(result)}))
    return folder


def keep_audit(project: Project, redactor: Redactor, result: Json, waterfalls: Json) -> str | None:
    """As a run of its own."""
    if not (folder := keep_outcome(project, {"verdict": {"status": result["status"], "reasons": [result["because"]]}})):
        return None
    places = [each.get("source") for each in result["findings"]]
    places += [entry.get("source") for each in waterfalls.values() for entry in each["entries"]]
    trace = {"version": 1, "waterfalls": waterfalls, "excerpts": _around(project, redactor, places)}
    with suppress(ToolError):
        write_atomically(Path(folder, TRACE), json.dumps(trace))
        write_atomically(Path(folder, AUDIT), json.dumps({"version": 1, **result}))
    return folder


def keep_outcome(project: Project, run: Json, folder: str | None = None) -> str | None:
    """For a command that came to more than its flows' results, or to none. The viewer shows the newest run."""
    head = describe({"durationMs": 0}, [], run["verdict"]) | ({"runId": Path(folder).name} if folder else {})
    run = run | {"url": run.get("url") and Redactor().text(run["url"])}
    return keep(project, head | {key: value for key, value in run.items() if key != "suite"}, [])


def failure(error: ToolError) -> Json:
    """The run of a command that could play no flow."""
    return {"flows": [], "verdict": {"status": "fail", "reasons": [error.explained]}}


def keep(project: Project, run: Json, played: list[Played], trace: Json | None = None) -> str | None:
    """Returns the run's folder. A full disk must not cost the verdict."""
    folder = folder_of(project, run["runId"])
    try:
        for each in played:
            if each.screenshot:
                write_atomically(folder / f"{each.flow.name}.png", each.screenshot)
        if trace:
            write_atomically(folder / TRACE, json.dumps(trace, separators=(",", ":")))
        write_atomically(folder / RUN, as_text(run))
    except ToolError as error:
        logging.getLogger(__name__).warning("%s", error)
        return None
    for old in sorted(filter(Path.is_dir, folder.parent.iterdir()))[:-KEPT_RUNS]:
        shutil.rmtree(old, ignore_errors=True)
    for old in sorted(folder.parent.glob(f"*/{TRACE}"))[:-KEPT_TRACES]:
        old.unlink(missing_ok=True)
    return str(folder)


def note_outcomes(project: Project, fingerprint: str | None, played: list[Played]) -> list[str]:
    """Returns the flows with mixed results on unchanged code."""
    if fingerprint is None:
        return []
    path, history = project.folder / "history.json", {}
    with suppress(OSError, ValueError):
        history = dict(json.loads(path.read_bytes()))
    flaky = []
    for each in [one for one in played if not one.could_not_run]:
        code = hashlib.sha256(f"{fingerprint}{each.flow.to_json()}".encode()).hexdigest()[:16]
        earlier_code, outcomes = history.get(each.flow.name, (code, []))
        outcomes = [*(outcomes if earlier_code == code else []), each.passed][-_REMEMBERED_OUTCOMES:]
        history[each.flow.name] = (code, outcomes)
        flaky += [each.flow.name] if len(outcomes) >= FLAKY_AFTER and len(set(outcomes)) > 1 else []
    with suppress(ToolError):
        write_atomically(path, json.dumps(history))
    return flaky
