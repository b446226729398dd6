"""Takes a crawl's steps with plain requests. That is several times quicker than a browser, and proves nothing."""

from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import urlsplit

from reticle._origins import origin_of
from reticle.host.bounded import remember
from reticle.host.crawl.places import Checkpoint, JourneyStep, Place, StartingPoint
from reticle.host.crawl.scouting.loading import Loaded, Loader, cookies_in, story_of
from reticle.host.crawl.scouting.markup import HtmlPage, Upload
from reticle.host.crawl.tasks import joined
from reticle.host.crawl.walker import Effects, OutOfReach, Walker
from reticle.host.errors import Json
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.events import Alarm, Download, Event, InvalidField, Navigation
from reticle.host.protocol.survey import Offer, Surveyed
from reticle.host.session.tab import Tab
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import route_of
from reticle.host.timeline.sql import writes_of
from reticle.host.timeline.story import Story

SCOUTED = "scouted"
"""The `tool` of a scout's step that is no navigation. It has the `control` that was used, and the `page`."""
_MOST_PAGES = 400


def _is_scouts(entry: StartingPoint) -> bool:
    return not entry.journey or any("control" in each.json for each in entry.journey.steps)


class Scout(Walker):
    """It shares its stage with the browser's walker, and the two work by turns."""

    def __init__(self, browser: Walker) -> None:
        super().__init__(browser.player, browser.environment, browser.unique, home=browser.home)
        self._browser = browser
        self._loader = Loader({origin_of(self.url): None})
        self._open = HtmlPage(self.url)
        self._events: list[Event] = []
        """Of the try that is under way."""
        self._cookies_then: dict[str, str] | None = None
        """Those of the last checkpoint. None once anything has been written since, even to a session."""
        self._pages: dict[Place, tuple[str, bytes]] = {}
        """Those that would come again as they are, so that a form's next try needs no load."""

    @property
    def tab(self) -> Tab:
        """It stands idle, and hears the server's reports."""
        return self._browser.tab

    @property
    def address(self) -> str:
        return self._open.url

    async def _put_back(self, checkpoint: Checkpoint) -> None:
        self._browser.forget_checkpoint()
        self._loader.cookies = cookies_in(checkpoint.browser, self.url)
        self._cookies_then = dict(self._loader.cookies)

    async def _put_cookies_back(self, checkpoint: Checkpoint) -> None:
        await self._put_back(checkpoint)

    async def _browser_state(self) -> Json:
        host, cookies = urlsplit(self.url).hostname, dict(self._loader.cookies)
        self._cookies_then = cookies
        return {"cookies": [{"name": name, "value": value, "domain": host} for name, value in cookies.items()]}

    @property
    def has_own_data(self) -> bool:
        return True

    async def start_of(self, entry: StartingPoint) -> Checkpoint:
        if _is_scouts(entry) or self.environment.id in entry.checkpoints:
            return await super().start_of(entry)
        self.forget_checkpoint()
        return await self._browser.start_of(entry)

    async def _surveyed(self) -> Surveyed:
        return self._open.survey

    def begin(self) -> int:
        self._events = []
        return super().begin()

    async def _settled(self, _since: int) -> Story:
        story, self._events = await story_of(self.tab, self._events, self._open.url), []
        if any(writes_of(each.handled) for each in story.units()):
            self._cookies_then = None
        return story

    def stay_at(self, place: Place, page: Surveyed) -> None:
        super().stay_at(place, page)
        if self._cookies_then == self._loader.cookies:
            remember(self._pages, place, (self._open.url, self._open.html), _MOST_PAGES)

    async def reopen(self, place: Place) -> Surveyed:
        if self.at is place or place not in self._pages:
            return await super().reopen(place)
        await self.restore(place.now or await self.start_of(place.journey.entry))
        if self._cookies_then != self._loader.cookies:
            self.forget_checkpoint()
            return await self.reopen(place)
        self._open = HtmlPage(*self._pages[place])
        return await self.survey()

    def _arrive(self, loaded: Loaded) -> None:
        last = loaded.hops[-1]
        self._events += loaded.hops
        if loaded.is_attachment:
            self._events.append(Download(type="download", filename=PurePath(last.path).name, url=last.url))
        elif last.status != 204:
            self._open = HtmlPage(last.url, loaded.html)
            self._events.append(Navigation(type="document.ready", url=last.url, status=last.status))

    async def go(self, args: Json) -> Window:
        if "url" not in args:
            raise OutOfReach("only the browser follows a mail's link")
        self.at = None
        self._arrive(await self._loader.load(joined(self.url, self.filled(args)["url"]), self._open.url))
        return Window(0, [])

    async def _submit(self, ref: str) -> None:
        before, submission = self._open, self._open.submission(ref)
        self._events += [
            InvalidField(type="form.invalid", field=each, message="required") for each in submission.missing
        ]
        self._arrive(await self._loader.submit(submission, before.url))
        for name, text in self._open.refusals(before):
            self._events.append(Alarm(type="page.alarm", kind="field", text=text, field=name))

    def _upload(self, args: Json) -> Upload:
        if "path" in args:
            return Upload(PurePath(args["path"]).name, (self.tab.context.sources.root / args["path"]).read_bytes())
        return Upload(args["name"], args["content"].encode())

    async def _use(self, control: Offer, action: str, args: Json) -> None:
        if control.tag == "a":
            await self.go({"url": route_of(joined(self._open.url, control.attrs["href"]))})
        elif not self._open.has(control.ref) or action == "dblclick":
            raise OutOfReach("only the browser can do that")
        elif control.submits:
            await self._submit(control.ref)
        elif action == "upload":
            self._open.enter(control.ref, self._upload(args))
        else:
            self._open.enter(control.ref, self.filled(args).get("value", action == "check"))

    async def act(self, offer: Offer, action: ActionName, args: Json) -> Json:
        control = offer.model_dump(include={"ref", "tag", "role", "name", "attrs", "is_field", "submits", "action"})
        step = {"tool": SCOUTED, "action": action, "args": args, "control": control, "page": route_of(self._open.url)}
        with self._acting():
            await self._make_users(args)
            await self._use(offer, action, args)
        return step

    async def replay(self, steps: Sequence[JourneyStep]) -> Effects | None:
        outcome = None
        for step in steps:
            since = self.begin()
            if step.is_navigation:
                await self.go(step.json["args"])
            else:
                await self.act(Offer.model_validate(step.json["control"]), step.json["action"], step.json["args"])
            outcome = await self.outcome(since) if self._events else outcome
        return outcome
