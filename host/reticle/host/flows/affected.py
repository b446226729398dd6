"""Which flows an edit touches."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.store import FlowStore
from reticle.host.lines.code import Change, change_since, code_now
from reticle.host.lines.kinds import FLOW_FILES, kind_of
from reticle.host.lines.store import Entry, LineStore
from reticle.host.lines.touched import Reach, is_only_reworded
from reticle.host.stage.files.stamps import code_stamps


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
        names += [need for need in (flows[each].prerequisites if each in flows else ()) if need not in names]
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
    changed = [
        path for path in change.paths if (change.is_source(path) or path in run) and not is_only_reworded(change, path)
    ]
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
