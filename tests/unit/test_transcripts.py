"""Recorded sessions, replayed as they came, in another order, and with messages lost."""

import json
import random
from typing import NamedTuple

import pytest

from tests.support.replay import FROM_BROWSER, Line, replay
from tests.support.transcripts import FOLDER

NUMBERED = ("report", "handled")
SEEDS = range(12)


class Recorded(NamedTuple):
    head: dict
    before: list
    after: list
    """From the action's input on."""

    def verdict(self, after):
        return replay([*self.before, *after], self.head["until"])


@pytest.fixture(params=sorted(FOLDER.glob("*.jsonl")), ids=lambda path: path.stem)
def recorded(request):
    head, *rows = map(json.loads, request.param.read_text().splitlines())
    began = max(index for index, row in enumerate(rows) if row[2]["kind"] == "began")
    return Recorded(head, rows[: began + 1], [Line(*row) for row in rows[began + 1 :]])


def road_of(line):
    return "browser" if line.message["kind"] in FROM_BROWSER else "server" if line.sender == "server" else "page"


def test_as_it_came(recorded):
    verdict = recorded.verdict(recorded.after)
    assert (verdict["verified"], verdict["verifiedReason"]) == (recorded.head["verified"], recorded.head["reason"])


def test_the_order_between_roads_changes_nothing(recorded):
    for seed in SEEDS:
        chance, free_at, shuffled = random.Random(seed), {}, []
        for line in recorded.after:
            road, longest = road_of(line), chance.choice([5, 50, 250])
            free_at[road] = max(free_at.get(road, 0), line.at + chance.uniform(0, longest) * (road != "page"))
            shuffled.append(line._replace(at=line.at if road == "browser" else free_at[road]))
            shuffled[-1] = shuffled[-1]._replace(delay=free_at[road] - shuffled[-1].at + len(shuffled) * 1e-6)
        assert recorded.verdict(shuffled)["verified"] == recorded.head["verified"], seed


def test_any_one_lost_message_can_only_make_it_unknown(recorded):
    for line in [
        each for each in recorded.after if each.message["kind"] in (*NUMBERED, "hop", "hello", "bye", "nudge")
    ]:
        verdict = recorded.verdict([each for each in recorded.after if each is not line])
        assert verdict["verified"] in (recorded.head["verified"], "unknown"), (line, verdict["because"])


def test_many_lost_or_garbled_reports_never_make_a_yes(recorded):
    for seed in SEEDS:
        chance, thinned = random.Random(seed), []
        for line in recorded.after:
            if line.message["kind"] not in NUMBERED or chance.random() > 0.3:
                thinned.append(line)
            elif chance.random() > 0.5:
                known = {key: line.message.get(key) for key in ("document", "seq")} | {
                    "serverId": line.message.get("id")
                }
                thinned.append(line._replace(message={"kind": "unparsed", "why": "garbled", **known}))
        assert recorded.verdict(thinned)["verified"] != "yes" or recorded.head["verified"] == "yes", seed
