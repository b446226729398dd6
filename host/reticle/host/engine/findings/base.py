"""Something that the evidence holds against a pass."""

from dataclasses import dataclass
from typing import Literal

from reticle.host.errors import Json, compact
from reticle.host.protocol.events import Event
from reticle.host.timeline.story import Seen

Tier = Literal["veto", "doubt", "warning"]
Kind = Literal[
    "request-failed", "failure-in-ok-response", "uncaught-error", "storage-write-aborted", "server-error",
    "write-refused", "write-pending", "work-pending", "write-rolled-back", "duplicate-request", "ambient-write-failed",
    "connection-failed", "transient", "route-rendered-nothing", "no-effect", "evidence-lost",
    "wrong-answer", "failure-on-socket", "error-shown", "garbage-shown",
    "job-failed", "job-retried", "call-failed", "mail-not-sent", "stage-refused",
    "exception-swallowed", "never-awaited", "undefined-variable", "command-failed", "write-changed-nothing",
    "garbage-stored", "partial-failure", "read-refused", "third-party-failed", "console-error", "repeated-query",
]  # fmt: skip
SUCCEEDED = "the action's requests succeeded"


@dataclass(frozen=True)
class Finding:
    tier: Tier
    kind: Kind
    claim: str
    counter: str
    detail: str = ""
    server_source: str | None = None

    def to_json(self) -> Json:
        return {"kind": self.kind, "claim": self.claim, "counter": self.counter, **compact(detail=self.detail)}

    def __str__(self) -> str:
        return f"{self.counter} ({self.detail})" if self.detail else self.counter


def veto_by(seen: Seen[Event]) -> Tier:
    """An event whose chain is unknown may be someone else's, so it can only raise doubt."""
    return "veto" if seen.cause == "caused" else "doubt"


def excused(failure: str, entry: str) -> Finding:
    """Named, so that too wide an entry of the `ignore` setting gets noticed."""
    return Finding("warning", "third-party-failed", SUCCEEDED, failure, f"excused by `ignore`: {entry}")
