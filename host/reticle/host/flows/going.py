"""Where a navigation leads, in a live call and in a flow alike."""

from typing import TYPE_CHECKING, Self
from urllib.parse import urljoin

from pydantic import Field, model_validator

from reticle.host.errors import ToolError
from reticle.host.tabs.mail import MailLink, mailed_link
from reticle.host.tabs.tab import Tab
from reticle.host.wire.model import Strict

if TYPE_CHECKING:
    from reticle.host.workspace import Workspace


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


async def address_of(destination: Destination, tab: Tab, base: str, workspace: "Workspace") -> str | None:
    """None for a reload or a step back."""
    url = await mailed_link(tab, destination.mail) if destination.mail else destination.url
    try:
        return url and workspace.require_allowed(urljoin(base, url.strip()))
    except ValueError as error:
        raise ToolError("invalid_url", f"{url!r} is not a web address.", "Check it for stray characters.") from error
