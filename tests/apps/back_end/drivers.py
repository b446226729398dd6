"""The same few statements through each database driver. Each function takes what to do."""

import contextlib
import io
import os
import sqlite3

import aiosqlite
import asyncpg
import psycopg
import psycopg2
import psycopg2.extras
import pymysql
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine

POSTGRES = f"postgresql://postgres@127.0.0.1:{os.environ['PG_PORT']}/postgres"
MARIADB = {"host": "127.0.0.1", "port": int(os.environ["MYSQL_PORT"]), "user": "root", "database": "shop"}
INSERT = "insert into orders (text) values ('private-it''s')"
SCRIPTS = {
    "commits": [INSERT],
    "forgets": [INSERT],
    "savepoint": ["savepoint a", INSERT, "savepoint b", INSERT, "rollback to savepoint b"],
    "fails": ["insert into orders (text) values (null)"],
    "misses": ["update orders set text = 'x' where id = -1"],
    "reads": ["select id from orders"] * 3,
    "returning": [f"{INSERT} returning id"],
    "aborts": [INSERT, "insert into orders (text) values (null)"],
    "cte": [f"with made as ({INSERT} returning id) select id from made"],
}
with contextlib.closing(sqlite3.connect("shop.db")) as first:
    first.execute("create table if not exists orders (id integer primary key, text text not null)")


def through(connection, what, mark="%s"):
    with contextlib.closing(connection):
        cursor = connection.cursor()
        if what == "many":
            cursor.executemany(f"insert into orders (text) values ({mark})", [("a",), ("b",), ("c",)])
        for sql in SCRIPTS.get(what, []):
            with contextlib.suppress(connection.IntegrityError):
                cursor.execute(sql)  # the statement
                cursor.fetchone() if cursor.description else None
        if what == "copy" and hasattr(cursor, "copy_from"):
            cursor.copy_from(io.StringIO("a\nb\nc\n"), "orders", columns=["text"])
        elif what == "copy":
            with cursor.copy("copy orders (text) from stdin") as copy:
                copy.write("a\nb\nc\n")
        cursor.close()
        if what != "forgets":
            connection.commit()


async def through_async(connection, what, mark="%s"):
    if what == "many":
        cursor = connection.cursor()
        cursor = await cursor if mark == "?" else cursor
        await cursor.executemany(f"insert into orders (text) values ({mark})", [("a",), ("b",), ("c",)])
    for sql in SCRIPTS.get(what, []):
        with contextlib.suppress(Exception):
            cursor = await connection.execute(sql)  # the statement
            await cursor.fetchone() if cursor.description else None
    if what == "copy":
        async with connection.cursor().copy("copy orders (text) from stdin") as copy:
            await copy.write("a\nb\nc\n")
    if what != "forgets":
        await connection.commit()
    await connection.close()


def on_sqlite3(what):
    through(sqlite3.connect("shop.db"), what, "?")


def on_psycopg(what):
    through(psycopg.connect(POSTGRES), what)


def on_psycopg2(what):
    through(psycopg2.connect(POSTGRES, cursor_factory=psycopg2.extras.RealDictCursor), what)


def on_pymysql(what):
    through(pymysql.connect(**MARIADB), what)


def on_mysqlclient(what):
    import MySQLdb

    through(MySQLdb.connect(**MARIADB), what)


async def on_aiosqlite(what):
    await through_async(await aiosqlite.connect("shop.db"), what, "?")


async def on_psycopg_async(what):
    await through_async(await psycopg.AsyncConnection.connect(POSTGRES), what)


async def on_asyncpg(what):
    async with asyncpg.create_pool(POSTGRES, min_size=1) as pool, pool.acquire() as connection:
        transaction = connection.transaction()
        await transaction.start()
        if what == "many":
            await connection.executemany("insert into orders (text) values ($1)", [("a",), ("b",), ("c",)])
        if what == "copy":
            await connection.copy_records_to_table("orders", records=[("a",), ("b",), ("c",)], columns=["text"])
        for sql in SCRIPTS.get(what, []):
            with contextlib.suppress(Exception):
                await (connection.fetchval if "id" in sql else connection.execute)(sql)  # the statement
        await (transaction.rollback() if what == "forgets" else transaction.commit())


async def on_sqlalchemy_asyncpg(what):
    engine = create_async_engine(POSTGRES.replace("postgresql", "postgresql+asyncpg"))
    async with engine.connect() as connection:
        if what == "many":
            await connection.execute(text("insert into orders (text) values (:t)"), [{"t": each} for each in "abc"])
        for sql in SCRIPTS.get(what, []):
            with contextlib.suppress(Exception):
                await connection.execute(text(sql))  # the statement
        if what != "forgets":
            await connection.commit()
    await engine.dispose()
