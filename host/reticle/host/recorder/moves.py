"""A person's inputs as moves, and the few of those that make the flow. There is no I/O here."""

from dataclasses import dataclass, field, replace
from typing import Literal

from reticle.host.errors import Json, compact
from reticle.host.protocol.person import Control, PersonInput, Upload
from reticle.host.timeline.requests import route_of

Effect = Literal["nothing", "looks", "page", "server"]
"""The most that a move changed: only attributes, what the page holds, or something beyond it."""
_FIELDS = ("line", "lines", "picker", "select")


@dataclass
class Move:
    id: str
    url: str
    control: Control | None = None
    action: str | None = None
    """None while it is only a press, or a key that has edited nothing."""
    args: Json = field(default_factory=dict)
    hovered: Control | None = None
    files: list[Upload] = field(default_factory=list)
    page_text: str | None = None
    """Of the page just before it."""
    is_sure: bool = False
    """Else it is a step only if it caused something."""
    effect: Effect = "nothing"
    checks: list[Json] = field(default_factory=list)
    dropped: list[Json] = field(default_factory=list)
    """Checks that the person took away."""
    problem: str = ""
    actor: str | None = None
    """Who made it, unless that is the flow's own user."""

    @property
    def kept_checks(self) -> list[Json]:
        return [each for each in self.checks if each not in self.dropped]

    def is_on(self, other: "Move") -> bool:
        if not (self.control and other.control and self.actor == other.actor):
            return False
        return self.url == other.url and (self.control.id, self.control.role) == (other.control.id, other.control.role)


def _click(move: Move, told: PersonInput) -> None:
    if move.action in ("drag", "check", "uncheck", "fill"):
        return
    move.control = told.control or move.control
    if move.control and told.value is not None:
        move.action, move.args, move.is_sure = "check" if told.value == "true" else "uncheck", {}, True
    elif move.control and move.control.sort not in ("select", "file", "picker"):
        dialog = compact(dialog=move.args.get("dialog"))
        move.action, move.args = "click", compact(modifiers=told.modifiers) | dialog
        # On a canvas or a track, where it was clicked is all that counts.
        is_surface = (
            "css" in move.control.anchor and not move.control.text and move.control.role in ("generic", "slider")
        )
        move.args |= compact(position=is_surface and move.control.offset.to_json())
        move.is_sure = move.control.sort == "control"


def _value(move: Move, told: PersonInput) -> None:
    move.control = told.control or move.control
    if move.action == "upload":
        move.files, move.is_sure = told.files, bool(told.files)
    elif (control := move.control) and control.sort == "select":
        move.action, move.is_sure = "select", True
        move.args = {"value": control.chosen if control.is_multiple else next(iter(control.chosen), "")}
    else:
        move.action, move.args, move.is_sure = "fill", {"value": told.value or ""}, True


def _drag(move: Move, told: PersonInput) -> None:
    """A drag over text, or a slider's, needs no step of its own."""
    if move.control and told.control and move.control.sort not in _FIELDS:
        move.action, move.is_sure = "drag", told.value == "drop"
        move.args = {"toRef": told.control.anchor, "toPosition": told.control.offset.to_json()}
        move.args |= compact(position=told.control.id == move.control.id and move.control.offset.to_json())


def _pointed_check(control: Control) -> Json:
    if control.sort in _FIELDS and control.text:
        return {"kind": "element", "query": control.anchor | {"value": control.text}}
    if control.text and control.sort not in _FIELDS:
        return {"kind": "text", "contains": control.text}
    return {"kind": "element", "query": control.anchor, "state": "visible"}


def _begun(told: PersonInput) -> Move:
    move = Move(told.action, told.url, told.control, hovered=told.hovered, page_text=told.page_text)
    if told.what == "key" and told.control:
        move.action, move.args = "press", {"text": told.value, **compact(modifiers=told.modifiers)}
        move.is_sure = told.value == "Enter" and told.control.sort == "line"
    elif told.what == "files":
        move.action = "upload"
    elif told.what == "back":
        move.action, move.args, move.is_sure = (
            "navigate",
            {"url": route_of(told.value)} if told.value else {"back": True},
            True,
        )
    elif told.what == "point" and told.control:
        move.action, move.checks, move.is_sure = "assert", [_pointed_check(told.control)], True
    return move


def take(moves: list[Move], told: PersonInput) -> Move | None:
    """Returns the move that this input begins, if it does."""
    if told.what in ("press", "key", "typing", "files", "back", "point"):
        moves.append(_begun(told))
        return moves[-1]
    if move := next((each for each in reversed(moves) if each.id == told.action), None):
        match told.what:
            case "click":
                _click(move, told)
            case "value":
                _value(move, told)
            case "drag":
                _drag(move, told)
            case "answer":
                move.args["dialog"] = told.value
            case "dblclick" if move.action in ("click", None):
                move.action = "dblclick"
    return None


def _counts(move: Move) -> bool:
    if move.is_sure or move.action in (None, "upload"):
        return move.is_sure
    # Taking or leaving the focus restyles a field, and says nothing.
    sort = move.control.sort if move.control else "other"
    moves_focus = move.args.get("text") == "Tab" or (move.action != "press" and sort != "control")
    return move.effect in ("page", "server") or (move.effect == "looks" and not moves_focus)


def _anchored_like(move: Move, first: Move) -> Move:
    """A replay takes it on the page as it was before `first`, which may have renamed the control."""
    if not (move.control and first.control):
        return move
    found_by = {name: getattr(first.control, name) for name in ("anchor", "role", "name")}
    return replace(move, control=move.control.model_copy(update=found_by))


def _corrected(steps: list[Move], move: Move) -> int | None:
    """The earlier step whose value this one replaces. Only other fields lie between, and nothing was sent."""
    for at in reversed(range(len(steps))):
        step = steps[at]
        if step.action not in ("fill", "select", "check", "uncheck", "upload", "dblclick") or (
            step.effect == "server" and step is not steps[-1]
        ):
            return None
        if step.is_on(move):
            return at if step.action == move.action else None
    return None


def _merge(steps: list[Move], move: Move) -> None:
    last = steps[-1] if steps else None
    if last and last.action == "click" and move.action == "upload":
        # That click opened the chooser.
        is_reachable = move.control and move.control.visible
        steps[-1] = move if is_reachable else replace(move, control=last.control, hovered=last.hovered)
    elif last and last.action == "click" and move.action in ("fill", "dblclick") and last.is_on(move):
        steps[-1] = replace(_anchored_like(move, last), is_sure=True, hovered=last.hovered, page_text=last.page_text)
    elif (
        last
        and last.action == "select"
        and move.action == "dblclick"
        and move.control
        and move.control.sort == "select"
    ):
        steps[-1] = move
    elif move.action in ("fill", "select") and (at := _corrected(steps, move)) is not None:
        steps[at] = replace(move, control=steps[at].control)
    elif move.control or move.action == "navigate":
        steps.append(move)


def steps_of(moves: list[Move]) -> list[Move]:
    steps: list[Move] = []
    dropped: list[Move] = []
    for at, move in enumerate(moves):
        # A double click may have done all its work at its first click.
        if _counts(move) or (move.action == "dblclick" and at and steps and steps[-1].id == moves[at - 1].id):
            _merge(steps, _anchored_like(move, next(filter(move.is_on, dropped), move)))
            dropped = []
        else:
            dropped.append(move)
    return steps
