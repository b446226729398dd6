"""Bugs that only a Flask server on SQLAlchemy can see."""

import contextlib
import os
import smtplib
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage

from flask import Flask
from notes import Note, engine
from page import PAGE
from sqlalchemy import insert, text, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from reticle.inject.wsgi import ReticleMiddleware

app = Flask(__name__)
app.wsgi_app = ReticleMiddleware(app.wsgi_app)
pool = ThreadPoolExecutor(2)


def missing_commit(session, bug):
    session.add(Note())
    session.flush() if bug else session.commit()


def swallowed(session, bug):
    try:
        session.execute(insert(Note), [{"text": "private-twin"}] * 2 if bug else [{}])
        session.commit()
    except DBAPIError:
        app.logger.exception("Could not save")


def crashes(session, bug):
    session.add(Note(id=1 // 0 if bug else None))
    session.commit()


def updates_nothing(session, bug):
    number = session.scalar(insert(Note).returning(Note.id))
    session.execute(update(Note).where(Note.id == (-1 if bug else number)).values(text=str(number)))
    session.commit()


def aborted_transaction(session, bug):
    session.execute(insert(Note))
    with contextlib.suppress(DBAPIError):
        session.execute(text("select 1 / 0" if bug else "select 1"))
    session.commit()


def inserts_twice(session, bug):
    session.add_all(Note() for _ in range(1 + bug))
    session.commit()


def pool_forgets_to_commit(_session, bug):
    def work():
        with Session(engine) as own:
            missing_commit(own, bug)

    pool.submit(work)


def unsent_mail(_session, bug):
    message = EmailMessage()
    message["To"], message["From"], message["Subject"] = (
        f"{'nobody' if bug else 'ada'}@example.test",
        "shop@example.test",
        "Receipt",
    )
    with (
        contextlib.suppress(smtplib.SMTPException),
        smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"]), "localhost") as smtp,
    ):
        smtp.send_message(message)


@app.get("/<_name>/<_twin>")
def page(_name, _twin):
    return PAGE


@app.post("/<name>/<twin>")
def view(name, twin):
    with Session(engine) as session:
        globals()[name](session, twin == "bug")
    return {}
