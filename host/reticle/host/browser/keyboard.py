"""Key events, as a US keyboard gives them."""

import string
import sys
from typing import NamedTuple

from reticle.host.errors import Json

MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


class Key(NamedTuple):
    name: str
    code: str
    key_code: int
    text: str = ""


_NAMED = {
    "Backspace": 8, "Tab": 9, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37,
    "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "ContextMenu": 93,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_PRINTED = {
    " ": ("Space", 32), ";:": ("Semicolon", 186), "=+": ("Equal", 187), ",<": ("Comma", 188), "-_": ("Minus", 189),
    ".>": ("Period", 190), "/?": ("Slash", 191), "`~": ("Backquote", 192), "[{": ("BracketLeft", 219),
    "\\|": ("Backslash", 220), "]}": ("BracketRight", 221), "'\"": ("Quote", 222),
    **{f"{digit}{sign}": (f"Digit{digit}", 48 + digit) for digit, sign in enumerate(")!@#$%^&*(")},
    **{letter + letter.lower(): (f"Key{letter}", ord(letter)) for letter in string.ascii_uppercase},
}  # fmt: skip
KEYS = {
    **{name: Key(name, name, number) for name, number in _NAMED.items()},
    **{name: Key(name, f"{name}Left", n) for name, n in (("Shift", 16), ("Control", 17), ("Alt", 18), ("Meta", 91))},
    **dict.fromkeys(("Enter", "\n", "\r"), Key("Enter", "Enter", 13, "\r")),
    **{sign: Key(sign, code, number, sign) for signs, (code, number) in _PRINTED.items() for sign in signs},
}
# On macOS the system edits for these keys, and it never sees an event that DevTools sends.
_MAC_MOVES = {
    "ArrowLeft": "moveLeft", "ArrowRight": "moveRight", "ArrowUp": "moveUp", "ArrowDown": "moveDown",
    "Alt+ArrowLeft": "moveWordLeft", "Alt+ArrowRight": "moveWordRight", "Meta+ArrowLeft": "moveToLeftEndOfLine",
    "Meta+ArrowRight": "moveToRightEndOfLine", "Meta+ArrowUp": "moveToBeginningOfDocument",
    "Meta+ArrowDown": "moveToEndOfDocument",
}  # fmt: skip
_MAC_COMMANDS = {
    **_MAC_MOVES, **{f"Shift+{keys}": f"{move}AndModifySelection" for keys, move in _MAC_MOVES.items()},
    "Backspace": "deleteBackward", "Delete": "deleteForward", "Alt+Backspace": "deleteWordBackward",
    "Meta+Backspace": "deleteToBeginningOfLine", "Home": "scrollToBeginningOfDocument", "End": "scrollToEndOfDocument",
    "PageUp": "scrollPageUp", "PageDown": "scrollPageDown", "Meta+KeyA": "selectAll", "Meta+KeyC": "copy",
    "Meta+KeyX": "cut", "Meta+KeyV": "paste", "Meta+KeyZ": "undo", "Shift+Meta+KeyZ": "redo",
}  # fmt: skip


def modifier_bits(held: list[str]) -> int:
    return sum(MODIFIER_BITS.get(name, 0) for name in set(held))


def key_up(name: str, held: list[str]) -> Json:
    key = KEYS[name]
    about = {"key": key.name, "code": key.code, "windowsVirtualKeyCode": key.key_code}
    return {"type": "keyUp", **about, "modifiers": modifier_bits(held), "location": int(name in MODIFIER_BITS)}


def key_down(name: str, held: list[str], platform: str = sys.platform) -> Json:
    text = "" if {"Alt", "Control", "Meta"} & set(held) else KEYS[name].text
    chord = "+".join([*(each for each in ("Shift", "Control", "Alt", "Meta") if each in held), KEYS[name].code])
    commands = [_MAC_COMMANDS[chord]] if platform == "darwin" and chord in _MAC_COMMANDS else []
    typed = {"type": "keyDown" if text else "rawKeyDown", "text": text, "unmodifiedText": text, "commands": commands}
    return key_up(name, held) | typed
