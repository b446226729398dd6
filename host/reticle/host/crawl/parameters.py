"""Names a record that exists, in a route's parameter or in a form's field."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from urllib.parse import quote
from uuid import UUID

from reticle.host.errors import Json
from reticle.host.protocol.server import Parameter, Route
from reticle.host.redaction import Redactor

_NAMES = ("slug", "code", "uuid", "username")
_COLUMNS = ("id", "pk", "number", "name", *_NAMES)
"""Those by which an address names a record."""
_TYPED_KEYS = ("code", "username", "slug", "email", "name", "number", "id")
"""Those by which a person names one."""
_CLASS_SUFFIX = re.compile(r"(model|entity|record|table)$")
"""An ORM names a table after its class, such as `CustomerModel`."""
_CHOICES = re.compile(r"\(?(?:\?:)?([\w.-]+)(?:\|[\w.-]+)*\)?")


def singular(word: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<=ch)es$|(?<![su])s$", "", re.sub(r"ies$", "y", word))


@cache
def _stem(name: str) -> str:
    return singular(re.sub(r"[^a-z]", "", name.lower()))


def _stem_and_column(name: str) -> tuple[str, str]:
    stem, _, column = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower().rpartition("_")
    return stem, column


def _fits(parameter: Parameter, value: object) -> bool:
    with suppress(re.error):
        return value is not None and bool(re.fullmatch(parameter.pattern, str(value)))
    return False


def _spellings(value: object) -> list[object]:
    """SQLite keeps a UUID without the hyphens that an address has."""
    return [value, UUID(value)] if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{32}", value) else [value]


@dataclass
class Records:
    redactor: Redactor
    rows: dict[str, Json] = field(default_factory=dict)
    """One of each table."""

    def _table_named(self, word: str) -> str | None:
        stem = _stem(word)
        exact = [each for each in self.rows if _stem(each).endswith(stem)]
        suffixed = [each for each in self.rows if _CLASS_SUFFIX.sub("", _stem(each)).endswith(stem)]
        return min(exact or suffixed, key=len, default=None) if len(stem) > 1 else None

    def _source(self, route: Route, parameter: Parameter) -> tuple[str | None, str | None]:
        """The table that it is about, and the column if its name gives one."""
        stem, column = _stem_and_column(parameter.name)
        if column not in _COLUMNS:
            return self._table_named(parameter.name), None
        before = re.findall(r"[\w-]+", re.sub(r"<\w+>", "", route.path.partition(f"<{parameter.name}>")[0]))
        told = route.table if route.table in self.rows else None
        if stem:  # It may be short for the view's own table, as in `po_pk`.
            return self._table_named(stem) or (told if parameter is route.parameters[-1] else None), column
        words = [*reversed(before), *["user"] * (column == "username")]
        return told or next(filter(None, map(self._table_named, words)), None), column

    def tables_of(self, route: Route) -> set[str]:
        return {table for each in route.parameters if (table := self._source(route, each)[0])}

    def _value(self, route: Route, parameter: Parameter, inner_row: Json) -> tuple[str | None, Json]:
        """And the row that it came from. That of a later parameter may say whose it is."""
        if self.redactor.is_sensitive(parameter.name):
            return None, {}
        table, column = self._source(route, parameter)
        row = self.rows.get(table or "", {})
        by_any = [*_NAMES, "id"] if _fits(parameter, "word") else ["id", *_NAMES]
        columns = ["id", "uuid", *list(row)[:1]] if column in ("pk", "id") else [column] if column else by_any
        columns = [each for each in columns if each in row or each == "id"]
        values = [inner_row.get(f"{parameter.name.removesuffix('_id').removesuffix('_pk')}_id")] * ("id" in columns[:1])
        values += [row.get(each) for each in columns if not self.redactor.is_sensitive(each)]
        choice = _CHOICES.fullmatch(parameter.pattern)
        values += [choice and choice[1], date.today().year if parameter.name == "year" else None, ""]
        values += ["1"] * (parameter.pattern in (r"\d+", "[0-9]+") and not table)
        usable = (str(each) for value in values for each in _spellings(value) if _fits(parameter, each))
        return next((each for each in usable if self.redactor.text(each) == each), None), row

    def keys_for(self, field_name: str) -> list[str]:
        """The texts by which a field of that name may look a record up, those of a table that it names first."""
        stem, column = _stem_and_column(field_name)
        is_column = column in _TYPED_KEYS
        table = self._table_named(stem if is_column else field_name)
        own = [self.rows[table].get(each) for each in ([column] if is_column else _TYPED_KEYS)] if table else []
        others = [row.get(column) for row in self.rows.values()] if is_column and column != "name" else []
        texts = (each for each in (*own, *others) if isinstance(each, str) and self.redactor.text(each) == each)
        return list(dict.fromkeys(filter(None, texts)))

    def address_of(self, route: Route) -> str | None:
        """None if nothing says what one of its parameters may be."""
        url, row = route.path, Json()
        for parameter in reversed(route.parameters):
            value, own_row = self._value(route, parameter, row)
            if value is None:
                return None
            url, row = url.replace(f"<{parameter.name}>", quote(value)), row or own_row
        return url if re.fullmatch(r"[\w/.%@~-]*", url) else None
