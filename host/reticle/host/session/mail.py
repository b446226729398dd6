"""Finds a link in the mail that the app's server has sent."""

import time
from operator import itemgetter

from pydantic import Field

from reticle.host.clock import now_ms
from reticle.host.engine.clauses.mail import MailClause
from reticle.host.errors import ToolError
from reticle.host.protocol.model import Strict
from reticle.host.protocol.server import Mail
from reticle.host.session.readings import read_stage
from reticle.host.session.tab import Tab

_LOOK_AGAIN_MS = 100


class MailLink(Strict):
    to: str | None = None
    subject_contains: str | None = None
    link: int = Field(0, ge=0)


async def _sent(tab: Tab) -> list[list[Mail]]:
    """This tab's own mail, and then all of its environment's, each with the newest last."""
    tabs = [each for each in [*tab.neighbours(), tab] if each.environment is tab.environment and not each.gone]
    for each in tabs:
        await read_stage(each, each.window_of(each.marked_action or ""))
    server, story = tab.timeline.server, tab.story(tab.window_since(0))
    reported = [mail for each in server.all() if server.stage_of(each) == tab.environment.id for mail in each.mail]
    seen = [mail for each in tabs for reading in each.timeline.observed.values() for mail in reading.mail]
    unreported = [each.item for each in story.on_stage.mail] if story.on_stage else []
    # A unit's mail has the time of day, and the stage's has the host's time.
    offset = time.time() * 1000 - now_ms()
    own = [(mail.at, mail) for each in story.served for mail in each.handled.mail]
    own += [(mail.at + offset, mail) for mail in unreported]
    everyones = [*((mail.at, mail) for mail in reported), *((mail.at + offset, mail) for mail in seen)]
    return [[mail for _, mail in sorted(each, key=itemgetter(0))] for each in (own, everyones)]


async def mailed_link(tab: Tab, wanted: MailLink, timeout_ms: float = 2000) -> str:
    """In the newest matching message. This tab's own mail comes first, so that parallel runs do not cross."""
    clause = MailClause.model_construct(kind="mail", to=wanted.to, subject_contains=wanted.subject_contains)
    deadline = now_ms() + timeout_ms
    while True:
        version, sent = tab.version, await _sent(tab)
        if found := next((mail for each in sent for mail in reversed(each) if clause.fits(mail)), None):
            break
        if now_ms() >= deadline:
            named = dict.fromkeys(f"{mail.subject!r} to {', '.join(mail.to)}" for each in sent for mail in each)
            raise ToolError(
                "mail_not_found",
                "No such mail was sent.",
                "Check `sent`, and that the step before makes the app send it."
                if tab.environment.is_disposable
                else "Check `sent`. Mail is seen on a stage, or from processes under `reticle run -- COMMAND`.",
                sent=list(named)[-5:],
            )
        await tab.changed(version, _LOOK_AGAIN_MS)
    if wanted.link >= len(found.links):
        problem = f"The mail has {len(found.links)} links."
        raise ToolError("mail_not_found", problem, "Give a lower `link`; the first is 0.")
    return found.links[wanted.link]
