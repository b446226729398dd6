"""The words that every report uses for a flow."""

import re

from reticle.host.errors import Json
from reticle.host.footprints.words import diff_lines, grouped
from reticle.host.plurals import plural

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TOOL_CALL = re.compile(r'\breticle_(\w+) (\{"[^{}]*\})')


def printable(text: object) -> str:
    """A page's text must not steer a terminal, or break an XML file."""
    return _CONTROL.sub("\ufffd", str(text))


def outcome(flow: Json) -> str:
    return "ok" if flow["passed"] else "unknown" if flow["status"] == "ok" else str(flow["status"])


def changes_in(run: Json) -> list[Json]:
    return grouped((flow["name"], flow.get("changed", [])) for flow in run["flows"])


def accept_advice(run: Json) -> str:
    names = [flow["name"] for flow in run["flows"] if "changed" in flow]
    command = " ".join(["reticle accept", *names[: 6 * (len(names) <= 6)]])
    return f"The checks pass. If each difference is meant, run `{command}`; else fix the app."


def warning_lines(flow: Json) -> list[str]:
    def line(warning: Json) -> str:
        place = f"step {warning['step']}, " if "step" in warning else "start page, " * ("claim" in warning)
        return printable(f"{place}{warning['kind']}: {warning['counter']}")

    return list(map(line, flow.get("warnings", [])))


def explanation(flow: Json) -> list[str]:
    """Why a flow did not pass; the first line says most."""
    if "unverifiable" in flow:
        return [flow["unverifiable"]["reason"]]
    decision = flow.get("decision", {})
    if "changed" in flow:
        lines_of_diff = diff_lines(grouped([("", flow["changed"])]))
        return list(map(printable, [decision["whatChanged"], *lines_of_diff, f"next: {decision['nextAction']}"]))
    step: Json = next((each for each in flow["steps"] if not each["ok"]), {})
    lines = {
        "": decision.get("whatChanged"),
        "server: ": step.get("serverSource"),
        "thrown at: ": step.get("thrownAt") if step else decision.get("whereInSource"),
        "control: ": step.get("source"),
        "nearest: ": step.get("drift", {}).get("nearest"),
        "not reached: ": not flow.get("couldNotRun") and "; ".join(flow.get("notReached", [])),
        "next: ": for_a_person(decision.get("nextAction", "")),
    }
    return [printable(f"{label}{text}") for label, text in lines.items() if text]


def crawl_summary(crawl: Json) -> str:
    """Earlier releases did not count the forms that were found."""
    lines, found = crawl.get("viewLines"), crawl.get("formsFound")
    share = f" and {lines['ran'] / lines['total']:.0%} of the {lines['total']} statements in the views" if lines else ""
    forms = f"{crawl['forms']} of {found}" if found else crawl["forms"]
    pages = plural(crawl["pages"], "page")
    reached = f"The crawl reached {pages}{share}, and sent {forms} forms, in {crawl['seconds']} s."
    return " ".join(filter(None, [reached, crawl.get("next")]))


def crawl_sections(crawl: Json) -> dict[str, list[str]]:
    sections = {
        "Saved": [", ".join(crawl["savedFlows"]) or "nothing new"],
        "Not kept": [f"{each['flow']}: {each['reason']}" for each in crawl.get("notKept", [])],
        "Not reached": [f"{each['what']}: {each['why']}" for each in crawl.get("notReached", [])],
        "Never ran": crawl.get("neverRan", []),
        "Warnings": crawl.get("warnings", []),
    }
    return {title: lines for title, lines in sections.items() if lines}


def for_a_person(advice: str) -> str:
    """A call of a tool, as the command that makes it."""
    return _TOOL_CALL.sub(r"`reticle call \1 '\2'`", advice)


def stage_line(result: Json) -> str | None:
    return {
        "sealed": "Stage: sealed. The kernel kept the app away from your own data.",
        "unfenced": "Stage: unfenced. The kernel gave no fence, so only Reticle's agent guarded your own data.",
    }.get(result.get("stage", ""))
