"""`mutate` on a server of the user's own, whose code Reticle never edits: each endpoint answers 500 in turn."""

import re
from collections.abc import Callable

from reticle.host.errors import Json
from reticle.host.flows.model import Flow
from reticle.host.flows.runner import Runner
from reticle.host.mocks import Mock

MAX_TARGETS = 20


def _pattern(path: str) -> str:
    """A segment with a digit is taken for a record's id, which differs from run to run."""
    return "/".join("[^/?]+" if re.search(r"\d", part) else re.escape(part) for part in path.split("/"))


async def break_endpoints(runner: Runner, flow: Flow, progress: Callable[[Json], None]) -> Json:
    healthy = await runner.play_afresh(flow)
    if healthy.could_not_run:
        raise healthy.could_not_run
    if not healthy.passed:
        because = f"it does not pass as it is: {healthy.unverifiable or healthy.what_changed}"
        return {"flow": flow.name, "outcome": "inconclusive", "because": because, "targets": []}
    endpoints = list({(method, _pattern(path)): path for method, path in healthy.endpoints}.items())[:MAX_TARGETS]
    targets: list[Json] = []
    for (method, pattern), path in endpoints:
        broken = Mock(url_contains=path, method=method, status=500, body={"error": "broken by reticle mutate"})
        played = await runner.play_afresh(flow, [(re.compile(rf"^\w+://[^/]+{pattern}(\?|$)"), broken)])
        outcome = (
            "inconclusive"
            if played.could_not_run or not played.mock_hits
            else "survived"
            if played.passed
            else "killed"
        )
        targets.append({"target": f"{method} {path}", "outcome": outcome})
        progress({"done": len(targets), "total": len(endpoints), "message": f"{method} {path}: {outcome}"})
    outcomes = [each["outcome"] for each in targets]
    overall = "survived" if "survived" in outcomes else "killed" if set(outcomes) == {"killed"} else "inconclusive"
    because = (
        f"it noticed {outcomes.count('killed')} of {len(targets)} broken endpoints"
        if targets
        else "it calls no endpoint that can be broken"
    )
    because += "; that says nothing of its checks, so give no URL to mutate its lines on a stage"
    return {"flow": flow.name, "outcome": overall, "because": because, "targets": targets}
