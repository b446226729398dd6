"""Questions to git."""

import asyncio
import os

from reticle._project import Project
from reticle.host.errors import ToolError

_NOTHING = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
# A git hook sets these for its own repository and moment, and a host that it starts outlives both.
_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")


async def git_bytes(project: Project, *arguments: str) -> bytes:
    advice = "Name the changed files with `files`, or give a ref that git knows."
    pipe, env = asyncio.subprocess.PIPE, {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        process = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            cwd=project.root,
            env=env | {"GIT_OPTIONAL_LOCKS": "0"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )
    except OSError as error:
        raise ToolError("git_failed", f"git could not be run: {error.strerror}.", advice) from error
    output, complaint = await process.communicate()
    if process.returncode:
        first_line = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise ToolError("git_failed", f"git {arguments[0]} failed: {first_line}", advice)
    return output


async def git(project: Project, *arguments: str) -> str:
    return os.fsdecode(await git_bytes(project, *arguments))


async def paths_from(project: Project, command: str, *arguments: str) -> list[str]:
    return list(filter(None, (await git(project, command, "-z", *arguments)).split("\0")))


async def base_of(project: Project, ref: str) -> str:
    """Where the work left `ref`, so that what has come to `ref` since is no part of the change."""
    await git(project, "rev-parse", "--git-dir")
    try:
        return (await git(project, "merge-base", "--end-of-options", ref, "HEAD")).strip()
    except ToolError:
        if ref == "HEAD":
            return _NOTHING
    try:
        return (await git(project, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")).strip()
    except ToolError:
        advice = "Give a branch, tag or commit. In CI, fetch the history first."
        raise ToolError("git_failed", f"git does not know {ref!r}.", advice) from None


async def changed_since(project: Project, ref: str) -> list[str]:
    """Untracked files too, and both names of one that moved."""
    await git(project, "rev-parse", "--git-dir")
    changed, untracked = await asyncio.gather(
        paths_from(project, "diff", "--name-only", "--no-renames", "--relative", "--end-of-options", ref, "--"),
        paths_from(project, "ls-files", "--others", "--exclude-standard"),
    )
    return [*changed, *untracked]
