"""Which addresses are one page."""

import re
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from reticle.host.protocol.server import Route

_ID = re.compile(r"\d+|(?=[\w:.~%-]*\d)[\w:.~%-]{8,}")
_UNREPEATABLE = re.compile(r"(?=[^/?&=]*\d)[^/?&=]{12,}")
_PARAMETERS = {"<int>": r"\d+", "<text>": "[^/]+", "<path>": ".+"}


def ids_in(url: str) -> list[str]:
    parts = urlsplit(url)
    return list(filter(_ID.fullmatch, re.split(r"[/=&]", f"{parts.path}/{parts.query}/{parts.fragment}")))


def has_id(url: str) -> bool:
    return bool(ids_in(url))


def is_repeatable(url: str) -> bool:
    """A small number is the same in the next run on the same data. A token or a UUID is not."""
    parts = urlsplit(url)
    return not _UNREPEATABLE.search(f"{parts.path}?{parts.query}?{parts.fragment}")


class Shapes:
    def __init__(self, routes: list[Route]) -> None:
        self.routes = routes

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], Route]]:
        def pattern(path: str) -> re.Pattern[str]:
            return re.compile("".join(_PARAMETERS.get(each) or re.escape(each) for each in re.split(r"(<\w+>)", path)))

        # A route that takes anything, as for a single-page app, tells no pages apart.
        usable = [each for each in self.routes if "<path>" not in each.path]
        return [(pattern(each.path), each) for each in sorted(usable, key=lambda each: each.path.count("<"))]

    def route_at(self, url: str) -> Route | None:
        path = urlsplit(url).path
        return next((route for pattern, route in self._patterns if pattern.fullmatch(path)), None)

    def page(self, url: str) -> str:
        parts, route = urlsplit(url), self.route_at(url)
        inner = f"#{parts.fragment.partition('?')[0]}" * parts.fragment.startswith(("/", "!"))
        return (route.path if route else _without_ids(parts.path)) + _without_ids(inner)

    def view(self, url: str) -> str:
        """The same for all routes of one of the project's functions."""
        route = self.route_at(url)
        is_own = route and route.handler.file and "." not in route.handler.name and not urlsplit(url).fragment
        return f"{route.handler.file}:{route.handler.line}" if route and is_own else self.page(url)

    def link(self, url: str) -> str:
        """With the names in its query."""
        names = sorted({name for name, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True)})
        return self.page(url) + f"?{'&'.join(names)}" * bool(names)


def _without_ids(path: str) -> str:
    return "/".join("<id>" if _ID.fullmatch(piece) else piece for piece in path.split("/"))
