"""A request that no control sends. It goes from a driven tab's page, as the user who is logged in there."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from reticle.host.errors import Json
from reticle.host.protocol.model import Strict

SENDER = "reticle-direct-request"
# A click has a cause that the taps can follow, which a call from the browser's driver has not.
ADD_SENDER = """([id, { method, url, body, encoding }, authorization]) => {
  const cookies = Object.fromEntries(document.cookie.split("; ").map((each) => each.split(/=(.*)/)));
  const field = document.querySelector("input[type=hidden][name*=csrf i]");
  const held = field?.value ?? document.querySelector("meta[name*=csrf i]:not([name*=param])")?.content;
  let token = decodeURIComponent(cookies.csrftoken ?? cookies["XSRF-TOKEN"] ?? held ?? "");
  // Django asks only that a header repeats its cookie, which a page with no form has not been given.
  if (!token && method !== "GET") document.cookie = `csrftoken=${(token = "r".repeat(32))}; path=/`;
  const headers = { "X-CSRFToken": token, "X-CSRF-Token": token, "X-XSRF-TOKEN": token };
  if (authorization) headers.Authorization = authorization;
  if (encoding === "json") Object.assign(headers, { "Content-Type": "application/json", Accept: "application/json" });
  const form = new URLSearchParams({ ...(field && { [field.name]: field.value }), ...body });
  const sent = method === "GET" ? undefined : encoding === "form" ? form : body && JSON.stringify(body);
  document.getElementById(id)?.remove();
  const button = document.createElementNS("http://www.w3.org/1999/xhtml", "button");
  button.id = id;
  // It is tiny, since text that it covered would count as new once it has gone.
  button.style.cssText = "all: initial; position: fixed; left: 0; top: 0; width: 6px; height: 6px; z-index: 2147483647";
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    button.remove();
    fetch(url, { method, headers, body: sent }).then((answer) => answer.text(), () => {});
  });
  (document.querySelector("dialog:modal") ?? document.body ?? document.documentElement).append(button);
}"""
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]


class DirectRequest(Strict):
    method: Annotated[Method, BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given)]
    url: str = Field(pattern=r"^/([^/\\\s]\S*)?$", description="a path of the page's own origin, with its query")
    body: Json | None = None
    encoding: Literal["form", "json"] = "form"

    def __str__(self) -> str:
        return f"{self.method} {self.url}"

    @property
    def as_click(self) -> tuple[Json, Literal["click"], Json]:
        """The target, action and arguments that send it."""
        return {"css": f"#{SENDER}"}, "click", {}
