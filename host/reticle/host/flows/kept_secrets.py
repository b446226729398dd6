"""The secrets that were typed while recording, kept for this machine so that no variable has to be set."""

import itertools
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from reticle._project import Project
from reticle.host.env_files import read_env_file
from reticle.host.files import write_atomically
from reticle.host.flows.variables import PREFIXES, SECRET


@dataclass(frozen=True)
class KeptSecrets:
    project: Project

    @property
    def path(self) -> Path:
        """Outside the project, where no commit, image, CI artifact or dev server picks it up."""
        base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
        return Path(base, "reticle", f"secrets-{sha256(os.fsencode(self.project.root)).hexdigest()[:16]}.json")

    def load(self) -> dict[str, str]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            kept = json.loads(self.path.read_bytes())["secrets"]
            return {name: value for name, value in kept.items() if name.startswith(SECRET) and isinstance(value, str)}
        return {}

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """What a call can read. A variable that is set wins over `.env`, and that over what is kept."""
        in_file = read_env_file(self.project.root / ".env")
        own = self.load() | {name: value for name, value in in_file.items() if name.startswith(PREFIXES) and value}
        return own | {name: value for name, value in env.items() if value or name not in own}

    def free_names(self, secrets: Mapping[str, str]) -> dict[str, str]:
        """New names for those that another recording has taken meanwhile. Its flow must keep its own value."""
        taken, renamed = self.load(), {}
        for name, value in secrets.items():
            if taken.get(name, value) != value:
                others = (f"{name}_{count}" for count in itertools.count(2))
                renamed[name] = next(each for each in others if each not in secrets and taken.get(each, value) == value)
                taken[renamed[name]] = value
        return renamed

    def keep(self, secrets: Mapping[str, str]) -> None:
        """Raises ToolError."""
        if (kept := self.load()) != kept | dict(secrets):
            whole = {"project": str(self.project.root), "secrets": kept | dict(secrets)}
            write_atomically(self.path, json.dumps(whole, indent=2) + "\n", private=True)
