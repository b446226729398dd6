"""Does one task, and says where that led."""

import re
from dataclasses import dataclass, field, replace

from reticle._project import Project
from reticle.host.clock import now_ms
from reticle.host.crawl.forms import Filler, plain_values
from reticle.host.crawl.logins import asks_for_password
from reticle.host.crawl.names import names_for
from reticle.host.crawl.places import Journey, JourneyStep, Place, Reach
from reticle.host.crawl.shapes import Shapes, has_id, is_repeatable
from reticle.host.crawl.tasks import SIGNS_UP, Task, controls_of, fields_of, joined, only_discloses, signature
from reticle.host.crawl.values import Rules, first_rules
from reticle.host.crawl.variants import AS_IT_IS, ORDINARY
from reticle.host.crawl.walker import Effects, OutOfReach, Walker
from reticle.host.errors import Json
from reticle.host.flows.proposals import objections, propose, steady_part
from reticle.host.flows.steps import as_judged, navigation_step
from reticle.host.protocol.events import BACKGROUND, InvalidField, Request, StorageChange
from reticle.host.protocol.survey import Offer, Surveyed
from reticle.host.timeline.requests import route_of

_OF_A_PAGES_LOAD = ("uncaught-error", "console-error")
_NAMES_A_PORT = re.compile(r"localhost(:|%3A)\d", re.IGNORECASE)


@dataclass
class Tried:
    journey: Journey
    outcome: Effects
    before: Surveyed
    after: Surveyed
    steps: list[JourneyStep]
    control: Offer | None = None
    fields: tuple[Offer, ...] = ()
    rules: tuple[Rules, ...] = ()

    @property
    def had_effect(self) -> bool:
        """Filling a field changes no line of the page."""
        events = (seen.event for seen in self.outcome.story.events if seen.cause != "ambient")
        is_shown = self.before.lines != self.after.lines or len(self.before.offers) != len(self.after.offers)
        return is_shown or any(
            each.type not in BACKGROUND and not each.type.startswith(("dom.", "form.")) for each in events
        )

    @property
    def has_password(self) -> bool:
        return any(each.kind == "password" for each in self.rules)


def _checked(step: JourneyStep, checks: list[Json]) -> JourneyStep:
    if not checks:
        return step
    check = checks[0] if len(checks) == 1 else {"kind": "allOf", "predicates": checks}
    return replace(step, json=as_judged(step.json) | {"expect": check})


@dataclass
class TaskRunner:
    walker: Walker
    shapes: Shapes
    project: Project
    _rebuilt: dict[Place, Place] = field(default_factory=dict)

    async def on_own_stage(self, place: Place) -> Place:
        """The same place, reached here by its steps if it was another stage or an earlier crawl that found it."""
        walker, steps = self.walker, place.journey.steps
        if place.stage in ("", walker.environment.id):
            return place
        if place not in self._rebuilt:
            await walker.restore(await walker.start_of(place.journey.entry))
            await walker.replay(steps[: len(steps) - len(place.inner)])
            base, url = await walker.checkpoint(), walker.address
            await walker.replay(place.inner)
            now = await walker.checkpoint() if place.inner else base
            page = await walker.survey()
            url = joined(page.url, route_of(url))
            self._rebuilt[place] = replace(place, page=page, url=url, base=base, now=now)
            walker.stay_at(self._rebuilt[place], page)
        return self._rebuilt[place]

    def find(self, page: Surveyed, task: Task) -> Offer:
        offers = page.offers if task.only_clicks else controls_of(page)
        alike = [each for each in offers if signature(self.shapes, page, each) == task.control]
        if not alike:
            raise OutOfReach("it was not there the second time")
        return alike[min(task.nth, len(alike) - 1)]

    def _reach(self, task: Task, tried: Tried) -> Reach:
        lines = {(file, line) for file, own in tried.outcome.lines.items() for line in own}
        if lines or task.variant or task.tries or not tried.had_effect:
            return frozenset(lines)
        return frozenset({("page", self.shapes.page(tried.after.url)) if task.go else ("control", task.control)})

    def _checks(self, tried: Tried, typed: list[str]) -> list[Json]:
        story, before, after = tried.outcome.story, tried.before, tried.after
        checks = propose(story, before.url, " ".join(before.lines), " ".join(after.lines), typed)
        if tried.control:
            return [] if tried.control.opens is not None and not story.own(Request) else checks
        saved = [each for each in checks if each["kind"] == "download"]
        heading = steady_part(after.heading)
        shown = [{"kind": "text", "contains": heading}] if len(heading) > 2 else []
        loads = [seen.event for seen in story.own(Request) if seen.event.initiator == "document"]
        status = (
            [{"kind": "net", "urlContains": steady_part(loads[-1].path) or "/", "status": loads[-1].status}]
            if loads
            else []
        )
        return [each for each in checks if each["kind"] == "db"] + (saved or shown or status)

    async def _finish(self, task: Task, tried: Tried, began: float) -> Tried:
        typed = [value for each in tried.steps if isinstance(value := each.json["args"].get("value"), str)]
        checks = self._checks(tried, typed)
        doubts = objections(tried.outcome.story, checks)
        tried.steps[-1] = _checked(tried.steps[-1], checks)
        is_first = not tried.journey.steps and "url" in (task.go or {}) and not tried.control
        if doubts and is_first and all(each.kind in _OF_A_PAGES_LOAD for each in doubts):
            doubts, tried.steps[-1] = [], replace(tried.steps[-1], has_trouble=True)
        is_watched = any(each.handled.sql for each in tried.outcome.story.units())
        is_refused = is_watched and tried.outcome.sent and not (tried.outcome.writes or tried.outcome.may_have_written)
        variant = f"with {task.variant}" if task.variant else "refused" * bool(is_refused)
        what = f"Use {task.words} on {route_of(tried.before.url)}" if tried.control else f"Open {task.words}"
        # Opening an address asks for no consent, so a replay on other data would delete there unasked.
        deletes_unasked = not tried.control and any(each.op == "delete" for each in tried.outcome.writes)
        tried.journey = replace(
            tried.journey,
            steps=(*tried.journey.steps, *tried.steps),
            reach=tried.journey.reach | self._reach(task, tried),
            seconds=tried.journey.seconds + (now_ms() - began) / 1000,
            names=names_for(
                task, tried.before if tried.control else tried.after, tried.control, tried.outcome, variant
            ),
            intent=f"{what} {variant}".strip(),
            is_sound=tried.journey.is_sound and not doubts and not deletes_unasked,
            ends_in_a_write=bool(tried.outcome.sent and tried.outcome.writes) and task.variant != AS_IT_IS,
            has_edge_input=task.variant not in ORDINARY,
        )
        return tried

    async def _visit(self, task: Task) -> Tried:
        place, walker = task.place, self.walker
        assert task.go
        await walker.restore(place.now or await walker.start_of(place.journey.entry))
        began, since = now_ms(), walker.begin()
        await walker.go(task.go)
        outcome = await walker.outcome(since)
        # The steps that only led to this link are not needed, nor is what they reached.
        journey = replace(place.kept_journey, is_sound=False) if self._is_passing(task) else place.kept_journey
        step = JourneyStep(navigation_step(task.go))
        return await self._finish(task, Tried(journey, outcome, place.page, await walker.survey(), [step]), began)

    async def _use(self, task: Task, page: Surveyed) -> tuple[list[JourneyStep], Offer, list[Offer], list[Rules]]:
        control, filler = self.find(page, task), Filler(self.walker, self.project)
        fields = fields_of(page, control)
        rules = list(task.rules) if len(task.rules) == len(fields) else first_rules(fields)
        tag = "" if self.walker.environment.is_disposable else "{{unique}}"
        plain = plain_values(fields, rules, tag, task.place.journey.entry.user)
        steps = await filler.fill(fields, rules, plain, task.given_values)
        if control.is_field and not fields:
            steps.append(JourneyStep(await self.walker.act(control, "click", {})))
        elif sent := await filler.send(control, twice=task.variant == "a double click"):
            steps.append(sent)
        if not steps:
            raise OutOfReach("there was nothing to choose")
        return steps, control, fields, rules

    async def _operate(self, task: Task) -> Tried:
        place, walker = task.place, self.walker
        page, journey = await walker.reopen(place), place.journey
        began = now_ms()
        if task.variant == "a duplicate":
            since = walker.begin()
            first = (await self._use(task, page))[0]
            back = [JourneyStep(navigation_step({"url": route_of(place.url)})), *place.inner]
            once = await walker.outcome(since)
            await walker.replay(back)
            reach = journey.reach | {(file, line) for file, own in once.lines.items() for line in own}
            is_sound = journey.is_sound and not objections(once.story, []) and is_repeatable(place.url)
            page, journey = (
                await walker.survey(),
                replace(journey, steps=(*journey.steps, *first, *back), reach=reach, is_sound=is_sound),
            )
        since = walker.begin()
        steps, control, fields, rules = await self._use(task, page)
        outcome = await walker.outcome(since)
        after = await walker.survey()
        tried = Tried(journey, outcome, page, after, steps, control, tuple(fields), tuple(rules))
        tried.journey = replace(journey, is_sound=journey.is_sound and not outcome.story.own(InvalidField))
        return await self._finish(task, tried, began)

    def _is_passing(self, task: Task) -> bool:
        url, place = (task.go or {}).get("url", ""), task.place
        is_lasting = self.shapes.is_lasting(url, place.typed)
        return bool(place.made) and not (is_lasting and (self.walker.environment.is_disposable or not has_id(url)))

    async def attempt(self, task: Task) -> Tried:
        """A link is clicked only if its address will be another in the next run."""
        url = (task.go or {}).get("url", "")
        is_clicked = task.control and (self._is_passing(task) or _NAMES_A_PORT.search(url))
        return await (self._visit(task) if task.go and not is_clicked else self._operate(task))

    async def place_after(self, task: Task, tried: Tried) -> Place:
        old, outcome, journey = task.place, tried.outcome, tried.journey
        # A page stores how its tables are sorted and which tab is open, and nothing rests on that.
        has_stored = (
            outcome.story.own(StorageChange) and tried.control and not (task.page or only_discloses(tried.control))
        )
        may_have_logged_in = tried.has_password and outcome.sent and not asks_for_password(tried.after)
        has_changed = outcome.changed_data or has_stored or may_have_logged_in or "mail" in (task.go or {})
        now = await self.walker.checkpoint() if has_changed else old.now
        if outcome.loaded_by_get or not tried.control:
            url, base, inner = tried.after.url, now, tuple[JourneyStep, ...]()
        elif has_changed and not self.walker.environment.is_disposable:
            raise OutOfReach("going there again would write again")
        else:
            url, base, inner = old.url, old.base, (*old.inner, *tried.steps)
        has_inserted = any(each.op == "insert" for each in outcome.writes) or (
            bool(outcome.sent) and not outcome.story.units()
        )
        typed = {
            value for each in tried.steps if isinstance(value := each.json["args"].get("value"), str) and len(value) > 5
        }
        signs_up = tried.has_password and has_inserted and bool(SIGNS_UP.search(f"{task.words} {tried.before.url}"))
        stays_on_own = (task.is_own and has_id(tried.after.url)) or (old.is_own_record and bool(inner))
        lands_on_new = has_inserted and has_id(tried.after.url) and tried.after.url != tried.before.url
        return Place(
            journey, tried.after, url, base, inner, now,
            kept_journey=journey if has_changed else old.kept_journey,
            has_inserted=old.has_inserted or has_inserted,
            is_own_record=lands_on_new or stays_on_own,
            has_account=old.has_account or signs_up,
            typed=old.typed | typed,
        )  # fmt: skip
