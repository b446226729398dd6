"""`route`: the page is at an address."""

from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from reticle.host.engine.clauses.base import EventClause, Text
from reticle.host.engine.outcome import Outcome
from reticle.host.errors import Json
from reticle.host.protocol.events import RouteChange
from reticle.host.timeline.requests import route_of
from reticle.host.timeline.story import Story


class RouteClause(EventClause):
    blinded_by = ("route",)
    advertised = ("pathname",)
    pathname: Text | None = None
    contains: Text | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        return ({"pathname": seen.event.pathname} for seen in story.own(RouteChange)[-1:])

    def fits(self, url: str) -> bool:
        path_fits = self.pathname is None or unquote(self.pathname) == unquote(urlsplit(url).path)
        return path_fits and unquote(self.contains or "") in unquote(route_of(url))

    def judge(self, story: Story) -> Outcome:
        changes = story.of(RouteChange)
        last = changes[-1] if changes else None
        url = last.event.to if last else story.page.url
        if story.navigating:
            return Outcome(False, assertion="route.pathname", expected="the next page", observed="it was still loading")
        fits = self.fits(url) and bool(last or self.pathname or self.contains)
        by_another = last is not None and not any(story.counts(seen) for seen in changes)
        route = story.redactor.quote(route_of(url))
        return Outcome(
            fits and not by_another,
            evidence={"route": route} | ({} if last else {"decidedBy": "current-route"}),
            assertion="route.pathname" if self.pathname else "route.contains",
            expected=f"the route {self.pathname}"
            if self.pathname
            else f"a route containing {self.contains or 'a change'}",
            observed=f"the route is {route}",
            gap=None if fits else self.gap(story),
            ambient=f"a change of route to {route}" if fits and by_another else None,
            traced=last is None or last.cause == "caused",
        )

    def is_news(self, story: Story, negated: bool = False) -> bool:
        assert story.acted
        held_before = bool(self.pathname or self.contains) and self.fits(story.acted.url) != negated
        return story.crossed_documents or ((story.loaded_a_page or bool(story.of(RouteChange))) and not held_before)
