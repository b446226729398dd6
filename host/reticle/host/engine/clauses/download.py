"""`download`: the page handed the user a file."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Count, EventClause, Text, are_caused, could_decide
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.events import Download, Saved
from reticle.host.protocol.vocabulary import MAX_DOWNLOAD
from reticle.host.timeline.story import Seen, Story

File = Saved | Download


def _files(story: Story) -> list[Seen[File]]:
    """Only a driven browser says that a file has arrived. Elsewhere the page knows of those that it made itself."""
    made: list[Seen[File]] = [*story.of(Saved)] if story.is_driven else [*story.of(Download)]
    return [seen for seen in made if story.counts(seen)]


def _named(file: File) -> str:
    return f"{file.filename} ({file.error})" if isinstance(file, Saved) and file.error else file.filename


class DownloadClause(EventClause):
    grade = "net"
    blinded_by = ("load",)
    advertised = ("name", "contains")
    name: Text | None = None
    contains: Text | None = None
    count: Count | None = None
    absent: bool = False

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        return ({"name": seen.event.filename} for seen in story.own(Saved) if not seen.event.error)

    def fits(self, file: File) -> bool | None:
        """None where too little of it was seen."""
        if (self.name or "") not in file.filename or (isinstance(file, Saved) and file.error):
            return False
        if isinstance(file, Saved):
            text, is_whole = file.contents, (file.size or 0) <= MAX_DOWNLOAD
        elif file.size is None:
            return None
        else:
            text = file.preview or ""
            is_whole = file.size <= len(text.encode())
        return True if (self.contains or "") in text else False if is_whole else None

    def judge(self, story: Story) -> Outcome:
        files = _files(story)
        fits = [self.fits(seen.event) for seen in files]
        found = [seen for seen, fit in zip(files, fits, strict=True) if fit]
        wanted, quote = self.wanted, story.redactor.quote
        if could_decide(fits.count(None), len(found), wanted):
            advice = "" if story.is_driven else "; use a driven tab (reticle_lease)"
            return inconclusive(
                f"the download {quote(files[fits.index(None)].event.filename)} was not seen whole{advice}"
            )
        holding = f" that contains {self.contains!r}" if self.contains else ""
        return tally(
            len(found),
            wanted,
            gap=self.gap(story) or (None if story.is_driven else "only a driven tab sees every download"),
            cumulative=True,
            grade=self.grade,
            evidence={"name": quote(found[0].event.filename), "bytes": found[0].event.size} if found else None,
            assertion="download.count" if found else "download.absent",
            expected=amount(wanted, f"download {self.name or ''}".strip() + holding),
            observed=f"saw {listing([quote(_named(seen.event)) for seen in files])}" if files else "there was none",
            traced=are_caused(found),
        )
