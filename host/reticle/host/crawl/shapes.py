"""Which addresses are one page, and whose code serves it."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from reticle.host.protocol.server import Route

_ID = re.compile(r"\d+|(?=[\w:.~%-]*\d)[\w:.~%-]{8,}")
_UNREPEATABLE = re.compile(r"(?=[^/?&=]*\d)[^/?&=]{12,}|[a-zA-Z]\d+[a-zA-Z]|(?<!%)\d[a-zA-Z]+\d")
_PARAMETER = re.compile(r"<\w+>")
_ADMIN = re.compile(r"(/[\w-]+)?/(django-)?admin/|/__debug__/")
_ROUTES_OF_A_LIBRARY = 8


def ids_in(url: str) -> list[str]:
    parts = urlsplit(url)
    return list(filter(_ID.fullmatch, re.split(r"[/=&]", f"{parts.path}/{parts.query}/{parts.fragment}")))


def has_id(url: str) -> bool:
    return bool(ids_in(url))


def is_repeatable(url: str) -> bool:
    """A small number is the same in the next run on the same data. A token or a UUID is not."""
    parts = urlsplit(url)
    return not _UNREPEATABLE.search(f"{parts.path}?{parts.query}?{parts.fragment}")


def query_names(url: str) -> list[str]:
    return sorted({name for name, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True)})


def file_of(route: Route) -> str | None:
    """None if no code of the project's serves it."""
    return route.owner.file if route.owner else route.handler.file


def _pattern(route: Route) -> re.Pattern[str] | None:
    patterns = {f"<{each.name}>": f"({each.pattern})" for each in route.parameters}
    try:
        return re.compile("".join(patterns.get(each) or re.escape(each) for each in re.split(r"(<\w+>)", route.path)))
    except re.error:
        return None


def _takes_anything(pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(each) for each in ("/no/such/page", "/no/such/page/"))


def _prefixes(path: str) -> list[str]:
    pieces = path.split("/")
    return ["/".join(pieces[:length]) + "/" for length in (2, 3) if len(pieces) > length]


class Shapes:
    def __init__(self, routes: list[Route]) -> None:
        self.routes = routes
        self._lasting: set[str] = set()
        self._match = cache(self._match_anew)

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], Route]]:
        """The most exact first."""
        ordered = sorted(self.routes, key=lambda each: (-len(_PARAMETER.sub("", each.path)), len(each.parameters)))
        return [(pattern, each) for each in ordered if (pattern := _pattern(each))]

    @cached_property
    def _of_libraries(self) -> set[str]:
        """The beginnings of addresses under which a library has mounted an app of its own."""
        foreign = Counter(prefix for each in self.routes if not file_of(each) for prefix in _prefixes(each.path))
        own = Counter(prefix for each in self.routes if file_of(each) for prefix in _prefixes(each.path))
        return {each for each, count in foreign.items() if count >= max(_ROUTES_OF_A_LIBRARY, 3 * own[each])}

    @cached_property
    def _has_own_views(self) -> bool:
        return any(map(file_of, self.routes))

    def _match_anew(self, path: str) -> tuple[Route | None, bool]:
        """And whether that route tells its pages apart. One for a single-page app does not."""
        found = ((route, pattern) for pattern, route in self._patterns if pattern.fullmatch(unquote(path)))
        return next(((route, not _takes_anything(pattern)) for route, pattern in found), (None, False))

    def route_at(self, url: str) -> Route | None:
        return self._match(urlsplit(url).path)[0]

    def _values_in(self, url: str) -> set[str]:
        """The pieces of an address that are no fixed part of its route."""
        parts, route = urlsplit(url), self.route_at(url)
        fixed = route.path.split("/") if route else [each for each in parts.path.split("/") if is_repeatable(each)]
        asked = (value for _, value in parse_qsl(parts.query) if not is_repeatable(value))
        return {*unquote(parts.path).split("/"), *asked} - {"", *fixed}

    def note_lasting(self, url: str) -> None:
        """It was seen before the crawl had written anything, so the next run has it too."""
        self._lasting |= self._values_in(url)

    def is_lasting(self, url: str, typed: Collection[str]) -> bool:
        """Whether the next run on the same data has it. A new record's slug may end in random letters."""
        spelt = {re.sub(r"[\W_]", "", each).lower() for each in typed}
        new = self._values_in(url) - self._lasting
        return is_repeatable(f"#{urlsplit(url).fragment}") and all(
            re.fullmatch(r"\d{1,11}|[\W_]*", each) or re.sub(r"[\W_]", "", each).lower() in spelt for each in new
        )

    def is_outside(self, url: str) -> bool:
        """Of the project, as Django's admin is."""
        path, route = urlsplit(url).path, self.route_at(url)
        is_mounted = not self._of_libraries.isdisjoint(_prefixes(path)) and not (route and file_of(route))
        return is_mounted and (self._has_own_views or bool(_ADMIN.match(path)))

    def page(self, url: str) -> str:
        parts = urlsplit(url)
        route, is_exact = self._match(parts.path)
        inner = f"#{parts.fragment.partition('?')[0]}" * parts.fragment.startswith(("/", "!"))
        return (route.path if route and is_exact else _without_ids(parts.path)) + _without_ids(inner)

    def view(self, url: str) -> str:
        """The same for all routes of one of the project's functions or classes."""
        parts, route = urlsplit(url), self.route_at(url)
        if not (route and file_of(route)) or parts.fragment.startswith(("/", "!")):
            return self.page(url)
        return f"{file_of(route)}:{(route.owner or route.handler).name}"

    def link(self, url: str) -> str:
        """With the names in its query."""
        return self.page(url) + (f"?{'&'.join(names)}" if (names := query_names(url)) else "")


def _without_ids(path: str) -> str:
    return "/".join("<id>" if _ID.fullmatch(piece) else piece for piece in path.split("/"))
