"""`mail`: the server sent a message."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from reticle.host.engine.clauses.base import Count, Text, could_decide
from reticle.host.engine.clauses.server import UNSURE, ServerClause, caused, reports
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.server import Mail
from reticle.host.timeline.story import Credit, Story

_MAIL_SERVICE = re.compile(r"e?mail|smtp|sendgrid|postmark|resend|brevo|sparkpost|mandrill", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(a|b|i|em|span|strong|u)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def _spellings(body: str) -> Iterator[str]:
    """As it was written, and as it is read."""
    for text in (body, html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", body)))):
        yield " ".join(text.split())


def _seen_by_stage(story: Story, *credits: Credit) -> list[Mail]:
    return [each.item for each in story.on_stage.mail if each.credit in credits] if story.on_stage else []


class MailClause(ServerClause):
    grade = "server"
    blinded_by = ("mail",)
    advertised = ("to",)
    to: Text | None = None
    subject_contains: str | None = None
    body_contains: Text | None = None
    count: Count | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        sent = [*(mail for served in caused(story) for mail in served.handled.mail), *_seen_by_stage(story, "own")]
        return ({"subjectContains": mail.subject} for mail in sent)

    def addresses(self, mail: Mail) -> bool:
        is_to = self.to is None or self.to.lower() in map(str.lower, mail.to)
        return is_to and (self.subject_contains or "") in mail.subject

    def fits(self, mail: Mail) -> bool | None:
        """None where the body is needed, and was not recorded whole."""
        if not self.addresses(mail) or self.body_contains is None:
            return self.addresses(mail)
        wanted = " ".join(self.body_contains.split())
        if any(wanted in text for body in mail.bodies or () for text in _spellings(body)):
            return True
        return None if mail.cut or mail.bodies is None else False

    def blames(self, story: Story) -> str | None:
        return next((mail.source for handled in reports(story) for mail in handled.mail), None)

    def gap(self, story: Story) -> str | None:
        if not story.server_seen:
            return "no agent watches the server, which may send mail after it has answered"
        calls = (
            call for handled in reports(story) if not handled.mail for call in handled.calls if call.method != "GET"
        )
        service = next(
            (call.url.partition("?")[0] for call in calls if _MAIL_SERVICE.search(call.url.partition("?")[0])), None
        )
        service = None if _seen_by_stage(story, "own") else service
        return super().gap(story) or (
            service and f"the call to {story.redactor.quote(service)} may have sent mail; use `call`"
        )

    def _line(self, mail: Mail, story: Story) -> str:
        body = list(_spellings(mail.bodies[0]))[-1] if self.body_contains and mail.bodies else ""
        return f"{mail.subject!r} to {', '.join(mail.to)}" + (f': "{story.redactor.quote(body)}"' if body else "")

    def judge(self, story: Story) -> Outcome:
        reported = [mail for handled in reports(story) for mail in handled.mail]
        sent = reported + _seen_by_stage(story, "own")
        fits = list(map(self.fits, sent))
        found = [mail for mail, fit in zip(sent, fits, strict=True) if fit]
        if could_decide(fits.count(None), len(found), self.wanted):
            return inconclusive(f"the body of the mail {sent[fits.index(None)].subject!r} was not recorded whole")
        seen = story.on_stage.mail if story.on_stage else []
        unsure = [each for each in seen if each.credit in UNSURE and self.fits(each.item) is not False]
        if could_decide(len(unsure), len(found), self.wanted):
            return inconclusive(f"the mail {unsure[0].item.subject!r} {UNSURE[unsure[0].credit]}")
        about = f" about {self.subject_contains!r}" if self.subject_contains else ""
        saying = f" that says {self.body_contains!r}" if self.body_contains else ""
        return tally(
            len(found),
            self.wanted,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence={"to": found[0].to, "subject": found[0].subject} if found else None,
            assertion="mail.count" if found else "mail.absent",
            expected=amount(self.wanted, f"mail to {self.to or 'anyone'}{about}{saying}"),
            observed=f"saw {listing([self._line(mail, story) for mail in sent])}" if sent else "no mail was sent",
            ambient=next(
                (self._line(each, story) for each in _seen_by_stage(story, "ambient") if self.fits(each)), None
            ),
            traced=all(each in reported for each in found),
        )

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return replace(self.judge(story), on_server=True) if story.on_stage else super().evaluate(story)
