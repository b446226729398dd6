"""Questions to git."""

import asyncio
import os
import posixpath
from contextlib import suppress
from pathlib import Path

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
        tree = (await git(project, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")).strip()
    except ToolError:
        advice = "Give a branch, tag or commit. In CI, fetch the history first."
        raise ToolError("git_failed", f"git does not know {ref!r}.", advice) from None
    if (await git(project, "rev-parse", "--is-shallow-repository")).strip() == "true":
        problem = f"This clone is shallow, and the history that shows where the work left {ref!r} is missing."
        advice = "Run `git fetch --unshallow`. In GitHub Actions, give the checkout `fetch-depth: 0`."
        raise ToolError("git_failed", problem, advice)
    return tree


async def _own_folder(project: Project) -> list[str]:
    """The pathspec of the whole repository, unless that is a home folder, which a stage does not copy either."""
    top = Path((await git(project, "rev-parse", "--show-toplevel")).rstrip("\n"))
    return ["."] if Path.home().resolve().is_relative_to(top.resolve()) else [":/"]


async def files_in(project: Project) -> list[str]:
    """The tracked files of the whole repository, from the project's folder."""
    return await paths_from(project, "ls-files", "--recurse-submodules", "--", *await _own_folder(project))


async def _in_submodule(project: Project, path: str, ref: str) -> dict[str, bytes | None]:
    inner, base = Project(project.root / path), _NOTHING
    with suppress(ToolError):
        commit = (await git(project, "rev-parse", "--verify", f"{ref}:./{path}")).strip()
        base = (await git(inner, "rev-parse", "--verify", f"{commit}^{{tree}}")).strip()
    return {f"{path}/{name}": old for name, old in (await changed_since(inner, base)).items()}


async def changed_since(project: Project, ref: str) -> dict[str, bytes | None]:
    """Each file of the repository that differs, from the project's folder, with what it held at `ref`.

    Untracked files count, and so do both names of one that moved, and the files of a submodule.
    """
    prefix, within = (await git(project, "rev-parse", "--show-prefix")).rstrip("\n"), await _own_folder(project)
    options = ("--name-status", "--no-renames", "--no-relative", "--ignore-submodules=none", "--end-of-options")
    listed, untracked = await asyncio.gather(
        paths_from(project, "diff", *options, ref, "--", *within),
        paths_from(project, "ls-files", "--others", "--exclude-standard", "--full-name", "--", *within),
    )
    statuses = dict.fromkeys(untracked, "A") | dict(zip(listed[1::2], listed[::2], strict=True))
    changed: dict[str, bytes | None] = {}
    for name, status in statuses.items():
        path = posixpath.relpath(f"/{name}", f"/{prefix}")
        marker = project.root / path / ".git"
        # An untracked folder with a `.git` file is another worktree.
        if marker.is_dir() or (marker.is_file() and name not in untracked):
            changed |= await _in_submodule(project, path, ref)
            continue
        changed[path] = None
        with suppress(ToolError):
            changed[path] = None if status == "A" else await git_bytes(project, "cat-file", "blob", f"{ref}:{name}")
    return changed


async def other_worktrees(project: Project) -> list[Project]:
    """The project, as each other checkout of its repository has it."""
    prefix = (await git(project, "rev-parse", "--show-prefix")).rstrip("\n")
    rows = (await git(project, "worktree", "list", "--porcelain")).split("\n")
    roots = (Path(row.removeprefix("worktree "), prefix).resolve() for row in rows if row.startswith("worktree "))
    return [Project(root) for root in roots if root != project.root.resolve() and root.is_dir()]
