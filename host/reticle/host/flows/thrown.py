"""Finds the line of a page's script that threw."""

import re

from reticle.host.engine.findings.base import Finding
from reticle.host.protocol.events import Log
from reticle.host.sources import SourcePaths
from reticle.host.timeline.requests import short_url
from reticle.host.timeline.story import Story

_FRAME = re.compile(r"(\w[\w-]*://\S+?):(\d+):\d+\)?$", re.MULTILINE)


async def thrown_at(story: Story, findings: list[Finding], sources: SourcePaths) -> str | None:
    """The innermost frame in a file of the project, else the innermost of all."""
    if not any(finding.kind == "uncaught-error" for finding in findings):
        return None
    log = next((seen.event for seen in story.own(Log) if seen.event.type == "error.uncaught"), None)
    if log is None:
        return None
    frames = [(log.source, str(log.line))] if log.source and log.line else []
    frames += [(url, line) for url, line in _FRAME.findall(log.stack or "") if "/__reticle/" not in url]
    for url, line in frames:
        if file := await sources.find(url):
            return f"{file}:{line}"
    return next((f"{short_url(url, story)}:{line}" for url, line in frames), None)
