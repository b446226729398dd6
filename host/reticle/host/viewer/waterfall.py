"""A story as one list of lines, each under its cause."""

from collections.abc import Iterator
from typing import Any

from reticle.host.engine.report import appeared, one_line
from reticle.host.protocol.events import Alarm, Dialog, DomChange, Event, Log, Request, RouteChange, Signal, Stream
from reticle.host.protocol.viewer import Entry, Tone
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import describe, has_failed, route_of
from reticle.host.timeline.story import Seen, Story
from reticle.host.viewer.entries import Entries, body_facts
from reticle.host.viewer.server_entries import ServerEntries

MAX_ENTRIES = 150
_MAX_OF_A_KIND = 12
_KINDS = {
    "signal": "signal", "state.change": "state", "storage.change": "storage", "storage.abort": "storage",
    "route.change": "route", "dialog": "dialog", "form.invalid": "form", "download": "download",
    "download.end": "download", "page.alarm": "page", "error.uncaught": "error", "console.error": "console",
    "console.warn": "console", "net.stream": "stream",
}  # fmt: skip


def _request_tone(request: Request, story: Story) -> Tone:
    if has_failed(request) or word_on(request, story).says == "failed":
        return "bad"
    return "doubt" if request.is_open else "plain"


def _words(seen: Seen[Event], story: Story) -> str:
    match event := seen.event:
        case Signal():
            return f"{event.name} {story.redactor.quote(event.payload) if event.payload is not None else ''}"
        case RouteChange():
            return route_of(event.to)
        case Dialog():
            return f"{event.kind}: {event.message}"
        case Alarm():
            return f"warns: {event.text}"
        case Stream():
            return f"{event.direction} {story.redactor.quote(event.text or event.url)}"
    return one_line(seen, story)


def _page_event(lines: Entries, seen: Seen[Event], story: Story) -> None:
    event, more = seen.event, dict[str, Any]()
    if isinstance(event, Log):
        more = {"tone": "bad" if event.type == "error.uncaught" else "doubt"}
        more["facts"] = [("Message", event.message), ("Stack", event.stack)]
    elif isinstance(event, Alarm):
        more = {"tone": "doubt"}
    lines.add(1, _KINDS[event.type], _words(seen, story) + " (untraced)" * (seen.cause != "caused"), event.at, **more)


def _telling(story: Story) -> Iterator[Seen[Event]]:
    finished, counts = {id(seen.event) for seen in story.requests}, dict[str, int]()
    leads_on = {id(served.request.event) for served in story.served}
    for seen in filter(story.counts, story.events):
        if id(seen.event) in finished or id(seen.event) in leads_on:
            yield seen
        elif isinstance(seen.event, Alarm) and seen.event.kind == "password":
            continue
        elif kind := _KINDS.get(seen.event.type):
            counts[kind] = counts.get(kind, 0) + 1
            if counts[kind] <= _MAX_OF_A_KIND:
                yield seen


def _began(event: Event) -> float:
    return event.began_at if isinstance(event, Request) else event.at


def waterfall(story: Story, kind: str, title: str, began: float, control: str | None) -> list[Entry]:
    lines = Entries(story.redactor, began)
    server = ServerEntries(lines, story)
    lines.add(0, kind, title, began, source=control)
    for seen in sorted(_telling(story), key=lambda seen: getattr(seen.event, "started", 0) or seen.event.t):
        if isinstance(request := seen.event, Request):
            words = describe(request, story) + " (untraced)" * (seen.cause == "untraced")
            more: dict[str, Any] = {"tone": _request_tone(request, story), "facts": body_facts(request)}
            lines.add(1, "request", words, request.began_at, request.duration_ms, **more)
        else:
            _page_event(lines, seen, story)
        server.add_units_of(seen.event, _began(seen.event))
    server.add_other_rows()
    server.add_what_the_stage_saw()
    if shown := appeared(story):
        lines.add(1, "page", f"shows {shown}", max(seen.event.at for seen in story.own(DomChange)))
    return lines.within(MAX_ENTRIES)
