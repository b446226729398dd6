"""Tasks that the crawl would not think of: the code's own constants as inputs, other records, and direct requests."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from reticle.host.crawl.parameters import Records
from reticle.host.crawl.tasks import Task, only_discloses
from reticle.host.crawl.tries import Tried
from reticle.host.crawl.values import ADDRESS, TYPED, Rules, Value, fitting_value
from reticle.host.diff.input_hints import MARKUP, InputHints
from reticle.host.diff.languages.model import Definition
from reticle.host.errors import Json
from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Route
from reticle.host.protocol.survey import Offer
from reticle.host.session.direct_request import DirectRequest

_MOST_NAMES = 6
_MOST_VALUES = 8
_MOST_KEYS = 2
_MISSING_RECORD = 999999
_JUNK = ("x", "1", "")
_METHODS = {
    "POST": r"post|create", "PUT": r"put|update", "PATCH": r"patch|partial_update", "DELETE": r"delete|destroy",
}  # fmt: skip
_NEVER_EMPTY = ("checkbox", "radio", "file", "chooser")
_FormGuess = tuple[float, str, dict[int, Value]]
"""How unlikely it is, what it is called, and the values by field."""
Guess = tuple[float, str, str]
"""How unlikely it is, the family of those that tend to come to the same, and an address."""


def with_query(url: str, given: dict[str, str]) -> str:
    parts = urlsplit(url)
    return parts._replace(query=urlencode(dict(parse_qsl(parts.query, keep_blank_values=True)) | given)).geturl()


def query_guesses(url: str, clues: InputHints) -> Iterator[Guess]:
    for name_rank, name in enumerate(clues.query_names[:_MOST_NAMES]):
        is_sure = name in clues.sure_names
        values = [*clues.values[:1], _JUNK[0], *clues.values[1:_MOST_VALUES], *_JUNK[1:]]
        for value_rank, value in enumerate(dict.fromkeys(values if is_sure else values[:4])):
            yield 0.2 * name_rank + 0.1 * value_rank + (0 if is_sure else 0.8), name, with_query(url, {name: value})


def record_guesses(url: str, clues: InputHints) -> Iterator[Guess]:
    """Each number in the path names another record in turn, and then one that is not there."""
    path, mark, query = url.partition("?")
    numbers = list(re.finditer(r"(?<=/)\d{1,6}(?=/|$)", path))
    least = 0.1 if numbers[1:] else 0.8  # A child under another's parent is what a look-up most often lets through.
    for found in numbers:
        number = int(found[0])
        for rank, other in enumerate(dict.fromkeys([number - 1 or 2, 1, number + 1, _MISSING_RECORD])):
            is_missing = other == _MISSING_RECORD
            unlikely = 0 if is_missing and clues.is_about_absence else least + 0.3 * rank
            if other != number and other > 0:
                guess = f"{path[: found.start()]}{other}{path[found.end() :]}{mark}{query}"
                yield unlikely, "no record" if is_missing else "record", guess


def route_guesses(route: Route, records: Records, clues: InputHints) -> Iterator[tuple[float, str]]:
    """A parameter that no row holds may be one of the code's constants, or any number."""
    if url := records.address_of(route):
        yield 0, url
    for parameter in route.parameters:
        others = route.model_copy(update={"parameters": [each for each in route.parameters if each is not parameter]})
        missing = [str(_MISSING_RECORD)] if clues.is_about_absence else []
        fitting = (each for each in (*missing, *clues.values, "1", "x") if _fits(parameter.pattern, each))
        for rank, value in enumerate(list(fitting)[: 2 if url else _MOST_NAMES]):
            others.path = route.path.replace(f"<{parameter.name}>", quote(value, safe=""))
            if guessed := records.address_of(others):
                yield (0 if value in missing else 2.5 if url else 1) + 0.3 * rank, guessed


def _fits(pattern: str, value: str) -> bool:
    try:
        return bool(re.fullmatch(pattern, value)) and len(value) < 60
    except re.error:
        return False


def _takes(field: Offer, rules: Rules, value: str) -> Value:
    if rules.kind == "select":
        return next((each for each in field.options if each.casefold() == value.casefold()), None)
    if rules.is_number:
        return value if re.fullmatch(r"-?[\d.]+", value) else None
    if rules.kind in ("email", "url"):
        return value if ("@" if rules.kind == "email" else "://") in value and " " not in value else None
    return value[: rules.longest] if rules.kind in TYPED and rules.kind != "password" else None


def _is_free_text(rules: Rules) -> bool:
    is_line = rules.kind in ("text", "search") and (rules.guess is None or rules.is_search)
    return (is_line or rules.kind == "textarea") and not rules.pattern


def _open_fields(tried: Tried) -> dict[int, tuple[Offer, Rules]]:
    """What is typed into a secret's field would be masked wherever it turns up."""
    pairs, redactor = enumerate(zip(tried.fields, tried.rules, strict=True)), tried.outcome.story.redactor
    return {at: pair for at, pair in pairs if not redactor.is_sensitive(pair[0].attrs.get("name", ""))}


def _meant(fields: dict[int, tuple[Offer, Rules]], clues: InputHints) -> list[int]:
    names = {at: field.attrs.get("name") or field.attrs.get("id", "") for at, (field, _) in fields.items()}
    return [at for at, name in names.items() if clues.is_about(name)]


def _with_values(task: Task, tried: Tried, name: str, given: dict[int, Value]) -> Task:
    key = (*task.key, name, *(f"{at}={value}"[:40] + str(len(str(value))) for at, value in given.items()))
    families = (f"{task.families[-1]} {name}", task.families[-1])
    return replace(task, key=key, variant=name, given_values=given, rules=tried.rules, tries=0, families=families)


def search_terms(rows: Iterable[str], *, is_address: bool) -> list[str]:
    """A word of the listed records: its end, in capitals, and as it is."""
    pattern = r"[\w.+-]+@[\w.-]+\w" if is_address else r"[^\W\d_]{4,}"
    word = next((max(found, key=len) for row in rows if (found := re.findall(pattern, row))), "")
    return [word[2:], word.upper(), word] if word else []


def _search_guesses(tried: Tried, fields: dict[int, tuple[Offer, Rules]], meant: list[int]) -> Iterator[_FormGuess]:
    """An invented text finds nothing on either side. The other fields stay empty, or they would hide the match."""
    texts = [at for at, (_, rules) in fields.items() if rules.kind in ("text", "search", "email")]
    others: dict[int, Value] = dict.fromkeys(range(len(tried.fields)))
    for at in [each for each in meant if each in texts][:2] or texts[:1]:
        terms = search_terms((each.row for each in tried.before.offers), is_address=fields[at][1].guess == ADDRESS)
        for rank, term in enumerate(terms):
            yield 0.3 * rank + (0 if at in meant else 0.4), "a word from the page", others | {at: term}


def form_guesses(task: Task, tried: Tried, clues: InputHints) -> Iterator[tuple[float, Task]]:
    """A constant goes into each field that the code speaks of, or else into all that take any text or number."""
    meant = _meant(fields := _open_fields(tried), clues)
    free = [at for at, (_, rules) in fields.items() if _is_free_text(rules) or rules.is_number]

    def taken(value: str, group: list[int]) -> dict[int, Value]:
        return {at: own for at in group if (own := _takes(*fields[at], value)) is not None}

    guesses: list[_FormGuess] = [(0 if clues.is_about_markup else 0.6, "markup", taken(MARKUP, free))]
    groups = [[at] for at in meant[:_MOST_NAMES]] or [free]
    for rank, value in enumerate(clues.values[:_MOST_VALUES]):
        unlikely = 0.25 * rank + (0 if meant else 0.9)
        guesses += [(unlikely, "a value from the code", taken(value, each)) for each in groups]
    # A field that the code speaks of may matter most where it is left empty.
    guesses += [(0.3, "an empty field", {at: ""}) for at in meant if fields[at][1].kind not in _NEVER_EMPTY]
    if not (tried.outcome.sent or tried.outcome.writes):
        guesses += _search_guesses(tried, fields, meant)
    yield from ((unlikely, _with_values(task, tried, name, given)) for unlikely, name, given in guesses if given)
    if files := [at for at, (_, rules) in fields.items() if rules.kind == "file"]:
        rules = tuple(replace(each, attempt=each.attempt + (at in files)) for at, each in enumerate(tried.rules))
        yield 0.5, replace(_with_values(task, tried, "another kind of file", dict.fromkeys(files, True)), rules=rules)


def lookup_guesses(task: Task, tried: Tried, clues: InputHints, records: Records) -> Iterator[tuple[float, Task]]:
    """An invented coupon or user name finds nothing, so the code behind the look-up would never run."""
    meant = _meant(fields := _open_fields(tried), clues)
    for at, (field, rules) in fields.items():
        keys = records.keys_for(field.attrs.get("name", "")) if rules.kind in ("text", "email") else []
        for rank, key in enumerate(each for each in keys[:_MOST_KEYS] if _takes(field, rules, each)):
            was_accepted = at not in meant and bool(tried.outcome.writes)
            yield 0.2 + 0.3 * rank + 0.8 * was_accepted, _with_values(task, tried, "a record's key", {at: key})


def undoing_guesses(task: Task, tried: Tried, clues: InputHints) -> Iterator[Task]:
    """Each puts back a field that the code speaks of, and that this try has changed."""
    for at in _meant(fields := _open_fields(tried), clues):
        field, rules = fields[at]
        given = task.given_values.get(at, fitting_value(field, rules))
        if given and given != field.value and rules.kind not in _NEVER_EMPTY:
            yield _with_values(task, tried, "a field put back", {at: field.value})


def unfolders_of(tried: Tried) -> list[Offer]:
    """The controls among a form's fields that open a folded part, such as "More options"."""
    offers, own = tried.before.offers, {each.ref for each in (*tried.fields, tried.control) if each}
    places = [at for at, each in enumerate(offers) if each.ref in own]
    within = offers[min(places, default=0) : max(places, default=0)]
    folded = (each for each in within if not each.is_field and each.attrs.get("aria-expanded") != "true")
    return list(filter(only_discloses, folded))[:_MOST_NAMES]


def methods_of(route: Route, near: list[Definition], *, is_json: bool) -> list[str]:
    """Besides GET, by the words of its code."""
    words = {word.lower() for each in near for word in (*each.mentions, *each.name.rpartition(".")[2].split("_"))}
    named = [method for method, pattern in _METHODS.items() if any(re.fullmatch(pattern, each) for each in words)]
    if is_json and not route.handler.file:  # A library's class serves the methods that are usual.
        return named or (["PATCH", "DELETE"] if route.parameters else ["POST"])
    return named or ([] if route.takes_get else ["POST"])


def _sample(name: str, records: Records) -> object:
    """What a row has under that name, or else what the crawl would type there."""
    table = next((each for each in records.rows if each.lower().endswith(name.removesuffix("_id").lower())), "")
    if key := records.rows.get(table, {}).get("id"):
        return key
    known = next((row[name] for row in records.rows.values() if type(row.get(name)) in (int, float, bool)), None)
    field = Offer(ref="", tag="input", role="textbox", name=name, attrs={})
    typed = fitting_value(field, rules := Rules.of(field))
    return known if known is not None else int(typed) if rules.is_number and isinstance(typed, str) else typed


def _as_data(value: str) -> object:
    return int(value) if re.fullmatch(r"-?\d{1,9}", value) else value


def request_guesses(
    method: str, url: str, clues: InputHints, records: Records, *, prefers_json: bool
) -> Iterator[tuple[float, DirectRequest]]:
    names = clues.names[: 2 * _MOST_NAMES]
    plain: Json = {name: _sample(name, records) for name in names if name != "id" and f"<{name}>" not in url}
    bodies: list[tuple[float, Json]] = [(0, plain), (0.7, {})]
    for name in [each for each in plain if each in clues.sure_names] or list(plain)[:2]:
        values = [*clues.values[:_MOST_VALUES], ""]
        bodies += [(0.8 + 0.25 * rank, plain | {name: _as_data(each)}) for rank, each in enumerate(values)]
    for unlikely, body in bodies if method != "DELETE" else [(0, {})]:
        yield (
            unlikely,
            DirectRequest(method=method, url=url, body=body or None, encoding="json" if prefers_json else "form"),
        )
    if plain and method != "DELETE":
        yield 1, DirectRequest(method=method, url=url, body=plain, encoding="form" if prefers_json else "json")


def smaller_requests(request: DirectRequest, answer: Request, clues: InputHints) -> Iterator[DirectRequest]:
    """Without the fields that were refused. Once it is taken, without each that the code speaks of."""
    body = request.body or {}
    if answer.status in (400, 422):
        cuts = [{name for name in body if f'"{name}"' in (answer.response_body or "")}]
    else:
        cuts = [{name} for name in body if answer.ok and clues.is_about(name)]
    for cut in filter(None, cuts):
        yield request.model_copy(update={"body": {name: body[name] for name in body if name not in cut} or None})
