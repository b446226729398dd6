"""The crawl's loop: the next task, what came of it, and what there is to do from there."""

from dataclasses import dataclass, field, replace

from reticle.host.crawl.controls import LOGS_OUT
from reticle.host.crawl.crashes import Crash, crash_in
from reticle.host.crawl.forms import messages_in
from reticle.host.crawl.frontier import Frontier
from reticle.host.crawl.lessons import lessons
from reticle.host.crawl.places import Journey, Place, StartingPoint
from reticle.host.crawl.tasks import Rank, Task, is_page_of
from reticle.host.crawl.tries import Tried, Trier
from reticle.host.crawl.values import TYPED
from reticle.host.crawl.walker import OutOfReach
from reticle.host.errors import ToolError
from reticle.host.flows.proposals import objections
from reticle.host.protocol.events import Request
from reticle.host.protocol.survey import Surveyed
from reticle.host.timeline.requests import describe, is_first_party, route_of

_MOST_LESSONS = 4
_CALLS_OUT = "it calls another machine"
_FATAL = ("stage_failed", "no_browser", "write_failed", "settings_invalid")
_NOWHERE = Surveyed(url="", heading="", lines=[], offers=[], hidden_links=[])


def _can_log_out(page: Surveyed) -> bool:
    words = [f"{each.name} {each.attrs.get('href', '')} {each.action}" for each in page.offers] + page.hidden_links
    return any(map(LOGS_OUT.search, words))


@dataclass
class Search:
    trier: Trier
    frontier: Frontier
    journeys: list[Journey] = field(default_factory=list)
    crashes: dict[str, Crash] = field(default_factory=dict)
    pages: set[str] = field(default_factory=set)
    forms: set[tuple[str, ...]] = field(default_factory=set)
    broken_links: dict[str, str] = field(default_factory=dict)
    member: StartingPoint | None = None
    tries: int = 0

    def enter(self, entry: StartingPoint, url: str) -> None:
        journey = Journey(entry)
        start = Place(
            journey, _NOWHERE.model_copy(update={"url": url}), url, entry.checkpoint, (), entry.checkpoint, journey
        )
        key = ("link", self.frontier.shapes.link(url))
        self.frontier.add(Task(Rank.NEW_PAGE, key, start, {"url": route_of(url)}, words=route_of(url)))
        self.member = entry if entry.role == "member" else self.member
        self.frontier.add_routes(start)

    def _has_signed_in(self, task: Task, tried: Tried) -> bool:
        if task.place.journey.entry.role == "member" or not (tried.has_password or task.place.has_account):
            return False
        is_asked_again = any(each.attrs.get("type") == "password" for each in tried.after.offers)
        has_passed = (
            task.place.has_account
            and tried.has_password
            and not is_asked_again
            and not any(each.op == "insert" for each in tried.outcome.writes)
        )
        return (has_passed or _can_log_out(tried.after)) and not _can_log_out(tried.before)

    def _learn_from(self, task: Task, tried: Tried, has_crashed: bool) -> bool:
        """Returns whether the form will be sent again, with better values."""
        fields, rules, outcome = list(tried.fields), list(tried.rules), tried.outcome
        if task.edge_input:
            if not outcome.writes:
                self.frontier.split(task)
            return False
        learnt = rules if outcome.writes else lessons(fields, rules, messages_in(outcome, tried.before, tried.after))
        if has_crashed and not task.tries and any(each.kind in TYPED for each in rules):
            learnt = [replace(each, attempt=each.attempt + 1) for each in rules]  # Other values may get past it.
        if learnt != rules and task.tries < _MOST_LESSONS:
            self.frontier.add(replace(task, key=(*task.key, "again"), rules=tuple(learnt), tries=task.tries + 1))
            return True
        if has_crashed and any(each.kind in TYPED for each in rules) and not outcome.writes:
            return False
        if learnt != rules or (task.tries and not outcome.sent and not tried.had_effect):
            self.frontier.skip(task, "the form refused every value that was tried", is_final=True)
        if self.frontier.permissions.is_disposable and (outcome.sent or (fields and tried.had_effect)):
            self.frontier.add_variants(task, fields, rules, outcome)
        return False

    def _note_missing(self, task: Task, tried: Tried) -> bool:
        story = tried.outcome.story
        loads = [seen.event for seen in story.own(Request) if seen.event.initiator == "document"]
        is_missing = bool(loads and (loads[-1].status or 0) >= 400 and is_first_party(loads[-1], story))
        if is_missing and not task.is_guess and task.go and loads[-1].status == 404:
            self.broken_links[task.words] = f"{describe(loads[-1], story)}, linked from {route_of(task.place.url)}"
        return is_missing

    async def attempt(self, task: Task) -> None:
        walker, shapes = self.trier.walker, self.frontier.shapes
        tried = await self.trier.attempt(task)
        sources, is_edge_input = walker.tab.context.sources, bool(task.edge_input)
        story = tried.outcome.story
        if story.refused and any(each.kind != "stage-refused" for each in objections(story, [])):
            first = story.refused[0]
            raise OutOfReach(_CALLS_OUT if first.sort == "call" else f"the stage stopped {first.what}")
        if crash := await crash_in(
            tried.outcome,
            tried.journey,
            shapes,
            sources,
            is_guess=task.is_guess and task.rank == Rank.UNLINKED,
            is_edge_input=is_edge_input,
        ):
            if walker.environment.calls.stopped:  # What follows from a call that we stopped is not the app's fault.
                raise OutOfReach(_CALLS_OUT)
            known = self.crashes.get(crash.key)
            if not known or len(crash.journey.steps) < len(known.journey.steps):
                self.crashes[crash.key] = crash
        is_retried = bool(tried.control) and self._learn_from(task, tried, bool(crash))
        if self._note_missing(task, tried) or not is_page_of(tried.after.url, walker.url) or not tried.had_effect:
            return
        self.pages.add(shapes.page(tried.after.url))
        self.forms |= {task.control} if task.control and tried.fields else set()
        if tried.journey.is_sound and "expect" in tried.journey.steps[-1].json:
            self.journeys.append(tried.journey)
        is_failed = crash and crash.finding.kind != "uncaught-error"
        if is_retried or is_failed or task.edge_input not in ("", "another choice") or LOGS_OUT.search(task.words):
            return
        place = await self.trier.place_after(task, tried)
        if self._has_signed_in(task, tried):
            if not self.member and tried.journey.is_sound:
                entry = StartingPoint("member", place.now, journey=replace(tried.journey, name="sign-up-and-log-in"))
                for url in dict.fromkeys([tried.after.url, walker.url]):
                    self.enter(entry, url)
            return
        walker.at = place
        self.frontier.add_place(place, tried.outcome)
        self.frontier.add_mail(place, tried.outcome)
        if tried.outcome.changed_state and not task.edge_input:
            self.frontier.after_write(task, place, tried.outcome)

    async def step(self) -> Task | None:
        """None once there is nothing left to try."""
        walker = self.trier.walker
        if task := self.frontier.next(walker.at):
            self.tries += 1
            try:
                await self.attempt(task)
            except (ToolError, OutOfReach, ValueError) as error:  # A page may hold what no step can name.
                code = error.code if isinstance(error, ToolError) else ""
                if code in _FATAL or (code == "navigation_failed" and not self.pages and not task.only_clicks):
                    raise
                walker.forget_checkpoint()
                if not task.edge_input and not task.is_guess:
                    why = _CALLS_OUT if walker.environment.calls.stopped else str(error).rstrip(".")
                    self.frontier.skip(task, why, is_final=True)
        return task
