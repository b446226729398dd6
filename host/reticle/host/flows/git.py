"""Questions to git."""

import asyncio

from reticle._project import Project
from reticle.host.errors import ToolError


async def git(project: Project, *arguments: str) -> str:
    advice = "Name the changed files with `files`, or give a ref that git knows."
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            "git", *arguments, cwd=project.root, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        raise ToolError("git_failed", f"git could not be run: {error.strerror}.", advice) from error
    output, complaint = await process.communicate()
    if process.returncode:
        first_line = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise ToolError("git_failed", f"git {arguments[0]} failed: {first_line}", advice)
    return output.decode(errors="replace")


async def changed_since(project: Project, ref: str) -> list[str]:
    """Untracked files too, and both names of one that moved."""
    await git(project, "rev-parse", "--git-dir")
    changed = await git(
        project, "diff", "--name-only", "--no-renames", "--relative", "-z", "--end-of-options", ref, "--"
    )
    untracked = await git(project, "ls-files", "--others", "--exclude-standard", "-z")
    return list(filter(None, (changed + untracked).split("\0")))
