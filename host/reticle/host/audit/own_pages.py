"""What a user's own pages show and offer: all that their links lead to, as far as it bears on one request."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from urllib.parse import parse_qsl, unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from reticle.host.audit.attempts import READS, TrialStage
from reticle.host.audit.subjects import Subject, named_action
from reticle.host.audit.users import User, as_user, token_in
from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.scouting.loading import Loaded
from reticle.host.crawl.shapes import Shapes, has_id, ids_in, query_names
from reticle.host.crawl.tasks import is_page_of, joined
from reticle.host.crawl.walker import OutOfReach
from reticle.host.environment import Snapshot
from reticle.host.timeline.requests import route_of

_MOST_PAGES = 120
_OF_A_SHAPE = 4
_WITH_A_QUERY = 1
_CHANGES_SOMETHING = re.compile(r"delete|remove|destroy|cancel|leave|lang", re.IGNORECASE)
_QUOTED_PATH = re.compile(r"""["'`](?:https?://[^/"'`\s]+)?(/[^"'`\s<>]*)""")
_NAMES_A_RECORD = re.compile(r"(?!\d{9})\d+|[0-9a-fA-F-]{32,36}")
_PAGES = re.compile(r"page|offset|cursor|after|before", re.IGNORECASE)


def text_of(loaded: Loaded) -> str:
    """With the escapes of HTML and JSON undone."""
    text = loaded.body.decode(errors="replace")
    if "json" in (loaded.hops[-1].content_type or ""):
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), ensure_ascii=False)
    return unescape(text)


def _only_shows(url: str) -> bool:
    return not LOGS_OUT.search(url) and not _CHANGES_SOMETHING.search(route_of(url))


def links_in(loaded: Loaded) -> list[tuple[str, str]]:
    """The text and the address of each that leads to another page of the app."""
    page, anchors = loaded.hops[-1].url, LexborHTMLParser(loaded.html).css("a[href]")
    links = ((each.text(), joined(page, each.attributes["href"] or "")) for each in anchors)
    return [(text, url) for text, url in links if is_page_of(url, page) and _only_shows(url)]


def _records_named(pairs: list[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(name, value) for name, value in pairs if _NAMES_A_RECORD.fullmatch(value)}


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/")


@dataclass
class OwnPages:
    """It goes on from where it stopped, so it holds for one user and one state of the data."""

    user: User
    shapes: Shapes
    data: Snapshot | None
    token: tuple[str, dict[str, str]] | None = None
    """One against forged requests, with the cookies that it goes with."""
    _texts: list[str] = field(default_factory=list)
    _offered: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    """By path, the records that a query or a form's fields can name there."""
    _fields: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By path, the fields whose value is not the user's to type."""
    _forms: set[tuple[str, str]] = field(default_factory=set)
    """The path and the action of each that writes."""
    _waiting: list[str] = field(default_factory=list)
    _known: set[str] = field(default_factory=set)
    _opened: Counter[str] = field(default_factory=Counter)
    _leads_to: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By the shapes of pages."""

    def shows(self, value: str) -> bool:
        return any(value in each for each in self._texts)

    def offers(self, subject: Subject) -> bool:
        """A link or a form leads there, and for the same records."""
        request, path = subject.request, _path(subject.request.url)
        body = request.body.decode(errors="replace") if isinstance(request.body, bytes) else ""
        in_query = _records_named(parse_qsl(urlsplit(request.url).query))
        in_body = {each for each in _records_named(parse_qsl(body)) if each[0] in self._fields[path]}
        is_named = path in self._offered and in_query | in_body <= self._offered[path]
        return is_named and not self.only_links_to(subject)

    def only_links_to(self, subject: Subject) -> bool:
        """A form often posts to its own page, and to see that page is not to be offered the form."""
        path, action = _path(subject.request.url), named_action(subject.request.url)
        is_of_a_form = subject.request.method not in READS and (action or not subject.sent.by_script)
        if not is_of_a_form or (path, action) in self._forms:
            return False
        return any(_path(each) == path and _only_shows(each) for each in self._known)

    def _offer(self, url: str) -> None:
        self._offered[_path(url)] |= _records_named(parse_qsl(urlsplit(url).query))

    def _read(self, loaded: Loaded) -> None:
        url, text = loaded.hops[-1].url, text_of(loaded)
        self._texts.append(text)
        for each in (*(hop.url for hop in loaded.hops), *_QUOTED_PATH.findall(text)):
            self._offer(each)
        tree = LexborHTMLParser(loaded.html)
        for form in tree.css("form"):
            self._offer(action := joined(url, form.attributes.get("action") or ""))
            given = [(each.attributes["name"] or "", each) for each in form.css("[name]")]
            fixed = [
                (name, each)
                for name, own in given
                for each in own.css("option, [type=hidden], [type=checkbox], [type=radio], button")
            ]
            self._fields[_path(action)] |= {name for name, _ in fixed}
            self._offered[_path(action)] |= _records_named(
                [(name, each.attributes.get("value") or "") for name, each in fixed]
            )
        for sender in tree.css("form[method=post i], [formaction], a[data-method], a[data-turbo-method]"):
            target = joined(url, next(filter(None, map(sender.attributes.get, ("formaction", "action", "href"))), ""))
            self._forms.add((_path(target), named_action(target)))
        for link in (joined(url, each.attributes["href"] or "").partition("#")[0] for each in tree.css("a[href]")):
            if is_page_of(link, url):
                self._offer(link)
                self._leads_to[self.shapes.page(url)].add(self.shapes.page(link))
                self._add(link)

    def _add(self, url: str) -> None:
        """A link that may change something counts as offered, and is not followed."""
        if url not in self._known and _only_shows(url):
            self._waiting.append(url)
        self._known.add(url)

    def _closeness(self, url: str, subject: Subject) -> int:
        way = [each.request.url for each in subject.way]
        is_above = _path(subject.request.url).startswith(f"{_path(url)}/") and not query_names(url)
        shares_an_id = not set(ids_in(url)).isdisjoint(ids_in(subject.request.url)) and not query_names(url)
        return 2 if url in way or is_above else int(shares_an_id)

    def _next(self, subject: Subject) -> str | None:
        def is_wanted(url: str) -> bool:
            most = _WITH_A_QUERY if query_names(url) and not _PAGES.search(" ".join(query_names(url))) else _OF_A_SHAPE
            is_elsewhere = self.shapes.is_outside(url) and not self.shapes.is_outside(subject.request.url)
            return not is_elsewhere and self._opened[self.shapes.link(url)] < most * (1 + self._closeness(url, subject))

        return max(filter(is_wanted, self._waiting), key=lambda url: self._closeness(url, subject), default=None)

    def may_lead_to(self, subject: Subject) -> bool:
        """A page that was not opened is like one that leads towards this request."""
        goals = {self.shapes.page(each.request.url) for each in (subject.sent, *subject.way[-1:])}
        for _ in self._leads_to:
            goals |= {shape for shape, linked in self._leads_to.items() if linked & goals and "<" in shape}
        unopened = (
            each for each in self._waiting if not query_names(each) or _PAGES.search(" ".join(query_names(each)))
        )
        is_cut_short = sum(self._opened.values()) >= _MOST_PAGES
        is_unread = self.only_links_to(subject) and _path(subject.request.url) in map(_path, self._waiting)
        return (
            is_cut_short
            or is_unread
            or any(self.shapes.page(each) in goals - {self.shapes.page(subject.request.url)} for each in unopened)
        )

    async def _read_data(self, stage: TrialStage, with_the_first_users: bool) -> None:
        """A page that a script draws has no links. The lists that it asks for name no record."""
        lists = [each for each in stage.subject.way if with_the_first_users and not has_id(each.request.url)]
        for each in (each for each in (*self.user.first_reads, *lists) if each.by_script):
            if (key := f"data {each.request.url}") not in self._known:
                self._known.add(key)
                with suppress(OutOfReach):
                    loaded = await stage.loader(self.user.browser).send(as_user(each.request, self.user))
                    if loaded.hops[-1].ok:
                        self._read(loaded)

    async def explore(self, stage: TrialStage, is_done: Callable[[], bool], *, follows_scripts: bool = True) -> bool:
        """Until `is_done`, whose answer it returns, or until no page is left. The data must be the subject's."""
        home, subject = stage.walker.url, stage.subject
        for start in (home, joined(home, self.user.landing)):
            self._add(start)
        await self._read_data(stage, follows_scripts)
        loader = stage.loader(self.user.browser)
        while not is_done() and sum(self._opened.values()) < _MOST_PAGES and (url := self._next(subject)):
            self._waiting.remove(url)
            self._opened[self.shapes.link(url)] += 1
            with suppress(OutOfReach):
                if (loaded := await loader.load(url, home)).hops[-1].ok:
                    self._read(loaded)
                    if not self.token and (token := token_in(loaded.html)):
                        self.token = token, dict(loader.cookies)
        return is_done()
