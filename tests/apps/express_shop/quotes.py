import sqlite3
from contextlib import closing


def app(environ, start_response):
    with closing(sqlite3.connect("quotes.db")) as db, db:
        db.execute("create table if not exists quotes (cents)")
        if environ["REQUEST_METHOD"] == "POST":
            db.execute("insert into quotes values (400)")
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [b"quoted"]
