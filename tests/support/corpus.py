"""Runs the corpus's pages."""

import zlib

from tests.apps.corpus.verdicts import PROVED
from tests.support.servers import ROOT, uvicorn


def corpus_pages(root, app="app"):
    return uvicorn(f"tests.apps.corpus.server:{app}", ROOT, RETICLE_PROJECT=str(root))


def twins(case):
    """Each twin, with its right verdict."""
    return [("ok", PROVED), *([("bug", case.broken)] if case.broken else [])]


def judge_case(agent, url, case, twin, **limit):
    agent.open(f"{url}/case/{case.name}/{twin}/")
    if case.before:
        agent.act(steps=case.before)
    return agent.prove(case.step, case.until, **(limit | case.options))


def write_page(root, body):
    """Returns its path on the corpus's server, which serves the project's files."""
    name = f"page-{zlib.crc32(body.encode())}.html"
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/page.js"></script>'
    (root / name).write_text(f'{head}{body}<p id="out"></p>', encoding="utf-8")
    return f"/files/{name}"
