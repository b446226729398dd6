"""One action, as a tool's arguments name it."""

from typing import Self

from pydantic import Field

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.locators import Locator
from reticle.host.protocol.model import Strict
from reticle.host.session.action_args import check_args
from reticle.host.session.performed import Intent
from reticle.host.tools.call import Call


class Move(Strict):
    ref: str | None = None
    target: Locator | None = Field(None, description="{role,name}, {label}, {text}, {testid} or {placeholder}; scope?")
    action: ActionName | None = None
    args: Json = Field({}, description="fill, select: {value}; type, press: {text}; confirmDangerous; dialog")

    def check(self) -> Self:
        if (self.ref is None) == (self.target is None):
            raise ValueError("name the element with either `ref` or `target`")
        if self.action is None:
            raise ValueError("`action` is required")
        self.args = check_args(self.action, self.args)
        return self

    def intent(self, call: Call, timeout_ms: float) -> Intent:
        assert self.action
        target = self.target.to_json() if self.target else {"ref": self.ref}
        args, bounds = self.args, call.client.confinement
        if bounds and "path" in args:
            raise ToolError(
                "upload_refused", "The project's files cannot be uploaded while exploring.", "Use args.content."
            )
        if bounds and not bounds.may_confirm:
            args = {**args, "confirmDangerous": False}
        return Intent(target, self.action, args, timeout_ms, wants_anchor=bool(call.client.recording))
