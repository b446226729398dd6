"""Rewrites SQL so that it stays within a stage's own databases."""

import re
from dataclasses import dataclass, field

from reticle.host.stage.postgres.relay.names import real_name, shortened, showing_own_names, signalling_only_copies
from reticle.host.stage.postgres.relay.refusals import (
    SIGNALS,
    UNTRUSTED_LANGUAGES,
    raising,
    refused_call,
    refused_statement,
)
from reticle.host.stage.postgres.relay.tokens import Edit, Token, Tokens, edited, quoted_text, statements_of

_ORDINARY = (
    b"select", b"insert", b"update", b"delete", b"with", b"begin", b"commit", b"rollback", b"savepoint", b"release",
    b"set ", b"fetch", b"deallocate",
)  # fmt: skip
_WITHOUT_SUBQUERIES = ("create", "alter", "call", "execute")
_STARTS_A_STATEMENT = frozenset("create alter drop grant revoke copy comment reassign import security execute".split())
_BEFORE_A_STATEMENT = ("begin", "then", "else", "loop", "atomic")
_OF_THIS_DATABASE = re.compile(r"alter\s+database\s+(%I\s+(re)?set\b.*)?", re.IGNORECASE | re.DOTALL)


def is_ordinary(sql: bytes) -> bool:
    """True for nearly all that an app sends, which is then passed on without being read."""
    text = sql.lower().strip(b" \t\r\n;(\0")
    return text.startswith(_ORDINARY) and not (
        b";" in text
        or b"pg_" in text
        or b"catalog" in text
        or b"database" in text
        or b"lo_export" in text
        or b"dblink" in text
    )


class _RefusedError(Exception):
    """Its text names what is refused."""


def _database_names(tokens: Tokens) -> list[Token]:
    first = tokens.at(0).bare
    if first in ("create", "alter", "drop") and tokens.has(1, "database"):
        names = [tokens.at(4 if tokens.has(2, "if", "exists") else 2)]
        if tokens.has(3, "rename", "to"):
            names.append(tokens.at(5))
        if first == "create" and (option := tokens.find("template", start=3)) > 0:
            template = tokens.at(option + 1 + tokens.has(option + 1, "="))
            # Nobody can connect to template0, so it holds nothing of the developer's.
            names += [] if template.value == "template0" or template.bare == "default" else [template]
        return names
    if first == "alter" and tokens.has(3, "in", "database"):
        return [tokens.at(5)]
    if first in ("grant", "revoke") and (on := tokens.find("on", "database")) > 0:
        end = next((at for at in range(on + 2, len(tokens)) if tokens[at].bare in ("to", "from")), len(tokens))
        return [each for each in tokens[on + 2 : end] if each.bare != ","]
    return []


def _is_about_this_database(tokens: Tokens, index: int) -> bool:
    """As in `execute format('alter database %I set ...', current_database())`, which reaches only the copy."""
    following = [each.bare for each in tokens[index + 1 : index + 5] if each.bare not in ("quote_ident", "(")]
    return bool(_OF_THIS_DATABASE.fullmatch(tokens[index].value.lstrip())) and following[1:2] == ["current_database"]


def _built_texts(tokens: Tokens) -> list[str]:
    """Each string, with those that `||` joins to it. A name stands for whatever else is joined."""
    texts, is_joined = list[str](), False
    for index, token in enumerate(tokens):
        if token.kind == "string":
            text = "select " if _is_about_this_database(tokens, index) else token.value
            texts.append(texts.pop() + text if is_joined and texts and tokens.has(index - 1, "||") else text)
            is_joined = tokens.has(index + 1, "||")
        elif is_joined and tokens.has(index - 1, "||"):
            texts[-1] += " unknown "
    return texts


@dataclass
class Rewriter:
    prefix: str
    columns: dict[str, list[str]] = field(default_factory=dict)
    has_escapes: bool = False
    claimed: list[str] = field(default_factory=list)
    """The databases that the statements named. Each needs its copy before they run."""
    refused: list[str] = field(default_factory=list)

    def _redirected(self, tokens: Tokens) -> list[Edit]:
        if what := refused_statement(tokens) or refused_call(tokens):
            raise _RefusedError(what)
        names = _database_names(tokens)
        if any(each.kind not in ("word", "name", "string") for each in names):
            raise _RefusedError(f"{tokens[0].value.upper()} of a database whose name it cannot read")
        self.claimed += [shortened(each.value) for each in names]
        edits = [Edit(each.start, each.end, f" {real_name(self.prefix, each.value)} ") for each in names]
        return edits + signalling_only_copies(tokens, self.prefix)

    def _check_dynamic(self, tokens: Tokens) -> None:
        """A string that may be executed cannot be rewritten, because its end is added later."""
        for text in _built_texts(tokens):
            for inner in statements_of(text):
                is_cut_short = inner.at(0).bare in ("grant", "revoke", "copy") and inner.find("to") < 0
                if what := (not is_cut_short and refused_statement(inner)) or refused_call(inner):
                    raise _RefusedError(what)
                if _database_names(inner) or inner.find("on", "database") > 0 or inner.find("in", "database") > 0:
                    raise _RefusedError(f"{inner[0].value.upper()} of a database, in a statement that is built as text")
                if signal := next((each.value for each in inner if each.identifier in SIGNALS), None):
                    raise _RefusedError(f"{signal}() in a statement that is built as text")

    def _in_body(self, tokens: Tokens, executes: bool) -> list[Edit]:
        """Only the statement that is refused raises, so `if not exists (...) then create role` still works."""
        starts = (
            index
            for index, token in enumerate(tokens)
            if token.bare in _STARTS_A_STATEMENT and (not index or tokens[index - 1].bare in _BEFORE_A_STATEMENT)
        )
        start = next(starts, len(tokens))
        lead, statement = Tokens(tokens[:start]), Tokens(tokens[start:])
        if executes and lead.find("raise") < 0:
            self._check_dynamic(lead)
        edits = self._redirected(lead)
        try:
            if statement.has(0, "execute"):
                self._check_dynamic(statement)
            return edits + self._edits(statement, is_nested=True)
        except _RefusedError as refusal:
            return [*edits, Edit(statement[0].start, statement[-1].end, raising(str(refusal)))]

    def body(self, code: str, language: str) -> str:
        """Of a function or a DO block, so changed that it raises where it would have reached past the copy."""
        try:
            statements = list(statements_of(code, self.has_escapes))
            if language == "sql":
                return edited(code, [edit for each in statements for edit in self._edits(each, is_nested=True)])
            executes = any(token.bare == "execute" for each in statements for token in each)
            return edited(code, [edit for each in statements for edit in self._in_body(each, executes)])
        except _RefusedError as refusal:
            if language == "sql":
                raise
            return raising(str(refusal))

    def stored_body(self, code: str, language: str) -> tuple[str, str]:
        """The same for a function that the original has. Its language may have to change too."""
        try:
            if UNTRUSTED_LANGUAGES.fullmatch(language):
                raise _RefusedError(f"a function in {language}")
            return self.body(code, language) if language in ("sql", "plpgsql") else code, language
        except _RefusedError as refusal:
            return raising(str(refusal)), "plpgsql"

    def _in_code(self, tokens: Tokens) -> list[Edit]:
        named = tokens.find("language")
        language = tokens.at(named + 1).value.lower() if named > 0 else "plpgsql"
        if UNTRUSTED_LANGUAGES.fullmatch(language):
            raise _RefusedError(f"code in {language}")
        if language not in ("sql", "plpgsql"):
            return []
        bodies = [
            token
            for index, token in enumerate(tokens)
            if token.kind == "string" and index != named + 1 and (tokens.has(0, "do") or tokens.has(index - 1, "as"))
        ]
        changed = ((each, self.body(each.value, language)) for each in bodies)
        return [Edit(each.start, each.end, f" {quoted_text(code)} ") for each, code in changed if code != each.value]

    def _edits(self, tokens: Tokens, *, is_nested: bool = False) -> list[Edit]:
        if tokens.has(0, "comment", "on", "database"):
            # The copy's comment holds the names of the stage's databases.
            return [Edit(tokens[0].start, tokens[-1].end, "do 'begin end'")]
        edits, kind = self._redirected(tokens), tokens.at(3 if tokens.has(1, "or", "replace") else 1).bare
        if tokens.has(0, "do") or (tokens.has(0, "create") and kind in ("function", "procedure")):
            return edits + self._in_code(tokens)
        # What is stored must see the real names, and a default, a constraint or an argument cannot hold a subquery.
        is_stored = is_nested or tokens.at(0).bare in _WITHOUT_SUBQUERIES
        return edits if is_stored else edits + showing_own_names(tokens, self.columns)

    def rewrite(self, sql: str) -> str:
        """A statement that is refused becomes one that raises, so the server keeps transactions and pipelines right."""
        self.claimed, self.refused, edits = [], [], []
        for tokens in statements_of(sql, self.has_escapes):
            try:
                edits += self._edits(tokens)
            except _RefusedError as refusal:
                self.refused.append(str(refusal))
                edits.append(Edit(tokens[0].start, tokens[-1].end, f"do {quoted_text(raising(str(refusal)))}"))
        return edited(sql, edits)
