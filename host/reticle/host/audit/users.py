"""The users of an audit: who each is in the data, and how a request is sent as one of them."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import quote_plus, unquote

from selectolax.lexbor import LexborHTMLParser

from reticle.host.audit.ownership import key_of
from reticle.host.audit.schema import Schema
from reticle.host.audit.subjects import Captured
from reticle.host.crawl.scouting.loading import Outgoing
from reticle.host.errors import Json
from reticle.host.stage.accounts import privilege_of

AGAINST_FORGERY = re.compile(r"[cx]srf|authenticity_token|^_token$|verificationtoken", re.IGNORECASE)
_IN_A_FORM = re.compile(rb"(?:^|&)([^=&]+)=([^&]+)")
_IN_PARTS = re.compile(rb'name="([^"]+)"\r\n\r\n([^\r]+)')


@dataclass(eq=False)
class User:
    name: str
    """That of the flow that logs them in, or `nobody`."""
    browser: Json | None = None
    """The state in which that flow left the browser."""
    first_reads: list[Captured] = field(default_factory=list)
    """What their browser asked for as they logged in."""
    landing: str = "/"
    key: str | None = None
    """Of their row, if that is known."""
    is_admin: bool = False
    """They may do anything."""
    privilege: tuple[int, int] = (0, 0)

    @property
    def is_nobody(self) -> bool:
        return self.browser is None

    @property
    def authorization(self) -> str:
        sent = (each.request.headers.get("authorization") for each in reversed(self.first_reads))
        return next(filter(None, sent), "")

    async def identify(self, schema: Schema, typed: list[str]) -> None:
        """By a name or an address that their login typed."""
        users, wanted = schema.users, {each.casefold() for each in typed if each}
        rows = await users.rows() if users else []
        own = [row for row in rows if any(isinstance(each, str) and each.casefold() in wanted for each in row.values())]
        if users and len(own) == 1:
            without_staff = {column: value for column, value in own[0].items() if "staff" not in column.lower()}
            self.key, self.privilege = key_of(users, own[0]), privilege_of(own[0])
            self.is_admin |= privilege_of(without_staff)[0] > 0

    def outranks(self, other: "User") -> bool:
        return self.is_admin or self.privilege[0] > other.privilege[0]


def token_in(html: bytes) -> str:
    """A page's token against forged requests."""
    for node in LexborHTMLParser(html).css("input[name], meta[name]"):
        given = node.attributes
        if AGAINST_FORGERY.search(given["name"] or "") and "param" not in (given["name"] or ""):
            return given.get("value") or given.get("content") or ""
    return ""


def tokens_of(request: Outgoing) -> set[str]:
    """As the request spells them."""
    body = request.body if isinstance(request.body, bytes) else b""
    fields = [
        (name.decode(errors="replace"), value.decode(errors="replace"))
        for name, value in (*_IN_A_FORM.findall(body), *_IN_PARTS.findall(body))
    ]
    return {
        value for name, value in (*request.headers.items(), *fields) if AGAINST_FORGERY.search(unquote(name)) and value
    }


def as_user(request: Outgoing, user: User, token: str = "") -> Outgoing:
    """With their `Authorization`, and their `token` against forgery if the first user's will not do."""
    headers = {name: value for name, value in request.headers.items() if name != "authorization"}
    headers |= {"authorization": user.authorization} if user.authorization else {}
    body, is_encoded = request.body, "urlencoded" in headers.get("content-type", "")
    for old in tokens_of(request) if token else ():
        headers = {name: token if value == old else value for name, value in headers.items()}
        if isinstance(body, bytes):
            body = body.replace(old.encode(), (quote_plus(token) if is_encoded else token).encode())
    return replace(request, headers=headers, body=body)
