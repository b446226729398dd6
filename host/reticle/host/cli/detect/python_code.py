"""Finds objects in a project's Python without running it. Patterns also read a newer Python than ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_MARKS_A_PROJECT = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "manage.py")
_FUNCTION = re.compile(r"^def (\w+)\((.*?)(?=^[^\s)#]|\Z)", re.MULTILINE | re.DOTALL)
_USUAL_FACTORIES = ("create_app", "make_app")


@dataclass(frozen=True)
class Found:
    file: Path
    name: str
    is_factory: bool = False


def assigned(text: str, value: str) -> list[str]:
    """The names that a module gives to what matches."""
    return re.findall(rf"^(\w+)(?::[^=\n]+)? *= *(?:\w+\.)*(?:{value})", text, re.MULTILINE)


@dataclass
class PythonCode:
    root: Path
    texts: dict[Path, str]
    """The topmost first."""

    def find_all(self, pattern: str) -> list[str]:
        return list(dict.fromkeys(each for text in self.texts.values() for each in re.findall(pattern, text)))

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self.texts.values())

    def under(self, folder: Path) -> "PythonCode":
        return PythonCode(self.root, {path: text for path, text in self.texts.items() if path.is_relative_to(folder)})

    def with_subclasses(self, classes: str) -> str:
        return "|".join([classes, *self.find_all(rf"(?m)^class (\w+)\((?:\w+\.)?(?:{classes})\)")])

    def objects(self, value: str) -> Iterator[Found]:
        return (Found(path, name) for path, text in self.texts.items() for name in assigned(text, value))

    def factories(self, classes: str) -> list[Found]:
        """The functions that make such an object, those with a usual name first. These may have a helper make it."""
        made = rf"\b(?:{classes})\("
        found = [
            Found(path, name, is_factory=True)
            for path, text in (self.texts.items() if self.has(made) else ())
            for name, body in _FUNCTION.findall(text)
            if re.search(made, body) or (name in _USUAL_FACTORIES and classes.startswith(("Flask", "FastAPI")))
        ]
        return sorted(found, key=lambda each: each.name not in _USUAL_FACTORIES)

    def _is_package(self, folder: Path, text: str) -> bool:
        """As this module's imports see it. Many packages have no `__init__.py`, and many plain folders have one."""
        if re.search(rf"^\s*(from|import) {re.escape(folder.name)}[. ]", text, re.MULTILINE):
            return not (folder / f"{folder.name}.py").exists() and not (folder / folder.name).is_dir()
        imported = re.findall(r"^(?:from|import) (\w+)", text, re.MULTILINE)
        # A package's `celery.py` imports the library of that name.
        siblings = (each for each in imported if each not in ("celery", "logging", "email", "types", "redis"))
        if any((folder / f"{each}.py").exists() or (folder / each / "__init__.py").exists() for each in siblings):
            return False
        return (folder / "__init__.py").exists()

    def module_of(self, file: Path) -> tuple[Path, str]:
        """The folder that must be on the path, and the name to import."""
        text, folder = self.texts.get(file, ""), file.parent
        parts = [] if file.stem == "__init__" else [file.stem]
        needed = max(map(len, re.findall(r"^from (\.+)", text, re.MULTILINE)), default=0 if parts else 1)
        while folder.name.isidentifier() and (needed > 0 or (folder != self.root and self._is_package(folder, text))):
            parts, folder, needed = [folder.name, *parts], folder.parent, needed - 1
        return folder, ".".join(parts)

    def home_of(self, folder: Path) -> Path:
        """Where the developer runs commands for the code in this folder."""
        is_src = folder.name == "src" and folder != self.root
        return folder.parent if is_src and not any((folder / each).exists() for each in _MARKS_A_PROJECT) else folder
