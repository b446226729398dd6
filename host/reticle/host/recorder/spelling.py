"""Moves as the steps of a flow, and in words for the bar."""

import base64
import re

from reticle._project import Project
from reticle.host.engine.predicates import all_of, parse_predicate
from reticle.host.errors import Json, compact
from reticle.host.flows.anchors import Anchor
from reticle.host.flows.recording import RecordedStep, Recording
from reticle.host.flows.steps import action_step, as_judged, assert_step, navigation_step
from reticle.host.flows.uploads import keep_upload
from reticle.host.protocol.person import Control, ListedStep
from reticle.host.recorder.moves import Move
from reticle.host.timeline.causes import Window

_PLACE = re.compile(r"(.+?):(\d+)")


def check_words(check: Json) -> str:
    match check["kind"]:
        case "net":
            return f"{check['method']} {check['urlContains']} answers {check['status']}"
        case "db":
            return f"{check['op']} in {check['table']}"
        case "route":
            return f"goes to {check['pathname']}" if "pathname" in check else f"goes to …{check['contains']}…"
        case "text":
            return f'shows "{check["contains"]}"'
        case "mail":
            return f'mail "{check.get("subjectContains", "")}"'
        case "file":
            return f"{check['op']}s the file {check['path']}"
        case "element":
            query = dict(check["query"])
            value = query.pop("value", None)
            return f"{Anchor.of(query)} " + (f'holds "{value}"' if value else "is visible")
    return f"{check['kind']} {check.get('name', '')}"


def _title(move: Move) -> str:
    if move.action == "navigate":
        return f"go to {move.args['url']}" if "url" in move.args else "go back"
    if move.action == "assert" or not move.control:
        return "check"
    target, value = Anchor.of(move.control.anchor), move.args.get("value", "")
    match move.action:
        case "fill" | "select":
            shown = (
                "a secret" if move.control.sensitive else f'"{", ".join(value) if isinstance(value, list) else value}"'
            )
            return f"{move.action} {target}: {shown[:80]}"
        case "press":
            return f"press {'+'.join([*move.args.get('modifiers', []), move.args['text']])} in {target}"
        case "drag":
            return f"drag {target} to {Anchor.of(move.args['toRef'])}"
        case "upload":
            return f"upload {', '.join(each.name for each in move.files)} to {target}"
    return f"{move.action} {target}"


def listed(move: Move) -> ListedStep:
    too_large = any(each.base64 is None for each in move.files)
    problem = "A file of over 5 MB is not kept. Undo this, and use a smaller one." if too_large else move.problem
    title = f"{move.actor}: {_title(move)}" if move.actor else _title(move)
    return ListedStep(action=move.id, title=title, checks=list(map(check_words, move.kept_checks)), problem=problem)


def _on(control: Control, action: str, args: Json) -> Json:
    place = _PLACE.match(control.source)
    source = {"file": place[1], "line": int(place[2])} if place else None
    return action_step(control.anchor, action, args, role=control.role, name=control.name, source=source)


def spell_into(recording: Recording, moves: list[Move], project: Project) -> None:
    fields: dict[str, str] = {}
    for move in moves:
        args, control, checks = dict(move.args), move.control, list(map(parse_predicate, move.kept_checks))
        if control and control.sensitive and move.action == "fill":
            # A password and its confirmation are one secret.
            args["value"] = recording.secret_variables.secret(
                args["value"], fields.setdefault(args["value"], control.field_name)
            )
        if paths := [keep_upload(project, each.name, base64.b64decode(each.base64 or "")) for each in move.files]:
            args["path"] = paths if paths[1:] else paths[0]
        if move.action == "assert":
            steps = [assert_step()]
        elif control and move.action:
            steps = [_on(move.hovered, "hover", {})] if move.hovered else []
            step = _on(control, move.action, args)
            steps.append(as_judged(step) if checks else step)
        else:
            steps = [navigation_step(args)]
        recording.entries += [RecordedStep(step | compact(**{"as": move.actor}), Window(0, [])) for step in steps]
        recording.entries[-1].check = all_of(checks) if checks else None
