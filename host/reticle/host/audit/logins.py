"""Logs in every user of an audit, one after another on the same data."""

from dataclasses import dataclass, field, replace

from reticle.host.audit.schema import Schema
from reticle.host.audit.subjects import capturing
from reticle.host.audit.users import User
from reticle.host.crawl.places import Checkpoint, Journey, JourneyStep
from reticle.host.crawl.search import is_fatal
from reticle.host.crawl.walker import OutOfReach, Walker
from reticle.host.errors import ToolError
from reticle.host.flows.variables import fresh_unique, map_strings
from reticle.host.timeline.requests import route_of

SECOND = "the stage's own user"


def _as_second_user(login: Journey, passwords: set[str]) -> Journey | None:
    """The same steps for somebody else: another sign-up, or the stage's ordinary user in place of who was typed."""
    spelt = str([each.json["args"] for each in login.steps])
    if "{{unique}}" in spelt:
        other, name = fresh_unique(), f"{login.names[0]} (a second time)"
        steps = [map_strings(each.json, lambda text, _key: text.replace("{{unique}}", other)) for each in login.steps]
    elif old := next((each for each in ("{{owner.", "{{admin.", "{{user.") if each in spelt), None):
        new = "{{admin." if old == "{{user." else "{{user."
        steps, name = (
            [map_strings(each.json, lambda text, _key: text.replace(old, new)) for each in login.steps],
            SECOND,
        )
    else:
        steps, name = [each.json for each in login.steps], SECOND
        typing = [at for at, each in enumerate(steps) if isinstance(each["args"].get("value"), str)]
        if len(typing) != 2 or steps[typing[1]]["args"]["value"] not in passwords:
            return None
        by = "email" if "@" in steps[typing[0]]["args"]["value"] else "name"
        for at, value in zip(typing, (by, "password"), strict=True):
            steps[at] = steps[at] | {"args": {"value": f"{{{{user.{value}}}}}"}}
    return replace(login, steps=tuple(map(JourneyStep, steps)), names=(name,))


@dataclass
class Logins:
    walker: Walker
    users: dict[str, User] = field(default_factory=dict)
    data: Checkpoint = field(default_factory=Checkpoint)
    """With all of them logged in."""
    trouble: list[str] = field(default_factory=list)

    async def _log_in(self, login: Journey) -> None:
        walker, name = self.walker, login.names[0]
        await walker.restore(Checkpoint(self.data.snapshot))
        try:
            with capturing(walker) as sent:
                await walker.replay(login.steps)
            if any(each.attrs.get("type") == "password" for each in (await walker.survey()).offers) and name == SECOND:
                raise OutOfReach("the app did not let it in")
        except (ToolError, OutOfReach) as error:
            if is_fatal(error):
                raise
            walker.forget_checkpoint()
            self.trouble.append(f"{name} could not log in: {str(error).rstrip('.')}")
            return
        after, values = await walker.checkpoint(), [each.json["args"].get("value") for each in login.steps]
        reads = [each for each in sent if each.request.method == "GET"]
        user = User(name, after.browser, reads, route_of(walker.tab.url), is_admin="{{admin.password}}" in values)
        typed = [walker.filled({"value": each})["value"] for each in values if isinstance(each, str)]
        await user.identify(await Schema.read(walker.environment.databases), typed)
        if user.key is None or all(user.key != each.key for each in self.users.values()) or name != SECOND:
            self.users[name], self.data = user, after
        else:
            self.trouble.append("the stage's own user is the same account as the first")

    async def log_in(self, logins: list[Journey], passwords: set[str], *, needs_two: bool) -> None:
        for login in logins:
            await self._log_in(login)
        ordinary = [each for each in self.users.values() if not each.is_admin]
        if needs_two and logins and not (ordinary and len(self.users) > 1):
            if second := _as_second_user(logins[0], passwords):
                await self._log_in(second)
            else:
                self.trouble.append(f"no second user could be made from {logins[0].names[0]}; record another's login")
