"""Takes a flow's footprint while it is replayed."""

from dataclasses import dataclass, field, replace

from reticle.host.clock import now_ms
from reticle.host.engine.decision import build_case
from reticle.host.engine.predicates import SETTLED
from reticle.host.errors import ToolError
from reticle.host.footprints.effects import effects_of
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.masks import Masks, masked
from reticle.host.footprints.model import Footprint, Section
from reticle.host.footprints.pages import Pages
from reticle.host.protocol.commands import Contents, ReadContents
from reticle.host.session.tab import Tab
from reticle.host.timeline.causes import Action, Window
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.timeline.story import Story

SETTLE_MS = 400
"""A step with no check waits for timers up to this long, such as a debounce, before its page is read."""
_ANIMATION_MS = 1000
_SHOWS = ("dom.", "visible.", "document.ready", "route.", "anim.")


@dataclass
class Tracer:
    tab: Tab
    masks: Masks
    ignoring: Ignoring
    _sections: Footprint = field(default_factory=Footprint)
    _actions: dict[str, list[Action]] = field(default_factory=dict)
    _noted_at: int = 0
    _read_at: int = 0

    def __post_init__(self) -> None:
        self._pages = Pages(self.masks)
        self._noted_at = self.tab.cursor()

    def for_tab(self, tab: Tab) -> "Tracer":
        """For another actor of the same flow. Both write into one footprint."""
        return Tracer(tab, self.masks, self.ignoring, self._sections)

    async def _contents(self, story: Story) -> Contents:
        command, deadline = ReadContents(self.ignoring.selectors(story.tables)), now_ms() + _ANIMATION_MS
        try:
            while (contents := await self.tab.ask(command)).moving and now_ms() < deadline:
                await self.tab.changed(self.tab.version, 100)
        except ToolError as error:
            if error.code != "page_read_failed" or not command.without:
                raise
            raise ToolError("settings_invalid", f"`footprint.ignore`: {error}", "Correct that entry.") from error
        return contents

    async def look(self) -> None:
        """At a page that no step has opened, so that a step lists only what it has changed there."""
        self._noted_at = self._read_at = self.tab.cursor()
        story = self.tab.story(self.tab.window_since(self._noted_at))
        self._pages.changes(await self._contents(story), self.tab.url, has_timer=False)

    async def note(self, key: str, title: str, story: Story | None) -> None:
        """After a step. With no story, the page must be left to the assert that follows."""
        section = self._sections[key] = Section(key, masked(self.masks.text(title)).replace('\\"', '"'))
        self._actions[key] = self.tab.window_since(self._noted_at).actions
        self._noted_at = self.tab.cursor()
        has_changed = any(each.type.startswith(_SHOWS) for each in self.tab.timeline.log.since(self._read_at))
        is_click = any(each.acted and each.acted.kind not in ("fill", "type", "clear") for each in self._actions[key])
        if story and (has_changed or is_click):
            self._read_at = self._noted_at
            has_timer = any(
                each.kind.endswith("timer") and not each.from_poll and each.traced for each in story.page.pending
            )
            section.lines = self._pages.changes(await self._contents(story), self.tab.url, has_timer=has_timer)

    def footprint(self) -> Footprint:
        """What an action caused goes under its own step, however late it came."""
        for key, actions in self._actions.items():
            if actions:
                section = self._sections[key]
                story = replace(self.tab.story(Window(actions[0].since, actions)), acted=actions[-1].acted)
                findings = build_case(SETTLED, story, Deadlines(0, 0)).findings
                section.lines[:0] = effects_of(story, findings, self.masks, self.ignoring)
                section.source = next(filter(None, (each.handled.handler_at for each in story.units())), None)
        self._sections.has_dates = self.masks.keeps_dates
        return self._sections
