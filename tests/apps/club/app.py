"""A club's notes, purses and seats. With the environment's CARELESS, it has omissions of each kind."""

import os
import secrets
import smtplib
import sys
import urllib.request

import sqlalchemy
from flask import Flask, abort, flash, redirect, render_template_string, request, session
from huey import MemoryHuey
from werkzeug.security import check_password_hash, generate_password_hash

app = Flask(__name__)
queue = MemoryHuey(immediate=True)
app.secret_key = "for tests"
CARELESS = bool(os.environ.get("CARELESS"))
engine = sqlalchemy.create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))
if engine.name == "sqlite":
    sqlalchemy.event.listen(engine, "connect", lambda connection, _: connection.execute("pragma foreign_keys = on"))
KEY = "serial primary key" if engine.name == "postgresql" else "integer primary key"
SCHEMA = f"""create table users (id {KEY}, name text unique, password text, coins int, portrait text);
create table notes (id {KEY}, user_id int references users, title text, is_public int);
create table replies (id {KEY}, note_id int references notes, user_id int references users, words text);
create table seats (id {KEY}, user_id int references users);
create table letters (id {KEY}, user_id int references users, subject text);
create table hall (id {KEY}, free int);
insert into hall (free) values (2)"""
PAGE = """<!doctype html><link rel="icon" href="data:,"><a href="/">Home</a>
{% for each in get_flashed_messages() %}<p>{{ each }}</p>{% endfor %}
{% macro form(action, label) %}<form method="post" action="{{ action }}">
<input type="hidden" name="csrf_token" value="{{ session.token }}"><button>{{ label }}</button></form>{% endmacro %}"""


def run(sql, connection=None, **values):
    if not connection:
        with engine.begin() as own:
            return run(sql, own, **values)
    result = connection.execute(sqlalchemy.text(sql), values)
    return result.all() if result.returns_rows else result.rowcount


def page(body, **values):
    return render_template_string(PAGE + body, **values)


def done(words):
    flash(words)
    return redirect("/")


@app.before_request
def guard():
    session.setdefault("token", secrets.token_hex())
    if request.method == "POST" and request.form.get("csrf_token") != session["token"]:
        abort(400, "The CSRF token is wrong.")
    return None if "user" in session or request.path == "/login" else redirect("/login")


@app.route("/login", methods=["GET", "POST"])
def log_in():
    for user, stored in run("select id, password from users where name = :name", name=request.form.get("name", "")):
        if check_password_hash(stored, request.form["password"]):
            session["user"] = user
            return redirect("/")
    return page("""<form method="post"><input type="hidden" name="csrf_token" value="{{ session.token }}">
    <label>Name <input name="name"></label><label>Password <input name="password" type="password"></label>
    <button>Log in</button></form>""")


@app.get("/")
def home():
    notes = run("select id, title from notes where user_id = :me or is_public = 1 order by id", me=session["user"])
    for note, _ in notes if CARELESS else ():
        run("select count(*) from replies where note_id = :note", note=note)
    body = """<h1>Club</h1>{% for id, title in notes %}<a href="/notes/{{ id }}">{{ title }}</a>{% endfor %}
    {{ form("/give", "Give") }}{{ form("/book", "Book") }}{{ form("/donate", "Donate") }}
    {{ form("/invite", "Invite") }}{{ form("/refill", "Refill") }}
    <form method="post" action="/portrait" enctype="multipart/form-data"><input type="file" name="picture" id="picture">
    <input type="hidden" name="csrf_token" value="{{ session.token }}"><button>Hang</button></form>
    <form action="/letters"><input name="q" aria-label="Letters" value="bank"><button>Find</button></form>"""
    return page(body, notes=notes)


@app.get("/letters")
def search_letters():
    sql = f"select id, subject from letters where subject like :q{'' if CARELESS else ' and user_id = :me'}"
    found = run(sql, q=f"%{request.args['q']}%", me=session["user"])
    return page(
        """{% for id, subject in found %}<a href="/letters/{{ id }}">{{ subject }}</a>{% endfor %}""", found=found
    )


@app.get("/letters/<int:letter_id>")
def letter(letter_id):
    own = run("select id from letters where id = :id and user_id = :me", id=letter_id, me=session["user"])
    return page("A letter") if own else abort(404)


def note_of(note_id, *, is_checked=True):
    for note in run("select * from notes where id = :id", id=note_id):
        if note.user_id == session["user"] or note.is_public or not is_checked:
            return note
    return abort(404)


@app.get("/notes/<int:note_id>")
def show(note_id):
    body = """<h1>{{ note.title }}</h1>{{ form("/notes/%d/reply" % note.id, "Reply") }}
    {% if note.user_id == session.user %}{{ form("/notes/%d/rename" % note.id, "Rename") }}
    <form method="post" action="/notes/{{ note.id }}">
    <input type="hidden" name="csrf_token" value="{{ session.token }}">
    <input name="title" aria-label="Title" value="{{ note.title }}"><button>Save</button></form>{% endif %}"""
    return page(body, note=note_of(note_id, is_checked=not CARELESS))


@app.post("/notes/<int:note_id>/reply")
def reply(note_id):
    values = {"note": note_of(note_id).id, "me": session["user"]}
    run("insert into replies (note_id, user_id, words) values (:note, :me, 'Well said')", **values)
    return done("Your reply was added")


@app.post("/notes/<int:note_id>/rename")
def rename(note_id):
    if note_of(note_id).user_id != session["user"] and not CARELESS:
        abort(403)
    run("update notes set title = 'Another title' where id = :id", id=note_id)
    return done("The note was saved")


@app.post("/notes/<int:note_id>")
def edit(note_id):
    if note_of(note_id).user_id != session["user"] and not CARELESS:
        abort(403)
    run("update notes set title = :title where id = :id", id=note_id, title=request.form["title"])
    return done("The note was saved")


@app.post("/give")
def give():
    with engine.begin() as connection:
        together = None if CARELESS else connection
        run("update users set coins = coins - 1 where id = :me", together, me=session["user"])
        run("update users set coins = coins + 1 where name = 'treasurer'", together)
    return done("Thank you")


@app.post("/book")
def book():
    has_room = run("select free from hall")[0].free > 0
    with engine.begin() as connection:
        if has_room and run(f"update hall set free = free - 1{'' if CARELESS else ' where free > 0'}", connection):
            run("insert into seats (user_id) values (:me)", connection, me=session["user"])
    return done("Your booking was sent")


@app.post("/donate")
def donate():
    with engine.begin() as connection:
        [[seat]] = run("insert into seats (user_id) values (:me) returning id", connection, me=session["user"])
        if CARELESS:  # Only a commit that fails shows this.
            urllib.request.urlopen(os.environ["TILL"], b"1")
            return done("Thank you")
    try:
        urllib.request.urlopen(os.environ["TILL"], b"1", timeout=1)
    except OSError:
        run("delete from seats where id = :seat", seat=seat)
        raise
    return done("Thank you")


@app.post("/portrait")
def portrait():
    picture = request.files["picture"].read().decode()
    with engine.begin() as connection:
        together = None if CARELESS else connection
        run("update users set portrait = :picture where id = :me", together, picture=picture, me=session["user"])
        run("update users set coins = 8 where id = :me", together, me=session["user"])
    return done(f"Your portrait of {picture[0]} was saved")


@app.post("/invite")
def invite():
    try:
        with smtplib.SMTP("mail.example.test") as server:
            server.sendmail("club@example.test", "cy@example.test", "Subject: Join us\n\nDo come.")
    except smtplib.SMTPException:
        if not CARELESS:
            return done("The mail server has a problem")
    return done("The invitation was sent")


@queue.task()
def refill_purse(user):
    run(f"update users set coins = {'coins + 11' if CARELESS else '20'} where id = :user", user=user)


@app.post("/refill")
def refill():
    try:
        refill_purse(session["user"])
    except Exception:
        if not CARELESS:
            raise
    return done("Die Börse ist voll")


if __name__ == "__main__":
    if sys.argv[1] != "seed":
        app.run(port=int(sys.argv[1]))
    for statement in SCHEMA.split(";"):
        run(statement)
    for name in ("ada", "bo", "treasurer"):
        stored = generate_password_hash(f"tea-for-{name}", "pbkdf2:sha256:9")
        run("insert into users (name, password, coins) values (:name, :stored, 9)", name=name, stored=stored)
    run("insert into notes (user_id, title, is_public) values (1, 'A private diary', 0), (1, 'The summer fair', 1)")
    run("insert into letters (user_id, subject) values (1, 'From the bank')")
