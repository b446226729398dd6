"""What the code near a change says about its inputs: their names, and values that may turn its conditions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from rstr.xeger import Xeger

from reticle.host.diff.code_map import CodeMap, words_in
from reticle.host.diff.languages.model import Definition, Edit, in_order

_PATTERN = re.compile(r"\\[dswDSWb\[(]|\(\?|\[[^\]]+\][+*{]|\.[+*]")
_NO_INPUT = re.compile(r"\.html$|^(GET|POST|PUT|DELETE|PATCH)$|^\w+:[\w-]+$|%\(|\{\w*\}|(\S+ ){5}")
_MEASURES = re.compile(r"len\b|length|truncate|\[:\s*\d", re.IGNORECASE)
_ABSENCE = re.compile(r"404|DoesNotExist|NoResult|not.?found", re.IGNORECASE)
_ESCAPING = re.compile(r"safe|escape|markup|sanitiz|bleach|strip_?tags|innerHTML", re.IGNORECASE)
_LONGEST_TEXT = 5000
_MOST_VALUES = 12
_DEFINITIONS_READ = 4
_MOST_LOOK_UPS = 150
MARKUP = (
    '<b>bold</b> & <u title="t">odd</u> https://example.test/a/long/address/that/goes/on/for/more/than/fifty/letters'
)


def _samples_of(pattern: str) -> list[str]:
    with suppress(re.error, KeyError, IndexError, ValueError):
        maker = Xeger(Random(pattern), star_plus_limit=4)
        return [each for each in (maker.xeger(pattern) for _ in range(12)) if each.isprintable() and each.strip()][:2]
    return []


def _values_near(constant: str, *, is_length: bool) -> list[str]:
    """A number comes with its neighbours, since a limit is often off by one."""
    if not re.fullmatch(r"\d{1,9}", constant):
        return _samples_of(constant) if _PATTERN.search(constant) else [] if _NO_INPUT.search(constant) else [constant]
    numbers = [int(constant) + step for step in (0, 1, -1)]
    return ["x" * each for each in numbers if is_length and 0 < each <= _LONGEST_TEXT] + list(map(str, numbers))


@dataclass(frozen=True)
class InputHints:
    names: tuple[str, ...]
    """Of the inputs that the code reads, the likeliest first."""
    query_names: tuple[str, ...]
    """Those that an address may hold."""
    sure_names: frozenset[str]
    """Those that the edits or their conditions speak of."""
    values: tuple[str, ...]
    words: frozenset[str]
    """Of the edits and their conditions."""
    is_about_absence: bool
    """They deal with a record that is not there."""
    is_about_markup: bool

    def is_about(self, field: str) -> bool:
        own = words_in(field)
        return bool(own and own <= self.words) or field in self.sure_names


def edit_words(edits: list[Edit], code: CodeMap) -> frozenset[str]:
    """Without those that the whole app is about."""
    paths = [words_in(each.path) for each in code.routes if each.handler.file or each.owner]
    words = {word for each in edits for word in words_in(f"{each.code} {each.conditions}")}
    return frozenset(word for word in words if sum(word in each for each in paths) <= max(len(paths) / 5, 3))


def used_by(users: list[Definition], code: CodeMap) -> list[Definition]:
    """The forms, schemas and helpers that these name, as far as they say what a request may hold."""
    names = sorted({name for each in users for name in each.mentions - each.quoted if len(name) > 3})
    found = (own[0] for name in names[:_MOST_LOOK_UPS] if len(own := code.named(name)) == 1)
    return [
        one
        for each in found
        for one in code.in_file(each.file)
        if one.inputs and (one is each or (one.owner == each.name and one.kind == "declaration"))
    ]


def _of_one_side(edits: list[Edit]) -> set[str]:
    was, now = ({value for each in edits if each.side == side for value in each.constants} for side in ("base", "work"))
    return was ^ now


def _constants(edits: list[Edit], near: list[Definition], named: list[Definition]) -> tuple[str, ...]:
    """What only one side has is what the change is about. A pattern says what a text must look like to get there."""
    one_sided, terms = _of_one_side(edits), {term for each in edits for term in each.terms}
    own = sorted(
        in_order(value for each in edits for value in each.constants),
        key=lambda each: (each not in one_sided, " " in each, len(each) == 1 and not each.isalnum()),
    )
    around = [value for each in near[:_DEFINITIONS_READ] if each.name != each.file for value in each.constants]
    patterns = filter(_PATTERN.search, around)
    guards = [value for each in edits for value in each.guards if len(value) > 1 or value.isalnum()]
    return in_order(
        [
            *guards[:2],
            *(each for each in around if each in terms and each not in own),
            *own[:3],
            *patterns,
            *own,
            *guards,
            *(value for each in named for value in each.constants),
            *around,
        ]
    )


def clues_for(edits: list[Edit], near: list[Definition], code: CodeMap) -> InputHints:
    """`near` are the definitions on the way to the edits, the nearest first."""
    text = " ".join(f"{each.code} {each.conditions}" for each in edits)
    spoken = set(re.findall(r"[\w-]+", text))
    named = [each for name in sorted(spoken) if name.isupper() for each in code.named(name)[:1]]
    inputs: dict[str, set[str]] = {}
    for name, variables in (pair for each in near for pair in each.inputs.items()):
        inputs.setdefault(name, set()).update(variables)
    # A view may hand `sort` on as `sorting`.
    stems = spoken | {re.sub(r"(ing|ed|s)$", "", each) for each in spoken}
    sure = frozenset(name for name, variables in inputs.items() if variables & spoken or name in stems)
    # A name of an input may be a value too, such as a column to sort by.
    read = {name for each in near[:1] for name in each.inputs} | (inputs.keys() - _of_one_side(edits))
    constants = [each for each in _constants(edits, near, named) if each not in read]
    values = (value for each in constants for value in _values_near(each, is_length=bool(_MEASURES.search(text))))
    # A loop may read the inputs that a list names.
    listed = [each for each in constants[:_MOST_VALUES] if each.isidentifier() and re.search(r"\bfor\b", text)]
    names = in_order([*sorted(inputs, key=lambda name: name not in sure), *listed])
    query = tuple(name for name in names if name in listed or any(name in each.query for each in near))
    chosen = in_order(values)[:_MOST_VALUES]
    is_about_absence, is_about_markup = (bool(each.search(text)) for each in (_ABSENCE, _ESCAPING))
    return InputHints(names, query, sure, chosen, edit_words(edits, code), is_about_absence, is_about_markup)
