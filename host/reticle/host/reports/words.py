"""The words that every report uses for a flow."""

import re

from reticle.host.errors import Json

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """A page's text must not steer a terminal, or break an XML file."""
    return _CONTROL.sub("\ufffd", str(text))


def outcome(flow: Json) -> str:
    return "ok" if flow["passed"] else "unknown" if flow["status"] == "ok" else str(flow["status"])


def explanation(flow: Json) -> list[str]:
    """Why a flow did not pass; the first line says most."""
    if "unverifiable" in flow:
        return [flow["unverifiable"]["reason"]]
    decision = flow.get("decision", {})
    step: Json = next((each for each in flow["steps"] if not each["ok"]), {})
    lines = {
        "": decision.get("whatChanged"),
        "control: ": step.get("source"),
        "server: ": step.get("serverSource"),
        "nearest: ": step.get("drift", {}).get("nearest"),
        "not reached: ": not flow.get("couldNotRun") and "; ".join(flow.get("notReached", [])),
        "next: ": decision.get("nextAction"),
    }
    return [printable(f"{label}{text}") for label, text in lines.items() if text]
