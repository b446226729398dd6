"""Leads each use of PostgreSQL's clock to the functions of the stage's, which the copy has in a schema."""

import re

from reticle.host.stage.postgres.relay.tokens import Edit, Tokens, edited, quoted_text, statements_of

SCHEMA = "reticle_clock"
FUNCTIONS = ("now", "transaction_timestamp", "statement_timestamp", "clock_timestamp")
KEYWORDS = {
    "current_timestamp": "timestamptz", "localtimestamp": "timestamp", "current_date": "date",
    "current_time": "timetz", "localtime": "time",
}  # fmt: skip
MENTION = r"now\s*\(|_timestamp|current_(date|time)|localtime"
_MENTION = re.compile(f"{MENTION}|{SCHEMA}".encode())


def may_read_clock(sql: bytes) -> bool:
    return bool(_MENTION.search(sql.lower()))


def _edits(tokens: Tokens, has_escapes: bool) -> list[Edit]:
    names = [each.identifier for each in tokens]
    if tokens.has(0, "drop", "schema") and SCHEMA in names and not any(each.bare == "," for each in tokens):
        # A tool that pushes a schema drops those that it does not know.
        return [Edit(tokens.at(0).start, tokens.at(len(names) - 1).end, "do 'begin end'")]
    edits, has_body = (
        [],
        tokens.has(0, "do") or tokens.at(3 if tokens.has(1, "or") else 1).bare in ("function", "procedure"),
    )
    for index, token in enumerate(tokens):
        before = tokens.at(index - 1).bare
        is_built_in = before != "." or tokens.at(index - 2).identifier == "pg_catalog"
        if token.identifier in FUNCTIONS and tokens.has(index + 1, "(", ")") and is_built_in and before != "function":
            edits.append(Edit(tokens.start_of_qualified(index), token.end, f"{SCHEMA}.{token.value}"))
        elif token.bare in KEYWORDS and before not in (".", "as"):
            cast = f"::{KEYWORDS[token.value]}" if tokens.has(index + 1, "(") else ""  # Its precision follows.
            edits.append(Edit(token.start, token.end, f'{SCHEMA}."{token.value}"(){cast}'))
        elif token.kind == "string" and has_body and (before == "as" or tokens.has(0, "do")):
            language = tokens.at(at + 1).value.lower() if (at := tokens.find("language")) > 0 else "plpgsql"
            if language in ("sql", "plpgsql") and (body := on_stage_clock(token.value, has_escapes)) != token.value:
                edits.append(Edit(token.start, token.end, f" {quoted_text(body)} "))
    return edits


def on_stage_clock(sql: str, has_escapes: bool = False) -> str:
    """Each function has the name of what it stands for, so a result's columns keep theirs."""
    return edited(sql, [edit for each in statements_of(sql, has_escapes) for edit in _edits(each, has_escapes)])
