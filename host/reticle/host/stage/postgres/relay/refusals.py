"""The statements and functions that would reach past a database, to the server or beyond it."""

import re

from reticle.host.stage.postgres.relay.tokens import Tokens, quoted_text

MARK = "Reticle's stage refused "
ADVICE = (
    "It would reach past the stage's copy of the database, to your own PostgreSQL server or beyond. "
    "Do it once on that server yourself, and have the app or `app.seed` skip it."
)
SIGNALS = ("pg_terminate_backend", "pg_cancel_backend")
FUNCTIONS = re.compile(
    r"lo_export|dblink(_\w+)?|pg_file_(write|unlink|rename|sync)|pg_reload_conf|pg_rotate_logfile(_old)?|pg_promote"
    r"|pg_(create|drop|copy)_(physical_|logical_)?replication_slot|pg_replication_slot_advance"
    r"|pg_logical_(slot_get_\w+|emit_message)|pg_replication_origin_(create|drop|advance|\w+_setup)"
    r"|pg_stat_reset_(shared|slru|replication_slot|subscription_stats)|pg_stat_statements_reset"
    r"|pg_(start|stop)_backup|pg_backup_(start|stop)|pg_wal_replay_(pause|resume)|pg_create_restore_point"
)
UNTRUSTED_LANGUAGES = re.compile(r"pl(python\d?|perl|tcl|lua|java)u|plsh|plr")
_SHARED_CATALOGS = re.compile(
    r"pg_(database|authid|auth_members|db_role_setting|tablespace|shdepend|shdescription|shseclabel|subscription"
    r"|replication_origin|parameter_acl|foreign_server|foreign_data_wrapper)"
)
_OPENINGS = re.compile(
    r"(create|alter|drop) (user mapping|role|user|group|tablespace|subscription|server|foreign data wrapper)\b"
    r"|alter system\b|import foreign schema\b|(reassign|drop) owned\b|prepare transaction$"
    r"|comment on (role|tablespace|subscription)\b"
)
_SHARED_OBJECTS = ("role", "database", "tablespace", "subscription")
# Removing what the copy does not have harms nothing, and migrations do it.
_HARMLESS = re.compile(r"drop (user mapping (if|for)|server|foreign data wrapper)\b")


def _written_catalog(tokens: Tokens) -> str | None:
    for index, token in enumerate(tokens):
        if _SHARED_CATALOGS.fullmatch(token.identifier):
            before = index - (3 if tokens.has(index - 1, ".") else 1)
            before -= tokens.has(before, "only")
            is_copied = tokens.has(before, "copy") and tokens.find("from") > 0
            if is_copied or tokens.at(before).bare in ("update", "into") or tokens.has(before - 1, "delete", "from"):
                return f"a write to {token.value}"
    return None


def refused_call(tokens: Tokens) -> str | None:
    for index, token in enumerate(tokens):
        if FUNCTIONS.fullmatch(token.identifier) and tokens.has(index + 1, "("):
            # A dump names functions in order to grant or describe them, and a table may have such a name.
            before = tokens.at(index - (3 if tokens.has(index - 1, ".") else 1))
            if before.bare not in ("function", "table", "into"):
                return f"{token.value}()"
    return _written_catalog(tokens)


def refused_statement(tokens: Tokens) -> str | None:
    """What the statement is called, if it may not run."""
    first, opening = tokens.at(0).bare, " ".join(each.bare for each in tokens[:4]).strip()
    if (found := _OPENINGS.match(opening)) and not _HARMLESS.match(opening):
        is_of_one_database = first == "alter" and tokens.has(3, "in", "database")
        return None if is_of_one_database else found[0].upper()
    if tokens.has(0, "security", "label") and tokens.at(tokens.find("on") + 1).bare in _SHARED_OBJECTS:
        return "SECURITY LABEL"
    if first in ("grant", "revoke"):
        if (on := tokens.find("on")) < 0:
            return f"{first.upper()} of a role"
        if tokens.at(on + 1).bare in ("tablespace", "parameter") and tokens.at(on + 2).bare not in ("to", "from"):
            return f"{first.upper()} ON {tokens[on + 1].value.upper()}"
    if first == "copy" and (way := min((at for at in map(tokens.find, ("to", "from")) if at > 0), default=0)):
        if tokens.has(way + 1, "program"):
            return f"COPY {tokens[way].value.upper()} PROGRAM"
        if tokens.has(way, "to") and tokens.at(way + 1).bare not in ("stdout", "stdin"):
            return "COPY TO a file"
    if tokens.has(0, "create", "extension") and tokens.at(5 if tokens.has(2, "if") else 2).value == "dblink":
        return "CREATE EXTENSION dblink"
    return None


def raising(what: str) -> str:
    """In PL/pgSQL. The relay takes the notice for itself, which gets out even if the error is caught."""
    problem = quoted_text(f"{MARK}{what}.")
    return (
        f"begin raise info using message = {problem}; "
        f"raise insufficient_privilege using message = {problem}, hint = {quoted_text(ADVICE)}; end"
    )
