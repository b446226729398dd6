"""What a page's markup holds, be it shown or not: texts, links, forms and fields. Wrappers and classes do not count."""

import re
from dataclasses import replace
from html.parser import HTMLParser

from reticle._origins import origin_of
from reticle.host.crawl.tasks import joined
from reticle.host.footprints.data import address
from reticle.host.footprints.lines import line
from reticle.host.footprints.masks import Masks
from reticle.host.footprints.model import Line

_INLINE = frozenset("a abbr b bdi cite code em font i kbd mark q s small span strong sub sup time u".split())
_CONSTRAINTS = (
    "type required disabled readonly checked multiple maxlength minlength min max step pattern accept".split()
)
_FACTS = {
    "a": ("link", "href target download".split()),
    "form": ("form", "action method enctype".split()),
    "input": ("field", ["name", "value", "placeholder", *_CONSTRAINTS]),
    "textarea": ("field", ["name", "placeholder", *_CONSTRAINTS]),
    "select": ("field", ["name", *_CONSTRAINTS]),
    "option": ("option", "value selected disabled".split()),
    "button": ("button", "name value formaction disabled".split()),
    "img": ("image", "src alt".split()),
    "iframe": ("frame", ["src"]),
    "meta": ("setting", "name property http-equiv content".split()),
    "html": ("setting", "lang dir".split()),
}
_ADDRESSES = ("href", "action", "formaction", "src")
_IS_SET = ("required", "disabled", "readonly", "checked", "multiple", "selected")
_FOR_SCRIPTS = re.compile(r"on\w+|[@:].+|(x|v|hx|ng)-.+|data-(?!reticle|test|cy$|qa$|v-).+")
# These tools write their own build into the page, which differs after any edit.
_OF_A_TOOL = re.compile(r"__reticle|__next_f|/_next/|/@vite/|/@react-refresh|__sveltekit")
INERT = "page script"
"""Begins the lines for what only a script or a style sheet reads. A difference there may or may not have an effect."""


class _Reader(HTMLParser):
    def __init__(self, url: str, masks: Masks) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._url, self._masks = url, masks
        self._text: list[str] = []
        self._source: str | None = None
        self._within, self._field = "", ""

    def _add(self, text: str) -> None:
        self.lines.append(line(text, self._source))

    def _end_text(self) -> None:
        text, self._text = " ".join("".join(self._text).split()), []
        if text and self._within in ("script", "style"):
            for piece in () if _OF_A_TOOL.search(text) else re.split(r"(?<=[;}]) ", text):
                self._add(f'{INERT} "{self._masks.text(piece)}"')
        elif text:
            lead = f"option {self._field}" if self._within == "option" else "text"
            self._add(f'page {lead} "{self._masks.text(text)}"')

    def _value(self, name: str, attrs: dict[str, str]) -> str:
        if name in _IS_SET:
            return name
        if name in _ADDRESSES and not attrs[name].startswith("data:"):
            return f"{name}={address(joined(self._url, attrs[name]), origin_of(self._url), self._masks)}"
        is_secret = name in ("value", "content") and self._masks.redactor.is_sensitive(attrs.get("name", ""))
        return (
            f"{name}={self._masks.value(attrs['name'], attrs[name]) if is_secret else self._masks.quoted(attrs[name])}"
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag not in _INLINE:
            self._end_text()
            self._within = tag
        self._source = (
            ":".join(given["data-reticle-source"].split(":")[:2]) if "data-reticle-source" in given else self._source
        )
        self._field = self._masks.text(given.get("name", "")) if tag == "select" else self._field
        kind, names = _FACTS.get(tag, ("", []))
        if facts := [self._value(name, given) for name in names if name in given]:
            self._add(" ".join(filter(None, ["page", kind, self._field * (tag == "option"), *facts])))
        if given.get("title"):
            self._add(f"page tooltip {self._masks.quoted(given['title'])}")
        loads = [name for name in ("src", "href") if tag in ("script", "link")]
        for name, value in given.items():
            if (name in loads or _FOR_SCRIPTS.fullmatch(name)) and not _OF_A_TOOL.search(f"{name} {value}"):
                self._add(f'{INERT} {self._masks.text(name)}="{self._masks.text(re.sub(r"[?]t=[0-9]+$", "", value))}"')

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE:
            self._end_text()
            self._within = ""

    def handle_data(self, data: str) -> None:
        self._text.append(data)

    def close(self) -> None:
        super().close()
        self._end_text()


def markup_lines(html: str, url: str, masks: Masks, lead: str = "page") -> list[Line]:
    """`lead` says where the markup is from, if not from the page."""
    reader = _Reader(url, masks)
    reader.feed(html)
    reader.close()
    return [replace(each, text=lead + each.text[4:], raw=lead + each.raw[4:]) for each in reader.lines]
