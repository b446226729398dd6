"""Where a navigation leads, in a live call and in a flow alike."""

from collections.abc import Collection
from typing import Self
from urllib.parse import urljoin

from pydantic import Field, model_validator

from reticle._origins import is_allowed, origin_of
from reticle.host.errors import ToolError
from reticle.host.protocol.model import Strict
from reticle.host.session.mail import MailLink, mailed_link
from reticle.host.session.tab import Tab


class Destination(Strict):
    url: str | None = Field(None, min_length=1)
    reload: bool = False
    hard: bool = Field(False, description="skip the cache")
    back: bool = False
    mail: MailLink | None = Field(None, description="{to?, subjectContains?, link?}")

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if sum(map(bool, (self.url, self.back, self.mail, self.reload or (self.hard and not self.url)))) != 1:
            raise ValueError("give one of `url`, `reload`, `back` and `mail`")
        return self


def require_allowed(url: str, origins: Collection[str]) -> str:
    if not origin_of(url):
        raise ToolError(
            "invalid_url", f"{url!r} is not a web address.", "Give a whole one, such as http://localhost:8000/."
        )
    if not is_allowed(url, origins):
        raise ToolError(
            "origin_not_allowed",
            f"{origin_of(url)} is not a local origin.",
            "Reticle drives local apps. If this is your dev server, add it to the `origins` setting.",
        )
    return url


async def address_of(destination: Destination, tab: Tab, base: str, origins: Collection[str]) -> str | None:
    """None for a reload or a step back."""
    url = await mailed_link(tab, destination.mail) if destination.mail else destination.url
    try:
        return url and require_allowed(urljoin(base, url.strip()), origins)
    except ValueError as error:
        raise ToolError("invalid_url", f"{url!r} is not a web address.", "Check it for stray characters.") from error
