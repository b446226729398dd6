"""A reset puts back the order of a table's rows, which shows wherever a query leaves ties."""

import asyncio
import random

import psycopg
import pytest

from reticle.host.protocol.server import Database
from reticle.host.stage.postgres_copy import MOST_ROWS_MOVED, PostgresCopy

EDITS = [
    "update notes set text = text where id % 7 = {}",
    "update notes set text = 'new' where id = 1 + {}",
    "delete from notes where id % 11 = {}",
    "insert into notes (text) values (repeat('y', 30 * {}))",
]


@pytest.mark.parametrize(
    ("count", "gaps", "keeps_order"),
    [(8, False, True), (600, False, True), (600, True, True), (MOST_ROWS_MOVED + 500, False, False)],
    ids=["one page", "many pages", "with gaps", "too long to move"],
)
def test_rows_come_back_in_their_order(postgres_port, count, gaps, keeps_order):
    name, choices = f"notes_{count}_{int(gaps)}", random.Random(count)

    def connect(database):
        return psycopg.connect(host="127.0.0.1", port=postgres_port, user="postgres", dbname=database, autocommit=True)

    with connect("postgres") as server:
        server.execute(f"create database {name}")
    with connect(name) as own:
        own.execute("create table notes (id serial primary key, text text)")
        own.execute(f"insert into notes (text) select repeat('x', i % 90) from generate_series(1, {count}) i")
        own.execute(f"delete from notes where {gaps} and id % 5 = 0")
        own.execute("vacuum")

    async def play():
        original = Database(dialect="postgres", name=name, host="127.0.0.1", port=postgres_port, user="postgres")
        copy = PostgresCopy(original, f"reticle_stage_{'0' * 10}_{random.Random(name).randbytes(6).hex()}")
        await copy.make(is_empty=False)
        await copy.settle()
        with connect(copy.own.name) as app:

            def rows():
                return (list if keeps_order else sorted)(app.execute("select * from notes").fetchall())

            scenes = [(None, rows())]
            for nth in range(15):
                for edit in choices.sample(EDITS, 2):
                    app.execute(edit.format(choices.randrange(7)))
                scenes += [(await copy.save(), rows())] if nth % 5 == 0 else []
                state, wanted = choices.choice(scenes)
                assert await copy.restore(state) and rows() == wanted
        await copy.drop()

    asyncio.run(play())
