"""Key names, as https://www.w3.org/TR/uievents-key/ spells them."""

from typing import NamedTuple

from reticle_probe.actions.target import unfit

_KEY_CODES = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, " ": 32,
    "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
    "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_SPELLINGS = {
    **{name.lower(): name for name in _KEY_CODES},
    "space": " ", "esc": "Escape", "return": "Enter", "del": "Delete", "ctrl": "Control", "cmd": "Meta",
    "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight", "\n": "Enter",
}  # fmt: skip
_MODIFIERS = ("Control", "Shift", "Alt", "Meta")


class Key(NamedTuple):
    name: str
    modifiers: list[str]

    @property
    def key_code(self) -> int:
        alphanumeric = len(self.name) == 1 and self.name.isascii() and self.name.isalnum()
        return ord(self.name.upper()) if alphanumeric else _KEY_CODES.get(self.name, 0)

    @property
    def code(self) -> str:
        if len(self.name) > 1:
            return self.name + ("Left" if self.name in _MODIFIERS else "")
        if self.name == " ":
            return "Space"
        return (f"Digit{self.name}" if self.name.isdigit() else f"Key{self.name.upper()}") if self.key_code else ""

    @property
    def is_shortcut(self) -> bool:
        return bool(set(self.modifiers) - {"Shift"})


def parse_key(text: str, modifiers: list[str]) -> Key:
    """Read "Enter", "a" or "Control+Shift+K"."""
    head, _, last = text[:-1].rpartition("+")
    parts = [*filter(None, head.split("+")), last + text[-1:]]
    *held, name = (_SPELLINGS.get(part.lower(), part) for part in parts)
    if not set(held) <= set(_MODIFIERS) or (len(name) != 1 and name not in _KEY_CODES):
        raise unfit(
            f"{text!r} is not a key.", 'Name one key, such as "Enter", "Tab" or "Control+a". For text, use `type`.'
        )
    return Key(name, list(dict.fromkeys([*modifiers, *held])))
