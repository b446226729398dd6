"""What is a store, of the objects that an app has not registered."""

from typing import Unpack

from reticle_probe import page
from reticle_probe.asking import Steps
from reticle_probe.protocol import Candidate, StateArguments, States

# An object that has this too answers to any name, as an RPC client does.
_NO_ONES_MEMBER = "reticleHasNoSuchMember"
_MEMBERS = ["getState", "subscribe", "dispatch", "setState", "getQueryCache", "$subscribe", _NO_ONES_MEMBER]


def name_of_store(candidate: Candidate) -> str | None:
    """None if it is no store."""
    members, place = set(candidate["members"]), (candidate["foundIn"], candidate["key"])
    if _NO_ONES_MEMBER in members:
        return None
    if candidate["foundIn"] == "pinia":
        return candidate["key"] if "$subscribe" in members else None
    if place == ("prop", "client"):
        return "query" if "getQueryCache" in members else None
    if place == ("prop", "store"):
        return "redux" if members >= {"getState", "subscribe", "dispatch"} else None
    # Zustand's hook keeps its store among the dependencies of a callback.
    return "zustand" if members >= {"getState", "subscribe", "setState"} else None


def discover_stores() -> Steps[None]:
    candidates = yield from page.store_candidates(
        props=["store", "client"], vueRoots="[data-v-app], #__nuxt, #app", members=_MEMBERS
    )
    if candidates:
        yield from page.adopt_stores(
            stores=[(each["id"], name) for each in candidates if (name := name_of_store(each))]
        )


def read_stores(**request: Unpack[StateArguments]) -> Steps[States]:
    yield from discover_stores()
    return (yield from page.read_state(**request))
