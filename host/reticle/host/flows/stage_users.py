"""The users that a stage makes in its own data, for a step that names `{{admin.name}}` or the like."""

import re
import secrets
from typing import Any

from reticle.host.errors import ToolError
from reticle.host.protocol.server import NewUser
from reticle.host.session.tab import Tab

REFERENCE = re.compile(r"\{\{(admin|user)\.(name|email|password)\}\}")
USERS = {
    role: NewUser(
        name=f"reticle-{role}",
        email=f"reticle-{role}@example.test",
        password=f"Pw-{secrets.token_hex(12)}!",
        is_admin=role == "admin",
    )
    for role in ("admin", "user")
}
_INSTEAD = "Sign up in the flow, or log in as a user that the app has."


def with_users(text: str) -> str:
    return REFERENCE.sub(lambda found: getattr(USERS[found[1]], found[2]), text)


async def make_users(tab: Tab, steps: Any) -> None:
    """Those that these steps name. Nobody else is made, so no other flow sees them."""
    for role in dict.fromkeys(role for role, _ in REFERENCE.findall(str(steps))):
        if not tab.environment.is_disposable:
            raise ToolError("variable_refused", f"{{{{{role}.name}}}} is a user that only a stage has.", "Give no URL.")
        answer = await tab.agents.make_user(tab.environment.id, USERS[role])
        if not answer:
            raise ToolError("variable_refused", "A stage can make users only in a Django app.", _INSTEAD)
        if answer.error:
            raise ToolError("variable_refused", f"The stage could not make its {role}: {answer.error}.", _INSTEAD)
