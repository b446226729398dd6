"""Runs the corpus's pages."""

import time
import zlib

from tests.support.servers import ROOT, uvicorn

BRIEF_MS = 1500


def corpus_pages(root, app="app"):
    return uvicorn(f"tests.apps.corpus.server:{app}", ROOT, RETICLE_PROJECT=str(root))


def twins(case):
    """Each twin, with its right verdict."""
    return [("ok", "yes"), *([("bug", case.broken)] if case.broken else [])]


def is_right(verified, expected):
    return verified != "yes" if expected == "not yes" else verified == expected


def judge_case(agent, url, case, twin, **limit):
    agent.open(f"{url}/case/{case.name}/{twin}/")
    if case.before:
        agent.act(steps=case.before)
    return agent.prove(case.step, case.until, **(limit | case.options))


def judge_briefly(judge, expected):
    """Many bugs wait out the whole limit, so they get a short one. A slow machine's unknown gets the default too."""
    if expected == "yes":
        return judge()
    started = time.monotonic()
    verdict = judge(timeout_ms=BRIEF_MS)
    ran_out = verdict["verified"] == "unknown" and time.monotonic() - started > BRIEF_MS / 1000
    return judge() if ran_out and expected == "no" else verdict


def write_page(root, body):
    """Returns its path on the corpus's server, which serves the project's files."""
    name = f"page-{zlib.crc32(body.encode())}.html"
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/page.js"></script>'
    (root / name).write_text(f'{head}{body}<p id="out"></p>', encoding="utf-8")
    return f"/files/{name}"
