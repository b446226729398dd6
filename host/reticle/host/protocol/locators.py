"""How a caller names an element."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from reticle.host.protocol.model import Strict

By = Literal["role", "text", "label", "placeholder", "testid", "alt", "component"]
_FINDING = ("role", "name", "text", "label", "placeholder", "testid", "alt", "component", "source", "css")


class Source(Strict):
    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Locator(Strict):
    by: By | None = None
    value: str | None = None
    role: str | None = None
    name: str | None = None
    text: str | None = None
    label: str | None = None
    placeholder: str | None = None
    testid: str | None = None
    alt: str | None = None
    component: str | None = None
    source: Source | None = None
    css: str | None = None
    attrs: dict[str, str] | None = None
    scope: "str | Locator | None" = None
    is_scope: bool | None = Field(None, alias="self")

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        raw = {key: value for key, value in raw.items() if value is not None}
        if raw.get("by") in _FINDING and "value" in raw:
            by = raw.pop("by")
            raw[by] = raw.pop("value")
        return raw

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.by:
            raise ValueError("`by` needs a `value`")
        if not (self.is_scope and self.scope) and not any(str(getattr(self, name) or "").strip() for name in _FINDING):
            raise ValueError(
                "a locator needs one of role, text, label, placeholder, testid, "
                'alt or component, as in {"role": "button", "name": "Save"}'
            )
        return self
