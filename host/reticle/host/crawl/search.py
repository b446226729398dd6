"""The crawl's loop: the next task, what came of it, and what there is to do from there. Its stages share one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from reticle.host.crawl.controls import LOGS_OUT, SWITCHES_LANGUAGE
from reticle.host.crawl.crashes import Crash, crash_in
from reticle.host.crawl.forms import messages_in
from reticle.host.crawl.leads import Leads
from reticle.host.crawl.lessons import lessons, without_optional
from reticle.host.crawl.logins import (
    ROLE_OF_USER,
    asks_for_password,
    can_log_out,
    is_login_form,
    was_let_in,
    was_sent_to_log_in,
)
from reticle.host.crawl.places import Journey, Place, StartingPoint
from reticle.host.crawl.retracing import legs_of, task_for
from reticle.host.crawl.tasks import SIGNS_UP, Key, Rank, Task, controls_of, form_of, is_page_of
from reticle.host.crawl.tries import TaskRunner, Tried
from reticle.host.crawl.values import TYPED, Rules
from reticle.host.crawl.variants import ORDINARY, further_choices, one_by_one, variants_of
from reticle.host.crawl.walker import OutOfReach
from reticle.host.errors import ToolError
from reticle.host.flows.proposals import objections
from reticle.host.protocol.events import Alarm, InvalidField, Request
from reticle.host.rows.samples import newest_rows
from reticle.host.timeline.requests import describe, is_first_party, route_of

_MOST_LESSONS = 4
_MOST_OPENINGS = 2
"""Of tabs, menus and dialogs, on the way to one form."""
_CALLS_OUT = "it calls another machine"
_FATAL = ("stage_failed", "no_browser", "write_failed", "settings_invalid")


def is_fatal(error: Exception) -> bool:
    return isinstance(error, ToolError) and error.code in _FATAL


@dataclass
class Search:
    leads: Leads
    on_entry: Callable[[StartingPoint], None] = lambda _entry: None
    journeys: dict[Journey, Task] = field(default_factory=dict)
    """Those that could be flows, each with the task that found it."""
    crashes: dict[str, Crash] = field(default_factory=dict)
    crashed: list[Task] = field(default_factory=list)
    pages: set[str] = field(default_factory=set)
    sent_forms: set[Key] = field(default_factory=set)
    broken_links: dict[str, str] = field(default_factory=dict)
    entries: dict[str, StartingPoint] = field(default_factory=dict)
    """By role."""
    has_met_login: bool = False
    refused_users: dict[str, str] = field(default_factory=dict)
    """Why the stage did not make each."""
    found_new: list[bool] = field(default_factory=list)
    """For each try."""
    _requests: set[tuple[str, str]] = field(default_factory=set)

    @property
    def left(self) -> list[Task]:
        """What is still worth doing."""
        frontier = self.leads.frontier
        return [frontier.waiting[key] for key in frontier.worth_doing()]

    def enter(self, entry: StartingPoint, urls: list[str]) -> None:
        self.entries[entry.role] = entry
        self.leads.priorities.roles.add(entry.role)
        for url in dict.fromkeys(urls):
            self.leads.add_start(start := Place.before(entry, url))
        self.leads.add_routes(start)
        self.on_entry(entry)

    @staticmethod
    def _has_signed_in(task: Task, tried: Tried) -> bool:
        if task.role != "guest" or not (tried.has_password or task.place.has_account):
            return False
        uses_account = task.place.has_account and tried.has_password
        is_login = task.user or (uses_account and is_login_form(tried.before.url, tried.rules, tried.outcome))
        has_passed = is_login and was_let_in(tried.outcome, tried.after)
        return bool(has_passed or (can_log_out(tried.after) and not can_log_out(tried.before)))

    def _is_back(self, tried: Tried) -> bool:
        """The same form is there again."""
        shapes = self.leads.shapes
        form = tried.control and form_of(shapes, tried.before, tried.control)
        return any(form_of(shapes, tried.after, each) == form for each in controls_of(tried.after) if each.group)

    def _better_rules(self, task: Task, tried: Tried, has_crashed: bool) -> list[Rules]:
        fields, rules, outcome = list(tried.fields), list(tried.rules), tried.outcome
        if has_crashed and not task.tries and any(each.kind in TYPED for each in rules):
            return [replace(each, attempt=each.attempt + 1) for each in rules]  # Other values may get past it.
        if outcome.writes or (outcome.loaded_by_get and not self._is_back(tried) and not outcome.story.own(Alarm)):
            return rules
        learnt = lessons(fields, rules, messages_in(outcome, tried.before, tried.after))
        was_turned_down = outcome.story.own(InvalidField) or (outcome.sent and outcome.story.units())
        is_unexplained = learnt == rules and was_turned_down and not (outcome.loaded_by_get or tried.has_password)
        return without_optional(rules) if is_unexplained and self._is_back(tried) else learnt

    def _learn_from(self, task: Task, tried: Tried, has_crashed: bool) -> bool:
        """Returns whether the form will be sent again, with better values."""
        fields, rules, outcome, leads = list(tried.fields), list(tried.rules), tried.outcome, self.leads
        is_login = (
            tried.has_password
            and task.role == "guest"
            and len(leads.priorities.roles) > 1
            and not task.place.has_account
        )
        if is_login and not SIGNS_UP.search(f"{task.words} {task.url}"):
            return False  # It has other users for that.
        if task.variant or task.user:
            for each in () if outcome.writes or task.user else one_by_one(task):
                leads.add(each)
            return False
        learnt = self._better_rules(task, tried, has_crashed)
        if learnt != rules and task.tries < _MOST_LESSONS:
            leads.add(replace(task, key=(*task.key, "again"), rules=tuple(learnt), tries=task.tries + 1))
            return True
        if has_crashed and any(each.kind in TYPED for each in rules) and not outcome.writes:
            return False
        if learnt != rules or (task.tries and not outcome.sent and not tried.had_effect):
            leads.frontier.skip(task, "the form refused every value that was tried", is_final=True)
        if leads.permissions.is_disposable and (outcome.sent or (fields and tried.had_effect)):
            for each in variants_of(task, fields, rules, was_sent=bool(outcome.sent)):
                leads.add(each)
        return False

    def _note_form(self, task: Task, tried: Tried, has_crashed: bool) -> bool:
        """Returns whether it will be sent again."""
        control, outcome = tried.control, tried.outcome
        if not control or (control.opens is not None and not outcome.sent):
            return False
        if control.group and (outcome.sent or (tried.had_effect and not outcome.story.own(InvalidField))):
            self.sent_forms.add(form := form_of(self.leads.shapes, tried.before, control))
            if not task.user:
                self.leads.priorities.sent(task.role, form)
        return self._learn_from(task, tried, has_crashed)

    def _note_missing(self, task: Task, tried: Tried) -> bool:
        story = tried.outcome.story
        loads = [seen.event for seen in story.own(Request) if seen.event.initiator == "document"]
        is_missing = bool(loads and (loads[-1].status or 0) >= 400 and is_first_party(loads[-1], story))
        if is_missing and not task.is_guess and task.go and loads[-1].status == 404:
            self.broken_links[task.words] = f"{describe(loads[-1], story)}, linked from {route_of(task.place.url)}"
        return is_missing

    async def _note_crash(self, trier: TaskRunner, task: Task, tried: Tried) -> Crash | None:
        walker, story = trier.walker, tried.outcome.story
        if story.refused and any(each.kind != "stage-refused" for each in objections(story, [])):
            first = story.refused[0]
            raise OutOfReach(_CALLS_OUT if first.sort == "call" else f"the stage stopped {first.what}")
        is_guess = task.is_guess and task.rank in (Rank.UNLINKED, Rank.LOGIN)
        crash = await crash_in(
            tried.outcome, tried.journey, self.leads.shapes, walker.tab.context.sources,
            is_guess=is_guess, is_edge_input=bool(task.variant),
        )  # fmt: skip
        if crash:
            if walker.environment.calls.stopped:  # What follows from a call that we stopped is not the app's fault.
                raise OutOfReach(_CALLS_OUT)
            known = self.crashes.get(crash.key)
            if not known or (known.repeats is None and len(crash.journey.steps) < len(known.journey.steps)):
                self.crashes[crash.key] = crash
            self.crashed += [] if known else [task]
        return crash

    def _sign_in(self, task: Task, tried: Tried, place: Place) -> None:
        role = ROLE_OF_USER.get(task.user, "member")
        if role not in self.entries and tried.journey.is_sound and place.now:
            name = f"log-in-as-{task.user}" if task.user else "sign-up-and-log-in"
            intent = f"Log in as the stage's own {task.user}" if task.user else tried.journey.intent
            journey = replace(tried.journey, names=(name,), intent=intent)
            entry = StartingPoint(role, {place.stage: place.now}, journey=journey, user=task.user)
            self.enter(entry, [tried.after.url, self.leads.url])

    async def _go_on_from(self, trier: TaskRunner, task: Task, tried: Tried) -> None:
        walker, leads, outcome = trier.walker, self.leads, tried.outcome
        place = await trier.place_after(task, tried)
        if self._has_signed_in(task, tried):
            return self._sign_in(task, tried, place)
        if task.user:
            return None
        walker.stay_at(place, place.page)
        self.has_met_login |= asks_for_password(place.page)
        leads.add_place(place, outcome)
        leads.add_mail(place, outcome, walker.url)
        if place.now is not task.place.now and not task.variant:
            inserted = {each.table for each in outcome.writes if each.op == "insert"}
            rows = await newest_rows(walker.environment.databases, inserted) if inserted and leads.records.rows else {}
            leads.after_write(task, place, outcome, rows)
        return None

    async def _attempt(self, trier: TaskRunner, task: Task) -> bool:
        """Returns whether it ran new code, or sent a new kind of request where no code is seen."""
        leads, shapes = self.leads, self.leads.shapes
        tried = await trier.attempt(task)
        outcome, known = tried.outcome, len(self._requests)
        self._requests |= {(seen.event.method, shapes.page(seen.event.url)) for seen in outcome.story.own(Request)}
        is_new = leads.priorities.lines.add(outcome.lines) or (not outcome.lines and len(self._requests) > known)
        crash = await self._note_crash(trier, task, tried)
        is_retried = self._note_form(task, tried, bool(crash))
        if is_new and task.variant and task.variant in ORDINARY:
            for each in further_choices(task, list(tried.fields), list(tried.rules)):
                leads.add(each)
        if self._note_missing(task, tried) or not is_page_of(tried.after.url, leads.url):
            return is_new
        if not tried.had_effect:
            if tried.control and not tried.fields:
                trier.walker.stay_at(task.place, tried.after)
            return is_new
        if task.role != "guest" and task.page and was_sent_to_log_in(task.url, tried.after):
            trier.walker.forget_checkpoint()  # It may have lost its login, and the next tries would all be a guest's.
            return is_new
        self.pages.add(landing := shapes.page(tried.after.url))
        for page in {task.page, landing} if outcome.loaded_by_get or task.go else ():
            leads.priorities.opened(task.role, page)
        if (
            tried.journey.is_sound
            and not tried.steps[-1].has_trouble
            and "expect" in tried.journey.steps[-1].json
            and not task.user
        ):
            self.journeys[tried.journey] = task
        is_failed = crash and crash.finding.kind != "uncaught-error"
        is_odd = tried.journey.has_edge_input
        # In another language each control has another name, and runs the same code.
        is_dead_end = LOGS_OUT.search(task.words) or SWITCHES_LANGUAGE.search(task.url) or outcome.downloads
        if not (is_retried or is_failed or is_odd or is_dead_end):
            await self._go_on_from(trier, task, tried)
        return is_new

    async def _retrace(self, trier: TaskRunner, whole: Task) -> None:
        """For as long as the browser can follow the scout."""
        place, (*first, last) = whole.place, legs_of(whole.scouted)
        for leg in (*first, last):
            for _ in range(_MOST_OPENINGS + 1):
                if not (found := task_for(leg, place, self.leads)):
                    return
                task, is_the_leg = found
                if is_the_leg and leg is last and whole.variant and whole.variant != "a duplicate":
                    task = replace(task, key=(*task.key, *whole.key), variant=whole.variant)
                await self.do(trier, self.leads.frontier.take(replace(task, is_retraced=True)))
                if not trier.walker.at:
                    return
                place = trier.walker.at
                if is_the_leg:
                    break

    async def do(self, trier: TaskRunner, task: Task) -> None:
        leads, walker = self.leads, trier.walker
        if task.scouted:
            return await self._retrace(trier, task)
        if task.user and (task.user in self.refused_users or ROLE_OF_USER[task.user] in self.entries):
            return None
        leads.priorities.began(task)
        seen, is_new = len(leads.news), False
        try:
            is_new = await self._attempt(trier, replace(task, place=await trier.on_own_stage(task.place)))
        except (ToolError, OutOfReach, ValueError) as error:  # A page may hold what no step can name.
            code = error.code if isinstance(error, ToolError) else ""
            if is_fatal(error) or (code == "navigation_failed" and not self.pages and not task.is_guess):
                raise
            walker.forget_checkpoint()
            if code == "variable_refused":
                self.refused_users[task.user] = str(error)
            elif not task.variant and not task.is_guess:
                why = _CALLS_OUT if walker.environment.calls.stopped else str(error).rstrip(".")
                leads.frontier.skip(task, why, is_final=True)
        self.found_new.append(is_new)
        leads.priorities.tried(task, found_new=is_new or len(leads.news) > seen)
        return None
