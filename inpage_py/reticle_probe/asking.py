"""How the probe gets page facts without I/O: it yields a request and is sent the answer."""

from collections.abc import Generator, Mapping
from typing import Any, NamedTuple, TypeVar, Unpack, cast

from reticle_probe.protocol import Failure, Input

Json = dict[str, Any]
T = TypeVar("T")
M = TypeVar("M", bound=Mapping[str, object])


class Ask(NamedTuple):
    """One of the operations of `reticle_probe.page`."""

    op: str
    args: Json


class AskHost(NamedTuple):
    request: Input


Steps = Generator[Ask | AskHost, Any, T]


def ask(op: str, args: Mapping[str, object]) -> Steps[Any]:
    return (yield Ask(op, {name: value for name, value in args.items() if value is not None}))


def ask_host(**request: Unpack[Input]) -> Steps[None]:
    """Pause an action for something that only the host can do: real input, or a wait."""
    yield AskHost(request)


class Refusal(Exception):
    """A command that cannot be carried out. The reader is an agent choosing its next call."""

    def __init__(self, code: str, message: str, recovery: str, **details: Any) -> None:
        super().__init__(message)
        self.payload = Failure(code=code, message=message, recovery=recovery, details=details)


def compact(**fields: Any) -> Json:
    """The fields that say something."""
    return {name: value for name, value in fields.items() if value}


def trimmed(message: M, optional: frozenset[str]) -> M:
    """Without the optional fields that say nothing."""
    return cast(M, {name: value for name, value in message.items() if value or name not in optional})
