"""What the stage stopped. A failure that may follow from that is ours, and says nothing against the app."""

from dataclasses import replace

from reticle.host.engine.findings.base import Finding
from reticle.host.timeline.story import Story

_IGNORE = " If the app does not need it, add a part of its address to the `ignore` setting."


def with_refusals(findings: list[Finding], story: Story) -> list[Finding]:
    refusals = [
        Finding(
            "doubt",
            "stage-refused",
            "the app could do its work",
            f"the stage stopped {story.redactor.text(each.what)}",
            story.redactor.text(each.advice) + (_IGNORE if each.url else ""),
        )
        for each in story.refused
    ]
    if not refusals:
        return findings
    return [*refusals, *(replace(each, tier="doubt") if each.tier == "veto" else each for each in findings)]
