"""Takes the secrets out of rows. Each is replaced by a made-up value of its shape, so that keys and types still fit."""

import json
import random
import re
import secrets
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reticle.host.engine.row_report import is_secret_cell
from reticle.host.redaction import MASK, Redactor
from reticle.host.secret_shapes import SHAPES
from reticle.host.stage.kept.dumps import Cell, Part, Rows
from reticle.host.stage.kept.passwords import is_hash, is_placeholder

_SESSIONS = re.compile(r"(django|flask)_sessions?|django_cache\w*|\w*cache_table", re.IGNORECASE)
_PASSWORD = re.compile(r"pass_?(word|wd)|(^|_)(pw|pwd|pass)(_?hash)?$", re.IGNORECASE)
_KEY_LIKE = re.compile(r"(key|salt|hash|digest|nonce|seed|otp|credentials?)$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=$\\-]{16,}")
# These say something about a secret, and are none.
_ABOUT = re.compile(
    r"_(type|kind|method|status|count|length|version|required|enabled|attempts|at|on|in)$", re.IGNORECASE
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@(?!example\.)[\w-]+(?:\.[\w-]+)*\.(?!test\b|invalid\b|example\b)[a-z]{2,}\b")
_WORD = re.compile(r"[\w-]{16,}")
_SHORTEST_KEY = 8


@dataclass
class Scrubber:
    redactor: Redactor
    password: Callable[[str, list[Cell]], str]
    """What stands for a password's hash, given its row."""
    replaced: Counter[str] = field(default_factory=Counter)
    """By `table.column`."""
    addresses: set[str] = field(default_factory=set)
    """Those for mail that may be real. They stay."""
    _secrets: set[Cell] = field(default_factory=set)
    _salt: str = field(default_factory=secrets.token_hex)

    def _is_secret(self, table: str, column: str, row: dict[str, Cell]) -> bool:
        value = row[column]
        if value in (None, "", b"") or isinstance(value, bool | float) or is_placeholder(value):
            return False
        if isinstance(value, int):
            is_about = _ABOUT.search(column) or column.lower().endswith("id")
            return value > 99 and self.redactor.is_sensitive(column) and not is_about
        text = value.hex() if isinstance(value, bytes) else str(value)
        if _MOMENT.fullmatch(text) or (_ABOUT.search(column) and not _RANDOM.fullmatch(text)):
            return False
        if _PASSWORD.search(column) or (_KEY_LIKE.search(column) and _RANDOM.fullmatch(text)):
            return True
        return self.redactor.is_sensitive(column) or is_secret_cell(table, column, row | {column: text}, self.redactor)

    def learn(self, parts: Iterable[Part]) -> None:
        """A secret may be a key, to which other tables refer."""
        for part in (each for each in parts if isinstance(each, Rows)):
            for row in (dict(zip(part.columns, each, strict=True)) for each in part.rows):
                found = (row[column] for column in row if self._is_secret(part.table, column, row))
                self._secrets.update(each for each in found if len(str(each)) >= 2 * _SHORTEST_KEY)

    def _made_up(self, value: Cell) -> Cell:
        chance = random.Random(f"{self._salt}{value!r}")
        if isinstance(value, bytes):
            return chance.randbytes(len(value))
        if isinstance(value, int):
            return chance.randrange(10 ** (len(str(value)) - 1), max(value, 10 ** (len(str(value)) - 1) + 1))
        assert isinstance(value, str)
        lead = "\\x" if value.startswith("\\x") else ""
        letters = "abcdef" if re.fullmatch(r"[0-9a-fA-F-]+", value[len(lead) :]) else string.ascii_lowercase

        def other(found: re.Match[str]) -> str:
            made = chance.choice("234567" if found[0].isdigit() else letters)
            return made.upper() if found[0].isupper() else made

        return lead + re.sub(r"[^\W_]", other, value[len(lead) :])

    def _in_text(self, text: str, is_secret: bool) -> str:
        if text[:1] in "{[":
            with suppress(ValueError, RecursionError):
                parsed = json.loads(text)
                scrubbed = type(parsed)() if is_secret else self.redactor.scrub(parsed)
                return self._without_keys(text if scrubbed == parsed else json.dumps(scrubbed, ensure_ascii=False))
        return str(self._made_up(text)) if is_secret else self.redactor.text(self._without_keys(text))

    def _without_keys(self, text: str) -> str:
        return _WORD.sub(lambda word: str(self._made_up(word[0])) if word[0] in self._secrets else word[0], text)

    def _cell(self, table: str, column: str, row: dict[str, Cell]) -> Cell:
        value = row[column]
        is_secret = value in self._secrets or self._is_secret(table, column, row)
        if not isinstance(value, str) or is_placeholder(value):
            return self._made_up(value) if is_secret else value
        if is_hash(value) or (is_secret and _PASSWORD.search(column) and not value.startswith("!")):
            return self.password(value, list(row.values()))
        self.addresses.update(_ADDRESS.findall(value) if "@" in value else ())
        return self._in_text(value, is_secret)

    def _row(self, part: Rows, cells: list[Cell]) -> list[Cell]:
        row = dict(zip(part.columns, cells, strict=True))
        scrubbed = {column: self._cell(part.table, column, row) for column in row}
        self.replaced.update(f"{part.table}.{column}" for column in row if scrubbed[column] != row[column])
        return list(scrubbed.values())

    def scrubbed(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            if not isinstance(part, Rows):
                sql = SHAPES.sub(MASK, part.sql)  # A function may call a service with its key.
                self.replaced.update(["the schema"] if sql != part.sql else [])
                yield replace(part, sql=sql)
            elif _SESSIONS.fullmatch(part.table):
                self.replaced[part.table] += len(part.rows)
            else:
                yield replace(part, rows=[self._row(part, each) for each in part.rows])
