"""Sends a request that no control sends, as the user who is logged in to a driven tab."""

from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from reticle._origins import origin_of
from reticle.host.crawl.tasks import joined
from reticle.host.crawl.walker import OutOfReach, Walker
from reticle.host.errors import Json
from reticle.host.flows.player import Waits
from reticle.host.protocol.model import Strict

if TYPE_CHECKING:
    from playwright.async_api import Request

_SENDER = "reticle-direct-request"
# A click has a cause that the taps can follow, which a call from the browser's driver has not.
_ADD_SENDER = """([id, { method, url, body, encoding }, authorization]) => {
  const cookies = Object.fromEntries(document.cookie.split("; ").map((each) => each.split(/=(.*)/)));
  const held = document.querySelector("meta[name*=csrf i], input[type=hidden][name*=csrf i]");
  let token = decodeURIComponent(cookies.csrftoken ?? cookies["XSRF-TOKEN"] ?? held?.content ?? held?.value ?? "");
  // Django asks only that a header repeats its cookie, which a page with no form has not been given.
  if (!token && method !== "GET") document.cookie = `csrftoken=${(token = "r".repeat(32))}; path=/`;
  const headers = { "X-CSRFToken": token, "X-CSRF-Token": token, "X-XSRF-TOKEN": token };
  if (authorization) headers.Authorization = authorization;
  if (encoding === "json") Object.assign(headers, { "Content-Type": "application/json", Accept: "application/json" });
  const sent = body ? (encoding === "json" ? JSON.stringify(body) : new URLSearchParams(body)) : undefined;
  const button = document.createElementNS("http://www.w3.org/1999/xhtml", "button");
  Object.assign(button, { id, textContent: "Go" });
  Object.assign(button.style, { position: "fixed", inset: "0", zIndex: 2 ** 31 - 1 });
  button.addEventListener("click", () => {
    button.remove();
    fetch(url, { method, headers, body: sent }).then((answer) => answer.text(), () => {});
  });
  (document.querySelector("dialog:modal") ?? document.body ?? document.documentElement).append(button);
}"""


class DirectRequest(Strict):
    method: str
    url: str
    """A path of the app's, with its query."""
    body: Json | None = None
    encoding: Literal["form", "json"] = "form"

    def __str__(self) -> str:
        return f"{self.method} {self.url}"


async def open_start_page(walker: Walker) -> str:
    """Returns the `Authorization` header that the page sends to its own server, if it sends one."""
    assert walker.page
    sent: list[str] = []

    def on_request(request: "Request") -> None:
        if origin_of(request.url) == origin_of(walker.url):
            sent.extend(filter(None, [request.headers.get("authorization")]))

    walker.page.page.on("request", on_request)
    try:
        await walker.outcome((await walker.go({"url": walker.url})).since)
    finally:
        with suppress(KeyError):
            walker.page.page.remove_listener("request", on_request)
    return sent[-1] if sent else ""


async def send_directly(walker: Walker, request: DirectRequest, authorization: str = "") -> None:
    """From the page that is open, with its cookies and its token against forgery. `walker.outcome` tells the rest."""
    from reticle.host.browser.page import browser_errors

    assert walker.page
    if not walker.environment.is_disposable or origin_of(joined(walker.url, request.url)) != origin_of(walker.tab.url):
        raise OutOfReach("a request is sent directly only to a stage's own server")
    walker.forget_checkpoint()
    with browser_errors():
        await walker.page.page.evaluate(_ADD_SENDER, [_SENDER, request.model_dump(), authorization])
    performed = await walker.player.act({"css": f"#{_SENDER}"}, "click", {}, Waits(timeout_ms=2000))
    if not performed.dispatched:
        raise OutOfReach("the page let no request be sent")
