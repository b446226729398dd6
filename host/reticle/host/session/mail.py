"""Finds a link in the mail that the app's server has sent."""

from pydantic import Field

from reticle.host.engine.clauses.mail import MailClause
from reticle.host.errors import ToolError
from reticle.host.protocol.model import Strict
from reticle.host.session.tab import Tab


class MailLink(Strict):
    to: str | None = None
    subject_contains: str | None = None
    link: int = Field(0, ge=0)


async def mailed_link(tab: Tab, wanted: MailLink, timeout_ms: float = 2000) -> str:
    """In the newest matching message. This tab's own mail comes first, so that parallel runs do not cross."""
    server, clause = (
        tab.timeline.server,
        MailClause.model_construct(kind="mail", to=wanted.to, subject_contains=wanted.subject_contains),
    )

    def matching() -> list[list[str]]:
        own = [each.handled for each in tab.story(tab.window_since(0)).served]
        for records in (own, [each for each in server.all() if server.stage_of(each) == tab.environment.id]):
            if found := [mail.links for each in records for mail in each.mail if clause.fits(mail)]:
                return found
        return []

    if not await tab.until(matching, timeout_ms):
        sent = [f"{mail.subject!r} to {', '.join(mail.to)}" for each in server.all() for mail in each.mail]
        raise ToolError(
            "mail_not_found",
            "No such mail was sent.",
            "Check `sent`. Mail is seen on a stage, or from a server and workers under `reticle run -- COMMAND`.",
            sent=sent[-5:],
        )
    links = matching()[-1]
    if wanted.link >= len(links):
        raise ToolError("mail_not_found", f"The mail has {len(links)} links.", "Give a lower `link`; the first is 0.")
    return links[wanted.link]
