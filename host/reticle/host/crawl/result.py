"""What a crawl reports."""

from contextlib import suppress
from dataclasses import replace

from reticle.host.crawl.crashes import Crash
from reticle.host.crawl.keeping import Keeper, flow_of
from reticle.host.crawl.search import Search
from reticle.host.crawl.tasks import Key, Rank
from reticle.host.crawl.workers import Workers
from reticle.host.environment import Environment
from reticle.host.errors import Json, compact
from reticle.host.flows.secret_variables import SecretVariables
from reticle.host.lines.not_yet_run import not_yet_run
from reticle.host.lines.ran import Lines, Ran, union

_MAX_PAGES_LISTED = 200
_MAX_LISTED = 15
CRASH_FLOWS = "_crashFlows"
"""For the command line alone."""


def _crash_flows(crashes: list[Crash], keeper: Keeper) -> list[Json]:
    """For the run's reports, which then show each with its waterfall."""
    secrets, flows = SecretVariables(keeper.unique, keeper.runner.redactor, keeper.runner.env), []
    for number, crash in enumerate(crashes, 1):
        entry, (*first, last) = crash.journey.entry, crash.journey.steps
        login = entry.journey.steps if entry.journey and not entry.flow else ()
        unchecked = replace(last, json={key: value for key, value in last.json.items() if key != "expect"})
        journey = replace(crash.journey, steps=(*login, *first, unchecked))
        with suppress(ValueError):
            flows.append(flow_of(journey, f"crash-{number}-{journey.names[0]}"[:64], secrets).to_json())
    return flows


def pages_of(searches: list[Search]) -> set[str]:
    return {page for each in searches for page in each.pages}


def forms_of(searches: list[Search]) -> tuple[int, int]:
    """How many were sent, of how many. One that shows only some of another's fields, or none, is that other."""
    known = {form for each in searches for form in each.leads.forms}
    sent = {form for each in searches for form in each.sent_forms}

    def is_part(form: Key, other: Key) -> bool:
        return form[0] == other[0] and set(form) <= set(other)

    whole = [form for form in known if not any(is_part(form, other) for other in known - {form})]
    return sum(any(is_part(each, form) for each in sent) for form in whole), len(whole)


def _next_step(search: Search, on_stage: bool, waiting: int, has_unrun: bool) -> str | None:
    may_yet = any(each.rank == Rank.LOGIN for each in search.leads.frontier.waiting.values())
    if search.has_met_login and search.entries.keys() == {"guest"} and search.leads.permissions.submits and not may_yet:
        advice = "Record a login with `reticle record`, and name that flow with --login."
        return " ".join(filter(None, ["It could not log in.", search.refused_users.get("admin"), advice]))
    if waiting:
        return (
            f"{'Run it again to go on with' if on_stage else 'Raise --budget for'} the {waiting} tries that are left."
        )
    return "It found nothing more to try; `reticle record` can add flows for what never ran." if has_unrun else None


def result_of(
    searches: list[Search], keeper: Keeper, workers: Workers, environment: Environment, ran: Ran, by_flows: Lines,
    waiting: int, seconds: int,
) -> Json:  # fmt: skip
    """The first search is the browser's, and any other the scouts'."""
    search, *scouts = searches
    leads, on_stage, pages = search.leads, environment.is_disposable, pages_of(searches)
    crashes = [each for each in search.crashes.values() if each.repeats is not False]
    once = [each for each in search.crashes.values() if each.repeats is False]
    skipped = [{"what": what, "why": why} for what, why in leads.frontier.skipped.values()]
    more = [{"what": f"{len(skipped) - _MAX_LISTED} more", "why": "as above"}] if len(skipped) > _MAX_LISTED else []
    reached, total = leads.priorities.lines.share(leads.shapes.routes, ran.ever)
    kept, _ = leads.priorities.lines.share(leads.shapes.routes, by_flows)
    in_browser, _ = leads.priorities.lines.share(leads.shapes.routes, union(leads.priorities.lines.ran, by_flows))
    unrun, (sent, found) = not_yet_run(environment.code, ran, {}) if on_stage else [], forms_of(searches)
    warnings = [*(f"once, and not again: {each.finding} at {each.url}" for each in once), *search.broken_links.values()]
    unconfirmed = (crash for each in scouts for key, crash in each.crashes.items() if key not in search.crashes)
    warnings += [f"from a plain request, and not in the browser: {each.finding} at {each.url}" for each in unconfirmed]
    return {
        "status": "fail" if crashes else "pass",
        "pages": len(pages),
        "forms": sent,
        "formsFound": found,
        "tries": sum(len(each.found_new) for each in searches),
        "seconds": seconds,
        "findings": [each.to_json() for each in crashes],
        "savedFlows": keeper.saved,
        "isWhole": not waiting,
        "reached": sorted(pages)[:_MAX_PAGES_LISTED],
        **compact(
            stage=keeper.runner.pool.isolation,
            viewLines=total and {"ran": reached, "inBrowser": in_browser, "inFlows": kept, "total": total},
            notKept=keeper.not_kept,
            notReached=skipped[:_MAX_LISTED] + more,
            neverRan=[str(each) for each in unrun[:_MAX_LISTED]],
            warnings=[*filter(None, [workers.trouble]), *warnings][:_MAX_LISTED],
            next=_next_step(search, on_stage, waiting, bool(unrun)),
        ),
        CRASH_FLOWS: _crash_flows(crashes, keeper),
    }
