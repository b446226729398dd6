"""Asks a Django project for its settings, without starting its apps."""

import json
import os
import shlex
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle.host.agent_environment import with_project_python
from reticle.host.errors import Json

# It ends where Django would load the apps, since their `ready()` may write to the developer's own data.
_QUESTION = """
import json, os, runpy, sys
import django

def refuse_writes(event, args):  # Settings may write as they load.
    opens_to_write = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and args[0] != os.devnull
    if (opens_to_write and not isinstance(args[0], int)) or event in ("os.remove", "os.rename", "sqlite3.connect"):
        raise PermissionError("Reticle only reads the settings")

def tell(*_args, **_keywords):
    from django.conf import settings
    get = lambda name, default=None: getattr(settings, name, default)
    own = settings.DATABASES.get("default", {})
    told = {key: str(own.get(key) or "") for key in ("ENGINE", "NAME", "HOST", "PORT", "USER")}
    huey = get("HUEY", {})
    told["APPS"] = [str(each) for each in settings.INSTALLED_APPS]
    told["HUEY_AT_ONCE"] = bool(huey.get("immediate", settings.DEBUG) if isinstance(huey, dict) else huey.immediate)
    told["TASKS"] = get("TASKS", {}).get("default", {}).get("BACKEND", "")
    told["RQ_QUEUES"] = list(get("RQ_QUEUES", ()))
    told["CELERY_AT_ONCE"] = bool(get("CELERY_TASK_ALWAYS_EAGER") or get("CELERY_ALWAYS_EAGER"))
    told["BROKER"] = str(get("CELERY_BROKER_URL") or get("BROKER_URL") or "").partition(":")[0]
    print("\\n" + json.dumps(told), flush=True)
    os._exit(0)

sys.addaudithook(refuse_writes)
os.mkdir = lambda *_args, **_keywords: None
django.setup, sys.argv = tell, ["manage.py", "check"]
runpy.run_path(os.path.abspath("manage.py"), run_name="__main__")
"""
_ASK_SECONDS = 60


def ask_django(root: Path, home: Path, python: str, variables: Mapping[str, str]) -> Json:
    """Empty if they cannot be loaded."""
    with suppress(subprocess.SubprocessError, OSError, ValueError, IndexError, TypeError):
        done = subprocess.run(
            [*shlex.split(python), "-B", "-"],
            shell=os.name == "nt",
            cwd=home,
            env=with_project_python(root, {**os.environ, **variables}),
            input=_QUESTION.encode(),
            capture_output=True,
            timeout=_ASK_SECONDS,
        )
        return dict(json.loads(done.stdout.splitlines()[-1]))
    return {}
