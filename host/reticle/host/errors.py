"""The one kind of error that reaches a caller. Its code is stable; nothing parses its text."""

from typing import Any

Json = dict[str, Any]


class ToolError(Exception):
    def __init__(self, code: str, message: str, recovery: str, /, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.recovery = recovery
        self.details = details

    def to_json(self) -> Json:
        return {"error": str(self), "code": self.code, "recovery": self.recovery, **self.details}

    @property
    def explained(self) -> str:
        return f"{self} {self.recovery}"


def compact(**fields: Any) -> Json:
    """The fields that say something."""
    return {name: value for name, value in fields.items() if value}
