"""Whose each action in a tab was, so that no client is judged on another's."""

from contextvars import ContextVar
from dataclasses import replace

from reticle.host.bounded import remember
from reticle.host.protocol.events import Request
from reticle.host.timeline.causes import Window
from reticle.host.timeline.story import Story

AUTHOR = ContextVar("author", default="")
"""The client whose call is running."""
_MAX_CLIENTS = 100


class Authors:
    def __init__(self) -> None:
        self.sources: dict[str, str | None] = {}
        """Where the control that each client last used is written."""
        self._of_action: dict[str, str] = {}
        self._windows: dict[str, Window] = {}
        self._newest = Window(0, [])

    def sign(self, action_id: str) -> None:
        remember(self._of_action, action_id, AUTHOR.get())

    def is_foreign(self, action_id: str | None) -> bool:
        return self._of_action.get(action_id or "", AUTHOR.get()) != AUTHOR.get()

    @property
    def last_window(self) -> Window:
        """A client that has only watched gets the tab's newest, whose failures still count against a pass."""
        return self._windows.get(AUTHOR.get(), self._newest)

    def keep(self, window: Window) -> None:
        self._newest = window
        remember(self._windows, AUTHOR.get(), window, _MAX_CLIENTS)

    @property
    def another_acted_last(self) -> bool:
        return AUTHOR.get() in self._windows and self.last_window is not self._newest

    def narrow(self, window: Window) -> Window:
        """To the caller's own actions, if it holds any."""
        own = [action for action in window.actions if not self.is_foreign(action.id)]
        return Window(window.since, own or window.actions)

    def own_part(self, story: Story) -> Story:
        """Without what the actions of other clients caused."""
        return replace(
            story,
            events=[seen for seen in story.events if not self.is_foreign(seen.action)],
            served=[each for each in story.served if not self.is_foreign(each.request.action)],
            on_stage=None if any(self.is_foreign(seen.action) for seen in story.own(Request)) else story.on_stage,
            wider={since: self.own_part(each) for since, each in story.wider.items()},
        )
