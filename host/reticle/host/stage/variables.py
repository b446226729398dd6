"""The environment variables of a stage's commands."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle.host.agent_environment import BACK_ENDS
from reticle.host.stage.layout import Layout
from reticle.host.stage.network.certificates import Authority
from reticle.inject._agent.stage.programs import OURS

_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"
)  # fmt: skip
_XDG_FOLDERS = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_FINDS_ENVIRONMENT = {"Pipfile": "pipenv --venv", "poetry.lock": "poetry env info --path"}
_FIND_SECONDS = 30
_SENDMAIL = Path(__file__).with_name("sendmail.py")


def managed_environment(root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Pipenv and Poetry find their virtual environment by the project's path, which is another in the copy."""
    if env.get("VIRTUAL_ENV") or (root / ".venv").exists():
        return {}
    homes = [root / name for name in ("", *BACK_ENDS)]
    for home, command in (
        (at, each) for at in homes for file, each in _FINDS_ENVIRONMENT.items() if (at / file).exists()
    ):
        with suppress(OSError, subprocess.SubprocessError):
            asked = subprocess.run(
                command.split(), cwd=home, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_FIND_SECONDS
            )
            if (folder := os.fsdecode(asked.stdout).strip()) and Path(folder, "pyvenv.cfg").exists():
                return {"VIRTUAL_ENV": folder}
    return {}


def write_mail_programs(folder: Path, port: int) -> None:
    folder.mkdir(exist_ok=True)
    for name in ("sendmail", "mail", "mailx", "msmtp"):
        command = shlex.join([sys.executable, "-I", "-S", str(_SENDMAIL), name, str(port)])
        (folder / name).write_text(f'#!/bin/sh\n{OURS}\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)


def own_variables(layout: Layout, authority: Authority, env: Mapping[str, str], home: Path) -> dict[str, str]:
    """They keep what tools write inside the stage. `home` is the developer's."""
    within_home = re.compile(rf"^{re.escape(str(home))}(?=[/\\])")
    moved = {name: within_home.sub(lambda _: str(layout.home), env[name]) for name in _XDG_FOLDERS if env.get(name)}
    if not moved.get("XDG_CACHE_HOME", str(layout.home)).startswith(str(layout.home)):
        moved["XDG_CACHE_HOME"] = str(layout.caches)
    return {
        **moved,
        **dict.fromkeys(["HOME", *(["USERPROFILE"] if os.name == "nt" else [])], str(layout.home)),
        **dict.fromkeys(("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"), str(layout.temporary)),
        **dict.fromkeys(_BUNDLE_VARIABLES, str(authority.bundle)),
        "PWD": str(layout.project_copy),
        "PATH": os.pathsep.join([str(layout.programs), env.get("PATH", os.defpath)]),
        "UV_CACHE_DIR": str(layout.caches / "uv"),
        # It would install the copy into the developer's own environment.
        "UV_NO_SYNC": "1",
        "npm_config_update_notifier": "false",
        **dict.fromkeys(("NEXT_TELEMETRY_DISABLED", "CHECKPOINT_DISABLE", "TURBO_TELEMETRY_DISABLED"), "1"),
        # V8 does not count the branches of code that it takes from that cache.
        "NODE_DISABLE_COMPILE_CACHE": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "PYTHONUNBUFFERED": "1",
        # Or a set of strings would come in another order in each process.
        "PYTHONHASHSEED": "0",
    }
