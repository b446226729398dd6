"""Records real sessions. Run as a program, it writes `tests/unit/transcripts` anew."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

from tests.apps.corpus.cases import CASES
from tests.support.agent import agent_in
from tests.support.corpus import corpus_pages, judge_case, twins
from tests.support.own_browser import own_tab
from tests.support.replay import TAB
from tests.support.server_corpus import SERVER_CASES, corpus_server, judge_server_case
from tests.support.servers import ROOT

FOLDER = ROOT / "tests" / "unit" / "transcripts"
DRIVEN = """optimistic-500 second-post-600ms rejects-after-success own-500-beside-a-healthy-poll form-500 landing-page-500
    landing-page-throws 500-then-leave frame-page-500 worker-500-after-its-answer ok-false indexeddb-aborted retry
    form-answers-with-a-download""".split()
OWN_TAB = ["form-500", "form-redirect-skipped", "500-then-leave"]
ON_DJANGO = ["swallowed", "thread_fails", "unsent_mail"]


def record(agent, judge):
    """A verdict, and the messages that led to it."""
    agent.client.call("_transcript", {"action": "start"}, kind="private").value()
    verdict = judge()
    rows = agent.client.call("_transcript", {"action": "stop"}, kind="private").value()["rows"]
    # A tab that is closed after its verdict would be gone in a replay that waits longer.
    judged = max(index for index, row in enumerate(rows) if row[2]["kind"] == "read")
    lines = [[round(at - rows[0][0], 1), re.sub(r"^s\d+$", TAB, sender), message] for at, sender, message in rows]
    return verdict, lines[: judged + 1]


def in_a_new_tab(agent, url, judge):
    agent.lease(action="acquire", url=url)
    try:
        return judge()
    finally:
        agent.lease(action="release")


def _write(agent, name, case, judge):
    for twin, _ in twins(case):
        verdict, rows = record(agent, partial(judge, twin))
        head = {"until": case.until, "verified": verdict["verified"], "reason": verdict["verifiedReason"]}
        lines = [json.dumps(each, separators=(",", ":")) for each in [head, *rows]]
        (FOLDER / f"{name}-{twin}.jsonl").write_text("\n".join(lines) + "\n")


def _record_all(root, agent):
    def leased(url, judge):
        return lambda twin: in_a_new_tab(agent, url, partial(judge, twin))

    with corpus_pages(root) as url:
        for name in DRIVEN:
            _write(agent, name, CASES[name], leased(f"{url}/landing", partial(judge_case, agent, url, CASES[name])))
    with corpus_server("django", root) as url:
        for case in [each for each in SERVER_CASES["django"] if each.name in ON_DJANGO]:
            _write(
                agent, f"django-{case.name}", case, leased(f"{url}/a/ok", partial(judge_server_case, agent, url, case))
            )
    with corpus_pages(root, "with_middleware") as url, own_tab(agent, f"{url}/landing"):
        for name in OWN_TAB:
            _write(agent, f"own-tab-{name}", CASES[name], partial(judge_case, agent, url, CASES[name]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, agent_in(Path(scratch).resolve()) as recorder:
        _record_all(recorder.root, recorder)
