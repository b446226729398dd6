"""The corpus's false yes, false no and unknown, by category."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import partial

from tests.apps.corpus.cases import ALL
from tests.support import postgres
from tests.support.agent import agent_in
from tests.support.corpus import corpus_pages, judge_case, twins
from tests.support.own_browser import own_tab
from tests.support.server_corpus import SERVER_CASES, corpus_server, judge_server_case

COLUMNS = ["bugs", "healthy", "false yes", "false no", "unknown on a bug", "unknown on a healthy app"]


def _trials(stack, root, agent, options):
    """Each case's category, and how to judge it."""
    url = stack.enter_context(corpus_pages(root, "with_middleware" if options.own_tab else "app"))
    if options.own_tab:
        stack.enter_context(own_tab(agent, f"{url}/landing"))
    trials = [(case.category, case, partial(judge_case, agent, url, case)) for case in ALL]
    port = postgres.is_installed() and stack.enter_context(postgres.postgres())
    for kind in [kind for kind in SERVER_CASES if port or not kind.endswith("postgres")]:
        url = stack.enter_context(corpus_server(kind, root, port))
        trials += [
            (f"server: {kind}", case, partial(judge_server_case, agent, url, case)) for case in SERVER_CASES[kind]
        ]
    return [trial for trial in trials if options.only in f"{trial[0]} {trial[1].name}"]


def _judge(agent, judge, twin, is_own_tab):
    if is_own_tab:  # A tab is not sent to another origin unless it is named.
        agent.navigate(
            url=judge.args[1] + ("/landing" if judge.func is judge_case else "/a/ok"),
            sessionId=agent.session()["sessions"][0]["sessionId"],
        )
    return judge(twin)


def run(root, options):
    answers, table = defaultdict(set), defaultdict(Counter)
    with ExitStack() as stack:
        agent = stack.enter_context(agent_in(root))
        trials = _trials(stack, root, agent, options)
        for category, case, judge in trials * (options.runs or 1):
            for twin, expected in twins(case):
                verdict = _judge(agent, judge, twin, options.own_tab)
                answers[category, case.name, twin].add(verdict["verified"])
                if expected.as_given(verdict) != expected:
                    print(
                        f"{case.name} ({twin}): {expected.as_given(verdict)}, {verdict['because']}",
                        verdict["honesty"],
                        flush=True,
                    )
    for (category, _, twin), given in answers.items():
        wrong = (
            {"yes": "false yes", "unknown": "unknown on a bug"}
            if twin == "bug"
            else {"no": "false no", "unknown": "unknown on a healthy app"}
        )
        for row in (category, "~all"):
            table[row].update(
                ["bugs" if twin == "bug" else "healthy", *(wrong[each] for each in given if each in wrong)]
            )
    print(f"| category | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for category in sorted(table):
        print(f"| {category.lstrip('~')} | {' | '.join(str(table[category][column]) for column in COLUMNS)} |")
    unsteady = [key for key, given in answers.items() if len(given) > 1]
    print(f"Answers that differed between {options.runs or 1} runs: {unsteady or 'none'}")
    return int(bool(unsteady or table["~all"]["false yes"] or table["~all"]["false no"]))
