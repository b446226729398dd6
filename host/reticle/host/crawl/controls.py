"""What a page offers to click, and how much of it a tab has used."""

import re

from reticle.host.errors import Json
from reticle.host.protocol.commands import ListControls
from reticle.host.session.tab import Tab

LOGS_OUT = re.compile(r"\b(log|sign)[\s_-]?(out|off)\b", re.IGNORECASE)
SWITCHES_LANGUAGE = re.compile(
    r"/(set|change|switch)?[_-]?(lang(uage)?|locale)(/[\w@-]*)?/?(\?|$)|[?&](lang(uage)?|locale|hl)="
)


def label(control: Json) -> str:
    return f'{control["role"]} "{control["name"] or control.get("text", "")}"'


async def controls_of(tab: Tab, scope: str | None = None) -> list[Json]:
    found = await tab.ask(ListControls(scope, tab.context.settings.danger_words))
    return list(await tab.context.sources.in_descriptors(found))


async def coverage(tab: Tab) -> Json:
    controls = await controls_of(tab)
    untouched = [{"ref": each["ref"], "label": label(each)} for each in controls if each["ref"] not in tab.exercised]
    return {"total": len(controls), "exercised": len(controls) - len(untouched), "untouched": untouched}
