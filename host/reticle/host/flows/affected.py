"""Which flows an edit touches, and the verdict on that edit."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import Flow
from reticle.host.flows.store import FlowStore
from reticle.host.flows.suite import Suite
from reticle.host.lines.code import Change, change_since, code_now
from reticle.host.lines.kinds import FLOW_FILES, is_source, kind_of
from reticle.host.lines.store import Entry, LineStore
from reticle.host.lines.touched import Reach, is_only_reworded
from reticle.host.lines.unrun import Unrun, described
from reticle.host.stage.code import code_stamps

_MAX_LISTED = 50


@dataclass(frozen=True)
class Impact:
    change: Change
    affected: list[str]
    unknown_provenance: list[str]
    tied: list[str]
    """The flows that are known to use a changed file."""
    unlisted: list[str]
    """The changed source files that no flow is known to use."""
    lines: dict[str, Entry]

    def to_json(self) -> Json:
        return {
            "changedFiles": self.change.paths,
            "affected": self.affected,
            "unknownProvenance": self.unknown_provenance,
        }


def _with_needs(name: str, flows: dict[str, Flow]) -> list[str]:
    names = [name]
    for each in names:
        names += [need for need in (flows[each].needs if each in flows else ()) if need not in names]
    return names


async def impact_of(change: Change, *, trusts_sources: bool = True) -> Impact:
    """A flow goes by the lines that it last ran. Without them, only a page's own files are told apart, by `sources`."""
    project, flows = change.project, dict[str, Flow]()
    store, lines, files = FlowStore(project), LineStore(project), FlowStore(project).files()
    for name, path in files.items():
        with suppress(ToolError):  # A flow that cannot be read has no known sources, so it is run and reported.
            flows[name] = store.read_listed(name, path)
    entries = {name: entry for name, flow in flows.items() if (entry := lines.load(name)) and entry.flow == flow.digest}
    chains = {name: _with_needs(name, flows) for name in files if name not in flows or not flows[name].left_out_because}
    used = {
        name: flow.source_files() | set(entries[name].own if name in entries else ()) for name, flow in flows.items()
    }
    sources = {name: set[str]().union(*(used.get(each, ()) for each in chain)) for name, chain in chains.items()}
    run = {path for each in used.values() for path in each}
    changed = [path for path in change.paths if (is_source(path) or path in run) and not is_only_reworded(change, path)]
    edited = {PurePosixPath(path).stem for path in change.paths if path.startswith(FLOW_FILES)}
    tied = [name for name in chains if sources[name].intersection(changed)]
    unknown = [name for name in chains if not sources[name]]
    unlisted = [path for path in changed if not any(path in each for each in sources.values())]
    reaches_all = unlisted or not trusts_sources or any(kind_of(path) == "python" for path in changed)
    code = await code_now(project, await asyncio.to_thread(code_stamps, project.root)) if entries and changed else {}
    reach = Reach(lines, change, code, entries)

    def is_touched(name: str) -> bool:
        if name in edited or not changed:
            return name in edited
        return reach.touches(name) if name in entries else bool(reaches_all or name in (*tied, *unknown))

    touched = await asyncio.to_thread(
        lambda: set(filter(is_touched, {each for chain in chains.values() for each in chain}))
    )
    return Impact(
        change,
        [name for name, chain in chains.items() if touched.intersection(chain)],
        unknown,
        tied,
        unlisted,
        entries,
    )


async def affected_by(project: Project, files: list[str], since: str | None) -> Impact:
    return await impact_of(await change_since(project, since, files))


def unrun_in(impact: Impact, suite: Suite | None, ignore: list[str]) -> Unrun:
    passed = [each.ran for each in (suite.played if suite else ()) if each.passed and each.ran]
    return Unrun(impact.change, passed, ignore)


def lines_by_flow(impact: Impact, suite: Suite | None) -> dict[str, dict[str, list[int]]]:
    fresh = {each.flow.name: each.ran.own for each in (suite.played if suite else ()) if each.ran}
    stored = {name: entry.own for name, entry in impact.lines.items()}
    return {name: {path: list(lines) for path, lines in own.items()} for name, own in (stored | fresh).items()}


def _verdict(impact: Impact, suite: Suite | None, never_ran: list[Json]) -> tuple[str, str]:
    if suite is None:
        return "unknown", "no flow covers the change; record one that does"
    broken = [each for each in suite.failed if not each.could_not_run]
    if regression := next((each for each in broken if each.flow.name not in impact.unknown_provenance), None):
        return "no", f"{regression.flow.name} failed: {regression.what_changed}"
    if suite.status != "pass":
        return "unknown", f"{'only flows of unknown provenance failed: ' * bool(broken)}{suite.reasons()[0]}"
    if never_ran:
        return "unknown", f"the flows pass, but none ran {never_ran[0]['source']}, which changed; extend one that does"
    ran = {path for each in suite.played if each.ran for path in (*each.ran.own, *each.ran.start_up)}
    if not impact.tied and ran.isdisjoint(impact.change.paths):
        return "unknown", "the flows pass, but none is known to use the changed files; record one that does"
    return "yes", f"the {len(suite.played)} affected flows passed"


def judge_change(impact: Impact, suite: Suite | None, ignore: list[str]) -> Json:
    unrun = unrun_in(impact, suite, ignore)
    is_measured = suite and suite.status == "pass" and unrun.passed
    never_ran = described(unrun, unrun.lines(), lines_by_flow(impact, suite))[:_MAX_LISTED] if is_measured else []
    verified, because = _verdict(impact, suite, never_ran)
    return {
        "verified": verified,
        "because": because,
        "changedFiles": impact.change.paths,
        "flowsRun": impact.affected,
        "unknownProvenance": impact.unknown_provenance,
        **compact(
            stage=suite and suite.stage,
            suite=suite and suite.to_json(),
            contradictions=suite and suite.contradictions(),
            untouched=impact.unlisted,
            neverRan=never_ran,
        ),
        "measured": ["flows", "contradictions", "coverage"] if suite else [],
    }
