"""What a crawl may do."""

import re
from dataclasses import dataclass

from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.tasks import Task, fields_of, is_about_a_record, leads_to, only_discloses
from reticle.host.protocol.survey import Offer
from reticle.host.timeline.requests import route_of


@dataclass(frozen=True)
class CrawlPermissions:
    is_disposable: bool
    submits: bool
    destroys: bool
    destroys_others: bool
    """Also a record that it did not make."""
    danger_words: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """The beginnings of paths."""

    def _how_to_destroy(self) -> str:
        return f"{'this stage has no fence, so' if self.is_disposable else 'use a stage, or'} add --confirm-dangerous"

    def why_not(self, task: Task, offer: Offer) -> str | None:
        page = task.place.page
        if LOGS_OUT.search(f"{offer.name} {offer.attrs.get('href', '')}") and not self.is_disposable:
            return "it logs out"
        # Filling a field may save it.
        only_looks = only_discloses(offer) and (task.only_clicks or not fields_of(page, offer))
        if not (self.submits or leads_to(page, offer) or only_looks):
            return "it may write to your data; use a stage, or --submit-forms"
        if offer.dangerous and not self.destroys:
            return f"it is destructive; {self._how_to_destroy()}"
        if task.only_clicks:
            return None
        is_others = is_about_a_record(page, offer) and not task.is_own
        if is_others and offer.dangerous and not self.destroys_others:
            return "it destroys a record, and the crawl could not make one of its own"
        if is_others and not self.is_disposable and any(each.value for each in fields_of(page, offer)):
            return "it edits a record, and the crawl could not make one of its own"
        return None

    def excludes(self, url: str) -> bool:
        return route_of(url).casefold().startswith(tuple(each.casefold() for each in self.excluded))

    def may_open_unseen(self, url: str) -> bool:
        """An address that no visible link stands for, so that only its words say what it does."""
        words = re.sub(r"[\W_]+", " ", route_of(url).lower())
        looks_harmful = any(f" {word.lower()} " in f" {words} " for word in self.danger_words)
        return not LOGS_OUT.search(words) and (self.destroys_others or not looks_harmful)
