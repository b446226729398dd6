"""Whether a flow shows what a removal changed: it passes without the removed code, and fails with it put back."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import PurePosixPath

from reticle.host.errors import ToolError
from reticle.host.flows.results import Played
from reticle.host.gate.judge import Judgement
from reticle.host.lines.kinds import FLOW_FILES

ReplayWith = Callable[[dict[str, bytes], list[str]], Awaitable[list[Played]]]
"""Plays flows on a stage where these files have these texts."""
_MOST_TRIED = 8
# Old code that no longer fits the new code around it fails every flow alike.
_DOES_NOT_FIT = re.compile(r"\b(Name|UnboundLocal|Attribute|Import|ModuleNotFound|Type|Syntax|TemplateSyntax)Error\b")


def _shows_it(played: Played) -> bool:
    has_failed = played.status in ("drift", "error", "changed") and not played.could_not_run
    return has_failed and not _DOES_NOT_FIT.search(json.dumps(played.to_json()))


async def drop_shown_removals(judgement: Judgement, replay_with: ReplayWith) -> None:
    """Only a flow that the change adds or edits can tell: any other passed with the removed code too."""
    suite, unrun = judgement.suite, judgement.unrun
    edited = {PurePosixPath(each).stem for each in judgement.impact.change.paths if each.startswith(FLOW_FILES)}
    names = [each.flow.name for each in suite.played if each.flow.name in edited] if suite else []
    if not (names and suite and suite.status == "pass"):
        return
    for removal in unrun.removed[:_MOST_TRIED]:
        with suppress(ToolError):
            if (files := removal.put_back()) and any(map(_shows_it, await replay_with(files, names))):
                unrun.removed.remove(removal)
