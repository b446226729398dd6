"""Which account becomes the stage's own user, in an app that is not Django's."""

import asyncio
import sqlite3
from contextlib import closing

import argon2
import bcrypt
import pytest
from werkzeug.security import check_password_hash, generate_password_hash

from reticle.host.protocol.server import Database, NewUser
from reticle.host.stage.accounts import NoAccount, take_over_account

ADMIN, USER = (
    NewUser(name=role, email=f"{role}@example.com", password="tea", is_admin=role == "admin")
    for role in ("admin", "user")
)
HASH = generate_password_hash("old", "pbkdf2:sha256:9")


def after(tmp_path, script, *users):
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript(script.replace("HASH", f"'{HASH}'"))
        for user in users:
            asyncio.run(take_over_account([Database(dialect="sqlite", name=str(tmp_path / "app.db"))], user))
        return connection.execute("select * from users").fetchall()


@pytest.mark.parametrize(
    ("column", "values", "names"),
    [
        ("is_superuser", "0, 1, 0", ["user", "admin", "c"]),
        ("role", "'editor', 'member', 'ADMIN'", ["user", "b", "admin"]),
        ("role", "3, 479, 2", ["a", "admin", "user"]),
        ("colour", "1, 2, 3", ["admin", "user", "c"]),
        ("is_disabled", "1, 0, 0", ["a", "admin", "user"]),
    ],
)
@pytest.mark.parametrize("users", [(ADMIN, USER), (USER, ADMIN, USER)])
def test_the_admin_is_whoever_may_do_most(tmp_path, column, values, names, users):
    rows = ", ".join(f"({at}, '{'abc'[at]}', HASH, {value})" for at, value in enumerate(values.split(", ")))
    script = f"create table users (id, username, password, {column}); insert into users values {rows}"
    assert [row[1] for row in after(tmp_path, script, *users)] == names


@pytest.mark.parametrize(
    ("stored", "fits"),
    [
        (generate_password_hash("old", "scrypt:1024:8:1"), lambda made: check_password_hash(made, "tea")),
        (bcrypt.hashpw(b"old", bcrypt.gensalt(4)).decode(), lambda made: bcrypt.checkpw(b"tea", made.encode())),
        (argon2.PasswordHasher(1, 64, 1).hash("old"), lambda made: argon2.PasswordHasher().verify(made, "tea")),
    ],
    ids=["scrypt", "bcrypt", "argon2"],
)
def test_its_password_is_hashed_as_the_app_does(tmp_path, stored, fits):
    script = f"create table users (emailAddress, hashedPassword); insert into users values ('a@b.c', '{stored}')"
    [(address, made)] = after(tmp_path, script, ADMIN)
    assert address == ADMIN.email and fits(made)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("create table users (username, password); insert into users values ('a', 'plain')", "known kind of password"),
        ("create table users (username, password); insert into users values ('a', HASH)", "no second account"),
        (
            """create table users (username primary key, password); insert into users values ('a', HASH), ('b', HASH);
            create table notes (by references users); insert into notes values ('b')""",
            "FOREIGN KEY",
        ),
    ],
)
def test_why_there_is_none(tmp_path, script, said):
    with pytest.raises(NoAccount, match=said):
        after(tmp_path, script, USER)
