"""The right answers that a case can name."""

from typing import NamedTuple


class Right(NamedTuple):
    verified: str
    reason: str
    ground: str | None = None
    """The kind of finding, or the assertion, that it rests on."""

    def as_given(self, verdict):
        """A verdict in the same terms, to compare with this."""
        grounds = [*(each["kind"] for each in verdict.get("contradictions", ())), verdict["verdict"].get("assertion")]
        ground = self.ground if self.ground in (None, *grounds) else grounds[0]
        return Right(verdict["verified"], verdict["verifiedReason"], ground)


PROVED = Right("yes", "proved")
BLOCKED = Right("no", "not_actionable")


def vetoed(kind):
    return Right("no", "contradicted", kind)


def missed(ground):
    return Right("no", "assertion_failed", ground)


def doubted(kind):
    return Right("unknown", "evidence_incomplete", kind)


def unknown(reason):
    return Right("unknown", reason)
