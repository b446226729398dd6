"""Knows a form that logs in, and fills it as one of the stage's own users."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.tasks import SIGNS_UP, Rank, Task
from reticle.host.crawl.values import Rules, Value
from reticle.host.crawl.walker import Effects
from reticle.host.protocol.survey import Offer, Surveyed

_LOGIN_PATH = re.compile(r"log-?_?in|sign-?_?(in|up)|register", re.IGNORECASE)
ROLE_OF_USER = {"owner": "owner", "admin": "admin", "user": "member"}


def is_login_path(url: str) -> bool:
    return bool(_LOGIN_PATH.search(url.partition("?")[0]))


def asks_for_password(page: Surveyed) -> bool:
    return any(each.attrs.get("type") == "password" for each in page.offers)


def was_sent_to_log_in(asked: str, page: Surveyed) -> bool:
    return asks_for_password(page) and is_login_path(page.url) and not is_login_path(asked)


def can_log_out(page: Surveyed) -> bool:
    words = [f"{each.name} {each.attrs.get('href', '')} {each.action}" for each in page.offers]
    return any(map(LOGS_OUT.search, [*words, *page.hidden_links, *page.hidden_forms, *page.hidden_buttons]))


def is_login_form(url: str, rules: Sequence[Rules], outcome: Effects) -> bool:
    """Of a form with a password. Away from a login page, one that names nobody or deletes only confirms something."""
    done = {each.op for each in outcome.writes}
    names_somebody = any(each.kind in ("text", "email") for each in rules)
    return "insert" not in done and (is_login_path(url) or (names_somebody and "delete" not in done))


def was_let_in(outcome: Effects, after: Surveyed) -> bool:
    """A page that answers with no redirect may be a refusal that hides the form, as that of a rate limit is."""
    was_answered_in_place = any(each.initiator == "document" for each in outcome.sent) and not outcome.loaded_by_get
    was_refused = was_answered_in_place or any((each.status or 0) >= 400 for each in outcome.sent)
    return bool(outcome.sent) and not was_refused and not asks_for_password(after)


def is_for_an_account(control: Offer, fields: list[Offer]) -> bool:
    return bool(control.group) and any(each.attrs.get("type") == "password" for each in fields)


def as_stage_users(task: Task, control: Offer, fields: list[Offer]) -> Iterator[Task]:
    """By name and by address, the likelier first, since a label may say either."""
    rules = list(map(Rules.of, fields))
    passwords = [at for at, each in enumerate(rules) if each.kind == "password"]
    names = [at for at, each in enumerate(rules) if each.kind in ("text", "email")]
    if len(passwords) != 1 or not names or names[0] > passwords[0] or SIGNS_UP.search(control.name):
        return
    by = rules[names[0]]
    spellings = ["email"] if by.kind == "email" else ["email", "name"] if "mail" in by.words else ["name", "email"]
    for user in ROLE_OF_USER:
        for tries, spelling in enumerate(spellings):
            values: dict[int, Value] = dict.fromkeys(range(len(fields)))
            values |= {names[0]: f"{{{{{user}.{spelling}}}}}", passwords[0]: f"{{{{{user}.password}}}}"}
            key = (*task.key, f"as the {user} by {spelling}")
            yield replace(task, rank=Rank.LOGIN, key=key, user=user, given_values=values, tries=tries)
