"""The server's outbound calls, told as requests, so that all that reads the page's can read them too."""

from dataclasses import replace

from reticle.host.protocol.events import Event, Request
from reticle.host.protocol.server import Call
from reticle.host.timeline.story import Seen, Served, Story

_SHARED = {
    "method",
    "url",
    "status",
    "error",
    "content_type",
    "request_body",
    "request_cut",
    "response_body",
    "response_cut",
}


def as_request(call: Call, name: str) -> Request:
    moment = round(call.at * 1000)
    return Request(
        type="net.request" if call.status or call.error else "net.pending",
        id=name,
        initiator="fetch",
        started=moment,
        t=moment,
        **call.model_dump(include=_SHARED),
    )


def calls_of(served: Served) -> list[tuple[Call, Request]]:
    return [(call, as_request(call, f"{served.handled.id}-{index}")) for index, call in enumerate(served.handled.calls)]


def calls_in(story: Story) -> Story:
    """The same story, with the server's calls for its events."""
    events: list[Seen[Event]] = [
        Seen(request, served.request.cause, served.request.action)
        for served in story.served
        for _, request in calls_of(served)
    ]
    return replace(story, events=sorted(events, key=lambda seen: seen.event.t), words={})
