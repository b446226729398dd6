"""Where new tasks come from: pages, writes, mail and routes."""

import re
from dataclasses import dataclass, field, replace

from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.frontier import Frontier
from reticle.host.crawl.logins import as_stage_users, is_for_an_account, is_login_path
from reticle.host.crawl.parameters import Records
from reticle.host.crawl.permissions import CrawlPermissions
from reticle.host.crawl.places import Place, StartingPoint
from reticle.host.crawl.priorities import Priorities
from reticle.host.crawl.shapes import Shapes, file_of, has_id
from reticle.host.crawl.tasks import (
    SIGNS_UP,
    Key,
    Rank,
    Task,
    control_tasks,
    fields_of,
    form_of,
    identity,
    is_about_a_record,
    is_page_of,
    joined,
    leads_to,
)
from reticle.host.crawl.walker import Effects
from reticle.host.errors import Json
from reticle.host.protocol.server import Route
from reticle.host.protocol.survey import Offer
from reticle.host.timeline.mail import mail_of
from reticle.host.timeline.requests import route_of

_ADDRESSES_OF_A_PAGE = 8
_RECORDS_FOR_A_FORM = 3
_SHOWS_AN_ERROR = re.compile(r"/[45]\d\d(\.html|/)?$")
"""Such a route lets the developer look at an error page."""
_MOST_REVISITS = 4


@dataclass(frozen=True)
class _SeenPage:
    url: str
    sql: str
    asks_for_password: bool
    has_empty_choice: bool


def _is_empty_choice(field: Offer) -> bool:
    return field.tag == "select" and not field.options


@dataclass
class Leads:
    frontier: Frontier
    priorities: Priorities
    shapes: Shapes
    records: Records
    url: str
    permissions: CrawlPermissions
    makes_users: bool
    """The stage may be able to, and nobody has been named to log in."""
    news: set[Key] = field(default_factory=set)
    """The pages, forms and controls that have been seen, by any role."""
    forms: set[Key] = field(default_factory=set)
    """Those of the project's that were seen. One that is only known to be hidden somewhere has no fields."""
    _known: set[str] = field(default_factory=set)
    _pages: dict[tuple[StartingPoint, str], _SeenPage] = field(default_factory=dict)
    _samples: dict[Key, list[str]] = field(default_factory=dict)
    """The first few addresses of each page and form."""

    def add(self, task: Task) -> None:
        self.priorities.offered(task)
        self.frontier.add(replace(task, is_retraced=False) if task.is_retraced else task)

    def aimed(self, task: Task, url: str) -> Task:
        """With what is known of the address that it asks for."""
        route = self.shapes.route_at(url)
        own = route if route and file_of(route) else None
        return replace(task, url=route_of(url), route=own, is_outside=self.shapes.is_outside(url))

    def to_page(self, task: Task, url: str) -> Task:
        page = self.shapes.page(url)
        is_route = bool((route := self.shapes.route_at(url)) and route.path == page)
        family = page if is_route else f"{page.rstrip('/').rpartition('/')[0]}/*"
        return replace(self.aimed(task, url), page=page, families=(family,))

    def _visit(self, rank: Rank, key: Key, place: Place, url: str, *, is_guess: bool = False) -> Task:
        task = Task(rank, key, place, {"url": route_of(url)}, words=route_of(url), is_guess=is_guess)
        return self.to_page(task, url)

    def visit(self, place: Place, url: str) -> Task:
        return self._visit(Rank.NEW_PAGE, ("link", self.shapes.link(url)), place, url)

    def to_form(self, task: Task, offer: Offer) -> Task:
        page = task.place.page
        form = form_of(self.shapes, page, offer)
        # It is another form once there is something to choose.
        empty = [f"no {each.name}" for each in fields_of(page, offer) if _is_empty_choice(each)]
        aimed = self.aimed(task, joined(page.url, offer.action))
        return replace(aimed, rank=Rank.NEW_FORM, key=(*task.key, *empty), families=(f"form {form[0]}",), form=form)

    def _is_another_sample(self, task: Task, url: str, most: int) -> bool:
        known = self._samples.setdefault(task.key_with_role, [])
        if route_of(url) not in known and len(known) < most:
            known.append(route_of(url))
        return route_of(url) in known[1:]

    def _add_link(self, task: Task, url: str) -> None:
        """A page's first address counts most. Others may take other branches."""
        if self.permissions.excludes(url):
            return
        is_login = task.role == "guest" and is_login_path(route_of(url))
        task = replace(self.to_page(task, url), rank=Rank.LOGIN if is_login else Rank.NEW_PAGE)
        self.news.add(("page", task.page))
        if task.is_own and task.key_with_role in self._samples:
            self.add(replace(task, key=(*task.key, "own"), rank=Rank.AFTER_A_WRITE))
        elif self._is_another_sample(task, url, _ADDRESSES_OF_A_PAGE):
            self.add(replace(task, key=(*task.key, task.url), rank=Rank.OTHER_VIEW))
        else:
            self.add(task)

    def _add_form(self, task: Task, offer: Offer) -> None:
        place, page = task.place, task.place.page
        fields, url = fields_of(page, offer), joined(page.url, offer.action)
        if self.permissions.excludes(url):
            return
        task = self.to_form(task, offer)
        self.news.add(task.form)
        self.forms |= set() if task.is_outside else {task.form}
        if task.role == "guest" and is_for_an_account(offer, fields):
            for login in as_stage_users(task, offer, fields) if self.makes_users else ():
                self.add(login)
            if SIGNS_UP.search(f"{offer.name} {url}") or place.has_account:
                task = replace(task, rank=Rank.LOGIN)
        if place.has_account and any(each.attrs.get("type") == "password" for each in fields):
            if SIGNS_UP.search(offer.name) and task.key_with_role in self.frontier.done:
                return
            task = replace(task, key=(*task.key, "with an account"))
        elif place.made and task.is_own and not fields and not is_about_a_record(page, offer):
            task = replace(task, key=(*task.key, "own"), rank=Rank.AFTER_A_WRITE)
        elif task.route and task.route.parameters and self._is_another_sample(task, url, _RECORDS_FOR_A_FORM):
            task = replace(task, key=(*task.key, task.url), rank=Rank.OTHER_VIEW)  # The first record may be special.
        self.add(task)

    def _add_control(self, task: Task, offer: Offer) -> None:
        page, (role, name, where, *_) = task.place.page, task.key
        if offer.opens is not None and not self.permissions.excludes(url := joined(page.url, offer.opens)):
            key: Key = ("opens", self.shapes.view(url), name)
            self.add(
                replace(self.aimed(task, url), key=key, rank=Rank.NEW_FORM, families=(f"form {key[1]}",), form=key[1:2])
            )
            return
        alike = f"{role} {name.strip() or offer.attrs.get('id') or where}"
        self.news.add(("control", alike))
        key = (*task.key, "own") if task.place.made and task.is_own else task.key
        is_outside = self.shapes.is_outside(page.url)
        self.add(replace(task, key=key, families=(alike, f"controls {where}"), is_outside=is_outside))

    def _remember(self, place: Place, outcome: Effects) -> None:
        page = place.page
        for url in (
            () if place.made else (page.url, *page.hidden_links, *(each.attrs.get("href") for each in page.offers))
        ):
            self.shapes.note_lasting(joined(page.url, url or ""))
        if not place.has_inserted:
            self._known |= {page.url, *(identity(page, each) for each in page.offers)} - {""}
        if not place.inner and (not place.has_inserted or not has_id(page.url)):
            sql = " ".join(statement.sql for served in outcome.story.units() for statement in served.handled.sql)
            has_password = any(each.attrs.get("type") == "password" for each in page.offers)
            key = place.journey.entry, self.shapes.page(page.url)
            self._pages.setdefault(key, _SeenPage(page.url, sql, has_password, any(map(_is_empty_choice, page.offers))))

    def add_place(self, place: Place, outcome: Effects) -> None:
        page = place.page
        if self.permissions.excludes(page.url):
            return
        self._remember(place, outcome)
        for task, offer in control_tasks(self.shapes, place, self._known):
            url = leads_to(page, offer)
            if url is not None and not self._leads_into_app(url):
                continue
            if why := self.permissions.why_not(task, offer):
                self.frontier.skip(task, why)
            elif url and (offer.dangerous or "download" in offer.attrs or LOGS_OUT.search(f"{offer.name} {url}")):
                self._add_link(task, url)  # It is clicked, so that a replay asks for consent where it must.
            elif url:
                self._add_link(replace(task, go={"url": route_of(url)}, words=route_of(url)), url)
            elif offer.submits or (offer.is_field and offer.action):
                self._add_form(task, offer)
            else:
                self._add_control(task, offer)
        for url in (joined(page.url, each) for each in page.hidden_links):
            if self._leads_into_app(url) and self.permissions.may_open_unseen(url):
                self._add_link(self.visit(place, url), url)
        hidden = (joined(page.url, each) for each in page.hidden_forms)
        self.forms |= {(self.shapes.view(each),) for each in hidden if self._is_projects(each)}

    def _is_projects(self, url: str) -> bool:
        return is_page_of(url, self.url) and not (self.shapes.is_outside(url) or self.permissions.excludes(url))

    def _leads_into_app(self, url: str) -> bool:
        """To a page, or to a file that one of the project's views makes."""
        route = self.shapes.route_at(url)
        is_made = route and file_of(route) and route.path == self.shapes.page(url)
        return is_page_of(url, self.url) or bool(is_made and is_page_of(joined(url, "/"), self.url))

    def add_start(self, place: Place) -> None:
        self.add(replace(self.visit(place, place.url), rank=Rank.START))

    def _add_route(self, route: Route, place: Place, records: Records) -> None:
        is_login = place.journey.entry.role == "guest" and is_login_path(route.path) and not route.parameters
        if not route.takes_get or _SHOWS_AN_ERROR.search(route.path) or not (file_of(route) or is_login):
            return
        key = ("route", route.path, *["own"] * bool(place.made))
        if (url := records.address_of(route)) is None or (place.made and not self.shapes.is_lasting(url, place.typed)):
            return
        if self.permissions.may_open_unseen(url) and not self.permissions.excludes(url):
            self.add(self._visit(Rank.LOGIN if is_login else Rank.UNLINKED, key, place, url, is_guess=True))

    def add_routes(self, place: Place) -> None:
        for route in self.shapes.routes:
            self._add_route(route, place, self.records)

    def after_write(self, task: Task, place: Place, outcome: Effects, new_rows: dict[str, Json]) -> None:
        """The pages that read what was written may have something new, and routes may now have a record to name."""
        tables = {each.table for each in outcome.writes if each.op == "insert"}
        were_empty = {table for table in new_rows if not self.records.rows.get(table)}
        for route in (each for each in self.shapes.routes if were_empty and were_empty & self.records.tables_of(each)):
            self._add_route(route, place, replace(self.records, rows=self.records.rows | new_rows))
        pages = [(shape, page) for (entry, shape), page in self._pages.items() if entry is place.journey.entry]
        readers = [
            each for each in pages if any(re.search(rf"\b{re.escape(table)}\b", each[1].sql) for table in tables)
        ]
        readers.sort(
            key=lambda each: (self.shapes.is_outside(each[1].url), not each[1].has_empty_choice, len(each[1].sql))
        )
        if not outcome.writes and outcome.may_have_written:
            readers = sorted(
                (each for each in pages if not each[1].asks_for_password), key=lambda each: has_id(each[1].url)
            )
        revisits = [
            (Rank.WITH_A_CHOICE if page.has_empty_choice and were_empty else Rank.AFTER_A_WRITE, shape, page)
            for shape, page in readers[:_MOST_REVISITS]
        ]
        if place.has_account and not task.place.has_account:
            revisits += [(Rank.LOGIN, *each) for each in pages if each[1].asks_for_password]
        for rank, shape, page in revisits:
            key = ("after", *(sorted(tables) or task.key), shape, str(place.has_account))
            visit = self._visit(rank, key, place, page.url, is_guess=True)
            self.add(replace(visit, families=(*visit.families, f"after {sorted(tables)}")))

    def add_mail(self, place: Place, outcome: Effects, app_url: str) -> None:
        for mail in (mail for mail in mail_of(outcome.story) if mail.to):
            for number, url in enumerate(mail.links):
                key = ("link", self.shapes.link(url))
                if is_page_of(url, app_url) and key not in {each[1:] for each in self.frontier.done}:
                    go = {"mail": {"to": mail.to[0], "link": number}}
                    rank = Rank.LOGIN if place.has_account else Rank.NEW_PAGE
                    self.add(self.to_page(Task(rank, key, place, go, words="the mail's link"), url))
