"""What counts as a poll."""

from reticle_probe.protocol import Chain, Trail

POLL_LAPS = 3
# Promise libraries chain timers with no delay, so those get far longer before they count as a loop.
POLL_ZERO_LAPS = 50


def is_poll(trail: Trail) -> bool:
    laps, zero_laps = trail.get("laps", 0), trail.get("zeroLaps", 0)
    return bool(trail.get("interval")) or laps >= POLL_LAPS or zero_laps >= POLL_ZERO_LAPS


def chain_of(trail: Trail) -> Chain:
    """A poll goes on by itself, so what it does is no longer surely its origin's doing."""
    polls = is_poll(trail)
    return Chain(origin=trail["origin"], traced=trail["traced"] and not polls, fromPoll=polls)


def is_action(origin: str) -> bool:
    return origin.startswith("a")
