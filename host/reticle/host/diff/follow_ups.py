"""Adds the diff's own tasks to those of the crawl: routes to open, inputs to vary, and tries to repeat on new data."""

import re
from dataclasses import dataclass, field, replace

from reticle.host.crawl.leads import Leads
from reticle.host.crawl.parameters import Records
from reticle.host.crawl.places import JourneyStep, Place
from reticle.host.crawl.tasks import Key, Rank, Task, signature
from reticle.host.crawl.tries import Tried
from reticle.host.diff.guesses import (
    form_guesses,
    lookup_guesses,
    methods_of,
    query_guesses,
    record_guesses,
    request_guesses,
    route_guesses,
    smaller_requests,
    undoing_guesses,
    unfolders_of,
)
from reticle.host.diff.input_hints import InputHints, clues_for, used_by
from reticle.host.diff.languages.model import Definition, Edit
from reticle.host.diff.ranking import NEAR, UNDIRECTED, DistanceRanking, subject_of
from reticle.host.flows.steps import navigation_step
from reticle.host.lines.ran import Lines
from reticle.host.protocol.server import Route
from reticle.host.session.direct_request import DirectRequest
from reticle.host.timeline.requests import route_of

_MOST_ROUTES = 8
_AFTER_THE_CONTROLS = 1.0
"""What a direct request costs, so that it is sent only where no control has done it."""
_TAKES_JSON = re.compile(r"api|json|serializer|basemodel|sqlmodel", re.IGNORECASE)


@dataclass
class FollowUps:
    leads: Leads
    ranking: DistanceRanking
    sought: list[Edit] = field(default_factory=list)
    _varied: set[Key] = field(default_factory=set)

    def _add(self, unlikely: float, task: Task) -> None:
        self.ranking.unlikely[task.key] = min(unlikely, self.ranking.unlikely.get(task.key, unlikely))
        self.leads.add(task)

    def visit(self, unlikely: float, place: Place, url: str, family: str, *mark: str) -> None:
        """`mark` tells it from a visit to the same address on other data."""
        leads = self.leads
        if leads.permissions.may_open_unseen(url) and not leads.permissions.excludes(url):
            page = leads.shapes.page(url)
            task = Task(
                Rank.OTHER_VIEW, ("guess", url, *mark), place, {"url": url}, words=url, page=page, is_guess=True
            )
            self._add(unlikely, replace(leads.aimed(task, url), families=(f"{family} {page}",)))

    def _request(self, unlikely: float, place: Place, request: DirectRequest, route: Route, *mark: str) -> None:
        permissions = self.leads.permissions
        is_allowed = permissions.may_open_unseen(request.url) and (permissions.destroys or request.method != "DELETE")
        if is_allowed and not permissions.excludes(request.url):
            key, words = ("request", request.model_dump_json(), *mark), f"{request.method} {route.path}"
            go = {"request": request.model_dump()}
            task = Task(Rank.OTHER_VIEW, key, place, go, words=words, url=request.url, route=route, is_guess=True)
            self._add(unlikely, replace(task, families=(words,)))

    def _clues(self, near: list[Definition]) -> InputHints:
        """Of the edits that lie in these, if any does."""
        places = {f"{each.file}:{line}" for each in near for line in each.lines}
        return clues_for(
            [each for each in self.sought if each.source in places] or self.sought, near, self.ranking.distances.code
        )

    def _add_route(self, route: Route, place: Place, records: Records, *mark: str) -> None:
        distances = self.ranking.distances
        views = distances.code.views_of(route)
        own = [*(each for each in distances.distances if each.owner in {view.name for view in views}), *views]
        sought = [each for each, distance in distances.distances.items() if not distance and distances.of_route(route)]
        near = list(dict.fromkeys([*own, *sought, *used_by(own, distances.code)]))
        clues = self._clues(near)
        is_json = bool(_TAKES_JSON.search(" ".join([route.path, *(name for each in near for name in each.mentions)])))
        for unlikely, url in route_guesses(route, records, clues):
            if route.takes_get:
                self.visit(unlikely, place, url, "route", *mark)
            has_control = (route.takes_get and not is_json) or distances.code.is_linked(route)
            wait = unlikely + _AFTER_THE_CONTROLS * (3 if has_control else 1)
            for method in methods_of(route, own, is_json=is_json) if unlikely < NEAR else ():
                for more, request in request_guesses(method, url, clues, records, prefers_json=is_json):
                    self._request(wait + more, place, request, route, *mark)

    def add_routes(self, place: Place, records: Records, *mark: str) -> None:
        """Those that are nearest to the sought code. With a `mark`, only those that name a record."""
        distance = self.ranking.distances.of_route
        for route in sorted(self.leads.shapes.routes, key=distance)[:_MOST_ROUTES]:
            if self.ranking.scaled(distance(route)) < UNDIRECTED and (route.parameters or not mark):
                self._add_route(route, place, records, *mark)

    def _vary_form(self, task: Task, tried: Tried, clues: InputHints) -> None:
        for unlikely, each in (
            *form_guesses(task, tried, clues),
            *lookup_guesses(task, tried, clues, self.leads.records),
        ):
            self._add(unlikely, each)
        meant = {at for at, each in enumerate(tried.fields) if clues.is_about(each.attrs.get("name", ""))}
        if not meant:
            self.ranking.unfolders |= {signature(self.leads.shapes, tried.before, each) for each in unfolders_of(tried)}
        choices = (each for each in self.leads.frontier.waiting.values() if each.form == task.form)
        self.ranking.about |= {
            each.key for each in choices if len(each.given_values) == 1 and meant & each.given_values.keys()
        }

    def _vary_addresses(self, task: Task, tried: Tried, clues: InputHints) -> None:
        """Of the page that it led to, and of what that page asked the nearby routes for."""
        for request in (seen.event for seen in tried.outcome.story.requests if seen.event.method == "GET"):
            url, route = route_of(request.url), self.leads.shapes.route_at(request.url)
            is_near = self.ranking.scaled(self.ranking.distances.of_route(route)) < NEAR
            is_page = request.initiator == "document"
            if route and is_near and is_page and request.status in (401, 403):  # It may want the page's own header.
                self._request(1, task.place, DirectRequest(method="GET", url=url, encoding="json"), route)
            is_landing = is_page and request.url.partition("#")[0] == tried.after.url.partition("#")[0]
            for unlikely, family, guess in (
                (*query_guesses(url, clues), *record_guesses(url, clues)) if is_near or is_landing else ()
            ):
                self.visit(unlikely, task.place, guess, family, str(task.place.made))

    def _clues_from(self, ran: Lines) -> InputHints:
        near = self.ranking.distances.run_in(ran)
        return self._clues([*near, *used_by(near[:2], self.ranking.distances.code)])

    def undo(self, task: Task, tried: Tried, ran: Lines, place: Place) -> None:
        """Some code runs only when a value that was stored is taken away again."""
        for each in undoing_guesses(task, tried, self._clues_from(ran)) if tried.fields and task.families else ():
            self.repeat(0, each, task, place)

    def reshape(self, task: Task, tried: Tried, ran: Lines) -> None:
        """Sends a direct request again, with fewer fields."""
        if "request" in (go := task.go or {}) and task.route and tried.outcome.sent:
            request = DirectRequest.model_validate(go["request"])
            for each in smaller_requests(request, tried.outcome.sent[-1], self._clues_from(ran)):
                self._request(0, task.place, each, task.route)

    def vary(self, task: Task, tried: Tried, ran: Lines) -> None:
        """With the constants of the code that it ran, and with other records."""
        clues = self._clues_from(ran)
        key = (task.role, *subject_of(task), *(each.source for each in self.sought))
        if tried.fields and task.families and key not in self._varied:
            self._varied.add(key)
            self._vary_form(task, tried, clues)
        if "request" not in (task.go or {}) and not tried.outcome.changed_data:
            self._vary_addresses(task, tried, clues)

    def repeat(self, unlikely: float, task: Task, writer: Task, place: Place) -> None:
        """On the data that the writer has left at `place`."""
        mark, go = ("after", *writer.key), task.go or {}
        if "url" in go:
            self.visit(unlikely, place, go["url"], f"after {subject_of(writer)}", *mark)
        elif "request" in go and task.route:
            self._request(unlikely, place, DirectRequest.model_validate(go["request"]), task.route, *mark)
        elif task.control and not go:
            there, back = task.place, JourneyStep(navigation_step({"url": route_of(task.place.url)}))
            journey = replace(place.kept_journey, steps=(*place.kept_journey.steps, back, *there.inner))
            place = replace(place, journey=journey, page=there.page, url=there.url, base=place.now, inner=there.inner)
            self._add(unlikely, replace(task, place=place, key=(*task.key, *mark)))
