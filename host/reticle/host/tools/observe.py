"""reticle_observe: the recorded events, requests, logs and server work."""

import json
from collections import Counter
from dataclasses import replace
from typing import Literal, TypeVar

from pydantic import Field, field_validator

from reticle.host.engine.clauses.server import no_channel
from reticle.host.engine.findings import find
from reticle.host.engine.predicates import SETTLED
from reticle.host.engine.report import envelope
from reticle.host.engine.server_report import trees
from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.commands import ReadPage
from reticle.host.protocol.events import EVENT_TYPES, DomChange, Log, Request
from reticle.host.session.tab import Tab
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import describe, has_in_url
from reticle.host.timeline.story import Story
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

OBSERVE = Tool(
    "reticle_observe",
    "Read the evidence, with no verdict. `events` (default), `network`, `console`, or `server` "
    "(each request's handler, exceptions, SQL and mail).",
    default="events",
    advertised=True,
    takes_actor=True,
    only_reads=True,
)
T = TypeVar("T")
MAX_REPLY_CHARS = 200_000
_SHOWN_BODY = 4000
_GROUPS = {
    "dom": ("dom.", "visible."), "net": ("net.",), "route": ("route.",), "console": ("console.", "error."),
    "animation": ("anim.",), "signal": ("signal",), "perf": ("perf",), "state": ("state.",), "storage": ("storage.",),
}  # fmt: skip
_PLUMBING = ("dom.batch", "nav.start", "nav.cancel", "document.end")


class Stretch(PageArgs):
    since: int | None = None
    until: int | None = None
    action_id: str | None = None


class EventsArgs(Stretch):
    window_ms: int = Field(2000, alias="window_ms", ge=0)
    filters: list[str] = []
    max_events: int = Field(200, alias="max_events", ge=1, le=3000)

    @field_validator("filters")
    @classmethod
    def _are_known(cls, filters: list[str]) -> list[str]:
        if unknown := [each for each in filters if each not in _GROUPS and each not in EVENT_TYPES]:
            raise ValueError(f"{unknown[0]!r} is neither an event type nor one of {', '.join(_GROUPS)}")
        return filters


class NetworkArgs(Stretch):
    method: str | None = None
    url_contains: str = ""
    status: int | None = None
    ok: bool | None = None
    limit: int = Field(200, ge=1, le=3000)
    bodies: bool = True


class ConsoleArgs(Stretch):
    level: Literal["log", "info", "warn", "error", "debug"] | None = None
    limit: int = Field(200, ge=1, le=3000)


class ServerArgs(Stretch):
    url_contains: str = ""
    limit: int = Field(50, ge=1, le=1000)


async def _story(call: Call, args: Stretch, window_ms: int | None = None) -> tuple[Tab, Story]:
    tab = await call.tab(args.session_id)
    if tab.can_be_asked:
        await tab.ask(ReadPage([], {}))  # What the page has sent is now here.
    window = tab.window_since(
        args.since if args.since is not None else tab.cursor() - window_ms if window_ms is not None else 0
    )
    if args.action_id:
        if args.action_id not in tab.timeline.causes.actions:
            raise ToolError(
                "action_not_found", f"This tab had no action {args.action_id!r}.", "Use an event's `actionId`."
            )
        window = Window.of(tab.timeline.causes.actions[args.action_id])
    story = tab.story(window)
    kept = [
        seen
        for seen in story.events
        if (args.until is None or seen.event.t <= args.until) and args.action_id in (None, seen.action)
    ]
    shown = {id(seen.event) for seen in kept}
    return tab, replace(story, events=kept, served=[each for each in story.served if id(each.request.event) in shown])


def _newest(items: list[T], limit: int) -> list[T]:
    room, count = MAX_REPLY_CHARS, 0
    for item in reversed(items[-limit:]):
        room -= len(json.dumps(item))
        if room < 0 and count:
            break
        count += 1
    return items[len(items) - count :]


def _capped(name: str, items: list[Json], limit: int, tab: Tab, story: Story) -> Json:
    kept = _newest(items, limit)
    cut = {"total": len(items), "droppedOldest": len(items) - len(kept)} if len(kept) < len(items) else {}
    return {name: kept, **cut, **_buffer(tab, story)}


def _buffer(tab: Tab, story: Story) -> Json:
    note = f"Older {', '.join(sorted(story.evicted))} events were evicted."
    return compact(
        buffer=story.evicted and {"held": len(tab.timeline.log), "dropped": tab.timeline.log.dropped, "note": note}
    )


def _counts(story: Story) -> Json:
    types = Counter(seen.event.type for seen in story.events)
    batches = [seen.event for seen in story.of(DomChange)]
    return compact(
        network=len(story.requests),
        domAdded=sum(each.added for each in batches),
        domRemoved=sum(each.removed for each in batches),
        domChanged=types["dom.attr"] + types["dom.text"],
        routeChanges=types["route.change"],
        consoleErrors=types["console.error"] + types["error.uncaught"],
        animations=types["anim.start"],
        signals=types["signal"],
    )


@OBSERVE.action("events")
async def _events(call: Call, args: EventsArgs) -> Json:
    tab, story = await _story(call, args, args.window_ms)
    prefixes = tuple(prefix for each in args.filters for prefix in _GROUPS.get(each, (each,))) or ("",)
    matching = [
        envelope(seen)
        for seen in story.events
        if seen.event.type.startswith(prefixes) and seen.event.type not in _PLUMBING
    ]
    events = _newest(matching, args.max_events)
    findings = find(SETTLED, story, SETTLED.evaluate(story))
    return {
        "window_ms": args.window_ms if args.since is None else (args.until or tab.cursor()) - args.since,
        "events": events,
        "summary": {"total": len(matching), **_counts(story)},
        **compact(contradictions=[each.to_json() for each in findings if each.tier != "warning"]),
        "cost": {
            "events": len(events),
            "bytes": len(json.dumps(events)),
            **compact(droppedOldest=len(matching) - len(events)),
        },
        **_buffer(tab, story),
    }


def _call_row(request: Request, story: Story, bodies: bool) -> Json:
    texts = {"requestBody": request.request_body, "responseBody": request.response_body} if bodies else {}
    masked = {name: story.redactor.text(text) for name, text in texts.items() if text}
    cut = request.request_cut or request.response_cut or any(len(text) > _SHOWN_BODY for text in masked.values())
    return {
        "method": request.method,
        "url": request.url,
        "status": "pending" if request.is_open else request.status or 0,
        **compact(
            statusText=request.status_text,
            error=request.error,
            aborted=request.aborted,
            contentType=request.content_type,
        ),
        **{name: text[:_SHOWN_BODY] for name, text in masked.items()},
        **compact(
            responseSize=request.response_size,
            bodyTruncated=bodies and cut,
            ms=request.duration_ms,
            headers=bodies and request.headers,
        ),
    }


@OBSERVE.action("network")
async def _network(call: Call, args: NetworkArgs) -> Json:
    tab, story = await _story(call, args)
    requests = [seen.event for seen in story.requests]
    matching = [
        each
        for each in requests
        if (args.method or each.method).upper() == each.method and has_in_url(each, args.url_contains)
        if args.status in (None, each.status) and (args.ok is None or (args.ok == each.ok and not each.is_open))
    ]
    hint = {
        "totalInWindow": len(requests),
        "present": list(dict.fromkeys(describe(each, story) for each in requests[-20:])),
    }
    unrecorded = args.bodies and sum(each.response_body is None and not each.is_open for each in matching)
    rows = [_call_row(each, story, args.bodies) for each in matching]
    return _capped("calls", rows, args.limit, tab, story) | compact(
        hint=not matching and hint, bodiesNotCaptured=unrecorded
    )


@OBSERVE.action("console")
async def _console(call: Call, args: ConsoleArgs) -> Json:
    tab, story = await _story(call, args)
    logs = [seen.event for seen in story.of(Log)]
    rows = [
        {
            "level": log.level,
            "text": log.message,
            **compact(stack=log.stack, source=log.source and f"{log.source}:{log.line}"),
        }
        for log in logs
        if args.level in (None, log.level)
    ]
    hint = {"totalInWindow": len(logs), "byLevel": dict(Counter(log.level for log in logs))}
    return _capped("logs", rows, args.limit, tab, story) | compact(hint=not rows and hint)


@OBSERVE.action("server")
async def _server(call: Call, args: ServerArgs) -> Json:
    tab, story = await _story(call, args)
    if story.awaited:
        stamped = [seen.event.server_id for seen in story.requests if seen.event.server_id]
        await tab.until(lambda: all(map(tab.timeline.server.get, stamped)), 1000)
        tab, story = await _story(call, args)
    units = [each for each in story.served if args.url_contains in each.handled.url]
    rows = trees(story, [each for each in units if not each.handled.message])
    messages = trees(story, [each for each in units if each.handled.message and each.handled.did_anything])
    return _capped("requests", rows, args.limit, tab, story) | compact(
        messages=_newest(messages, args.limit), note=not story.server_seen and no_channel(story)
    )
