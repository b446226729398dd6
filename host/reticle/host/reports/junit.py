"""JUnit XML. Whatever is not a pass is a failure or an error there, never a skip."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reticle.host.errors import Json
from reticle.host.reports.words import explanation, outcome, printable, warning_lines


def as_junit(run: Json) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="reticle", time=str(run.get("durationMs", 0) / 1000))
    for flow in run["flows"]:
        case = SubElement(
            suite, "testcase", classname="reticle", name=printable(flow["name"]), time=str(flow["durationMs"] / 1000)
        )
        if not flow["passed"]:
            lines = explanation(flow)
            SubElement(
                case, "error" if flow.get("couldNotRun") else "failure", type=outcome(flow), message=lines[0]
            ).text = "\n".join(lines)
        if warnings := warning_lines(flow):
            SubElement(case, "system-out").text = "\n".join(f"Warning: {line}" for line in warnings)
    for each in run.get("leftOut", []):
        SubElement(
            SubElement(suite, "testcase", classname="reticle", name=each["flow"]), "skipped", message=each["reason"]
        )
    if run["verdict"]["status"] != "pass" and all(flow["passed"] for flow in run["flows"]):
        SubElement(
            SubElement(suite, "testcase", classname="reticle", name="run"),
            "error",
            message=printable(run["verdict"]["reasons"][0]),
        )
    for name, path in {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }.items():
        suite.set(name, str(len(suite.findall(path))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))
