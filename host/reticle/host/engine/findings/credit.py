"""Whether a change on the page is to the action's credit."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.findings.base import Finding
from reticle.host.protocol.events import BACKGROUND, INCIDENTAL
from reticle.host.timeline.story import Story

_COSMETIC = ("dom.", "visible.", "console.", *BACKGROUND)


def _had_no_effect(predicate: Clause, story: Story) -> bool:
    notable = [seen for seen in story.events if seen.event.type not in INCIDENTAL]
    if story.page.scheduled or any(seen.cause != "ambient" for seen in notable):
        return False
    # With nothing else astir, a change that no event reports (a field, a store) can only be the action's.
    return bool(notable) or not story.held_at_once or not predicate.is_news(story)


def _made_by_another(predicate: Clause, story: Story) -> bool:
    """The action did no more than a ripple does, and other work changed the very thing that is checked."""
    if any(seen.cause != "ambient" and not seen.event.type.startswith(_COSMETIC) for seen in story.events):
        return False
    makers = {seen.cause for seen in story.events if predicate.concerns(seen.event)}
    return makers == {"ambient"}


def credit_findings(predicate: Clause, story: Story) -> Iterator[Finding]:
    if not story.acted or story.acted.kind not in ("click", "dblclick", "submit"):
        return
    if _had_no_effect(predicate, story):
        yield Finding("doubt", "no-effect", "the action did this", "the action caused no event and scheduled no work")
    elif _made_by_another(predicate, story):
        yield Finding("doubt", "no-effect", "the action did this", "a poll or an earlier action made that change")
