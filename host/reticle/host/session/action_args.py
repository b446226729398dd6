"""The actions, and the arguments that each takes."""

import base64
import mimetypes
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, ValidationError

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.locators import Locator
from reticle.host.protocol.model import Strict, describe_mistake

MAX_UPLOAD_BYTES = 20_000_000
MAX_UPLOAD_FILES = 100
UPLOADS = ".reticle/uploads"
"""The files that a person chose while recording."""
_POINTING = ("holdMs", "position", "modifiers")
_ALWAYS = ("dialog", "confirmDangerous", "native")
_TAKES = {
    "click": _POINTING, "dblclick": _POINTING, "hover": _POINTING, "fill": ("value",), "type": ("text",),
    "select": ("value",), "press": ("text", "code", "modifiers"), "upload": ("content", "name", "type", "path"),
    "drag": ("toRef", "data", "position", "toPosition"),
}  # fmt: skip
_NEEDS = {"fill": "value", "select": "value", "type": "text", "press": "text", "drag": "toRef"}
_ALIASES = {"key": "text"}


class Point(Strict):
    x: float
    y: float


class ActionArgs(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    value: str | list[str] | None = None
    text: str | None = Field(None, min_length=1, max_length=10_000)
    code: str | None = None
    modifiers: list[Literal["Meta", "Control", "Shift", "Alt"]] = []
    hold_ms: int = Field(0, ge=0, le=30000)
    position: Point | None = None
    to_position: Point | None = None
    content: str | None = None
    name: str | None = None
    type: str | None = None
    path: str | list[str] | None = None
    to_ref: str | Locator | None = None
    data: dict[str, str] | None = None
    dialog: str = "dismiss"
    confirm_dangerous: bool = False
    native: bool = True


def known_args(action: str, raw: Json) -> Json:
    """Those that this action takes."""
    valid = (*_TAKES.get(action, ()), *_ALWAYS)
    return {key: value for key, value in raw.items() if _ALIASES.get(key, key) in valid}


def check_args(action: str, raw: Json) -> Json:
    """The arguments in their one spelling. Raises ValueError."""
    args = {_ALIASES.get(key, key): value for key, value in raw.items() if value is not None}
    valid = (*_TAKES.get(action, ()), *_ALWAYS)
    if unknown := [key for key in args if key not in valid]:
        raise ValueError(f"`{action}` does not take `{unknown[0]}`; its args are {', '.join(valid)}")
    if action in _NEEDS and _NEEDS[action] not in args:
        raise ValueError(f"`{action}` needs args.{_NEEDS[action]}")
    if action == "fill" and isinstance(args["value"], list):
        raise ValueError("`fill` takes one text as its value")
    if action == "upload" and ("content" in args) == ("path" in args):
        raise ValueError("`upload` needs either args.content or args.path")
    if isinstance(paths := args.get("path"), list):
        if not 0 < len(paths) <= MAX_UPLOAD_FILES:
            raise ValueError(f"args.path takes 1 to {MAX_UPLOAD_FILES} files")
        if len(paths) > 1 and "name" in args:
            raise ValueError("args.name is for one file; several keep their own names")
    try:
        return ActionArgs.model_validate(args).to_json()
    except ValidationError as error:
        raise ValueError(f"args: {describe_mistake(error, ActionArgs)}") from None


def _file(args: Json, root: Path, room: int) -> tuple[Json, int]:
    """The file, and its size."""
    if "content" in args:
        data, name, kind = args["content"].encode(), "file.txt", "text/plain"
    else:
        path = (root / args["path"]).resolve()
        is_private = path.is_relative_to(root / ".reticle") and not path.is_relative_to(root / UPLOADS)
        if not path.is_relative_to(root) or is_private or not path.is_file():
            raise ToolError(
                "upload_refused", f"{args['path']} is not a file inside the project.", f"Give a path under {root}."
            )
        with path.open("rb") as file:
            data = file.read(room + 1)
        name, kind = path.name, mimetypes.guess_type(path)[0] or "application/octet-stream"
    if len(data) > room:
        raise ToolError("upload_refused", f"An upload may have {MAX_UPLOAD_BYTES:,} bytes.", "Use a smaller file.")
    encoded = base64.b64encode(data).decode()
    return {"name": args.get("name", name), "type": args.get("type", kind), "base64": encoded}, len(data)


def _files(args: Json, root: Path) -> list[Json]:
    files, room = [], MAX_UPLOAD_BYTES
    for each in [{**args, "path": path} for path in args["path"]] if isinstance(args.get("path"), list) else [args]:
        file, size = _file(each, root, room)
        files.append(file)
        room -= size
    return files


def for_probe(action: str, args: Json, root: Path) -> Json:
    if action == "upload":
        return {"files": _files(args, root)} | {key: args[key] for key in _ALWAYS if key in args}
    if action == "drag":
        return {**args, "to": {"ref": args["toRef"]} if isinstance(args["toRef"], str) else args["toRef"]}
    return args
