"""`{{unique}}`, `{{env.NAME}}` and `{{admin.name}}` in the values of a flow or a live call."""

import re
import secrets
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from reticle.host.errors import ToolError
from reticle.host.flows.stage_users import PASSWORDS, with_users
from reticle.host.protocol.model import Strict, describe_mistake
from reticle.host.redaction import Redactor
from reticle.host.timeline.server_log import ServerLog

M = TypeVar("M", bound=Strict)
SECRET = "RETICLE_SECRET_"
PREFIXES = (SECRET, "RETICLE_VAR_")
REFERENCE = re.compile(r"\{\{(?:unique|env\.(\w+)|(owner|admin|user)\.(name|email|password))\}\}")


def fresh_unique() -> str:
    """Valid in a user name, an address and a slug alike."""
    return "u" + "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(9))


def secret_name(field: str) -> str:
    return SECRET + (re.sub(r"[^A-Z0-9]+", "_", field.upper()).strip("_") or "VALUE")


def map_strings(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """`change` gets each string, and the key that it stands under."""
    if isinstance(value, dict):
        return {name: map_strings(item, change, name) for name, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change, key) for item in value]
    return change(value, key) if isinstance(value, str) else value


def variables_in(value: Any) -> list[str]:
    return list(dict.fromkeys(name for name, _, _ in REFERENCE.findall(str(value)) if name))


def uses_unique(value: Any) -> bool:
    return "{{unique}}" in str(value)


@dataclass(frozen=True)
class Variables:
    env: Mapping[str, str]
    unique: str
    redactor: Redactor
    server: ServerLog = field(default_factory=ServerLog)
    """It says what kind of app the stage's users are for."""

    def require(self, value: Any) -> None:
        names = variables_in(value)
        if foreign := [name for name in names if not name.startswith(PREFIXES)]:
            raise ToolError(
                "variable_refused", f"{foreign[0]} cannot be read.", "Only RETICLE_SECRET_* and RETICLE_VAR_* can."
            )
        if missing := [name for name in names if not self.env.get(name)]:
            advice = (
                "Set that in the environment or in the project's .env. "
                "Or record the flow again: a secret that is typed is kept for this machine."
            )
            raise ToolError(
                "variable_missing", f"{', '.join(missing)} {'are' if missing[1:] else 'is'} not set.", advice
            )

    def _value(self, reference: re.Match[str]) -> str:
        if reference[2]:
            self.redactor.learn(PASSWORDS[reference[2]])
            return with_users(reference[0], self.server)
        if not reference[1]:
            return self.unique
        if reference[1].startswith(SECRET):
            self.redactor.learn(self.env[reference[1]])
        return self.env[reference[1]]

    def fill_model(self, model: M) -> M:
        raw = model.to_json()
        if not REFERENCE.search(str(raw)):
            return model
        self.require(raw)
        try:
            return model.model_validate(map_strings(raw, lambda text, _key: REFERENCE.sub(self._value, text)))
        except ValidationError as error:
            problem = f"With its variables filled in, {describe_mistake(error, type(model))}."
            raise ToolError("invalid_arguments", problem, "Check the variables' values.") from None
