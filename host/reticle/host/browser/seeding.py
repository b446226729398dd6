"""Cookies and storage that a leased tab starts with."""

import json
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, model_validator

from reticle._origins import origin_of
from reticle.host.protocol.model import Strict

MAX_CHARACTERS = 1_000_000
_MAX_COOKIE = 4096


def _fits_a_cookie(text: str) -> str:
    if not text.isprintable() or ";" in text or len(text.encode()) > _MAX_COOKIE:
        raise ValueError(f"it may have {_MAX_COOKIE:,} bytes, and no `;` or control character")
    return text


class Cookie(Strict):
    name: Annotated[str, AfterValidator(_fits_a_cookie)]
    value: Annotated[str, AfterValidator(_fits_a_cookie)]
    url: str | None = None
    domain: str | None = None
    path: str | None = None
    expires: float | None = None
    http_only: bool | None = None
    secure: bool | None = None
    same_site: Literal["Strict", "Lax", "None"] | None = None


def _listed(cookies: Any) -> Any:
    return [{"name": name, "value": value} for name, value in cookies.items()] if isinstance(cookies, dict) else cookies


class Seed(Strict):
    local: dict[str, str] = {}
    session: dict[str, str] = {}
    cookies: Annotated[list[Cookie], BeforeValidator(_listed)] = []

    @model_validator(mode="before")
    @classmethod
    def _is_not_playwrights(cls, raw: Any) -> Any:
        if isinstance(raw, dict) and "origins" in raw:
            raise ValueError("this is Playwright's storage state; give {local, session, cookies}, each by name")
        return raw

    @model_validator(mode="after")
    def _fits_storage(self) -> Self:
        if any(sum(map(len, [*area, *area.values()])) > MAX_CHARACTERS for area in (self.local, self.session)):
            raise ValueError(f"each storage may be given {MAX_CHARACTERS:,} characters")
        return self

    def values(self) -> list[tuple[str, str]]:
        return [*self.local.items(), *self.session.items(), *((each.name, each.value) for each in self.cookies)]

    def cookies_for(self, url: str) -> list[Any]:
        given = (each.model_dump(by_alias=True, exclude_none=True) for each in self.cookies)
        return [each if "url" in each else {"domain": urlsplit(url).hostname, "path": "/"} | each for each in given]

    def script_for(self, url: str) -> str:
        """Only the first page at that origin has no page of that origin before it."""
        return f"""if (self === top && origin === {json.dumps(origin_of(url))} && !navigation.activation?.from) {{
          for (const [key, value] of {json.dumps(list(self.local.items()))}) localStorage.setItem(key, value);
          for (const [key, value] of {json.dumps(list(self.session.items()))}) sessionStorage.setItem(key, value);
        }}"""
