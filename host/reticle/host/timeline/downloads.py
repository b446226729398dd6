"""Joins the page's word on who asked for a file to a driven browser's word on how saving it went."""

from reticle.host.protocol.browser import Saving
from reticle.host.protocol.events import Download, Request, Saved
from reticle.host.timeline.timeline import Timeline


def _request_id(url: str) -> str:
    return f"download {url}"


def asked_for(timeline: Timeline, download: Download) -> None:
    """The browser fetches a linked file by itself, and reports no request for it."""
    if download.url and timeline.is_driven:
        chain = {"origin": download.origin, "traced": download.traced}
        key = _request_id(download.url)
        if key in timeline.saved_early:
            timeline.record(timeline.saved_early.pop(key).model_copy(update=chain))
        else:
            pending = Request(type="net.pending", id=key, initiator="resource", method="GET", url=download.url)
            timeline.record(pending.model_copy(update=chain))


def _end_request(timeline: Timeline, file: Saving) -> None:
    """The browser saves only what was answered with a success, and does not say with which."""
    key = _request_id(file.url)
    outcome = {"type": "net.request", "status": None if file.error else 200, "error": file.error}
    if pending := timeline.open_requests.get(key):
        timeline.record(pending.model_copy(update=outcome | {"id": key}))
    else:
        early = Request(type="net.request", id=key, initiator="resource", method="GET", url=file.url)
        timeline.saved_early = {key: early.model_copy(update=outcome)}


def saving(timeline: Timeline, file: Saving) -> None:
    hop = timeline.page_hop if timeline.page_hop and timeline.page_hop.url == file.url else None
    if not file.done:
        timeline.saving.append((file.filename, hop.origin if hop else timeline.causes.newest))
        if hop:
            timeline.record(Download(type="download", origin=hop.origin, filename=file.filename, url=file.url))
        return
    begun = next((each for each in timeline.saving if each[0] == file.filename), None)
    if begun:
        timeline.saving.remove(begun)
    origin = begun[1] if begun else timeline.causes.newest
    details = file.model_dump(include={"filename", "size", "contents", "error"})
    timeline.record(Saved(type="download.end", origin=origin, traced=bool(hop), **details))
    if file.url and (not hop or _request_id(file.url) in timeline.open_requests):
        _end_request(timeline, file)
