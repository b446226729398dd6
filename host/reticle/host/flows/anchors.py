"""How a flow names an element."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reticle.host.errors import Json, compact
from reticle.host.protocol.locators import Source
from reticle.host.protocol.model import Strict

_BY_VALUE = ("testid", "label", "placeholder", "text", "alt", "css")
_TAKES = {"role": ("role", "name", "text"), "component": ("component", "role", "name"), "signal": ("name",)}


class Anchor(Strict):
    kind: Literal["testid", "role", "label", "placeholder", "text", "alt", "component", "signal", "css"]
    value: str | None = None
    role: str | None = None
    name: str | None = None
    text: str | None = None
    """With a role: text inside the element, which tells one row from another."""
    component: str | None = None
    source: Source | None = None
    scope: "Anchor | None" = None
    nth: int | None = Field(None, ge=0)
    among: int | None = Field(None, alias="of", ge=1)
    """The match at `nth`, from 0, is taken only while there are this many."""

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        takes = _TAKES.get(self.kind, ("value",))
        if not (getattr(self, takes[0]) or "").strip() and not (self.kind == "component" and self.source):
            raise ValueError(f"a `{self.kind}` anchor needs `{takes[0]}`")
        if extra := sorted(self.model_fields_set - {"kind", "source", "scope", "nth", "among", *takes}):
            raise ValueError(f"a `{self.kind}` anchor does not take `{extra[0]}`")
        if (self.nth is None) != (self.among is None) or (self.nth or 0) >= (self.among or 1):
            raise ValueError("`nth` counts from 0, and needs the number of matches in `of`")
        return self

    @classmethod
    def of(cls, locator: Json) -> "Anchor":
        own = {key: value for key, value in locator.items() if key != "scope"}
        kind = "component" if "component" in own else "role" if "role" in own else next(iter(own))
        fields = {"value": own[kind]} if kind in _BY_VALUE else own
        return cls.model_validate(
            {"kind": kind, **fields, **compact(scope="scope" in locator and cls.of(locator["scope"]))}
        )

    def locator(self) -> Json:
        own: Json = (
            {self.kind: self.value}
            if self.kind in _BY_VALUE
            else {key: getattr(self, key) for key in _TAKES[self.kind]}
        )
        by_source = self.kind == "component" and not self.component and self.source and self.source.to_json()
        place = self.among and [self.nth, self.among]
        return compact(**own, source=by_source, scope=self.scope and self.scope.locator(), place=place)

    def __str__(self) -> str:
        head = self.kind if self.kind in (*_BY_VALUE, "signal") else " ".join(filter(None, [self.component, self.role]))
        words = self.value or self.name or self.text
        own = (head or f"the element from {self.source}") + (f' "{words}"' if words else "")
        return f"{own} in {self.scope}" if self.scope else own
