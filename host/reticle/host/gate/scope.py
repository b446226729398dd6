"""What the gate is asked to judge: which files, and in which checkout."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.gate.memory import paths_that_matter
from reticle.host.git import other_worktrees
from reticle.host.lines.code import Change, change_since, own_name
from reticle.host.lines.unrun import matches

MAX_LISTED = 200


def narrowed(change: Change, files: list[str], code: str = "invalid_arguments") -> Change:
    """To the named files. A name that stands for nothing is refused with `code`, or a typing error would pass."""
    project = change.project
    named = [own_name(project, each) for each in files]
    for name in named:
        if not (project.root / name).exists() and not any(matches(each, [name]) for each in change.paths):
            problem = f"{name} is not there, and names no changed file."
            raise ToolError(code, problem, "Check its spelling, or name no file to judge the whole change.")
    if not named or "." in named:
        return change
    return replace(
        change, paths=[each for each in change.paths if each.startswith(".reticle/") or matches(each, named)]
    )


def _last_edit(change: Change) -> float:
    """For a file that is gone, its folder tells the time."""
    files = (change.project.root / each for each in paths_that_matter(change))
    there = (next(each for each in (file, *file.parents) if each.exists()) for file in files)
    return max((each.stat().st_mtime for each in there), default=0)


async def doubt_of_folder(project: Project, since: str | None, folder: str | None, command: str = "gate") -> str | None:
    """An MCP server stays where it was started, while its agent may move to another worktree."""
    others = await other_worktrees(project)
    if folder:
        asked = (project.root / folder).resolve()
        within = [each for each in (project, *others) if asked.is_relative_to(_checkout_of(each))]
        if max(within, key=lambda each: len(each.root.parts), default=None) == project:
            return None
        return f"this server judges {project.root}, and not {asked}; run `reticle {command}` in that folder"
    own = _last_edit(await change_since(project, since)) if others else 0
    for other in others:
        with suppress(ToolError, OSError):
            if _last_edit(await change_since(other, since)) > own:
                return (
                    f"this server judges {project.root}, and the worktree {other.root} has newer changes; "
                    "pass the folder that you work in as `folder`"
                )
    return None


def _checkout_of(project: Project) -> Path:
    return next((each for each in (project.root, *project.root.parents) if (each / ".git").exists()), project.root)


def head_of(change: Change, since: str | None) -> Json:
    return {"folder": str(change.project.root), "since": since or "HEAD", "changedFiles": change.paths[:MAX_LISTED]}


def nothing_to_judge(change: Change, since: str | None) -> Json:
    verdict = {"status": "pass", "verified": "yes", "because": "nothing has changed that could matter"}
    others = [each for each in change.paths if not change.is_source(each) and not each.startswith(".reticle/")]
    return verdict | head_of(change, since) | {"flowsRun": [], **compact(notJudged=others[:MAX_LISTED])}
