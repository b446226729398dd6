"""When scouts go ahead of the browser, and what they hand over to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reticle.host.crawl.keeping import smallest_set
from reticle.host.crawl.leads import Leads
from reticle.host.crawl.places import Journey, Place, Reach
from reticle.host.crawl.priorities import ROLES
from reticle.host.crawl.retracing import legs_of
from reticle.host.crawl.search import Search
from reticle.host.crawl.shapes import file_of
from reticle.host.crawl.tasks import Rank, Task, joined

_ROUTES_FOR_THE_BROWSER = 24
"""It gets through an app with no more of its own in the default budget."""
_RECENT_TRIES, _FINDS_TO_GO_ON = 120, 12
_SECONDS_FOR_A_LOAD, _SECONDS_FOR_A_FIELD = 0.45, 0.05
"""In the browser."""


def is_worth_scouting(leads: Leads) -> bool:
    """A scout cannot tell what destroys, so it needs a sealed stage."""
    own_routes = sum(bool(file_of(each)) for each in leads.shapes.routes)
    return leads.permissions.destroys_others and own_routes > _ROUTES_FOR_THE_BROWSER


def _as_in_the_browser(journey: Journey) -> Journey:
    legs = legs_of(journey.steps)
    return replace(
        journey, seconds=sum(_SECONDS_FOR_A_LOAD + _SECONDS_FOR_A_FIELD * len(each.entered) for each in legs)
    )


@dataclass
class Scouting:
    search: Search
    browsers: Search

    def begin(self) -> None:
        """As whoever the browser has logged in, since a script may be needed for that."""
        leads = self.search.leads
        self.search.refused_users = self.browsers.refused_users
        for entry in filter(None, map(self.browsers.entries.get, ROLES)):
            seen = (
                each.url
                for each in self.browsers.leads.frontier.done.values()
                if each.rank == Rank.START and each.role == entry.role
            )
            self.search.enter(entry, [*(joined(leads.url, each) for each in seen), leads.url])

    @property
    def has_run_dry(self) -> bool:
        recent = self.search.found_new[-_RECENT_TRIES:]
        return len(recent) == _RECENT_TRIES and sum(recent) < _FINDS_TO_GO_ON

    def _retrace(self, journey: Journey, found_by: Task, nth: int) -> None:
        if entry := self.browsers.entries.get(journey.entry.role):
            place, key = Place.before(entry, self.search.leads.url), ("scouted", str(nth))
            whole = Task(Rank.SCOUTED, key, place, nth=nth, words=found_by.words, variant=found_by.variant)
            self.browsers.leads.add(replace(whole, scouted=journey.steps))

    def hand_over(self, had: Reach, seconds: float, seconds_for: Callable[[Journey], float]) -> None:
        """The crashes, and the journeys that bring the most, as many as can be proved in these seconds."""
        self.browsers.leads.priorities.scouts = self.search.leads.priorities
        found = [
            (crash.journey, task) for crash, task in zip(self.search.crashes.values(), self.search.crashed, strict=True)
        ]
        known = (each for each in self.search.journeys.items() if each[0].entry.role in self.browsers.entries)
        drafts = {_as_in_the_browser(journey): task for journey, task in known}
        for draft in smallest_set(drafts, had):
            if seconds > 0:
                found.append((draft, drafts[draft]))
                seconds -= seconds_for(draft)
        for nth, (journey, task) in enumerate(found):
            self._retrace(journey, task, nth)
