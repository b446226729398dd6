"""The tasks that are still to do. New ones come from pages, writes, mail, routes and lines that never ran."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.edge_inputs import EDGE_INPUTS, RARER
from reticle.host.crawl.places import Place, StartingPoint
from reticle.host.crawl.shapes import Shapes, has_id
from reticle.host.crawl.tasks import (
    SIGNS_UP,
    Rank,
    Task,
    control_tasks,
    fields_of,
    identity,
    is_about_a_record,
    is_page_of,
    joined,
    leads_to,
    only_discloses,
)  # fmt: skip
from reticle.host.crawl.values import Rules, Value
from reticle.host.crawl.walker import Effects
from reticle.host.protocol.survey import Offer
from reticle.host.timeline.mail import mail_of
from reticle.host.timeline.requests import route_of

_MAX_STEPS = 40
_SAMPLES = 3
_MOST_REVISITS = 6
_MOST_CHOICES = 8
_FREE_TEXT = 8


@dataclass(frozen=True)
class CrawlPermissions:
    is_disposable: bool
    submits: bool
    destroys: bool
    destroys_others: bool
    """Also a record that it did not make."""


@dataclass
class Frontier:
    shapes: Shapes
    url: str
    permissions: CrawlPermissions
    danger_words: list[str]
    tie_break: Callable[[], float]
    """Orders the tasks that are otherwise alike."""
    has_unrun: Callable[[tuple[str, str]], bool]
    waiting: dict[tuple[str, ...], Task] = field(default_factory=dict)
    done: set[tuple[str, ...]] = field(default_factory=set)
    skipped: dict[tuple[str, ...], tuple[str, str]] = field(default_factory=dict)
    """What and why, for those that were never done."""
    _known: set[str] = field(default_factory=set)
    _pages: dict[tuple[StartingPoint, str], tuple[str, str, bool]] = field(default_factory=dict)
    """Each page's address, the SQL that it ran, and whether it asks for a password."""
    _samples: Counter[tuple[str, ...]] = field(default_factory=Counter)
    _order: dict[tuple[str, ...], float] = field(default_factory=dict)

    def add(self, task: Task, *, replaces: bool = False) -> None:
        """Of two with one key the cheaper is kept, unless this one `replaces` the other."""
        role = task.place.journey.entry.role
        key = (role, *task.key)
        if key in self.done or len(task.place.journey.steps) > _MAX_STEPS:
            return
        # What both a guest and a member can do is done in full by one of them.
        twin = ("guest" if role == "member" else "member", *task.key)
        if task.rank > Rank.NEW_PAGE and (twin in self.done or twin in self.waiting):
            is_guests = role == "guest" and not task.place.made
            task = replace(task, rank=Rank.AGAIN) if is_guests or (task.edge_input and twin in self.done) else task
        old = self.waiting.get(key)
        if not old or replaces or self._cost(task) < self._cost(old):
            self.waiting[key] = task
            self._order.setdefault(key, self.tie_break())

    @staticmethod
    def _cost(task: Task) -> tuple[int, ...]:
        return task.rank, not task.is_own, task.place.made

    def next(self, at: Place | None) -> Task | None:
        def cost(key: tuple[str, ...]) -> tuple[float, ...]:
            task = self.waiting[key]
            # A control of the page that is open costs no page load.
            is_at_hand = task.place is at and not task.go and task.rank == Rank.NEW_CONTROL and self._known
            return task.rank - bool(is_at_hand) / 2, task.place is not at, task.place.made, self._order[key]

        while self.waiting:
            self.done.add(key := min(self.waiting, key=cost))
            task = self.waiting.pop(key)
            self.skipped.pop(task.key, None)
            if not task.handler or self.has_unrun(task.handler):
                return task
        return None

    def skip(self, task: Task, why: str, *, is_final: bool = False) -> None:
        if is_final or not {("guest", *task.key), ("member", *task.key)} & self.done:
            self.skipped[task.key] = (
                (f"{task.words} on {route_of(task.place.url)}" if task.control else task.words),
                why,
            )

    def _handler_at(self, url: str) -> tuple[str, str] | None:
        route = self.shapes.route_at(url)
        return (route.handler.file, route.handler.name) if route and route.handler.file else None

    def why_not(self, task: Task, offer: Offer) -> str | None:
        permissions, page = self.permissions, task.place.page
        is_link = bool(leads_to(page, offer))
        if LOGS_OUT.search(f"{offer.name} {offer.attrs.get('href', '')}") and not permissions.is_disposable:
            return "it logs out"
        if not permissions.submits and not is_link and not only_discloses(offer):
            return "it may write to your data; use a stage, or --submit-forms"
        if offer.dangerous and not permissions.destroys:
            return "it is destructive; use a sealed stage, or --confirm-dangerous"
        if task.only_clicks:
            return None
        is_others = is_about_a_record(page, offer) and not task.is_own
        if is_others and offer.dangerous and not permissions.destroys_others:
            return "it destroys a record, and the crawl could not make one of its own"
        if is_others and not permissions.is_disposable and any(each.value for each in fields_of(page, offer)):
            return "it edits a record, and the crawl could not make one of its own"
        return None

    def _add_link(self, task: Task, url: str) -> None:
        """A page's first address counts most. Others may take other branches."""
        task = replace(task, rank=Rank.NEW_PAGE, go={"url": route_of(url)}, words=route_of(url))
        own = (*task.key, "own") if task.is_own else task.key
        self.add(replace(task, key=own, rank=Rank.NEW_CONTROL if task.is_own else task.rank))
        sample, counted = (*task.key, route_of(url)), (task.place.journey.entry.role, *task.key)
        if not task.is_own and (counted[0], *sample) not in self._order and self._samples[counted] < _SAMPLES:
            if self._samples[counted] and (handler := self._handler_at(url) or not self.shapes.routes):
                known = handler if isinstance(handler, tuple) else None
                self.add(replace(task, key=sample, rank=Rank.FOR_UNRUN_LINES, handler=known))
            self._order.setdefault((counted[0], *sample), 0)
            self._samples[counted] += 1

    def _add_control(self, task: Task, offer: Offer) -> None:
        place, fields = task.place, fields_of(task.place.page, offer)
        edits = is_about_a_record(place.page, offer) and (offer.dangerous or offer.submits)
        if any(each.attrs.get("type") == "password" for each in fields) and place.has_account:
            if SIGNS_UP.search(offer.name) and ("guest", *task.key) in self.done:
                return
            task = replace(task, key=(*task.key, "with an account"), rank=Rank.NEW_PAGE)
        elif place.made and task.is_own and not edits and not fields:
            task = replace(task, key=(*task.key, "own"))
        self.add(replace(task, rank=Rank.OTHERS_RECORD) if edits and not task.is_own else task)

    def add_place(self, place: Place, outcome: Effects) -> None:
        page = place.page
        if not place.has_inserted:
            self._known |= {page.url, *(identity(page, each) for each in page.offers)} - {""}
        if not place.inner and (not place.has_inserted or not has_id(page.url)):
            sql = " ".join(statement.sql for served in outcome.story.units() for statement in served.handled.sql)
            has_password = any(each.attrs.get("type") == "password" for each in page.offers)
            self._pages.setdefault((place.journey.entry, self.shapes.page(page.url)), (page.url, sql, has_password))
        for task, offer in control_tasks(self.shapes, place, self._known):
            url = leads_to(page, offer)
            if url is not None and (not is_page_of(url, self.url) or "download" in offer.attrs):
                continue
            if why := self.why_not(task, offer):
                self.skip(task, why)
            elif url and not (offer.dangerous or LOGS_OUT.search(f"{offer.name} {url}")):
                self._add_link(task, url)
            else:
                self._add_control(task, offer)
        for url in (joined(page.url, each) for each in page.hidden_links):
            if is_page_of(url, self.url) and not self._looks_harmful(url):
                self._add_link(Task(Rank.NEW_PAGE, ("link", self.shapes.link(url)), place), url)

    def _looks_harmful(self, url: str) -> bool:
        words = re.sub(r"[\W_]+", " ", route_of(url).lower())
        return bool(LOGS_OUT.search(words)) or any(f" {word.lower()} " in f" {words} " for word in self.danger_words)

    def add_routes(self, place: Place) -> None:
        for route in self.shapes.routes:
            is_wanted = route.handler.file or re.search(r"log-?in|sign-?(in|up)|register", route.path)
            is_plain = re.fullmatch(r"[\w/.-]*", route.path.replace("<int>", ""))
            if is_wanted and is_plain and route.takes_get and "admin/" not in route.path:
                url = route.path.replace("<int>", "1")
                task = Task(Rank.UNLINKED, ("link", route.path), place, {"url": url}, words=url, is_guess=True)
                if not self._looks_harmful(url) or (self.permissions.destroys_others and not LOGS_OUT.search(url)):
                    self.add(task)

    def after_write(self, task: Task, place: Place, outcome: Effects) -> None:
        """The pages that read what was written may have something new."""
        tables = {each.table for each in outcome.writes if each.op == "insert"}
        has_new_account = place.has_account and not task.place.has_account
        pages = [(shape, *page) for (entry, shape), page in self._pages.items() if entry is place.journey.entry]
        readers = [each for each in pages if any(re.search(rf"\b{re.escape(table)}\b", each[2]) for table in tables)]
        if not outcome.writes and outcome.may_have_written:
            readers = sorted((each for each in pages if not each[3]), key=lambda each: has_id(each[1]))
        for shape, url, _, _ in readers[:_MOST_REVISITS] + [each for each in pages if each[3] and has_new_account]:
            key = ("after", *(sorted(tables) or task.key), shape, str(place.has_account))
            self.add(Task(Rank.AFTER_A_WRITE, key, place, {"url": route_of(url)}, words=route_of(url), is_guess=True))

    def add_mail(self, place: Place, outcome: Effects) -> None:
        for mail in (mail for mail in mail_of(outcome.story) if mail.to):
            for number, url in enumerate(mail.links):
                if is_page_of(url, self.url) and ("link", self.shapes.link(url)) not in {
                    each[1:] for each in self.done
                }:
                    go = {"mail": {"to": mail.to[0], "link": number}}
                    self.add(Task(Rank.NEW_PAGE, ("link", self.shapes.link(url)), place, go, words="the mail's link"))

    def _variant(
        self,
        task: Task,
        rank: Rank,
        edge_input: str,
        edge_values: dict[int, Value],
        handler: tuple[str, str] | None = None,
    ) -> None:
        key = (*task.key, edge_input, *(f"{at}={value}"[:40] for at, value in edge_values.items()))
        self.add(
            replace(task, rank=rank, key=key, edge_input=edge_input, edge_values=edge_values, handler=handler, tries=0)
        )

    def add_variants(self, task: Task, fields: list[Offer], rules: list[Rules], outcome: Effects) -> None:
        """Of a form that was sent with ordinary values."""
        task = replace(task, rules=tuple(rules))
        handlers = (each.handled.handler for each in outcome.story.units())
        handler = next(((each.file, each.name) for each in handlers if each and each.file), None)
        for name, edge_input in EDGE_INPUTS.items():
            edge_values: dict[int, Value] = {
                at: value for at, each in enumerate(fields) if (value := edge_input(each, rules[at])) is not None
            }
            if edge_values:
                self._variant(task, Rank.FOR_UNRUN_LINES if name in RARER else Rank.EDGE_INPUT, name, edge_values)
        if outcome.sent:
            for name in ("a duplicate", "a double click"):
                self._variant(task, Rank.EDGE_INPUT if fields else Rank.FOR_UNRUN_LINES, name, {})
        choices: list[dict[int, Value]] = []
        for at, each in enumerate(fields):
            choices += [{at: option} for option in each.options[:4] if option != each.value]
            choices += [{at: not each.checked}] * (
                rules[at].kind in ("checkbox", "file") or (rules[at].kind == "radio" and not each.checked)
            )
        for nth, edge_values in enumerate(choices[:_MOST_CHOICES]):
            self._variant(
                task, Rank.EDGE_INPUT if nth < 2 else Rank.FOR_UNRUN_LINES, "another choice", edge_values, handler
            )

    def split(self, task: Task) -> None:
        """One field's refusal may have hidden what another would have done."""
        for at, value in list(task.edge_values.items())[:_FREE_TEXT] if len(task.edge_values) > 1 else ():
            self._variant(task, Rank.FOR_UNRUN_LINES, task.edge_input, {at: value})
