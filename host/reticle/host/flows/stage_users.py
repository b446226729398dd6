"""The users that a stage makes in its own data, for a step that names `{{admin.name}}` or the like."""

import re
import secrets
from typing import Any

from reticle.host.errors import ToolError
from reticle.host.protocol.server import NewUser
from reticle.host.session.tab import Tab
from reticle.host.stage.accounts import NoAccount, take_over_account
from reticle.host.timeline.server_log import ServerLog

REFERENCE = re.compile(r"\{\{(owner|admin|user)\.(name|email|password)\}\}")
PASSWORDS = {role: f"Pw-{secrets.token_hex(12)}!" for role in ("owner", "admin", "user")}
_INSTEAD = "Sign up in the flow, or log in as a user that the app has."


def _is_django(server: ServerLog) -> bool:
    return any("django" in each.watched for each in server.processes.values())


def _user(role: str, server: ServerLog) -> NewUser:
    """The validator of FastAPI and WTForms refuses a `.test` address, and the footprints of Django apps hold one."""
    domain = "example.test" if _is_django(server) else "example.com"
    name = f"reticle-{role}"
    return NewUser(name=name, email=f"{name}@{domain}", password=PASSWORDS[role], is_admin=role != "user")


def with_users(text: str, server: ServerLog) -> str:
    return REFERENCE.sub(lambda found: getattr(_user(found[1], server), found[2]), text)


async def _why_no_account(tab: Tab, user: NewUser) -> str | None:
    try:
        await take_over_account(tab.environment.databases, user)
    except NoAccount as error:
        return str(error)
    return None


async def make_users(tab: Tab, steps: Any) -> None:
    """Those that these steps name. Nobody else is made, so no other flow sees them."""
    for role in dict.fromkeys(role for role, _ in REFERENCE.findall(str(steps))):
        if not tab.environment.is_disposable:
            raise ToolError("variable_refused", f"{{{{{role}.name}}}} is a user that only a stage has.", "Give no URL.")
        user = _user(role, tab.timeline.server)
        if role == "owner" and not _is_django(tab.timeline.server):
            problem = "{{owner.name}} is for a Django app. In any other, the admin has the developer's records."
            raise ToolError("variable_refused", problem, "Use {{admin.name}}.")
        answer = None if role == "owner" else await tab.agents.make_user(tab.environment.id, user)
        if why := answer.error if answer else await _why_no_account(tab, user):
            raise ToolError("variable_refused", f"The stage could not make its {role}: {why}.", _INSTEAD)
