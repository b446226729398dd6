"""Performs one action: waits until a person could, then sends its input exactly once."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from reticle.host.engine.evidence import Acted, Evidence
from reticle.host.engine.live_clauses import reads_for
from reticle.host.engine.predicates import SETTLED, Clause
from reticle.host.engine.report import appeared, remarks
from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.events import DomChange, Loss
from reticle.host.protocol.messages import Reading
from reticle.host.session.action_args import for_probe
from reticle.host.session.causes import Action, Window
from reticle.host.session.link import DocumentGone
from reticle.host.session.log import now_ms
from reticle.host.session.read import with_cookies
from reticle.host.session.tab import Document, Tab
from reticle.host.sources import place

_RETRY_MS = 50


@dataclass(frozen=True)
class Intent:
    target: Json
    action: str
    args: Json
    timeout_ms: float
    find_ms: float | None = None
    """How long to wait for the target to exist, if not all of `timeout_ms`."""
    wants_anchor: bool = False


@dataclass
class Performed:
    intent: Intent
    window: Window
    acted: Acted
    prepared: Json
    real: bool
    effect: Json = field(default_factory=dict)

    @property
    def element(self) -> Json:
        return dict(self.prepared["element"])

    @property
    def source(self) -> str | None:
        return place(self.element["source"])

    @property
    def dispatched(self) -> bool:
        return self.acted.obstacle is None

    @property
    def settle_fields(self) -> Json:
        # A page that unloads has drawn its last frame.
        settled = self.dispatched and self.effect.get("framed", True)
        reason = None if settled else "throttled" if self.effect.get("hidden") else "timeout"
        return {"dispatched": self.dispatched, "settled": settled, "settleReason": reason}

    def full_effect(self, evidence: Evidence) -> Json:
        obstacle = self.prepared.get("obstacle", {})
        dialogs = remarks(evidence, "dialog")
        return {
            "dispatched": self.dispatched,
            "targetMatched": True,
            "visible": self.element["visible"],
            "enabled": self.prepared["enabled"] and obstacle.get("kind") not in ("disabled", "read-only", "inert"),
            **{name: bool(self.effect.get(name)) for name in ("valueChanged", "defaultPrevented", "scrolledIntoView")},
            "occluded": "by" in obstacle,
            "occludedBy": obstacle.get("by"),
            "focusMoved": self.effect.get("focusMoved"),
            "domMutatedWithin": sum(seen.event.count for seen in evidence.own(DomChange)),
            **compact(appeared=appeared(evidence), dialog=dialogs and dialogs[-1]),
            **compact(heldMs=self.effect.get("heldMs"), alreadyAtValue=self.effect.get("alreadyAtValue")),
        }

    def row(self) -> Json:
        element = self.element
        warning = (
            f"Nothing was sent: the control stayed {self.acted.obstacle}."
            if self.acted.obstacle
            else self.effect.get("warning")
        )
        identity = compact(**{key: element.get(key) for key in ("testid", "component", "role", "name", "source")})
        return {
            "ref": element["ref"],
            "action": self.intent.action,
            **self.settle_fields,
            **identity,
            **compact(warning=warning),
        }

    def result(self, evidence: Evidence) -> Json:
        usual = {"dispatched": True, "targetMatched": True, "visible": True, "enabled": True}
        effect = {
            name: value
            for name, value in self.full_effect(evidence).items()
            if name == "domMutatedWithin" or (not value if name in usual else value)
        }
        return {"ok": self.dispatched, **self.row(), "effect": effect}


def _obstacle_words(obstacle: Json | None) -> str | None:
    if not obstacle or "by" not in obstacle:
        return obstacle["kind"] if obstacle else None
    cover = obstacle["by"]
    return f'covered by <{cover["tag"]}> "{cover["name"]}" ({cover["ref"]})'


async def _send(tab: Tab, document: Document) -> Json:
    extra: Json = {}
    with suppress(DocumentGone):  # The action made the page leave, or the verdict will say that it was lost.
        while "input" in (progress := await document.link.command(document.id, "proceed", {})):
            request, began = progress["input"], now_ms()
            if request["kind"] == "hold":
                await asyncio.sleep(request["ms"] / 1000)
            elif tab.driver:
                await tab.driver.send_input(request)
            extra |= {"heldMs": round(now_ms() - began)} if request.get("ms") else {}
        return {**progress["effect"], **extra}
    return extra


async def perform(tab: Tab, intent: Intent, predicate: Clause = SETTLED) -> Performed:
    """`predicate` is read just before the input, as the baseline."""
    context, reads = tab.context, reads_for(predicate)
    real = bool(tab.driver) and intent.args.get("native", True)
    args = for_probe(intent.action, intent.args, context.sources.root)
    await tab.ready()
    deadline = now_ms() + intent.timeout_ms
    find_deadline = deadline if intent.find_ms is None else now_ms() + intent.find_ms
    while True:
        document = await tab.ready()
        version, last_try, last_search = tab.version, now_ms() >= deadline, now_ms() >= find_deadline
        action = Action(tab.log.tick())
        request = {"target": intent.target, "action": intent.action, "args": args, "real": real, "actionId": action.id}
        request |= {"reads": list(reads.values()), "anchor": intent.wants_anchor, "lastTry": last_try or last_search}
        try:
            prepared = await document.link.command(
                document.id, "prepare", {"request": request, "danger_words": context.settings.danger_words}
            )
        except ToolError as error:
            if last_search or error.code not in ("target_not_found", "document_gone"):
                error.details = context.sources.in_descriptors(error.details)
                raise
            prepared = None
        if prepared and ("obstacle" not in prepared or last_try):
            prepared["element"]["source"] = context.sources.source(prepared["element"].get("source"))
            readings = [Reading.model_validate(each) for each in prepared.get("baseline", [])]
            baseline = await with_cookies(tab, reads, readings) if readings else {}
            acted = Acted(intent.action, prepared["url"], baseline, _obstacle_words(prepared.get("obstacle")))
            performed = Performed(intent, Window.of(tab.causes.add(action)), acted, prepared, real)
            if prepared["sensitive"] and intent.action in ("fill", "type"):
                context.redactor.learn(args.get("value") or args.get("text", ""))
            tab.last_window, tab.last_source = performed.window, performed.source
            if performed.dispatched:
                tab.exercised.add(performed.element["ref"])
                performed.effect = await _send(tab, document)
            if intent.action == "hover" and not real:
                tab.record(Loss(type="blind-spot", origin=action.id, kind="css-hover", count=1))
            action.at = now_ms()
            if not performed.effect.get("missed"):
                return performed
            # The page moved under the pointer, and the press was kept from the app.
            if last_try:
                performed.acted = Acted(intent.action, acted.url, baseline, "in motion")
                return performed
        await tab.changed(version, _RETRY_MS)
