"""Progress and a summary: coloured on a terminal, plain when piped."""

import os
from collections import Counter, defaultdict
from typing import TextIO

from reticle.host.errors import Json
from reticle.host.footprints.words import diff_lines
from reticle.host.reports.words import (
    accept_advice,
    changes_in,
    crawl_sections,
    crawl_summary,
    explanation,
    outcome,
    printable,
    stage_line,
    warning_lines,
)

_COLOURS = {"ok": 32, "pass": 32, "error": 31, "fail": 31, "no": 31, "refused": 31, "new": 32, "same": 32, "broken": 31}


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._coloured = stream.isatty() and not os.environ.get("NO_COLOR")

    def _word(self, status: str, width: int = 8) -> str:
        word = status.upper().ljust(width)
        return f"\x1b[1;{_COLOURS.get(status, 33)}m{word}\x1b[0m" if self._coloured else word

    def note(self, text: str, lead: str = "") -> None:
        print(lead + printable(text), file=self._stream, flush=True)

    def progress(self, report: Json) -> None:
        if report.get("flow", "").startswith("crash-"):
            return
        if "flow" not in report:
            self.note(f"[{report['done']}/{report['total']}{report.get('unit', '')}] {report['message']}")
        else:
            self.note(
                f"{report['flow']} ({report['ms'] / 1000:.1f} s)  [{report['done']}/{report['total']}]",
                self._word(report["status"]),
            )

    def explored(self, result: Json) -> None:
        self.note(
            f"Explored for {result['steps']} turns ({result['stopReason']}). "
            f"Saved: {', '.join(result['savedFlows']) or 'nothing'}."
        )
        drafts = [f"Draft {each['flow']}: {each['reason']}" for each in result.get("drafts", [])]
        unreached = result.get("notReached") and f"Not reached: {', '.join(result['notReached'])}"
        for line in filter(None, [result.get("error"), result.get("note"), *drafts, unreached]):
            self.note(line)
        for finding in result.get("findings", []):
            self.note(finding["because"], self._word("no"))

    def _crawled(self, result: Json) -> None:
        self.note("")
        for title, lines in crawl_sections(result).items():
            for line in (f"{title}:", *(f"  {each}" for each in lines)):
                self.note(line)
        if "note" in result:
            self.note(result["note"])
        for finding in result["findings"]:
            self.note(finding["because"], f"\n{self._word('no')}")
            self.note(", ".join(filter(None, [finding["url"], finding.get("source")])), "  at: ")
            for number, step in enumerate(finding["steps"], 1):
                self.note(step, f"  {number}. ")

    def _diff(self, changes: list[Json]) -> None:
        for line in map(printable, diff_lines(changes)):
            colour = self._coloured and {"  -": 31, "  +": 32}.get(line[:3])
            print(f"  \x1b[{colour}m{line}\x1b[0m" if colour else f"  {line}", file=self._stream)

    def accepted(self, result: Json) -> None:
        flows = result["flows"]
        for flow in (each for each in flows if each["status"] == "new"):
            self.note(flow["file"], f"\n{self._word('new')}")
            for line in filter(None, flow["footprint"]):
                self.note(line, "  ")
        if "changed" in result:
            self.note(
                ", ".join(each["flow"] for each in flows if each["status"] == "changed"), f"\n{self._word('changed')}"
            )
            self._diff(result["changed"])
        for flow in (each for each in flows if each["status"] == "refused"):
            self.note(flow["flow"], f"\n{self._word('refused')}")
            self.note(flow["because"] + f" ({flow.get('whereInSource')})" * ("whereInSource" in flow), "  ")
            self._diff(flow.get("changes", []))
        if "note" in result:
            self.note(result["note"], "\n")
        self.stage(result)
        counts = ", ".join(f"{count} {status}" for status, count in Counter(each["status"] for each in flows).items())
        self.verdict(result["status"], f"footprints: {counts}")

    def stage(self, result: Json) -> None:
        if line := stage_line(result):
            self.note(line)

    def verdict(self, status: str, words: str) -> None:
        self.note(words, f"\n{self._word(status, 0)}  ")

    def summary(self, run: Json, folder: str | None) -> None:
        flows, verdict = run["flows"], run["verdict"]
        if crawled := run.get("crawl"):
            self._crawled(crawled)
            flows = [
                each for each in flows if not each["name"].startswith("crash-") or each["name"] in crawled["savedFlows"]
            ]
        alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for flow in [each for each in flows if not each["passed"] and "changed" not in each]:
            alike[outcome(flow), *explanation(flow)].append(flow["name"])
        for (status, *lines), names in alike.items():
            self.note(", ".join(names), f"\n{self._word(status)}")
            for line in lines:
                self.note(line, "  ")
        if changes := changes_in(run):
            self.note(
                f"in {sum('changed' in each for each in flows)} of {len(flows)} flows", f"\n{self._word('changed')}"
            )
            self._diff(changes)
            self.note(accept_advice(run), "  next: ")
        self.stage(run)
        if "note" in run:
            self.note(run["note"])
        for flow in flows:
            for line in warning_lines(flow):
                self.note(f"Warning: {flow['name']}, {line}")
        for left_out in run.get("leftOut", []):
            self.note(f"Left out: {left_out['flow']} ({left_out['reason']})")
        if flaky := run.get("suite", {}).get("flaky"):
            self.note(f"Flaky on unchanged code: {', '.join(flaky)}")
        # A crawl's own line has its time.
        took = f" in {run['durationMs'] / 1000:.1f} s" if flows and not crawled else ""
        counted = flows and f"{sum(each['passed'] for each in flows)} of {len(flows)} flows passed{took}"
        if counted and crawled and (found := len(crawled["findings"])):
            counted = f"the crawl found {found} crash{'es' * (found > 1)}; {counted}"
        self.note(counted or verdict["reasons"][-1], f"{chr(10) * bool(flows)}{self._word(verdict['status'], 0)}  ")
        if folder and verdict["status"] != "pass":
            self.note(f"Evidence: {folder}")
            self.note("To look at it: reticle show")
        if crawled:
            self.note(crawl_summary(crawled))
