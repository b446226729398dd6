"""How the probe gets page facts without I/O: it yields a request and is sent the answer."""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


class Ask(NamedTuple):
    """An operation of bootstrap_js/operations.js, or with `op` empty, a request to the host."""

    op: str
    args: Json


Steps = Generator[Ask, Any, T]


def ask(op: str, /, **args: Any) -> Steps[Any]:
    return (yield Ask(op, {name: value for name, value in args.items() if value is not None}))


def ask_host(**request: Any) -> Steps[None]:
    """Pause an action for something that only the host can do: real input, or a wait."""
    yield Ask("", request)


class Refusal(Exception):
    """A command that cannot be carried out. The reader is an agent choosing its next call."""

    def __init__(self, code: str, message: str, recovery: str, **details: Any) -> None:
        super().__init__(message)
        self.payload: Json = {"code": code, "message": message, "recovery": recovery, "details": details}


def compact(**fields: Any) -> Json:
    """The fields that say something."""
    return {name: value for name, value in fields.items() if value}
