"""Gives one of the accounts in a stage's data to the stage's own user, in any app that keeps a password's hash."""

import asyncio
import re
from dataclasses import dataclass

from reticle.host.errors import Json
from reticle.host.protocol.server import Database, NewUser
from reticle.host.rows.samples import newest_rows
from reticle.host.rows.sqlite import quoted
from reticle.host.stage.kept.hashing import hashed, scheme_of
from reticle.host.stage.querying import QueryFailed, opened

_PASSWORD = re.compile(r"pass|pwd|(^|_)pw(_|$)|hash", re.IGNORECASE)
_NAMES = ("username", "login", "nickname", "handle", "name")
_ADDRESSES = ("email", "emailaddress", "mail")
PEOPLE = re.compile(r"user|account|member|admin|person|people|customer|author", re.IGNORECASE)
_PRIVILEGE = re.compile(r"admin|super|staff|owner", re.IGNORECASE)
_LOCKED = re.compile(r"disabled|deleted|banned|locked|suspended", re.IGNORECASE)
_MOST_ACCOUNTS = 200


class NoAccount(Exception):
    pass


@dataclass(frozen=True)
class _Accounts:
    database: Database
    table: str
    password: str
    name: str | None
    address: str | None

    def logins_of(self, user: NewUser) -> dict[str, str]:
        return {column: value for column, value in ((self.name, user.name), (self.address, user.email)) if column}


def _column(row: Json, wanted: tuple[str, ...]) -> str | None:
    plain = {column.lower().replace("_", ""): column for column in row}
    return next((plain[each] for each in wanted if each in plain), None)


async def _tables(databases: list[Database]) -> list[_Accounts]:
    found = [
        _Accounts(database, table, column, _column(row, _NAMES), _column(row, _ADDRESSES))
        for database in databases
        for table, row in (await newest_rows([database])).items()
        for column in filter(_PASSWORD.search, row)
        if PEOPLE.search(table)
    ]
    return sorted((each for each in found if each.name or each.address), key=lambda each: len(each.table))


def privilege_of(row: Json) -> tuple[int, int]:
    """By its flags, the name of its role, or a role that is a set of bits."""
    roles = [value for column, value in row.items() if re.fullmatch(r"(user_?)?(roles?|type)", column, re.IGNORECASE)]
    flags = sum(value in (True, 1) for column, value in row.items() if _PRIVILEGE.search(column))
    named = sum(bool(_PRIVILEGE.search(str(each))) for each in roles)
    return flags + named, sum(each.bit_count() for each in roles if isinstance(each, int))


def _choose(rows: list[Json], user: NewUser) -> Json:
    """The admin's is the same whichever is asked for first."""
    usable = [row for row in rows if not any(value for column, value in row.items() if _LOCKED.search(column))]
    ranked = sorted(usable, key=privilege_of, reverse=True)
    if len(ranked) < (1 if user.is_admin else 2):
        raise NoAccount("the app's data has no second account" if ranked else "every account of the app's is locked")
    return ranked[0] if user.is_admin else min(ranked[1:], key=privilege_of)


async def _take_over(accounts: _Accounts, user: NewUser) -> bool:
    table, logins = quoted(accounts.table), accounts.logins_of(user)
    login, value = next(iter(logins.items()))
    async with opened(accounts.database) as query:
        found = await query(f"select * from {table} order by 1 limit {_MOST_ACCOUNTS}")
        rows = [row for row in found if scheme_of(row[accounts.password]) and row[login]]
        if not rows:
            return False
        row = next((each for each in rows if each[login] == value), None) or _choose(rows, user)
        scheme = scheme_of(old := row[accounts.password])
        assert scheme
        made = await asyncio.to_thread(hashed, scheme, user.password)
        if not made:
            return False
        changes = logins | {accounts.password: made.encode() if isinstance(old, bytes) else made}
        if any(row[column] != changes[column] for column in changes):
            settings = ", ".join(f"{quoted(column)} = ${at}" for at, column in enumerate(changes, 3))
            where = f"{quoted(login)} = $1 and {quoted(accounts.password)} = $2"
            await query(f"update {table} set {settings} where {where}", row[login], old, *changes.values())
    return True


async def take_over_account(databases: list[Database], user: NewUser) -> None:
    """`databases` must be a stage's own. The account keeps its rights and its records, and gets another login."""
    try:
        for accounts in await _tables(databases):
            if await _take_over(accounts, user):
                return
    except QueryFailed as error:
        raise NoAccount(str(error)) from error
    raise NoAccount("the app's data has no account with a known kind of password hash")
