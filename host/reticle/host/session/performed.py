"""An action that was carried out, and how a reply tells of it."""

from dataclasses import dataclass, field

from reticle.host.engine.report import appeared
from reticle.host.errors import Json, compact
from reticle.host.protocol.commands import ActionName, Effect, Prepared
from reticle.host.protocol.events import Dialog, DomChange
from reticle.host.protocol.session import Acted
from reticle.host.session.direct_request import DirectRequest
from reticle.host.session.driver import Leaving
from reticle.host.sources import place
from reticle.host.timeline.causes import Window
from reticle.host.timeline.story import Story


@dataclass(frozen=True)
class Intent:
    target: Json
    action: ActionName
    args: Json
    timeout_ms: float
    find_ms: float | None = None
    """How long to wait for the target to exist, if not all of `timeout_ms`."""
    wants_anchor: bool = False
    known_assets: list[str] | None = None
    """Given if a picture of the page is wanted."""
    request: DirectRequest | None = None
    """Given if the click is only there to send this."""


@dataclass
class Performed:
    intent: Intent
    window: Window
    acted: Acted
    prepared: Prepared
    real: bool
    effect: Effect = field(default_factory=Effect)
    held_ms: int = 0
    leaving: Leaving | None = None

    @property
    def place(self) -> Json | None:
        source = self.prepared.element.source
        return source.to_json() if source else None

    @property
    def source(self) -> str | None:
        return place(self.place)

    @property
    def dispatched(self) -> bool:
        return self.acted.obstacle is None

    @property
    def settle_fields(self) -> Json:
        settled = self.dispatched and self.effect.framed
        reason = None if settled else "throttled" if self.effect.hidden else "timeout"
        return {"dispatched": self.dispatched, "settled": settled, "settleReason": reason}

    def full_effect(self, story: Story) -> Json:
        obstacle, effect = self.prepared.obstacle, self.effect
        cover, dialogs = obstacle and obstacle.by, [seen.event.data() for seen in story.own(Dialog)]
        if self.leaving and self.leaving.was_asked:
            dialogs.append(
                {"kind": "beforeunload", "message": "", "answer": "dismiss" if self.leaving.stay else "accept"}
            )
        return {
            "dispatched": self.dispatched,
            "targetMatched": True,
            "visible": self.prepared.element.visible,
            "enabled": self.prepared.enabled and not (obstacle and obstacle.kind in ("disabled", "read-only", "inert")),
            "valueChanged": effect.value_changed,
            "defaultPrevented": effect.default_prevented,
            "scrolledIntoView": effect.scrolled_into_view,
            "occluded": bool(cover),
            "occludedBy": cover.to_json() if cover else None,
            "focusMoved": effect.focus_moved,
            "domMutatedWithin": sum(seen.event.count for seen in story.own(DomChange)),
            **compact(appeared=appeared(story), dialog=dialogs and dialogs[-1]),
            **compact(heldMs=self.held_ms, alreadyAtValue=effect.already_at_value),
        }

    def row(self) -> Json:
        element, obstacle = self.prepared.element, self.acted.obstacle
        return {
            "ref": element.ref,
            "action": self.intent.action,
            **self.settle_fields,
            **compact(testid=element.testid, component=element.component, role=element.role, name=element.name),
            **compact(source=self.place),
            **compact(warning=f"Nothing was sent: the control stayed {obstacle}." if obstacle else self.effect.warning),
        }

    def result(self, story: Story) -> Json:
        usual = {"dispatched": True, "targetMatched": True, "visible": True, "enabled": True}
        effect = {
            name: value
            for name, value in self.full_effect(story).items()
            if name == "domMutatedWithin" or (not value if name in usual else value)
        }
        return {"ok": self.dispatched, **self.row(), "effect": effect}
