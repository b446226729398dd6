"""Runs the corpus's pages."""

import zlib

from tests.support.servers import ROOT, uvicorn


def corpus_pages(root, app="app"):
    return uvicorn(f"tests.apps.corpus.server:{app}", ROOT, RETICLE_PROJECT=str(root))


def twins(case):
    """Each twin, with its right verdict."""
    return [("ok", "yes"), *([("bug", case.broken)] if case.broken else [])]


def is_right(verified, expected):
    return verified != "yes" if expected == "not yes" else verified == expected


def judge_case(agent, url, case, twin):
    agent.open(f"{url}/case/{case.name}/{twin}/")
    if case.before:
        agent.act(steps=case.before)
    return agent.prove(case.step, case.until, **case.options)


def write_page(root, body):
    """Returns its path on the corpus's server, which serves the project's files."""
    name = f"page-{zlib.crc32(body.encode())}.html"
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/page.js"></script>'
    (root / name).write_text(f'{head}{body}<p id="out"></p>', encoding="utf-8")
    return f"/files/{name}"
