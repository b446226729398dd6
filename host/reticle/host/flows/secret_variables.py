"""Keeps secrets out of a recording, by putting variables in their place."""

from collections.abc import Mapping
from typing import Any

from reticle.host.flows.variables import REFERENCE, map_strings, secret_name
from reticle.host.redaction import Redactor


class SecretVariables:
    def __init__(self, unique: str, redactor: Redactor, env: Mapping[str, str]) -> None:
        self._unique = unique
        self._env = env
        self.redactor = redactor
        self.values: dict[str, str] = {}
        """Each variable's value."""

    def secret(self, value: str, field: str) -> str:
        if not value or REFERENCE.search(value):
            return value
        base = name = secret_name(field)
        count = 1
        # A wrong password must not be replayed as the right one.
        while (self._env.get(name) or value) != value or self.values.setdefault(name, value) != value:
            count += 1
            name = f"{base}_{count}"
        return f"{{{{env.{name}}}}}"

    def _text(self, text: str, key: str) -> str:
        def is_masked() -> bool:
            return text != "*" and self.redactor.scrub({key: text}) != {key: text}

        text = text.replace(self._unique, "{{unique}}")
        for name, value in self.values.items():
            text = text.replace(value, f"{{{{env.{name}}}}}") if is_masked() else text
        return self.secret(text, key) if is_masked() else text

    def substitute(self, value: Any) -> Any:
        """Whatever a reply would mask becomes a variable, and this run's unique value its reference."""
        if isinstance(value, list):
            return list(map(self.substitute, value))
        if not isinstance(value, dict):
            return map_strings(value, self._text)
        name = value.get("path") or value.get("key")
        compares_secret = isinstance(name, str) and self.redactor.is_sensitive(name)
        return {
            key: self.substitute(item)
            if isinstance(item, dict | list)
            else map_strings(item, self._text, str(name) if key == "equals" and compares_secret else key)
            for key, item in value.items()
        }
