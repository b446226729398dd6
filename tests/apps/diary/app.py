"""A Flask app that shows the date as its server, its database and its page each see it."""

import os
import secrets
import sqlite3
import sys
from datetime import date

from flask import Flask, redirect, session

app = Flask(__name__)
app.secret_key = "diary"
BUILD = secrets.token_hex(3)
PAGE = """<title>Diary</title><p>Server {server}</p><ul><li>Database {database}</li><li id="page"></li>
<li>Tags {tags}</li><li>Process {process}</li><li>Build {build}</li></ul><form method="post"><button>Enter</button></form>
<h1>{greeting}</h1><script>
document.cookie = `seen=1; expires=${{new Date(Date.now() + 3600e3).toUTCString()}}`;
page.textContent = `Page ${{new Date().toLocaleDateString("sv")}} ${{new Intl.DateTimeFormat("sv").format()}} ${{document.cookie}}`;
</script>"""


@app.get("/")
def diary():
    [database] = sqlite3.connect(":memory:").execute("select current_date").fetchone()
    tags, greeting = " ".join(set("abcdefgh")), "Welcome" if session.get("is_in") else "Closed"
    return PAGE.format(
        server=date.today(), database=database, tags=tags, process=os.getpid(), build=BUILD, greeting=greeting
    )


@app.post("/")
def enter():
    session.permanent = session["is_in"] = True
    return redirect("/")


app.run(port=int(sys.argv[1]))
