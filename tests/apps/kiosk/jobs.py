import sqlite3
from contextlib import closing

from huey import SqliteHuey

huey = SqliteHuey(filename="queue.db")


@huey.task()
def pack(label):
    with closing(sqlite3.connect("kiosk.db")) as connection, connection:
        connection.execute("insert into parcels (label) values (?)", [label])
