"""Whether a change on the page is to the action's credit."""

from collections.abc import Iterator

from reticle.host.engine.evaluate import is_news
from reticle.host.engine.evidence import Evidence
from reticle.host.engine.finding import Finding
from reticle.host.engine.predicates import Clause, ElementClause, StateClause, StorageClause, TextClause
from reticle.host.protocol.events import DomChange, Event, StateChange, StorageChange

_INCIDENTAL = ("focus.change", "scroll.position", "perf", "page.health", "render.commit")
BACKGROUND = (*_INCIDENTAL, "anim.start", "anim.end")
_COSMETIC = ("dom.", "visible.", "console.", *BACKGROUND)


def _had_no_effect(predicate: Clause, evidence: Evidence) -> bool:
    notable = [seen for seen in evidence.events if seen.event.type not in _INCIDENTAL]
    if evidence.page.scheduled or any(seen.cause != "ambient" for seen in notable):
        return False
    # With nothing else astir, a change that no event reports (a field, a store) can only be the action's.
    return bool(notable) or not evidence.held_at_once or not is_news(predicate, evidence)


def _concerns(clause: Clause, event: Event) -> bool:
    if isinstance(event, DomChange) and isinstance(clause, TextClause | ElementClause):
        wanted = clause.contains if isinstance(clause, TextClause) else clause.query.name or clause.query.text
        shown = (event.name, event.text, event.appeared, event.old if clause.absent else None)
        return bool(wanted) and any(str(wanted).casefold() in each.casefold() for each in shown if each)
    if isinstance(event, StateChange) and isinstance(clause, StateClause):
        return event.path in ("", clause.path.partition(".")[0])
    return isinstance(event, StorageChange) and isinstance(clause, StorageClause) and event.key == clause.storage_key


def _made_by_another(predicate: Clause, evidence: Evidence) -> bool:
    """The action did no more than a ripple does, and other work changed the very thing that is checked."""
    if any(seen.cause != "ambient" and not seen.event.type.startswith(_COSMETIC) for seen in evidence.events):
        return False
    makers = {seen.cause for seen in evidence.events for clause in predicate.walk() if _concerns(clause, seen.event)}
    return makers == {"ambient"}


def credit_findings(predicate: Clause, evidence: Evidence) -> Iterator[Finding]:
    if not evidence.acted or evidence.acted.kind not in ("click", "dblclick", "submit"):
        return
    if _had_no_effect(predicate, evidence):
        yield Finding("doubt", "no-effect", "the action did this", "the action caused no event and scheduled no work")
    elif _made_by_another(predicate, evidence):
        yield Finding("doubt", "no-effect", "the action did this", "a poll or an earlier action made that change")
