"""What a crawl reports."""

from contextlib import suppress
from dataclasses import replace

from reticle.host.crawl.crashes import Crash
from reticle.host.crawl.keeping import Keeper, flow_of
from reticle.host.crawl.search import Search
from reticle.host.crawl.tasks import Rank
from reticle.host.crawl.workers import Workers
from reticle.host.environment import Environment
from reticle.host.errors import Json, compact
from reticle.host.flows.secret_variables import SecretVariables
from reticle.host.lines.not_yet_run import not_yet_run
from reticle.host.lines.ran import Lines, Ran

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


def _forms(search: Search) -> tuple[int, int]:
    """How many were sent, of how many. A hidden one counts unless one with its address was seen."""
    seen = {each for each in search.leads.forms if len(each) > 1 or each in search.sent_forms}
    hidden = {each for each in search.leads.forms - seen if all(each[0] != other[0] for other in seen)}
    return len(seen & search.sent_forms), len(seen | hidden)


def _next_step(search: Search, on_stage: bool, waiting: int, has_unrun: bool) -> str | None:
    may_yet = any(each.rank == Rank.LOGIN for each in search.leads.frontier.waiting.values())
    if search.has_met_login and search.entries.keys() == {"guest"} and search.leads.permissions.submits and not may_yet:
        advice = "Record a login with `reticle record`, and name that flow with --login."
        return " ".join(filter(None, ["It could not log in.", search.why_no_user, advice]))
    if waiting:
        return (
            f"{'Run it again to go on with' if on_stage else 'Raise --budget for'} the {waiting} tries that are left."
        )
    return "It found nothing more to try; `reticle record` can add flows for what never ran." if has_unrun else None


def result_of(
    search: Search, keeper: Keeper, workers: Workers, environment: Environment, ran: Ran, by_flows: Lines, waiting: int,
    seconds: int,
) -> Json:  # fmt: skip
    leads, on_stage = search.leads, environment.is_disposable
    crashes = [each for each in search.crashes.values() if each.repeats is not False]
    once = [each for each in search.crashes.values() if each.repeats is False]
    skipped = [{"what": what, "why": why} for what, why in leads.frontier.skipped.values()]
    more = [{"what": f"{len(skipped) - _MAX_LISTED} more", "why": "as above"}] if len(skipped) > _MAX_LISTED else []
    reached, total = leads.priorities.lines.share(leads.shapes.routes, ran.ever)
    kept, _ = leads.priorities.lines.share(leads.shapes.routes, by_flows)
    unrun, (sent, found) = not_yet_run(environment.code, ran, {}) if on_stage else [], _forms(search)
    warnings = [*(f"once, and not again: {each.finding} at {each.url}" for each in once), *search.broken_links.values()]
    return {
        "status": "fail" if crashes else "pass",
        "pages": len(search.pages),
        "forms": sent,
        "formsFound": found,
        "tries": search.tries,
        "seconds": seconds,
        "findings": [each.to_json() for each in crashes],
        "savedFlows": keeper.saved,
        "isWhole": not waiting,
        "reached": sorted(search.pages)[:_MAX_PAGES_LISTED],
        **compact(
            stage=keeper.runner.pool.isolation,
            viewLines=total and {"ran": reached, "inFlows": kept, "total": total},
            notKept=keeper.not_kept,
            notReached=skipped[:_MAX_LISTED] + more,
            neverRan=[str(each) for each in unrun[:_MAX_LISTED]],
            warnings=[*filter(None, [workers.trouble]), *warnings][:_MAX_LISTED],
            next=_next_step(search, on_stage, waiting, bool(unrun)),
        ),
        CRASH_FLOWS: _crash_flows(crashes, keeper),
    }
