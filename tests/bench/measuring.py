"""Interleaved timings, and the table of their ratios."""

import time
from statistics import median


def timed(work, prepare=None):
    async def measure():
        if prepare:
            await prepare()
        began = time.perf_counter()
        await work()
        return (time.perf_counter() - began) * 1000

    return measure


async def medians(runs, *measures):
    """Each in turn, so that a slow moment of the machine costs them alike. The first round only warms up."""
    rounds = [[await measure() for measure in measures] for _ in range(runs + 1)]
    return [median(column) for column in zip(*rounds[1:], strict=True)]


def row(work, ours, theirs, target, unit="ms"):
    ratio = ours / theirs
    print(
        f"| {work} | {ours:,.1f} {unit} | {theirs:,.1f} {unit} | {ratio:.2f} | {target} | {'met' if ratio <= target else 'missed'} |",
        flush=True,
    )


def heading():
    print("| Work | Reticle | Beside | Ratio | Target | |\n|---|---|---|---|---|---|")
