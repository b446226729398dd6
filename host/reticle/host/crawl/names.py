"""Names for the flows that a crawl keeps, by what they do."""

import re
import unicodedata
from urllib.parse import urlsplit

from reticle.host.crawl.parameters import singular
from reticle.host.crawl.shapes import query_names
from reticle.host.crawl.tasks import Task
from reticle.host.crawl.variants import ORDINARY
from reticle.host.crawl.walker import Effects
from reticle.host.protocol.survey import Offer, Surveyed

_SAYS_LITTLE = re.compile(r"(submit|save|apply)(-changes|-form)?|ok|go|send|yes(-.*)?|do-it|confirm|continue|next|")
_VERBS = {"insert": "add", "update": "edit", "delete": "delete"}
_ACTIONS = frozenset("add create new edit update change delete del remove merge move search import export".split())
_GENERIC = _ACTIONS | set("get post put view index list detail details show form page dispatch wrapper inner".split())
_MAX_LENGTH = 58


def slug(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|\w*\d\w*", " ", text)
    plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z]+", plain.lower())[:5])[:40].strip("-")


def _joined(*parts: str) -> str:
    return "-".join(dict.fromkeys(word for part in parts for word in part.split("-") if word))


def _says_what(words: str) -> bool:
    return bool(set(words.split("-")) - _GENERIC - {""})


def _path_words(url: str) -> str:
    parts = urlsplit(url)
    return slug(" ".join(re.findall(r"[^/]+", re.sub(r"<\w+>", "", f"{parts.path}/{parts.fragment}"))[-2:]))


def _view_of(task: Task) -> str:
    name = (route.owner or route.handler).name.rpartition("<locals>.")[2] if (route := task.route) else ""
    return re.sub(r"^view-|-view(-set)?$", "", slug(name.replace("<lambda>", "")))


def _subject(view: str, url: str) -> str:
    """What its view is called, else its address."""
    return view if _says_what(view) else _joined(_path_words(url), view.replace("index", "")) or "home"


def _verb_first(words: str) -> str:
    start, _, last = words.rpartition("-")
    return _joined("delete" if last == "del" else last, start) if last in _ACTIONS else words


def _written(outcome: Effects, subject: str) -> str:
    """Such as `add-bookmark`, for a row in `bookmarks_bookmark`. The table that the view is named for counts most."""
    named = [(each, singular(slug(each.table.partition("_")[2] or each.table))) for each in outcome.writes]
    write, noun = min(named, key=lambda each: each[1].replace("-", "") not in subject.replace("-", ""))
    return f"{_VERBS[write.op or 'update']}-{noun}"


def _for_control(view: str, subject: str, control: Offer, outcome: Effects) -> list[str]:
    pressed = "" if control.is_field else slug(control.name.partition(" ")[0] if control.row else control.name)
    pressed = "" if _SAYS_LITTLE.fullmatch(pressed) else pressed
    has_action = _says_what(view) and not _ACTIONS.isdisjoint(view.split("-"))
    if outcome.writes and not has_action:
        first = pressed if "-" in pressed else _written(outcome, subject)
    elif control.submits and not outcome.sent and not pressed:
        first = _verb_first(subject) if has_action else _joined("filter", subject)
    elif outcome.sent or control.submits:
        first = _verb_first(subject) if has_action or not pressed else _joined(pressed, subject)
    else:
        first = _joined(pressed or f"use-{slug(control.name)}", "on", subject)
    return [first, _joined(first, pressed), _joined(first, "in", subject)]


def names_for(task: Task, page: Surveyed, control: Offer | None, outcome: Effects, variant: str) -> tuple[str, ...]:
    """The plainest first. The others tell it from a flow that has that name."""
    subject = _subject(view := _view_of(task), task.page or task.url or page.url)
    if control and not task.page:
        names = _for_control(view, subject, control, outcome)
    else:
        verb = "download" if outcome.downloads else "" if outcome.writes else "open"
        names = [_joined(verb, _verb_first(subject))]
        names += [_joined(names[0], "by", slug(" ".join(query))) for query in [query_names(task.url)] if query]
    names += [_joined(names[0], f"as-{task.role}")] if task.role not in ("owner", "admin") else []
    names += [_joined(names[0], _path_words(task.url))]
    names += [_joined(names[0], "after", task.place.kept_journey.names[0])] if task.place.made else []
    told = [f"{each}-{slug(variant)}" for each in names]
    ordered = [names[0], *told] if task.variant and task.variant in ORDINARY else told
    return tuple(dict.fromkeys(each[:_MAX_LENGTH].strip("-") for each in ordered))
