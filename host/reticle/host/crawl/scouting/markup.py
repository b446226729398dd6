"""A page as its HTML alone gives it: its links and forms, and what a form would send."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from reticle.host.crawl.lessons import REFUSES, Message
from reticle.host.crawl.tasks import joined, leads_to
from reticle.host.protocol.survey import Offer, Surveyed

_FIELDS = "input, select, textarea"
_CONTROLS = f"{_FIELDS}, button"
_ROLES = {"select": "combobox", "checkbox": "checkbox", "radio": "radio"}
_MOST_OFFERS = 600
_MOST_OPTIONS = 300
_MOST_LINES = 1000
_MAX_CHARS = 300
_NEAR_A_FIELD = 4
"""How many elements up from a message its field is looked for."""


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True)
class Submission:
    method: str
    url: str
    entries: list[tuple[str, str | Upload]]
    is_multipart: bool
    missing: list[str]
    """The required fields that are empty, for which a browser would not send it."""


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())[:_MAX_CHARS]


def _attributes(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}


@dataclass(eq=False)
class _Control:
    node: LexborNode
    form: LexborNode
    attrs: dict[str, str]
    entered: list[str | Upload] | None = None

    @cached_property
    def kind(self) -> str:
        usual = {"input": "text", "button": "submit"}.get(tag := self.node.tag or "")
        kind = (self.attrs.get("type", "").lower() or usual) if usual else tag
        return "submit" if kind == "image" else kind

    @cached_property
    def options(self) -> dict[str, str]:
        """The values that can be chosen, by their labels."""
        labelled = ((_words(each), each.attributes) for each in self.node.css("option:not([disabled])"))
        return {label: attrs.get("value", label) or "" for label, attrs in labelled}

    @property
    def is_switch(self) -> bool:
        return self.kind in ("checkbox", "radio")

    @property
    def ticked(self) -> list[str | Upload]:
        return [self.attrs.get("value", "on")]

    @property
    def values(self) -> list[str | Upload]:
        if self.entered is not None:
            return self.entered
        if self.is_switch:
            return self.ticked if "checked" in self.attrs else []
        if self.kind == "select":
            chosen = [self.options.get(_words(each), "") for each in self.node.css("option[selected]")]
            return [*(chosen if chosen or "multiple" in self.attrs else list(self.options.values())[:1])]
        if self.kind == "file":
            return [Upload("", b"")]
        return [self.node.text() if self.kind == "textarea" else self.attrs.get("value", "")]

    @property
    def is_empty(self) -> bool:
        return not any(each.name if isinstance(each, Upload) else each for each in self.values)

    @property
    def can_be_used(self) -> bool:
        is_hidden = "hidden" in self.attrs or "display:none" in self.attrs.get("style", "").replace(" ", "")
        is_named = self.kind == "submit" or bool(self.attrs.get("name"))
        return is_named and self.kind != "hidden" and "readonly" not in self.attrs and not is_hidden


@dataclass
class HtmlPage:
    """No script has run, and no style hides anything."""

    url: str
    html: bytes = b""
    _by_ref: dict[str, _Control] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._tree = LexborHTMLParser(self.html)
        self._tree.strip_tags(["script", "style", "svg"])
        forms = self._tree.css("form")
        by_id = {each.id: each for each in forms}
        owners = {each: form for form in forms for each in form.css(_CONTROLS)}
        self._controls: list[_Control] = []
        for node in self._tree.css(_CONTROLS):
            attrs = _attributes(node)
            if (form := by_id.get(attrs["form"]) if "form" in attrs else owners.get(node)) and "disabled" not in attrs:
                self._controls.append(_Control(node, form, attrs))
        self._controls = [each for each in self._controls if each.kind not in ("button", "reset")]
        # A script sends such a form, and a scout does it in the script's place.
        unsent = {each.form for each in self._controls} - {
            each.form for each in self._controls if each.kind == "submit"
        }
        self._controls += [
            _Control(LexborHTMLParser("<button>").css("button")[0], each, {}) for each in forms if each in unsent
        ]

    @cached_property
    def _labels(self) -> dict[LexborNode | str, str]:
        labels: dict[LexborNode | str, str] = {}
        for label in self._tree.css("label"):
            if named := label.attributes.get("for") or label.css_first(_FIELDS):
                labels.setdefault(named, _words(label))
        return labels

    def _name(self, node: LexborNode, attrs: dict[str, str], *, is_field: bool) -> str:
        label = self._labels.get(attrs.get("id", "")) or self._labels.get(node)
        own = (label or attrs.get("placeholder")) if is_field else _words(node) or attrs.get("value")
        return (attrs.get("aria-label") or own or attrs.get("title", ""))[:120]

    def _link_offers(self) -> Iterator[tuple[LexborNode, Offer]]:
        blank = Surveyed(url=self.url, heading="", lines=[], offers=[], hidden_links=[])
        for node in {each.attributes["href"]: each for each in self._tree.css("a[href]")}.values():
            attrs = _attributes(node)
            offer = Offer(ref="", tag="a", role="link", name=self._name(node, attrs, is_field=False), attrs=attrs)
            if leads_to(blank, offer):
                yield node, offer

    def _form_offers(self) -> Iterator[tuple[LexborNode, Offer]]:
        groups = {form: number for number, form in enumerate(dict.fromkeys(each.form for each in self._controls), 1)}
        for number, control in enumerate(self._controls):
            if not control.can_be_used or control.form.attributes.get("method") == "dialog":
                continue
            self._by_ref[ref := f"c{number}"] = control
            is_field, value = control.kind != "submit", next(iter(control.values), "")
            options = {label: own for label, own in control.options.items() if own}
            shown = next((label for label, own in options.items() if own == value), "") if control.options else value
            offer = Offer(
                ref=ref, tag=control.node.tag or "", attrs=control.attrs, group=groups[control.form],
                role=_ROLES.get(control.kind, "textbox") if is_field else "button",
                name=self._name(control.node, control.attrs, is_field=is_field),
                is_field=is_field, submits=not is_field,
                action=control.attrs.get("formaction") or control.form.attributes.get("action") or "",
                value=shown[:_MAX_CHARS] if is_field and not control.is_switch and isinstance(shown, str) else "",
                checked=control.is_switch and bool(control.values), options=list(options)[:_MOST_OPTIONS],
            )  # fmt: skip
            yield control.node, offer

    @cached_property
    def survey(self) -> Surveyed:
        """As the page came."""
        rows = {each: row for row in self._tree.css("tr, li") for each in row.css(f"a, {_CONTROLS}")}
        found, in_rows = [*self._form_offers(), *self._link_offers()][:_MOST_OFFERS], Counter[LexborNode]()
        texts: dict[LexborNode, str] = {}
        for node, offer in found:
            if row := rows.get(node):
                in_rows[row] += 1
                offer.row, offer.place_in_row = texts.get(row) or texts.setdefault(row, _words(row)), in_rows[row]
        lines = (" ".join(each.split())[:_MAX_CHARS] for each in self._tree.text(separator="\0").split("\0"))
        heading = self._tree.css_first("h1") or self._tree.css_first("h2")
        return Surveyed(
            url=self.url, heading=_words(heading) if heading else "", lines=list(filter(None, lines))[:_MOST_LINES],
            offers=[offer for _, offer in found], hidden_links=[],
        )  # fmt: skip

    def has(self, ref: str) -> bool:
        return any(each.ref == ref for each in self.survey.offers)

    def enter(self, ref: str, value: str | list[str] | bool | Upload) -> None:
        """A select takes the labels of its options."""
        control = self._by_ref[ref]
        if isinstance(value, bool):
            for other in self._controls if control.kind == "radio" else ():
                if other.form == control.form and other.attrs.get("name") == control.attrs["name"]:
                    other.entered = []
            control.entered = control.ticked if value else []
        else:
            given = value if isinstance(value, list) else [value]
            control.entered = [control.options.get(each, each) if isinstance(each, str) else each for each in given]

    def submission(self, ref: str) -> Submission:
        button = self._by_ref[ref]
        form = _attributes(button.form)
        own = [each for each in self._controls if each.form == button.form and each.attrs.get("name")]
        sent = [each for each in own if each.kind != "submit" or each is button]
        filled = {each.attrs["name"] for each in sent if not each.is_empty}
        required = [each.attrs["name"] for each in sent if "required" in each.attrs and each.can_be_used]
        is_checked = "novalidate" not in form and "formnovalidate" not in button.attrs

        def setting(name: str) -> str:
            return button.attrs.get(f"form{name}") or form.get(name, "")

        return Submission(
            "POST" if setting("method").lower() == "post" else "GET",
            joined(self.url, setting("action")),
            [(each.attrs["name"], value) for each in sent for value in each.values],
            "multipart" in setting("enctype").lower(),
            [name for name in dict.fromkeys(required) if is_checked and name not in filled],
        )

    def refusals(self, before: "HtmlPage") -> list[Message]:
        """The new texts that turn something down, each with the name of the one field that it stands beside."""
        new = {each for each in set(self.survey.lines) - set(before.survey.lines) if REFUSES.search(each)}
        nodes = (each for form in self._tree.css("form") if new for each in form.traverse(include_text=True))
        told = ((_field_beside(each), _words(each)) for each in nodes if each.is_text_node and _words(each) in new)
        return [(name, text) for name, text in told if name]


def _field_beside(text: LexborNode) -> str:
    node = text.parent
    for _ in range(_NEAR_A_FIELD):
        if not node or node.tag in ("option", "textarea"):
            break
        fields = node.css("input[name]:not([type=hidden]), select[name], textarea[name]")
        if names := {each.attributes["name"] or "" for each in fields}:
            return names.pop() if len(names) == 1 else ""
        node = node.parent
    return ""
