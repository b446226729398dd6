"""Takes the suite's data anew, or shares it, and says what was kept."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator

from reticle.host.errors import Json, ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.suite import select
from reticle.host.flows.variables import SECRET, variables_in
from reticle.host.stage import clock
from reticle.host.stage.kept.store import FORMAT, INDEX, DataStore, KeptData, refuse_newer
from reticle.host.tools.call import Call

_CHECK = "Run `reticle verify` to see what that changes, and `reticle accept` to keep it."
_MOST_NAMED = 12


def logins_of(flows: Iterable[Flow]) -> dict[str, list[str]]:
    """By each text that a flow types, the secret variable that it types next."""
    logins = defaultdict[str, list[str]](list)
    for flow in flows:
        typed = [""]
        for value in (str(step.args[key]) for step in flow.leaves() for key in ("value", "text") if key in step.args):
            if variables := [name for name in variables_in(value) if name.startswith(SECRET)]:
                for text in list(filter(None, typed)) or typed:
                    logins[text].append(variables[0])
                typed = []
            else:
                typed.append(value.lower())
    return logins


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _contents(kept: KeptData) -> str:
    count = len(kept.files())
    files = [f"{count} file{'' if count == 1 else 's'}"] if count else []
    return (
        _listed([*filter(kept.index.sqlite.get, kept.index.sqlite), *kept.index.postgres, *files])
        or "no database and no files"
    )


def _on_sharing(report: Json) -> Iterator[str]:
    if replaced := report.get("replaced"):
        yield f"Secrets were taken out of {_listed(replaced)}."
    if left_out := report.get("leftOut"):
        yield f"These files may hold a secret, and were left out: {_listed(left_out)}."
    if variables := report.get("variables"):
        yield f"In CI, set {_listed(variables)}. The users that your flows log in as get that password."
    count = report.get("mailAddresses")
    addresses = f", with {count} mail address{'' if count == 1 else 'es'} that may be real" if count else ""
    yield f"Names, texts and uploads are as they were{addresses}."
    yield "Read the folder, then commit all that git shows in .reticle."


async def seed(call: Call, *, share: bool) -> Json:
    workspace, store = call.workspace, DataStore(call.workspace.project)
    stages = workspace.stages
    for file in (store.private / INDEX, store.shared / INDEX):
        refuse_newer(file, FORMAT)
    refuse_newer(workspace.project.folder / clock.FILE, clock.FORMAT)
    check = [_CHECK] if workspace.flows.files() else []
    on_clock = ["The suite's clock is set to now."] if stages.app and stages.app.clock else []
    if stages.app and stages.app.seed:
        if share:
            raise ToolError("usage", "`app.seed` makes the stage's data, so none is kept.", "CI runs that command too.")
        await stages.take_data(call.client.stages)
        return {"said": ["`app.seed` makes the stage's data, so none was kept.", *on_clock, *check]}
    # Sharing alone changes nothing of what the suite was accepted on.
    source = store.in_use if share else None
    if not source:
        await stages.take_data(call.client.stages)
    kept, report = store.load(source or store.private), Json()
    assert kept
    said = [] if kept.index.has_files else ["The app's files are too large to keep, so each stage copies yours."]
    if share or store.in_use == store.shared:
        from reticle.host.stage.kept import sharing

        logins, redact = logins_of(select(workspace.flows).flows), workspace.settings.redact
        report = await asyncio.to_thread(sharing.share, workspace.project, kept, redact, call.env, logins)
        async with stages.borrowed(call.client.stages) as stage:  # It shows that the app starts on it.
            await stage.reset()
        kept = store.load() or kept
        said += [f"Wrote {_contents(kept)} to .reticle/seed.", *_on_sharing(report)]
    else:
        said += [f"Kept {_contents(kept)} in .reticle/data, which git ignores. For CI, run `reticle seed --share`."]
    return {
        "folder": workspace.project.relative(kept.folder),
        **report,
        "said": [*said, *([] if source else on_clock), *check],
    }
