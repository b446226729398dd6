"""Names for the flows that a crawl keeps."""

import re
import unicodedata
from urllib.parse import urlsplit

from reticle.host.crawl.walker import Effects
from reticle.host.protocol.survey import Offer, Surveyed

_SAYS_LITTLE = re.compile(
    r"submit|save|ok|go|send|yes|do-it|confirm|continue|next|update|delete|remove|edit|add|create|"
)
_VERBS = {"insert": "create", "update": "edit", "delete": "delete"}
_GENERIC_VIEW = re.compile(r"get|post|view|index|wrapper|inner|.*lambda.*|")


def slug(text: str) -> str:
    plain = (
        unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])|\w*\d\w*", " ", text))
        .encode("ascii", "ignore")
        .decode()
    )
    return "-".join(re.findall(r"[a-z]+", plain.lower())[:5])[:40].strip("-")


def _subject(page: Surveyed, outcome: Effects) -> str:
    handlers = (each.handled.handler for each in outcome.story.units())
    views = (
        slug(each.name.rpartition("<locals>.")[2].removesuffix(".get").removesuffix(".post")).removesuffix("-view")
        for each in handlers
        if each and each.file
    )
    view = next((each for each in views if not _GENERIC_VIEW.fullmatch(each)), None)
    return view or slug(f"{urlsplit(page.url).path} {urlsplit(page.url).fragment}") or "home"


def name_for(page: Surveyed, control: Offer | None, outcome: Effects, variant: str) -> str:
    subject = _subject(page, outcome)
    if control is None:
        return f"open-{subject.removeprefix('view-')}"
    verb = slug(control.name.partition(" ")[0] if control.row and len(control.name) > 20 else control.name)
    says_little = _SAYS_LITTLE.fullmatch(verb) or control.is_field
    if says_little and "-" not in subject and outcome.writes:
        write = outcome.writes[0]
        verb = f"{_VERBS[write.op or 'update']}-{slug(write.table)}"
    elif says_little:
        is_told = "-" in subject or subject == verb or not verb or control.is_field
        verb = subject if is_told else f"{verb}-{subject}"
    elif "-" not in verb and subject != verb:
        verb = subject if verb in subject.split("-") else f"{verb}-in-{subject}"
    return f"{verb}-{slug(variant)}".strip("-")[:58]
