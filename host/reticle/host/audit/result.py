"""What an audit reports."""

from collections.abc import Collection

from reticle.host.audit.audit import Audit
from reticle.host.audit.findings import KINDS, AuditFinding, Identity
from reticle.host.engine.row_report import rows_summary
from reticle.host.errors import Json, compact
from reticle.host.plurals import plural
from reticle.host.viewer.steps import step_view


def _finding(finding: AuditFinding) -> Json:
    subject, flaw = finding.subject, finding.flaw
    head = {"name": finding.name, "kind": finding.kind, "what": flaw.words, "request": str(subject)}
    more = compact(source=flaw.source, user=flaw.user, fault=flaw.fault, rows=rows_summary(flaw.attempt.story))
    return head | more | {"flow": subject.flow, "step": subject.step}


def waterfall_of(finding: AuditFinding) -> Json:
    """For the viewer."""
    attempt, flaw = finding.flaw.attempt, finding.flaw
    title = f"{finding.subject}, {flaw.fault or f'as {flaw.user}'}"
    view = step_view("step 0", "send", title, attempt.story, attempt.answers[0].hops[0].began_at, None, None)
    view.status, view.reason, view.seen[0] = "no", attempt.story.redactor.text(flaw.words), "The request"
    return view.to_json()


def result_of(audit: Audit, accepted: Collection[str], at_the_base: Collection[Identity]) -> Json:
    trials, known = audit.trials, {" ".join(each.split()).casefold() for each in accepted}
    found = sorted(trials.findings(at_the_base).values(), key=lambda each: KINDS.index(each.kind))
    excused = [each.name for each in found if each.name.casefold() in known]
    older = [each for each in found if each.identity in at_the_base and each.name not in excused]
    new = [each for each in found if each.name not in excused and each not in older]
    count = sum(trials.counts.values())
    rest = [plural(len(trials.unknown), "undecided trial")] if trials.unknown else []
    rest += [f"{plural(len(trials.not_tried), 'thing')} not tried"] if trials.not_tried else []
    because = f"{plural(len(new), 'finding') if new else 'no finding'} in {plural(count, 'trial')}"
    nothing = "there was nothing to try; it needs flows that read or write rows, such as `reticle verify --crawl` saves"
    return {
        "status": "fail" if new else "pass" if count else "unknown",
        "because": "; ".join([because if count else nothing, *rest]),
        "findings": list(map(_finding, new)),
        "trials": dict(trials.counts),
        "users": [each.name for each in audit.users],
        "seconds": round(audit.seconds),
        **compact(
            accepted=excused,
            alsoAtTheBase=list(map(_finding, older)),
            unknown=[{"what": name, "why": why} for name, why in trials.unknown.items()],
            notTried=[{"what": what, "why": why} for what, why in trials.not_tried.items()],
        ),
    }
