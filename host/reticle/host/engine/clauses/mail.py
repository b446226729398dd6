"""`mail`: the server sent a message."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Count, Text
from reticle.host.engine.clauses.server import ServerClause, caused_reports, reports
from reticle.host.engine.outcome import Outcome, amount, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.server import Mail
from reticle.host.timeline.story import Story


class MailClause(ServerClause):
    grade = "server"
    advertised = ("to",)
    to: Text | None = None
    subject_contains: str | None = None
    count: Count | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        return ({"subjectContains": mail.subject} for handled in caused_reports(story) for mail in handled.mail)

    def fits(self, mail: Mail) -> bool:
        is_to = self.to is None or self.to.lower() in map(str.lower, mail.to)
        return is_to and (self.subject_contains or "") in mail.subject

    def judge(self, story: Story) -> Outcome:
        sent = [mail for handled in reports(story) for mail in handled.mail]
        found = [mail for mail in sent if self.fits(mail)]
        wanted = 0 if self.absent else self.count
        about = f" about {self.subject_contains!r}" if self.subject_contains else ""
        return tally(
            len(found),
            wanted,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence={"to": found[0].to, "subject": found[0].subject} if found else None,
            assertion="mail.count" if found else "mail.absent",
            expected=amount(wanted, f"mail to {self.to or 'anyone'}{about}"),
            observed="saw " + listing([f"{mail.subject!r} to {', '.join(mail.to)}" for mail in sent])
            if sent
            else "no mail was sent",
        )
