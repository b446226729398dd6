"""Sends a request as somebody else, and looks whether they got at what is not theirs."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote_plus

from reticle.host.audit.attempts import Attempt, TrialStage, is_time
from reticle.host.audit.findings import Flaw, Undecided, rows_in_words
from reticle.host.audit.own_pages import OwnPages, links_in, text_of
from reticle.host.audit.ownership import Ownership, key_of
from reticle.host.audit.schema import TableSchema
from reticle.host.audit.users import AGAINST_FORGERY, User, as_user, tokens_of
from reticle.host.crawl.shapes import is_repeatable, query_names
from reticle.host.engine.row_report import table_name
from reticle.host.errors import Json
from reticle.host.timeline.requests import route_of

_SHORTEST, _LONGEST = 6, 60
_MOST_ROWS_READ = 40
_MOST_LINKS_OPENED = 3


def telling_values(row: Json) -> set[str]:
    """Those of its texts by which a page can be known to show it."""
    texts = (each.strip().partition("\n")[0][:_LONGEST].strip() for each in row.values() if isinstance(each, str))
    return {each for each in texts if len(each) >= _SHORTEST and re.search(r"[^\W\d]", each) and not is_time(each)}


@dataclass
class Reached:
    """A row that the other user changed or read."""

    what: str
    """The table, and what was done to it."""
    words: str
    source: str | None
    values: set[str]
    """Of the row and of those that it belongs to."""
    owners: set[str]
    is_read: bool = False


def _whose(owners: set[str]) -> str:
    return f" for user {min(owners)}" if owners else ""


@dataclass
class AccessTrial:
    stage: TrialStage
    healthy: Attempt
    owner: User
    other: User
    pages: OwnPages
    """The other user's."""
    owners_pages: OwnPages
    ownership: Ownership = field(init=False)

    def __post_init__(self) -> None:
        self.ownership, self.subject = Ownership(self.stage.schema), self.stage.subject
        request = self.subject.request
        body = request.body if isinstance(request.body, bytes) else b""
        self._asked = unquote_plus(f"{route_of(request.url)} {body.decode(errors='replace')}")

    async def _send(self) -> Attempt:
        stage, request, token = self.stage, self.subject.request, ""
        await stage.start_over()
        loader = stage.loader(self.other.browser)
        # A token that only has to repeat a cookie is good for anybody.
        repeated = {name: each for name, each in stage.own_loader.cookies.items() if AGAINST_FORGERY.search(name)}
        if tokens_of(request) and not repeated:
            await self.pages.explore(stage, lambda: bool(self.pages.token))
            if not self.pages.token:
                raise Undecided(f"no page gives {self.other.name} a token against forgery")
            token, cookies = self.pages.token
            loader.cookies = dict(cookies)
        loader.cookies |= repeated
        attempt = await stage.attempt(loader, as_user(request, self.other, token))
        last = attempt.answers[0]
        if last.hops[-1].status in (400, 403, 419) and re.search(rb"(?i)[cx]srf (token|verif|cookie|fail)", last.body):
            raise Undecided(f"the app refused the token against forgery of {self.other.name}")
        return attempt

    async def _values_around(self, table: TableSchema, row: Json) -> set[str]:
        lineage = await self.ownership.lineage(table, row)
        own = (telling_values(each) for parent, each in lineage if parent is not self.ownership.schema.users)
        return next(filter(None, own), set())

    def _is_named(self, table: TableSchema, row: Json) -> bool:
        words = set(re.findall(r"[\w-]+", self._asked))
        return any(str(row.get(column)) in words for column in table.unique)

    async def _written(self, attempt: Attempt) -> list[Reached]:
        found = []
        for group, change in attempt.changes:
            name, table = table_name(group.table.table), self.stage.schema.get(group.table.table)
            if not table or (name, group.op) not in self.healthy.counts:
                continue
            owners = await self.ownership.owners(table, row := change.old or change.row)
            parents = await self.ownership.parents(table, row) if group.op == "insert" else []
            is_own = self.other.key in owners and (group.op != "insert" or len(owners) == 1)
            is_anybodys = group.op == "insert" and not owners and not any(self._is_named(*each) for each in parents)
            if not is_own and not (is_anybodys and not self.owner.outranks(self.other)):
                about = [await self._values_around(*each) for each in parents or [(table, row)]]
                others = owners - {self.other.key or ""}
                words = rows_in_words(name, group.op, 1) + _whose(others)
                found.append(Reached(f"{group.op} {name}", words, group.source, set().union(*about), others))
        return found

    async def _read(self, attempt: Attempt) -> list[Reached]:
        got = text_of(attempt.answers[0]) + str([change.row for _, change in attempt.changes if change.op == "insert"])
        owners_got = text_of(self.healthy.answers[0]) + str([change.row for _, change in self.healthy.changes])
        found: list[Reached] = []
        for table in attempt.tables_in(self.stage.schema):
            rows = await self.ownership.rows_of(table)
            times = Counter(value for row in rows for value in telling_values(row))
            for row in rows:
                values = {each for each in telling_values(row) if times[each] == 1}
                if not any(each in got and each in owners_got and each not in self._asked for each in values):
                    continue
                owners = await self.ownership.owners(table, row)
                if self.other.key not in owners and (
                    owners or self.owner.outranks(self.other) or self._is_named(table, row)
                ):
                    whose = (
                        f", which belongs to user {min(owners)}"
                        if owners and table is not self.ownership.schema.users
                        else ""
                    )
                    words = f"read {table.name} {key_of(table, row)}{whose}"
                    what = f"read {table.name}"
                    found.append(Reached(what, words, attempt.handler, telling_values(row), owners, is_read=True))
        return sorted(found, key=lambda each: not each.owners)[:_MOST_ROWS_READ]

    def _is_shown(self, reached: Reached) -> bool:
        return any(map(self.pages.shows, reached.values))

    async def _not_shared(self, reached: list[Reached]) -> list[Reached]:
        """Those that the other user's own pages do not account for."""
        stage, subject, pages = self.stage, self.subject, self.pages

        def left() -> list[Reached]:
            return (
                []
                if pages.offers(subject)
                else [each for each in reached if not (each.is_read and self._is_shown(each))]
            )

        if await pages.explore(stage, lambda: not left(), follows_scripts=not self.owner.outranks(self.other)):
            return []
        first = left()[0]
        if pages.may_lead_to(subject):
            raise Undecided(f"{self.other.name} {first.words}, and has more pages than were read")
        if (
            subject.sent.by_script
            and not first.is_read
            and (self._is_shown(first) or not (first.values or first.owners))
        ):
            raise Undecided(f"{self.other.name} {first.words}, and only a script says who is offered that")
        if self.other.key is None and not self.other.is_nobody and not self._names_a_record():
            raise Undecided(f"{self.other.name} {first.words}, and which rows are theirs is not known")
        if (not first.owners and not subject.sent.by_script) or pages.only_links_to(subject):
            await stage.start_over()
            if not await self.owners_pages.explore(stage, lambda: self.owners_pages.offers(subject)):
                raise Undecided(f"{self.other.name} {first.words}, at an address to which no page of anybody's leads")
        return left()

    async def _is_refused(self, url: str) -> bool:
        stage, home = self.stage, self.subject.request.url
        status = (await stage.loader(self.other.browser).load(url, home)).hops[-1].status
        return status in (403, 404) and bool((await stage.own_loader.load(url, home)).hops[-1].ok)

    async def _listed_and_refused(self, attempt: Attempt, reached: list[Reached]) -> list[Reached]:
        """A search that they are offered may find a row whose own page the app does not let them open."""
        links = links_in(attempt.answers[0]) if self.subject.only_shows else []
        listed = [
            (each, url)
            for each in reached
            for text, url in links
            if each.is_read and each.owners and any(value in text for value in each.values)
        ]
        for first, url in listed[:_MOST_LINKS_OPENED]:
            if await self._is_refused(url):
                is_search = query_names(self.subject.request.url)
                if not is_search or await self.pages.explore(self.stage, partial(self._is_shown, first)):
                    raise Undecided(f"{self.other.name} {first.words}, in a list whose link to it is refused")
                return [first]
        return []

    def _names_a_record(self) -> bool:
        return bool(re.search(r"\d", self._asked))

    async def run(self) -> list[Flaw]:
        attempt, user = await self._send(), self.other.name
        if not attempt.changes and not attempt.is_accepted:
            return []
        await self.stage.start_over()
        if not (reached := await self._written(attempt) + await self._read(attempt)):
            return []
        if not (not_theirs := await self._not_shared(reached) or await self._listed_and_refused(attempt, reached)):
            return []
        if self.other.is_nobody and not is_repeatable(self.subject.request.url):
            raise Undecided(f"nobody {not_theirs[0].words}, at an address whose token may be meant to allow that")
        return [
            Flaw(f"{user} {each.what}", f"{user}: {self.subject} {each.words}", each.source, attempt, user=user)
            for each in not_theirs
        ]
