"""What a change gives up: flows, checks, footprints and settings."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from reticle._config import parse_settings, settings_file
from reticle.host.errors import Json
from reticle.host.flows.model import Flow, check_of
from reticle.host.flows.store import FlowStore, parse_flow
from reticle.host.gate.strictness import implies, parts_of
from reticle.host.lines.code import Change
from reticle.host.session.wait import DEFAULT_HORIZON_MS
from reticle.host.settings import Settings

_SETTINGS = (".reticle/config.toml", "pyproject.toml")
Held = tuple[Json, bool, int, bool]
"""A check, whether it must outlast a reload, how long it must hold, and whether it may look further back."""


def _checks(flow: Flow) -> list[Held]:
    held: list[Held] = []
    for step in (each for top in flow.steps for each in (top, *top.steps)):
        horizon = DEFAULT_HORIZON_MS if step.horizon_ms is None else step.horizon_ms
        parts = parts_of(check.to_json()) if (check := check_of(step)) else ()
        held += [(part, step.durable, horizon, step.since_step is not None) for part in parts]
    ending = parts_of(flow.success.to_json()) if flow.success else ()
    return held + [(part, False, DEFAULT_HORIZON_MS, True) for part in ending]


def lost_checks(old: Flow, new: Flow) -> list[Json]:
    """Each old check needs a new one of its own, and one that is the same is taken first."""
    left, lost = _checks(new), []
    for was in sorted(_checks(old), key=lambda each: each not in left):
        fitting = [
            each
            for each in left
            if implies(each[0], was[0]) and each[1] >= was[1] and each[2] >= was[2] and each[3] <= was[3]
        ]
        if fitting:
            left.remove(was if was in fitting else fitting[0])
        elif was[0]["kind"] != "settled":
            lost.append(was[0])
    return lost


def _parsed(data: bytes | None) -> Flow | None:
    with suppress(ValueError):
        return parse_flow(data) if data else None
    return None


def _of_flows(change: Change) -> Iterator[Json]:
    files = FlowStore(change.project).files()
    paths = [each for each in change.paths if each.startswith(".reticle/flows/")]
    added = [flow for each in paths if each not in change.before and (flow := _parsed(change.now(each)))]
    for path in paths:
        name, old = PurePosixPath(path).stem, _parsed(change.before.get(path))
        if not old or old.left_out_because:
            continue
        file = change.project.root / path
        if not file.is_file() and name not in files:
            if not any(
                not each.left_out_because and not lost_checks(old, each) and len(each.steps) >= len(old.steps)
                for each in added
            ):
                yield {"file": path, "flow": name, "what": f"the flow {name} was deleted"}
        elif new := _parsed((file if file.is_file() else files[name]).read_bytes()):
            if new.left_out_because:
                yield {
                    "file": path,
                    "flow": name,
                    "what": f"the flow {name} is now {new.left_out_because}, so it no longer runs",
                }
            for check in lost_checks(old, new):
                shown = json.dumps(check, ensure_ascii=False)[:200]
                yield {"file": path, "flow": name, "what": f"the flow {name} had a check removed or loosened: {shown}"}
    for path in (
        each for each in change.before if each.startswith(".reticle/footprints/") and change.now(each) is None
    ):
        if (name := PurePosixPath(path).stem) in files:
            yield {"file": path, "flow": name, "what": f"the footprint of {name} was deleted"}


async def _settings_before(change: Change) -> Settings:
    for path in _SETTINGS:
        if (data := await change.at_base(path)) is not None:
            with suppress(ValueError, TypeError, AttributeError):
                return Settings.model_validate(parse_settings(PurePosixPath(path).name, data))
            break
    return Settings()


def _excuses(old: Settings, new: Settings) -> Iterator[str]:
    wider = [each for each in new.ignore if not any(earlier in each for earlier in old.ignore)]
    trusted = [each.app.trust if each.app else [] for each in (old, new)]
    gained = {
        "ignore": wider,
        "footprint.ignore": [each for each in new.footprint.ignore if each not in old.footprint.ignore],
        "gate.ignore": [each for each in new.gate.ignore if each not in old.gate.ignore],
        "audit.accept": [each for each in new.audit.accept if each not in old.audit.accept],
        "confirm_dangerous": [each for each in new.confirm_dangerous if each not in old.confirm_dangerous],
        "app.trust": [each for each in trusted[1] if each not in trusted[0]],
    }
    # A request to an origin that is not the app's cannot fail a flow.
    lost = {
        name: [each for each in getattr(old, name) if each not in getattr(new, name)]
        for name in ("origins", "danger_words")
    }
    if old.audit.in_gate and not new.audit.in_gate:
        yield "the setting `audit.in_gate` was switched off"
    for verb, settings in (("gained", gained), ("lost", lost)):
        for name, entries in settings.items():
            if entries:
                yield f"the setting `{name}` excuses more: it {verb} {json.dumps(entries, ensure_ascii=False)}"


async def weakenings(change: Change, settings: Settings) -> list[Json]:
    found = list(_of_flows(change))
    if any(each in change.paths for each in _SETTINGS):
        file = settings_file(change.project).relative_to(change.project.root).as_posix()
        found += [{"file": file, "what": each} for each in _excuses(await _settings_before(change), settings)]
    return found
