"""Which flows an edit touches, and the verdict on that edit."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.git import changed_since
from reticle.host.flows.model import Flow
from reticle.host.flows.runs import is_source
from reticle.host.flows.store import FlowStore
from reticle.host.flows.suite import Suite


@dataclass(frozen=True)
class Impact:
    changed: list[str]
    affected: list[str]
    unknown_provenance: list[str]
    tied: list[str]
    """The flows that list a changed file."""
    unlisted: list[str]
    """The changed source files that no flow lists."""

    def to_json(self) -> Json:
        return {"changedFiles": self.changed, "affected": self.affected, "unknownProvenance": self.unknown_provenance}


def _files_of(name: str, flows: dict[str, Flow], seen: frozenset[str] = frozenset()) -> set[str]:
    if name in seen or name not in flows:
        return set()
    return flows[name].source_files().union(*(_files_of(need, flows, seen | {name}) for need in flows[name].needs))


async def affected_by(project: Project, files: list[str], since: str | None) -> Impact:
    named = [project.relative(file.replace("\\", "/")) or file for file in files]
    changed = sorted({*named, *(await changed_since(project, since or "HEAD") if since or not files else [])})
    store, flows = FlowStore(project), {}
    for name, path in store.files().items():
        with suppress(ToolError):  # A flow that cannot be read has no known sources, so it is run and reported.
            flows[name] = store.read_listed(name, path)
    active = [name for name in store.files() if name not in flows or not flows[name].left_out_because]
    sources = {name: _files_of(name, flows) for name in active}
    edited = {PurePosixPath(path).stem for path in changed if path.startswith(".reticle/flows/")}
    tied = [name for name in active if sources[name].intersection(changed)]
    unknown = [name for name in active if not sources[name]]
    unlisted = [path for path in changed if is_source(path) and not any(path in each for each in sources.values())]
    return Impact(
        changed, [name for name in active if unlisted or name in (*tied, *unknown, *edited)], unknown, tied, unlisted
    )


def _verdict(impact: Impact, suite: Suite | None) -> tuple[str, str]:
    if suite is None:
        return "unknown", "no flow covers the change; record one that does"
    broken = [each for each in suite.failed if not each.could_not_run]
    if regression := next((each for each in broken if each.flow.name not in impact.unknown_provenance), None):
        return "no", f"{regression.flow.name} failed: {regression.what_changed}"
    if suite.status != "pass":
        return "unknown", f"{'only flows of unknown provenance failed: ' * bool(broken)}{suite.reasons()[0]}"
    if not impact.tied:
        return "unknown", "the flows pass, but none is known to use the changed files; record one that does"
    return "yes", f"the {len(suite.played)} affected flows passed"


def judge_change(impact: Impact, suite: Suite | None) -> Json:
    verified, because = _verdict(impact, suite)
    return {
        "verified": verified,
        "because": because,
        "changedFiles": impact.changed,
        "flowsRun": impact.affected,
        "unknownProvenance": impact.unknown_provenance,
        **compact(
            suite=suite and suite.to_json(), contradictions=suite and suite.contradictions(), untouched=impact.unlisted
        ),
        "measured": ["flows", "contradictions", "coverage"] if suite else [],
    }
