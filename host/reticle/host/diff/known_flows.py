"""The saved flows as journeys: the one that logs in, and those that are known to come near a change."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reticle.host.crawl.logins import ROLE_OF_USER
from reticle.host.crawl.places import Journey, JourneyStep, StartingPoint
from reticle.host.crawl.priorities import ROLES
from reticle.host.crawl.saved_flows import chain_of, steps_of
from reticle.host.diff.code_map import CodeMap
from reticle.host.diff.goals import SIDES, Goals
from reticle.host.errors import ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import select
from reticle.host.flows.variables import SECRET, map_strings
from reticle.host.lines.store import LineStore

_MOST_FLOWS = 6
_LOGS_IN_AS = re.compile(r"\{\{(owner|admin|user)\.password\}\}")
_TYPES_A_PASSWORD = re.compile(rf"{SECRET}|\.password\}}")
_SIGNS_UP = "sign-up-and-log-in"


@dataclass
class KnownFlows:
    runner: Runner
    guest: StartingPoint = field(default_factory=lambda: StartingPoint("guest"))
    _entries: dict[str, StartingPoint] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._flows = select(self.runner.store).flows

    def _journey(self, entry: StartingPoint, chain: list[Flow]) -> Journey:
        steps = tuple(step for each in chain for step in steps_of(each, self.runner))
        return Journey(entry, steps, names=(chain[-1].name,), intent=chain[-1].intent or "")

    def login(self, name: str, role: str = "member", user: str = "") -> StartingPoint:
        journey = self._journey(self.guest, chain_of(self.runner.store.load(name), self.runner))
        self._entries[name] = StartingPoint(role, flow=name, journey=journey, user=user)
        return self._entries[name]

    def logins(self) -> list[StartingPoint]:
        """The ways in that an earlier crawl has saved, or else the flow with a password that most others need."""
        found: dict[str, StartingPoint] = {}
        for flow in (each for each in self._flows if not each.needs and "crawl" in each.labels):
            user = logs_in[1] if (logs_in := _LOGS_IN_AS.search(str(flow.to_json()))) else ""
            if flow.name in (f"log-in-as-{user}", _SIGNS_UP):
                with suppress(ToolError):
                    role = ROLE_OF_USER.get(user, "member")
                    found.setdefault(role, self.login(flow.name, role, user))
        needed = Counter(name for each in self._flows for name in each.needs)
        typing = [
            each.name for each in self._flows if needed[each.name] and _TYPES_A_PASSWORD.search(str(each.to_json()))
        ]
        with suppress(ToolError):
            if typing and not found:
                return [self.login(max(typing, key=needed.__getitem__))]
        return sorted(found.values(), key=lambda each: ROLES.index(each.role))

    def _as_journey(self, flow: Flow) -> Journey:
        first, *rest = chain = chain_of(flow, self.runner)
        entry = self._entries.get(first.name) if rest else None
        journey = self._journey(entry, rest) if entry else self._journey(self.guest, chain)
        if entry and not (journey.steps and journey.steps[0].is_navigation):
            return self._journey(self.guest, chain)  # It goes on at the page where the login ends.
        return journey

    def _lines_by_flow(self, goals: Goals) -> dict[str, set[tuple[str, int]]]:
        """What each ran of the changed definitions in its last replay, which may have been on older code."""
        changed = {(each.file, each.name) for side in SIDES for each in goals.definitions(side, goals.of_the_app)}
        store, maps = LineStore(self.runner.project), dict[str, CodeMap]()
        found: dict[str, set[tuple[str, int]]] = {}
        for flow in self._flows:
            if not (entry := store.load(flow.name)):
                continue
            for file in {file for file, _ in changed} & entry.own.keys():
                with suppress(OSError, KeyError):
                    digest, ran = store.digests(entry.files)[file], entry.own[file]
                    code = maps[digest] = maps.get(digest) or CodeMap({file: store.text(digest)})
                    touched = (each for each in code.at(file, ran) if (file, each.name) in changed)
                    lines = {(file, line) for each in touched for line in each.lines.intersection(ran)}
                    found.setdefault(flow.name, set()).update(lines)
        return found

    def near(self, goals: Goals) -> list[Journey]:
        """Those that ran most of the changed definitions, each for lines that no other ran."""
        ran, chosen, covered = self._lines_by_flow(goals), list[Journey](), set[tuple[str, int]]()
        flows = sorted((each for each in self._flows if each.name in ran), key=lambda each: len(each.steps))
        while flows and len(chosen) < _MOST_FLOWS:
            flows.remove(best := max(flows, key=lambda each: len(ran[each.name] - covered)))
            if ran[best.name] <= covered:
                break
            with suppress(ToolError):
                chosen.append(self._as_journey(best))
                covered |= ran[best.name]
        return [each for each in chosen if each.steps]


def as_plain_user(admin: StartingPoint) -> StartingPoint:
    """The stage's other user logs in by the same steps."""
    assert admin.journey
    steps = (
        JourneyStep(map_strings(each.json, lambda text, _key: text.replace(f"{{{{{admin.user}.", "{{user.")))
        for each in admin.journey.steps
    )
    journey = replace(
        admin.journey, steps=tuple(steps), names=("log-in-as-user",), intent="Log in as the stage's own user"
    )
    return StartingPoint("member", journey=journey, user="user")
