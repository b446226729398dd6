"""What a diff reports. It says `same` only if nothing stands against that."""

from collections.abc import Iterator

from reticle.host.diff.base_commit import changed_dependencies
from reticle.host.diff.contrast import Severity
from reticle.host.diff.diff import Diff, SideFailed
from reticle.host.diff.findings import Finding
from reticle.host.diff.goals import Goals
from reticle.host.diff.journeys import journey_in_words
from reticle.host.diff.unreached import why_unreached
from reticle.host.errors import Json, compact
from reticle.host.lines.kinds import is_migration, is_test
from reticle.host.plurals import plural

_MOST_LISTED = 50
_MOST_SENTENCES = 8
_VERDICTS = {"same": "yes", "unknown": "unknown", "different": "no", "broken": "no"}


def _head(status: str, because: str) -> Json:
    return {"status": status, "verified": _VERDICTS[status], "because": because}


def _dependency_doubts(goals: Goals) -> list[Json]:
    why = "it asks for other packages than on the base, and both sides ran with those that are installed now"
    return [{"source": each, "why": why} for each in changed_dependencies(goals.change)]


def nothing_to_compare() -> Json:
    return _head("same", "no code of the app's has changed") | {"differences": []}


def failed_start(failure: SideFailed, goals: Goals) -> Json:
    if failure.side == "work":
        what = f"The app no longer starts. {failure.error}".strip()
        return _head("broken", "the base starts, and the working tree does not") | {
            "differences": [{"kind": "crash", "what": what, "journey": []}]
        }
    because, advice = "the base does not start", "Give a commit that starts as --since."
    if needs := changed_dependencies(goals.change):
        because += f", perhaps because it needs other dependencies ({', '.join(needs)})"
        advice = "Install what the base needs beside what you have now."
    return _head("unknown", because) | {"differences": [], "doubts": [{"why": failure.error.explained}], "next": advice}


def _difference(finding: Finding) -> Json:
    first, (sentence, *others) = finding.contrasts[0], finding.sentences
    more = [f"and {len(others) - _MOST_SENTENCES} more"] * (len(others) > _MOST_SENTENCES)
    source = finding.edit and finding.edit.source
    return {
        "kind": finding.severity.name.lower(),
        "what": f"{finding.subject} {sentence}",
        **compact(
            source=source or first.source,
            also=[*others[:_MOST_SENTENCES], *more],
            was=first.was[:2000],
            now=first.now[:2000],
        ),
        **compact(failsAt=first.veto and first.source != source and first.source),
        "journey": journey_in_words(finding.comparison.journey),
    }


def _doubts(diff: Diff) -> Iterator[Json]:
    goals = diff.goals
    for edit, way in goals.one_sided.items():
        where = "base" if edit.side == "base" else "working tree"
        yield {
            "source": edit.source,
            "why": f"`{edit.code[:80]}` was {'always' if way else 'never'} true on the {where}",
        }
    for edit, what in diff.unexplained.items():
        if not any(goals.is_unreached(each) for each in goals.edits if each.source == edit.source):
            yield {"source": edit.source, "why": f"{what}, and no journey showed what that does; other data may"}
    for finding in list(diff.findings.inert.values())[:_MOST_SENTENCES]:
        if not (finding.edit and diff.findings.explains(finding.edit)):
            why = f"{finding.subject} {finding.sentences[0]}, and no journey showed what that does"
            yield compact(source=finding.edit and finding.edit.source, why=why)
    yield from ({"why": f"not seen: {each}"} for each in diff.unseen)
    yield from ({"source": each, "why": why} for each, why in diff.stale_builds().items())
    yield from (dependencies := _dependency_doubts(goals))
    for path in (each for each in goals.files_without_lines if all(each != one["source"] for one in dependencies)):
        yield {"source": path, "why": "it has no lines that a journey can be seen to run"}
    for path in filter(is_migration, goals.paths):
        yield {
            "source": path,
            "why": "of what this migration does to the data, only each table's newest row was compared",
        }
    if not diff.compared:
        yield {"why": "no journey ran any of the changed code"}
    elif diff.is_cut_short:
        yield {"why": "the time ran out before other inputs, records and users had been tried"}


def _next_step(diff: Diff, differences: list[Json], has_unreached: bool) -> str | None:
    if differences:
        return "Read each difference. Fix those that are not meant, and keep the rest as flows with --save."
    if has_unreached and len(diff.entries) == 1 and any(each.search.has_met_login for each in diff.searches.values()):
        return "It could not log in. Record a login with `reticle record`, and name that flow with --login."
    if diff.is_out_of_time:
        return "Raise --budget, or record a flow that takes those lines."
    return "Record a flow that takes those lines, or add the data that they need." if has_unreached else None


def result_of(diff: Diff, more_doubts: list[str]) -> Json:
    goals, migration = diff.goals, next(filter(is_migration, diff.goals.paths), None)
    of_data: list[tuple[Severity, Json]] = [
        (
            severity,
            {"kind": severity.name.lower(), "what": f"The migrations {words}", "source": migration, "journey": []},
        )
        for severity, words in diff.in_data
    ]
    ranked = [*of_data, *((each.severity, _difference(each)) for each in diff.findings.found)]
    differences = [each for _, each in sorted(ranked, key=lambda each: each[0])]
    unreached = [
        {
            "source": f"{each.file}:{each.line}",
            "code": each.code,
            "why": why_unreached(each, goals),
            **compact(removed=each.side == "base"),
        }
        for each in goals.unreached[:_MOST_LISTED]
    ]
    doubts = [*_doubts(diff), *({"why": each} for each in more_doubts)]
    crashes = sum(severity == Severity.CRASH for severity, _ in ranked)
    problems = [
        f"{crashes} new {'crash' if crashes == 1 else 'crashes'}" * bool(crashes),
        plural(len(differences) - crashes, "other difference" if crashes else "difference")
        * (len(differences) > crashes),
        f"{plural(len(goals.unreached), 'changed line')} not reached" * bool(unreached),
        plural(len(doubts), "doubt") * bool(doubts),
    ]
    status = "broken" if crashes else "different" if differences else "unknown" if any(problems) else "same"
    proof = f"every changed line was reached, and nothing differs in {plural(diff.compared, 'journey')}"
    because = ", ".join(filter(None, problems)) or proof
    return _head(status, f"no difference was seen, with {because}" if status == "unknown" else because) | {
        "differences": differences[:_MOST_LISTED],
        **compact(
            unreached=unreached,
            doubts=doubts[:_MOST_LISTED],
            excused=goals.excused,
            next=_next_step(diff, differences, bool(unreached)),
        ),
        **compact(notJudged=list(filter(is_test, goals.paths))[:_MOST_LISTED]),
        "journeys": diff.compared,
    }


def material_of(diff: Diff) -> Json:
    """What only the viewer needs: both sides of each difference's last move, by the difference's words."""
    sides = {}
    for finding in diff.findings.found:
        plays = {"base": finding.comparison.bases, "work": finding.comparison.works}
        views = {
            name: [seen.view for play in own if (seen := play.get(finding.move_number)) and seen.view]
            for name, own in plays.items()
        }
        sides[_difference(finding)["what"]] = {name: own[-1].to_json() for name, own in views.items() if own}
    return {"sides": sides, "blobs": diff.observer.album.blobs}
