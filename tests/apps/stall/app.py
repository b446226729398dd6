"""A Flask app whose login and basket live in a cookie. Each of their requests reads rows, and none writes any."""

import sqlite3
import sys
from contextlib import closing

from flask import Flask, redirect, request, session

app = Flask(__name__)
app.secret_key = "for tests"
ACCOUNT = """<form method="post"><label>Name <input name="name" required></label>
<label>Password <input name="password" type="password" required></label><button>{}</button></form>"""


def run(sql, *values):
    with closing(sqlite3.connect("stall.db", isolation_level=None)) as connection:
        return connection.execute(sql, values).fetchall()


def page(title, body):
    [[orders]] = run("select count(*) from orders")
    link = '<a href="/logout">Log out</a>' if "user" in session else '<a href="/register">Register</a>'
    return f'<!doctype html><link rel="icon" href="data:,">{link}<h1>{title}</h1><p>{orders} orders</p>{body}'


@app.get("/")
def home():
    action, label = ("/orders", "Order") if "basket" in session else ("/basket", "Pick tea")
    return page("Stall", f'<form method="post" action="{action}"><button>{label}</button></form>' * ("user" in session))


@app.route("/register", methods=["GET", "POST"])
def register():
    if request.method == "GET":
        return page("Register", ACCOUNT.format("Register"))
    run("insert into users values (?)", request.form["name"])
    return redirect("/login")


@app.route("/login", methods=["GET", "POST"])
def log_in():
    if request.method == "POST" and run("select name from users where name = ?", request.form["name"]):
        session["user"] = request.form["name"]
        return redirect("/")
    return page("Log in", ACCOUNT.format("Log in"))


@app.get("/logout")
def log_out():
    session.clear()
    return redirect("/")


@app.post("/basket")
def pick():
    [[session["basket"]]] = run("select 'tea'")
    return redirect("/")


@app.post("/orders")
def order():
    run("insert into orders values (?)", session.pop("basket"))
    return redirect("/")


if __name__ == "__main__":
    if sys.argv[1] == "seed":
        run("create table users (name text)")
        run("create table orders (item text)")
    else:
        app.run(port=int(sys.argv[1]))
