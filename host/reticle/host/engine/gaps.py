"""Lost evidence and blind spots, and which kinds of evidence each one hides."""

from reticle.host.engine.evidence import Evidence
from reticle.host.protocol.events import Loss, Request

_EVERYTHING = ("net", "signal", "console", "error", "route", "anim", "storage", "dom", "state")
# "load" hides requests that cannot have been a failed write; "view" hides what the page would show.
_BLIND_SPOTS = {
    "new-tab": ("a new tab was opened", ("load", "route", "view")),
    "css-hover": ("CSS :hover needs the real input of a driven tab (reticle_lease)", ("view", "anim")),
    "download": ("the browser fetched a download by itself", ("load",)),
    "untapped-worker": ("an untapped worker was given work", ("net", "console", "error", "storage")),
    "page-load": ("a page load's method or redirects were not seen", ("load",)),
    "frame-load": ("a frame's page load may not have been seen whole", ("load",)),
    "frame-write": ("the answer to a form in a frame was not seen", ("net",)),
}
_SITES = {"fetch": "net", "xhr": "net", "store": "state", "plugin": "signal"}


def _meaning(loss: Loss) -> tuple[str, tuple[str, ...]]:
    if loss.type == "blind-spot":
        return _BLIND_SPOTS.get(loss.kind or "", (str(loss.kind), _EVERYTHING))
    if loss.type == "truncated":
        return f"{loss.dropped} {loss.channel} events were dropped", (loss.channel or "",)
    if loss.type == "sdk.failed":
        site = (loss.site or "").partition(".")[0]
        return f"the {loss.site} tap failed: {loss.message}", (_SITES.get(site, site),)
    return "events were lost on their way from the page", _EVERYTHING


def _frame_writes_were_answered(evidence: Evidence) -> bool:
    """The page reports the answer if it can read the frame, and no redirect came between."""
    sent = sum(seen.event.kind == "frame-write" for seen in evidence.own(Loss))
    answers = [seen.event for seen in evidence.own(Request) if seen.event.document_id]
    return 0 < sent <= sum(each.initiator == "document" and each.method != "GET" for each in answers)


def gaps(evidence: Evidence) -> dict[str, tuple[str, ...]]:
    """Each gap in words, with the channels that it hides."""
    losses = [seen.event for seen in evidence.of(Loss) if evidence.counts(seen)]
    if losses and _frame_writes_were_answered(evidence):
        losses = [loss for loss in losses if loss.kind != "frame-write"]
    found = dict(map(_meaning, losses))
    found |= {f"the plugin {name} did not load: {why}": ("signal",) for name, why in evidence.broken_plugins.items()}
    if evidence.evicted:
        found[f"{', '.join(sorted(evidence.evicted))} events overflowed the host's buffer"] = tuple(evidence.evicted)
    return found


def gap_in(evidence: Evidence, *channels: str) -> str | None:
    for words, hidden in gaps(evidence).items():
        if any(channel == each or channel.startswith(f"{each}.") for channel in channels for each in hidden):
            return words
    return None
