"""Clauses that are judged on readings of the live page."""

from reticle.host.engine.evidence import Evidence
from reticle.host.engine.gaps import gap_in
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.engine.predicates import Clause, ElementClause, LiveClause, StateClause, StorageClause, TextClause
from reticle.host.engine.requests import parse_body
from reticle.host.errors import Json, compact
from reticle.host.protocol.messages import Reading

_UNREAD = {
    "closed-shadow-root": "a closed shadow root cannot be read",
    "cross-origin-frame": "a cross-origin frame cannot be read",
    "virtual-list": "a virtual list has unmounted rows",
    "http-only": "HttpOnly cookies can be read only in a driven tab",
}


def is_live(clause: Clause) -> bool:
    return isinstance(clause, LiveClause | StateClause)


def reads_for(predicate: Clause) -> dict[str, Json]:
    """What the probe must read, by clause. An absence needs to know what cannot be read."""
    negated = {inner.key for each in predicate.walk() if each.kind == "not" for inner in each.walk()}
    reads = {clause.key: clause.to_json() for clause in predicate.walk() if is_live(clause)}
    for key, read in reads.items():
        read["exhaustive"] = key in negated or bool(read.get("absent")) or "count" in read
    return reads


def _gap(reading: Reading, evidence: Evidence, absence: bool) -> str | None:
    if reading.cut:
        return "too many elements matched to check them all"
    unread = next((_UNREAD.get(kind, kind) for kind in reading.unread), None)
    return unread or (None if absence else gap_in(evidence, "view"))


def _name(element: Json, evidence: Evidence) -> str:
    text = f'{element["role"]} "{evidence.redactor.quote(element["name"] or element.get("text", ""), limit=80)}"'
    facts = [*([] if element["visible"] else ["hidden"]), *element["states"]]
    facts += [
        f"{key} {evidence.redactor.quote(element[key], key=key, limit=80)}"
        for key in ("value", "testid", "attrs")
        if key in element
    ]
    return f"{text} [{', '.join(facts)}]" if facts else text


def judge_element(clause: ElementClause, reading: Reading, evidence: Evidence) -> Outcome:
    if reading.scope_missing and (clause.absent or clause.state == "hidden"):
        return inconclusive(f"the scope {clause.query.scope} matches nothing, so nothing was searched")
    wanted = 0 if clause.absent else None
    if reading.samples:
        observed = f"found {listing([_name(each, evidence) for each in reading.samples])}"
    elif reading.near:
        observed = f"none matches; the nearest: {listing([_name(each, evidence) for each in reading.near])}"
    else:
        observed = "its scope matches nothing" if reading.scope_missing else "none matches"
    first = reading.samples[0] if reading.count else {}
    gone_from_sight = clause.state == "hidden" and not reading.present and not clause.absent
    if gone_from_sight:
        observed += " (for an element that is gone, use `absent`)"
    query = evidence.redactor.quote(clause.query.to_json())
    return tally(
        reading.count,
        wanted,
        gap=gap_in(evidence, "view")
        if reading.present and not clause.absent
        else _gap(reading, evidence, clause.absent),
        cumulative=False,
        evidence=compact(**{key: first.get(key) for key in ("ref", "role", "name", "value")}),
        assertion="element.absent"
        if clause.absent
        else f"element.{clause.state or 'visible'}"
        if reading.present
        else "element.present",
        expected=amount(wanted, f"{clause.state or 'visible'} element {query}"),
        observed=observed,
    )


def judge_text(clause: TextClause, reading: Reading, evidence: Evidence) -> Outcome:
    wanted = 0 if clause.absent else clause.count
    if reading.scope_missing and wanted == 0:
        return inconclusive(f"the scope {clause.scope} matches nothing, so nothing was searched")
    text = evidence.redactor.quote(reading.text)
    if reading.count:
        observed = f'it is shown {reading.count} time{"s" * (reading.count > 1)}, as in "{text}"'
    elif reading.present:
        observed = "it is only in a part of the page that is hidden"
    else:
        observed = f"the scope {clause.scope} matches nothing" if reading.scope_missing else f'the page shows "{text}"'
    return tally(
        reading.count,
        wanted,
        gap=_gap(reading, evidence, wanted == 0),
        cumulative=False,
        evidence={"text": evidence.redactor.quote(reading.text, limit=100)} if reading.count else None,
        assertion="text.absent" if clause.absent else "text.count" if reading.count else "text.present",
        expected=amount(wanted, f'text "{clause.contains}"'),
        observed=observed,
    )


def judge_state(clause: StateClause, reading: Reading, evidence: Evidence) -> Outcome:
    names = ", ".join(reading.store_names)
    if not reading.results:
        which = f"no store is named {clause.store!r} (there is: {names})" if names else "the page has no store"
        return inconclusive(f"{which}; register one with reticle.registerStore(name, store)")
    holders = [result for result in reading.results if result.found]
    if len(holders) > 1:
        return inconclusive(
            f"several stores hold {clause.path} ({', '.join(each.store for each in holders)}); name one with `store`"
        )
    if not holders:
        if broken := next((result for result in reading.results if result.error), None):
            return inconclusive(f"reading the store {broken.store} threw {broken.error}")
        keys = ", ".join(key for result in reading.results for key in result.keys[:12])
        return Outcome(
            False,
            assertion="state.path",
            expected=f"state at {clause.path}",
            observed=f"the path ends at the keys [{keys}]",
        )
    [holder] = holders
    if holder.cut and clause.has("equals"):
        return inconclusive(f"the value at {clause.path} is too large to compare; use a longer path")
    shown = evidence.redactor.quote(holder.value, key=clause.path or "state")
    return Outcome(
        not clause.has("equals") or matches(clause.equals, holder.value),
        evidence={"store": holder.store, "path": clause.path, "value": holder.value if len(shown) < 200 else shown},
        grade="state",
        assertion="state.equals",
        expected=f"{clause.path} to be {evidence.redactor.quote(clause.equals, key=clause.path or 'state')}",
        observed=f"it is {shown}",
    )


def judge_storage(clause: StorageClause, reading: Reading, evidence: Evidence) -> Outcome:
    key, value = clause.storage_key, reading.value
    fits = value is not None and (
        not clause.has("equals") or matches(clause.equals, value) or matches(clause.equals, parse_body(value))
    )
    shown = evidence.redactor.quote(value, key="cookie" if reading.http_only else key)
    wanted = f"{clause.area} key {key!r}" + (
        f" equal to {evidence.redactor.quote(clause.equals, key=key)}" if clause.has("equals") else ""
    )
    return tally(
        int(fits),
        0 if clause.absent else None,
        gap=_gap(reading, evidence, absence=True) if value is None else None,
        cumulative=False,
        grade="state",
        evidence={"area": clause.area, "key": key} if fits else None,
        assertion="storage.absent" if clause.absent else "storage.present" if value is None else "storage.equals",
        expected=amount(0 if clause.absent else None, wanted),
        observed="it is not set" if value is None else f"it is {shown}",
    )


def judge_live(clause: Clause, reading: Reading | None, evidence: Evidence) -> Outcome:
    if reading is None:
        return inconclusive("the page was still loading" if evidence.navigating else "the page could not be read")
    if reading.error:
        return inconclusive(f"the page could not be read: {reading.error}")
    match clause:
        case ElementClause():
            return judge_element(clause, reading, evidence)
        case TextClause():
            return judge_text(clause, reading, evidence)
        case StorageClause():
            return judge_storage(clause, reading, evidence)
    assert isinstance(clause, StateClause)
    return judge_state(clause, reading, evidence)
