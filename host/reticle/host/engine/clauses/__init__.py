"""Every kind of clause, the strongest evidence first."""

from reticle.host.engine.clauses import (
    animation,
    call,
    console,
    db,
    download,
    element,
    job,
    log,
    logic,
    mail,
    net,
    route,
    settled,
    signal,
    state,
    storage,
    text,
)
from reticle.host.engine.clauses.base import Clause

KINDS: dict[str, type[Clause]] = {
    "signal": signal.SignalClause,
    "db": db.DbClause,
    "mail": mail.MailClause,
    "job": job.JobClause,
    "call": call.CallClause,
    "net": net.NetClause,
    "download": download.DownloadClause,
    "state": state.StateClause,
    "storage": storage.StorageClause,
    "route": route.RouteClause,
    "text": text.TextClause,
    "element": element.ElementClause,
    "console": console.ConsoleClause,
    "log": log.LogClause,
    "animation": animation.AnimationClause,
    "settled": settled.SettledClause,
    "allOf": logic.AllOf,
    "anyOf": logic.AnyOf,
    "not": logic.Not,
}
