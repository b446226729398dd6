"""Frameworks that run a handler where a unit's context does not reach, or that hide what it raised."""

from typing import Any

from reticle.inject._agent.patching import Guard, Original, after, before, wrap
from reticle.inject._agent.record import CURRENT, Record, current

quietly = Guard("background")
_RECORD = "_reticle_record"


@quietly
def _queued(_result: None, event: Any, *_args: Any, **_kwargs: Any) -> None:
    if record := current():
        record.hold()
        setattr(event, _RECORD, record)


async def _process_events(process: Original, queue: Any, events: list[Any], /, *args: Any, **kwargs: Any) -> Any:
    records: list[Record] = [vars(each).pop(_RECORD) for each in events if _RECORD in vars(each)]
    CURRENT.set(records[0] if len(records) == len(events) == 1 else None)
    for record in records if len(events) > 1 else ():
        record.blind_to("Gradio ran the call in one batch with others")
    try:
        return await process(queue, events, *args, **kwargs)
    finally:
        for record in records:
            record.release()


def install_gradio(queueing: Any) -> None:
    wrap(queueing.Queue, "process_events", _process_events)
    after(queueing.Event, "__init__", _queued)


@quietly
def _uncaught(error: BaseException) -> None:
    if record := current():
        record.raised(error)


def install_streamlit(error_util: Any) -> None:
    before(error_util, "handle_uncaught_app_exception", _uncaught)
