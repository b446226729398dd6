"""Performs one action: waits until a person could, then sends its input exactly once."""

import asyncio
from contextlib import suppress

from reticle.host.clock import now_ms
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.predicates import SETTLED
from reticle.host.errors import ToolError
from reticle.host.protocol.commands import Obstacle, Prepare, Prepared, Proceed
from reticle.host.protocol.session import Acted, ActionBegan, ActionPlanned, ActionSent
from reticle.host.session.action_args import for_probe
from reticle.host.session.direct_request import DirectRequest
from reticle.host.session.link import DocumentGone
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.read import add_cookies
from reticle.host.session.readings import mark_evidence
from reticle.host.session.tab import Tab, fresh_action_id
from reticle.host.timeline.timeline import Document

_RETRY_MS = 50


def _obstacle_words(obstacle: Obstacle | None) -> str | None:
    if obstacle and (cover := obstacle.by):
        return f'covered by <{cover.tag}> "{cover.name}" ({cover.ref})'
    return obstacle.kind if obstacle else None


async def _send(tab: Tab, document: Document, performed: Performed) -> None:
    with suppress(DocumentGone):  # The action made the page leave, or the verdict will say that it was lost.
        while request := (progress := await tab.command(document, Proceed())).input:
            began = now_ms()
            if request.kind == "hold":
                await asyncio.sleep(request.ms / 1000)
            elif tab.driver:
                await tab.driver.send_input(request)
            performed.held_ms = round(now_ms() - began) if request.ms else performed.held_ms
        performed.effect = progress.effect or performed.effect


async def _carry_out(tab: Tab, document: Document, intent: Intent, plan: Prepare, prepared: Prepared) -> Performed:
    await add_cookies(tab, plan.reads, prepared.baseline)
    obstacle = _obstacle_words(prepared.obstacle)
    await mark_evidence(tab, prepared.url)
    acted = Acted(kind=intent.action, url=prepared.url, baseline=prepared.baseline, obstacle=obstacle)
    tab.tell(ActionBegan(id=plan.action_id, acted=acted))
    performed = Performed(intent, tab.window_of(plan.action_id), acted, prepared, plan.real)
    for secret in prepared.secrets:
        tab.context.redactor.learn(secret)
    if prepared.sensitive and intent.action in ("fill", "type"):
        tab.context.redactor.learn(plan.args.get("value") or plan.args.get("text", ""), typed=intent.action == "type")
    tab.last_window = performed.window
    if performed.dispatched:
        tab.exercised.add(prepared.element.ref)
        if tab.driver:
            performed.leaving = tab.driver.answer_leaving(stay=intent.args.get("dialog") == "dismiss")
        await _send(tab, document, performed)
    is_blind = intent.action == "hover" and not plan.real
    tab.tell(ActionSent(id=plan.action_id, blind_to="css-hover" if is_blind else None))
    if source := prepared.element.source:
        source.file = await tab.context.sources.shown(source.file)
    tab.last_source, tab.sent_to = performed.source, None
    return performed


async def _add_sender(tab: Tab, request: DirectRequest, is_confirmed: bool) -> None:
    if not tab.driver:
        advice = "Take a driven one with reticle_lease {action: acquire, url}."
        raise ToolError("action_not_applicable", "A request is sent only from a driven tab.", advice)
    if request.method != "GET" and not is_confirmed:
        problem = f"{request} may destroy data, and this tab is not on a sealed stage. Nothing was sent."
        raise ToolError("destructive_control", problem, "If that is meant, give confirmDangerous.")
    await tab.driver.add_sender(request)


async def perform(tab: Tab, intent: Intent, predicate: Clause = SETTLED) -> Performed:
    """`predicate` is read just before the input, as the baseline."""
    context, real = tab.context, bool(tab.driver) and intent.args.get("native", True)
    args = for_probe(intent.action, intent.args, context.sources.root)
    await tab.serve_newest_code(tab.url)
    await tab.ready()
    if tab.is_sealed:
        args = {**args, "confirmDangerous": True}
    if intent.request:
        await _add_sender(tab, intent.request, bool(args.get("confirmDangerous")))
    deadline = now_ms() + intent.timeout_ms
    find_deadline = deadline if intent.find_ms is None else now_ms() + intent.find_ms
    while True:
        document = await tab.ready()
        tab.tell(ActionPlanned())
        version, last_try, last_search = tab.version, now_ms() >= deadline, now_ms() >= find_deadline
        plan = Prepare(
            fresh_action_id(), intent.target, intent.action, args, real, predicate.reads(), intent.wants_anchor,
            last_try or last_search, context.settings.danger_words, intent.known_assets,
        )  # fmt: skip
        try:
            prepared = await tab.command(document, plan)
        except ToolError as error:
            if last_search or error.code not in ("target_not_found", "document_gone"):
                error.details = await context.sources.in_descriptors(error.details)
                raise
            prepared = None
        if prepared and (not prepared.obstacle or last_try):
            performed = await _carry_out(tab, document, intent, plan, prepared)
            if not performed.effect.missed:
                return performed
            if last_try:
                performed.acted = performed.acted.model_copy(update={"obstacle": "in motion"})
                return performed
        await tab.changed(version, _RETRY_MS)
