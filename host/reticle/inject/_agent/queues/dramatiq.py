"""Dramatiq. A broker's middleware is the app's to list, so the methods that call it are wrapped."""

from typing import Any

from reticle.inject._agent import faults, jobs
from reticle.inject._agent.jobs import quietly
from reticle.inject._agent.patching import after, before
from reticle.inject._agent.protocol import JobEnd


def _function(broker: Any, message: Any) -> tuple[Any, str, str]:
    """The actor's function, its module and its dotted name. A sender need not know the actor."""
    function = getattr(broker.actors.get(message.actor_name), "fn", None)
    module = getattr(function, "__module__", "")
    return function, module or "<module>", f"{module}.{message.actor_name}".lstrip(".")


@quietly
def _before(broker: Any, signal: str, *details: Any, **_more: Any) -> None:
    if signal == "enqueue":
        message, delay = details
        _, module, name = _function(broker, message)
        jobs.started("dramatiq", message.message_id, name, delay or 0, lambda: f"dramatiq {module}")
    elif signal == "process_message":
        function, _, name = _function(broker, details[0])
        jobs.begin("dramatiq", details[0].message_id, name, function)
    elif signal == "worker_boot":
        jobs.takes_jobs("dramatiq")


@quietly
def _after(_result: None, _broker: Any, signal: str, *details: Any, exception: Any = None, **_more: Any) -> None:
    if signal in ("process_message", "skip_message"):
        has_failed = exception is not None or details[0].failed
        outcome: JobEnd = "failed" if has_failed else "ok" if signal == "process_message" else "skipped"
        jobs.end(jobs.running(details[0].message_id), outcome, exception)


def install(dramatiq: Any) -> None:
    faults.at_hand_over(dramatiq.Actor, "send_with_options", ("redis.exceptions", "ConnectionError"))
    before(dramatiq.Broker, "emit_before", _before)
    after(dramatiq.Broker, "emit_after", _after)
