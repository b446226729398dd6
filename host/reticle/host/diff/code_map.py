"""Works back from changed code to what calls, renders or links to it, and so to the routes."""

import heapq
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from reticle.host.diff.languages import declared_names, language_of, may_name
from reticle.host.diff.languages.model import Definition
from reticle.host.lines.ran import Lines
from reticle.host.protocol.server import Route

FAR = math.inf
_FURTHEST = 7
"""In calls. A name that many define or mention counts as several."""
_LINKS_TO_IT = 0.9
_MOST_FILES = 30
"""A name that stands in more says nothing about who uses it."""
_MOST_NAMESAKES = 2
_MOST_DEFINITIONS = 80
_WRITES = re.compile(r"(save|create|commit|insert|delete|clean|form_valid|send|post)(_|$)", re.IGNORECASE)
_WORD = re.compile(rb"\w+")
_SAYS_NOTHING = frozenset(
    """view views form forms model models py html template templates app apps get post self init src js ts the for and
    index base main util utils lib context data request class abstract mixin detail list valid""".split()
)


def words_in(text: str) -> set[str]:
    """In lower case and in the singular, so that `OrderLines` meets `/order-line/`."""
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"ies$", "y", each).removesuffix("s") for each in words if each not in _SAYS_NOTHING}


def _plain_parts(address: str) -> list[str]:
    return re.findall(r"[\w.-]+", re.sub(r"\(.*?\)|<.*?>|\{.*?\}|\\.", "", address))


class CodeMap:
    """Of one side. A file is parsed only once a name is found in its text."""

    def __init__(self, texts: Mapping[str, bytes]) -> None:
        self.routes: list[Route] = []
        self._texts = {path: text for path, text in texts.items() if language_of(path)}
        self._definitions: dict[str, list[Definition]] = {}

    def in_file(self, path: str) -> list[Definition]:
        if path not in self._definitions:
            language, text = language_of(path), self._texts.get(path)
            self._definitions[path] = language.definitions(path, text) if language and text else []
        return self._definitions[path]

    def at(self, path: str, lines: Iterable[int]) -> list[Definition]:
        return [each for each in self.in_file(path) if not each.lines.isdisjoint(lines)]

    @cached_property
    def _files_by_word(self) -> dict[bytes, list[str]]:
        index: dict[bytes, list[str]] = {}
        for path, text in self._texts.items():
            for word in set(_WORD.findall(text)):
                index.setdefault(word, []).append(path)
        return index

    def _files_with(self, name: str) -> list[str]:
        spelt = name.encode()
        rarest = min((self._files_by_word.get(each, []) for each in _WORD.findall(spelt)), key=len, default=[])
        return rarest if _WORD.fullmatch(spelt) else [each for each in rarest if spelt in self._texts[each]]

    def _near_name(self, name: str, home: str = "") -> list[Definition]:
        """Those of the files in which it stands. `home` is the file that defines it, if that is known."""
        files = [each for each in self._files_with(name) if may_name(each, home)]
        return [each for path in (files if len(files) <= _MOST_FILES else [home]) for each in self.in_file(path)]

    @cached_property
    def _files_by_declared(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path, text in self._texts.items():
            for name in declared_names(text):
                index.setdefault(name, []).append(path)
        return index

    def named(self, name: str) -> list[Definition]:
        """None if many have that name."""
        files = self._files_by_declared.get(name, [])
        found = (each for path in files if len(files) <= _MOST_NAMESAKES for each in self.in_file(path))
        return [each for each in found if name in each.names and each.kind != "import" and not each.path]

    def is_dead(self, definition: Definition) -> bool:
        """Nothing names it, and no framework would find it by itself."""
        if definition.is_registered or any(
            name.isupper() and "settings" in definition.file for name in definition.names
        ):
            return False
        for name in definition.names:
            users = (each for each in self._near_name(name) if name in each.mentions and each is not definition)
            if any(users) or len(self._files_with(name)) > _MOST_FILES:
                return False
        return True

    def views_of(self, route: Route) -> list[Definition]:
        found = []
        for each in filter(None, (route.handler, route.owner)):
            own, name = self.in_file(each.file or ""), each.name.replace(".<locals>", "")
            found += [one for one in own if one.name == name] or [one for one in own if each.line in one.lines]
        return found

    def _mentioning(self, name: str, definition: Definition) -> Iterator[tuple[Definition, float]]:
        near = self._near_name(name, definition.file)
        users = [each for each in near if name in each.mentions and each is not definition and each.kind != "import"]
        namesakes = sum(name in each.names and each.kind == definition.kind and not each.path for each in near)
        for each in users:
            doubt = math.log2(max(namesakes, 1)) * (0.3 if each.file == definition.file else 0.8)
            is_link = bool(definition.path) or (
                name in each.quoted and definition.kind == "function" and not definition.is_page
            )
            # A page that links to a route may hold the form for it. A view that does so only redirects there.
            doubt += (_LINKS_TO_IT if each.is_page else _FURTHEST) * is_link
            yield each, 0.8 + doubt + 0.2 * math.log2(len(users))

    def _users(self, definition: Definition) -> Iterator[tuple[Definition, float]]:
        """With how likely each is to lead to it: the lower, the likelier."""
        for name in (each for each in definition.names if not each.startswith("__")):
            yield from self._mentioning(name, definition)
        # A framework may call a method for whoever uses its class.
        yield from ((each, 0.5) for each in self.in_file(definition.file) if each.name == definition.owner)
        for route in (each for each in self.routes if each.handler.file == definition.file):
            if definition in self.views_of(route):
                yield from ((each, _LINKS_TO_IT) for each in self._spelling(route))

    def _spelling(self, route: Route) -> Iterator[Definition]:
        """The pages and scripts that hold the end of its address."""
        for part in _plain_parts(route.path)[-1:]:
            files = (each for each in self._files_with(f"/{part}")[:_MOST_FILES] if each != route.handler.file)
            yield from (each for path in files for each in self.in_file(path) if each.is_page and part in each.mentions)

    def is_linked(self, route: Route) -> bool:
        """A page or a script seems to name it, by its address or by its view."""
        users = [user for view in self.views_of(route) for user, _ in self._users(view)]
        return any(
            each.is_page for each in (*users, *(one for entry in users if entry.path for one, _ in self._users(entry)))
        )

    def distances(self, targets: Iterable[Definition]) -> "Distances":
        order, distances = itertools.count(), dict[Definition, float]()
        waiting = [(0.0, next(order), each) for each in targets]
        while waiting and len(distances) < _MOST_DEFINITIONS:
            distance, _, definition = heapq.heappop(waiting)
            if definition not in distances and distance <= _FURTHEST:
                distances[definition] = distance
                for user, cost in self._users(definition):
                    heapq.heappush(waiting, (distance + cost, next(order), user))
        return Distances(self, distances)


@dataclass
class Distances:
    """How far each definition and route is from the code that is sought. The nearest come first."""

    code: CodeMap
    distances: dict[Definition, float]
    _of_routes: dict[int, float] = field(default_factory=dict)

    @cached_property
    def _by_file(self) -> dict[str, list[Definition]]:
        by_file: dict[str, list[Definition]] = {}
        for each in self.distances:
            by_file.setdefault(each.file, []).append(each)
        return by_file

    @cached_property
    def _entries(self) -> list[tuple[list[str], Definition]]:
        return [(parts, each) for each in self.distances if (parts := _plain_parts(each.path))]

    @cached_property
    def words(self) -> set[str]:
        """What the sought code is about, by its names."""
        sought = (each for each, distance in self.distances.items() if not distance)
        return {word for each in sought for word in words_in(f"{each.file.partition('/')[2] or each.file} {each.name}")}

    @cached_property
    def writes(self) -> bool:
        """The sought code seems to store or send something, so a form is the likelier way to it."""
        sought = [each for each, distance in self.distances.items() if not distance]
        calls = ((*each.mentions - each.quoted, each.name.rpartition(".")[2]) for each in sought)
        return bool(sought) and all(any(map(_WRITES.match, each)) for each in calls) and not sought[0].is_page

    def _distance_of(self, route: Route) -> float:
        files = {each.file for each in (route.handler, route.owner) if each and each.file}
        views = self.code.views_of(route) if not files.isdisjoint(self._by_file) else []
        parts = _plain_parts(route.path)
        # An entry stands for a library's view, and for itself if it is what changed.
        views += [
            entry
            for own, entry in self._entries
            if parts[-len(own) :] == own
            and (
                not self.distances[entry]
                or (not files and not entry.mentions.isdisjoint(route.handler.name.split(".")))
            )
        ]
        return min((self.distances.get(each, FAR) for each in views), default=FAR)

    def of_route(self, route: Route | None) -> float:
        if route and id(route) not in self._of_routes:
            self._of_routes[id(route)] = self._distance_of(route)
        return self._of_routes[id(route)] if route else FAR

    def run_in(self, lines: Lines) -> list[Definition]:
        ran = (
            each for file in lines.keys() & self._by_file for each in self._by_file[file] if each.lines & lines[file]
        )
        return sorted(ran, key=self.distances.__getitem__)

    def of_lines(self, lines: Lines) -> float:
        return next((self.distances[each] for each in self.run_in(lines)), FAR)
