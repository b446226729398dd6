"""What is worth waiting for, of all that a page has scheduled."""

from reticle_probe.chains import chain_of, is_action
from reticle_probe.protocol import Scheduled, Scheduling, Work, WorkKind

FOR_EVER = float("inf")
MAX_LISTED = 200
# An interval that has done nothing for this many ticks is a watchdog, such as a focus trap.
IDLE_TICKS = 5

# What each is called, and how long past its time to wait for it, where its end may never be seen.
_PATIENCE: dict[Scheduling, tuple[WorkKind, float]] = {
    "timer": ("timer", FOR_EVER),
    "interval": ("timer", FOR_EVER),
    "frozen timer": ("frozen timer", FOR_EVER),
    "text timer": ("timer", 50),
    "refresh timer": ("refresh timer", 300),
    "frame": ("frame", FOR_EVER),
    "request": ("request", FOR_EVER),
    # On a busy machine the frame that ends one can be long in coming.
    "animation": ("animation", 3000),
    "awaited animation": ("animation", 3000),
    "view transition": ("animation", 2000),
    "api": ("browser job", FOR_EVER),
    # A frame that is removed, or answered with a download, never loads.
    "frame load": ("frame load", 5000),
    "storage": ("storage", FOR_EVER),
    # A port may have been transferred to another thread, where its delivery is not seen.
    "message": ("message", 250),
    "window message": ("message", 50),
    "navigation": ("navigation", 300),
    "hash change": ("task", 100),
    "page load": ("page load", 1500),
    "resource": ("resource", 1000),
    "script": ("script", 150),
    "connection": ("connection", 1000),
    "socket answer": ("socket answer", 1000),
    "standing timer": ("standing timer", FOR_EVER),
    "worker": ("worker", FOR_EVER),
    "hydration": ("hydration", FOR_EVER),
}

# These may wait for a person, a device or an outside service. The browser surely ends any other job.
_MAY_NEVER_END = frozenset(
    """CredentialsContainer.create CredentialsContainer.get CredentialsContainer.store Navigator.share
    MediaDevices.enumerateDevices MediaDevices.getUserMedia MediaDevices.getDisplayMedia HTMLMediaElement.play
    AudioContext.resume AudioContext.suspend AudioContext.close Element.requestFullscreen
    Document.exitFullscreen StorageManager.persist ServiceWorkerContainer.register
    ServiceWorkerRegistration.update ServiceWorkerRegistration.unregister
    ServiceWorkerRegistration.showNotification PushManager.subscribe PushSubscription.unsubscribe
    WakeLock.request Notification.requestPermission FontFaceSet.ready ServiceWorkerContainer.ready FontFace.load
    Scheduler.postTask LockManager.request Document.startViewTransition Geolocation.getCurrentPosition
    CompressionStream.readable CompressionStream.writable DecompressionStream.readable
    DecompressionStream.writable""".split()
)
_OPEN_ENDED_MS = 1000
# Such a frame is most often an acknowledgement or a heartbeat, which gets no answer.
_STRAY_FRAME_MS = 300
# A page that names none of its framework's scripts is meant to stay as the server rendered it.
_NO_RUNTIME_MS = 1000


def _patience(work: Scheduled) -> tuple[WorkKind, float]:
    api = work.get("api", "")
    if api.startswith(("Request.", "Response.")):
        return "task", FOR_EVER  # A body may be an endless stream, and its request is followed anyway.
    if work["kind"] == "socket answer" and not work["trail"]["traced"]:
        return "socket answer", _STRAY_FRAME_MS
    if work.get("isRunning") and work["dueMs"] < 0:
        return "browser job", FOR_EVER  # An animation is late, as in a tab with no frames. What follows is yet to come.
    if work["kind"] == "hydration" and not work.get("hasRuntime"):
        return "task", _NO_RUNTIME_MS
    return ("task", _OPEN_ENDED_MS) if api in _MAY_NEVER_END else _PATIENCE[work["kind"]]


def _matters(work: Scheduled) -> bool:
    if work["kind"] == "animation":
        fades_text_out = work.get("lastOpacity") == "0" and work.get("hasText")
        return bool(work.get("isHeard") or fades_text_out)
    return work.get("idleTicks", 0) < IDLE_TICKS and not work.get("isTakenOver")


def _listed(work: Scheduled) -> Work | None:
    chain, (kind, patience) = chain_of(work["trail"]), _patience(work)
    # An action waits for the first tick of its interval, which may be the only one, and for its own loop, which
    # may be a countdown or a slide with the real work at its end.
    is_others_loop = (chain["fromPoll"] or work.get("isFirstTick")) and not is_action(chain["origin"])
    if is_others_loop or -work["dueMs"] > patience or not _matters(work):
        return None
    return {**chain, "kind": kind, "dueMs": max(0, work["dueMs"]), "id": work.get("id", "")}


def worth_waiting_for(scheduled: list[Scheduled]) -> list[Work]:
    """Soonest first."""
    return sorted(filter(None, map(_listed, scheduled)), key=lambda work: work["dueMs"])[:MAX_LISTED]
