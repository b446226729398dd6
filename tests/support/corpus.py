"""Runs the corpus's pages."""

import json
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


def judge_briefly(agent, url, case, twin, expected):
    """A check that never holds waits out its limit. An early no stands, since none is given while work is pending."""
    if expected.verified == "no" and "timeout_ms" not in case.options:
        verdict = judge_case(agent, url, case, twin, timeout_ms=800)
        if expected.as_given(verdict) == expected and case.says in json.dumps(verdict):
            return verdict
    return judge_case(agent, url, case, twin)


def write_page(root, body):
    """Returns its path on the corpus's server, which serves the project's files."""
    name = f"page-{zlib.crc32(body.encode())}.html"
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/page.js"></script>'
    (root / name).write_text(f'{head}{body}<p id="out"></p>', encoding="utf-8")
    return f"/files/{name}"
