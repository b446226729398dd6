"""The real names of a stage's databases, and SQL that shows the app its own names for them."""

import hashlib

from reticle.host.stage.postgres.relay.refusals import SIGNALS
from reticle.host.stage.postgres.relay.tokens import Edit, Tokens, quoted_name
from reticle.host.stage.postgres.relay.wire import decode, encode

COMMON_PREFIX = "reticle_stage_"
CATALOGS = ("pg_database", "pg_stat_activity", "pg_stat_database")
_LONGEST_NAME = 63
# Each copy's comment holds the names, so a statement that was prepared earlier stays right.
_NAMES = (
    "(select pg_catalog.shobj_description(oid, 'pg_database')::jsonb from pg_catalog.pg_database"
    " where datname = pg_catalog.current_database())"
)
_CURRENT = f"({_NAMES} ->> pg_catalog.current_database()::text)::name"
_AFTER_A_TABLE = frozenset(
    "where join left right inner cross full natural on using order group having limit offset fetch for union except"
    " intersect window returning into".split()
)
_CLAUSES = frozenset("select from where by set returning having".split())
_ABOUT_A_DATABASE = ("pg_database_size", "has_database_privilege")
_INFORMATION_SCHEMA = frozenset(
    "table_catalog constraint_catalog sequence_catalog routine_catalog trigger_catalog udt_catalog catalog_name".split()
)


def shortened(name: str) -> str:
    return decode(encode(name)[:_LONGEST_NAME])


def real_name(prefix: str, name: str) -> str:
    """It follows from the name alone, so no statement can be left with a name of the developer's."""
    if name.startswith(prefix):
        return name
    return prefix + hashlib.sha256(encode(shortened(name))).hexdigest()[:12]


def prefix_of(real: str) -> str:
    return real[: real.rindex("_") + 1]


def _catalog_view(catalog: str, columns: list[str]) -> str:
    """The copies under the app's names, without their originals and without other stages."""
    shown = f"coalesce({_NAMES} ->> datname::text, datname::text)::name as datname"
    listed = ", ".join(shown if each == "datname" else quoted_name(each) for each in columns)
    return (
        f"(select {listed} from pg_catalog.{catalog} where datname is null or case"
        f" when jsonb_exists({_NAMES}, datname::text) then {_NAMES} ->> datname::text is not null"
        f" else not starts_with(datname::text, '{COMMON_PREFIX}') end)"
    )


def _is_a_table(tokens: Tokens, index: int) -> bool:
    before = index - (3 if tokens.has(index - 1, ".") else 1)
    if tokens.has(index + 1, "."):
        return False
    if tokens.has(before, ","):
        depth = 0
        for token in reversed(tokens[:before]):
            depth += {")": 1, "(": -1}.get(token.bare, 0)
            if depth <= 0 and token.bare in _CLAUSES:
                return token.bare == "from"
    return tokens.at(before).bare in ("from", "join")


def _end_of_current_database(tokens: Tokens, index: int) -> int:
    """0 if the token does not ask for the database's name."""
    if tokens.has(index, "current_database", "(", ")"):
        return tokens[index + 2].end
    return tokens[index].end if tokens.has(index, "current_catalog") else 0


def _is_compared_with_a_name(tokens: Tokens, index: int) -> bool:
    other = tokens.at(index + 2)
    return tokens.has(index + 1, "=") and (
        other.kind in ("string", "parameter") or other.bare in ("current_database", "current_catalog")
    )


def _argument_ends(tokens: Tokens, function: int) -> list[int]:
    """Where the comma or parenthesis is that ends each argument of a call."""
    ends, close = [function + 1], tokens.find(")", start=function + 2)
    while (comma := tokens.find(",", start=ends[-1] + 1)) > 0:
        ends.append(comma)
    return [*ends[1:], close] if close > 0 else []


def _asking_about_the_copy(tokens: Tokens, function: int) -> list[Edit]:
    """These functions take a database's name or its OID. One of them may take a user before it."""
    bounds = [function + 1, *_argument_ends(tokens, function)]
    place = 1 if len(bounds) > 3 else 0
    if len(bounds) < 2 or tokens[bounds[place + 1] - 1].bare in ("oid", "datid"):
        return []
    start, end = tokens[bounds[place]], tokens[bounds[place + 1]]
    opening = (
        f"{start.value}(select coalesce((select key from jsonb_each_text({_NAMES}) where value = reticle_name),"
        " reticle_name)::name from (select ("
    )
    return [
        Edit(start.start, start.end, opening),
        Edit(end.start, end.end, f")::text) as reticle(reticle_name)){end.value}"),
    ]


def showing_own_names(tokens: Tokens, columns: dict[str, list[str]]) -> list[Edit]:
    edits, hidden = [], ["tableoid"] if any(each.bare == "tableoid" for each in tokens) else []
    for index, token in enumerate(tokens):
        if token.identifier in columns and _is_a_table(tokens, index):
            following = tokens.at(index + 1)
            alias = "" if following.identifier and following.bare not in _AFTER_A_TABLE else f" as {token.value}"
            view = _catalog_view(token.value, columns[token.value] + (hidden if token.value == CATALOGS[0] else []))
            edits.append(Edit(tokens.start_of_qualified(index), token.end, view + alias))
        elif token.identifier in columns and tokens.has(index + 1, ".") and tokens.has(index - 2, "pg_catalog", "."):
            edits.append(Edit(tokens[index - 2].start, token.end, token.value))
        elif end := _end_of_current_database(tokens, index):
            alias = "" if not tokens.has(index - 1, "from") or tokens.at(index + 3).identifier else " as reticle"
            edits.append(Edit(tokens.start_of_qualified(index), end, f"(select {_CURRENT} as {token.value}){alias}"))
        elif token.identifier in _INFORMATION_SCHEMA and _is_compared_with_a_name(tokens, index):
            edits.append(Edit(tokens.start_of_qualified(index), token.end, _CURRENT))
        elif token.identifier in _ABOUT_A_DATABASE and tokens.has(index + 1, "("):
            edits += _asking_about_the_copy(tokens, index)
    return edits


def signalling_only_copies(tokens: Tokens, prefix: str) -> list[Edit]:
    """The process of any other session becomes null, for which these functions do nothing."""
    opening = (
        "((select reticle_pid from (select pid as reticle_pid from pg_catalog.pg_stat_activity"
        f" where starts_with(datname::text, '{prefix}') and application_name !~ '^reticle(-stage)?$') as reticle"
        " where reticle_pid = ("
    )
    edits = []
    for index, token in enumerate(tokens):
        if token.identifier in SIGNALS and tokens.has(index + 1, "(") and (ends := _argument_ends(tokens, index)):
            end = tokens[ends[0]]
            edits += [
                Edit(tokens[index + 1].start, tokens[index + 1].end, opening),
                Edit(end.start, end.end, f")){end.value}"),
            ]
    return edits
