"""Works out a project's `[app]` table, for `reticle init`."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from reticle._config import read_settings, settings_file
from reticle._project import Project
from reticle.host.agent_environment import with_project_python
from reticle.host.cli.frameworks import project_texts
from reticle.host.errors import Json
from reticle.host.files import write_atomically
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import as_url

_ASK_DJANGO = """
import json
from django.conf import settings
own = settings.DATABASES.get("default", {})
told = {key: str(own.get(key) or "") for key in ("ENGINE", "NAME", "HOST", "PORT", "USER")}
apps = set(settings.INSTALLED_APPS)
# These two workers refuse to start where jobs run at once, which is usual in development.
if "huey.contrib.djhuey" in apps and __import__("huey.contrib.djhuey").contrib.djhuey.HUEY.immediate:
    apps.remove("huey.contrib.djhuey")
if "Database" not in getattr(settings, "TASKS", {}).get("default", {}).get("BACKEND", ""):
    apps.discard("django_tasks_db")
print(json.dumps(told | {"APPS": list(apps)}))
"""
_ASK_SECONDS = 60
_MADE = r"^(\w+)(?::[^=\n]+)? *= *(?:\w+\.)?(?:{})\("
_FACTORY = re.compile(r"^def (create_app|make_app)\(", re.MULTILINE)
_URL = re.compile(r"""["'](sqlite(?:\+\w+)?:///[^"'{}\s]+\.\w+)["']""")
_DJANGO_WORKERS = {
    "huey.contrib.djhuey": "run_huey",
    "django_rq": "rqworker",
    "django_tasks_db": "db_worker --no-reload",
}


def _within(root: Path, folder: Path, command: str) -> str:
    return command if folder == root else f"cd {shlex.quote(folder.relative_to(root).as_posix())} && {command}"


def _module_of(file: Path) -> tuple[Path, str]:
    """The folder to run in, and the name to import."""
    parts, folder = [] if file.stem == "__init__" else [file.stem], file.parent
    while (folder / "__init__.py").exists():
        parts, folder = [folder.name, *parts], folder.parent
    return folder, ".".join(parts)


def _ask_django(root: Path, manage: Path) -> Json:
    command, env = f"python manage.py shell -c {shlex.quote(_ASK_DJANGO)}", with_project_python(root, os.environ)
    with suppress(subprocess.SubprocessError, ValueError, IndexError):
        done = subprocess.run(
            command,
            shell=True,
            cwd=manage.parent,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ASK_SECONDS,
        )
        return dict(json.loads(done.stdout.splitlines()[-1]))
    return {}


def _django(root: Path, manage: Path) -> Json:
    own = _ask_django(root, manage)
    table: Json = {"start": _within(root, manage.parent, "python manage.py runserver 127.0.0.1:{port} --noreload")}
    commands = (command for app, command in _DJANGO_WORKERS.items() if app in own.get("APPS", ()))
    table["workers"] = [_within(root, manage.parent, f"python manage.py {each}") for each in commands]
    if "sqlite" in own.get("ENGINE", ""):
        file = (manage.parent / own["NAME"]).resolve()
        table["database"] = f"sqlite:///{file.relative_to(root).as_posix() if file.is_relative_to(root) else file}"
        table["seed"] = (
            None if file.exists() and file.stat().st_size else _within(root, manage.parent, "python manage.py migrate")
        )
    elif "postg" in own.get("ENGINE", "") and own["NAME"]:
        table["database"] = as_url(
            Database(
                dialect="postgres", name=own["NAME"], host=own["HOST"], port=int(own["PORT"] or 5432), user=own["USER"]
            )
        )
    return table


def _made_in(texts: dict[Path, str], classes: str) -> tuple[Path, str, str] | None:
    """The folder, module and name of such an object, or of its factory."""
    for path, text in texts.items():
        factory = _FACTORY.search(text) if re.search(rf"\b({classes})\(", text) else None
        if found := re.search(_MADE.format(classes), text, re.MULTILINE) or factory:
            return (*_module_of(path), found[1] + "()" * (found is factory))
    if any(re.search(rf"\b({classes})\(", text) for text in texts.values()):  # The factory has a helper make it.
        for path, text in texts.items():
            if factory := _FACTORY.search(text):
                return (*_module_of(path), f"{factory[1]}()")
    return None


def _other(root: Path, texts: dict[Path, str]) -> Json:
    if made := _made_in(texts, "FastAPI|Starlette"):
        target = f"{made[1]}:{made[2].removesuffix('()')}" + " --factory" * made[2].endswith("()")
        files = (made[0] / each.partition(":///")[2] for text in texts.values() for each in _URL.findall(text))
        known = next((each.resolve() for each in files if each.is_file() and each.resolve().is_relative_to(root)), None)
        start = _within(root, made[0], f"python -m uvicorn {target} --port {{port}}")
        return {"start": start, "database": known and f"sqlite:///{known.relative_to(root).as_posix()}"}
    if made := _made_in(texts, "Flask"):
        target = made[1] if made[2] == "app" or made[2].endswith("()") else f"{made[1]}:{made[2]}"
        files = (
            each
            for name in ("*.db", "*.sqlite*")
            for folder in (made[0] / "instance", made[0])
            for each in sorted(folder.glob(name))
        )
        known = next((each for each in files if "-" not in each.suffix), None)
        start = _within(root, made[0], f"python -m flask --app {target} run --port {{port}}")
        return {"start": start, "database": known and f"sqlite:///{known.relative_to(root).as_posix()}"}
    return {}


def app_table(root: Path) -> Json:
    """Empty if no app was found."""
    texts = {path: text for path, text in project_texts(root).items() if path.suffix == ".py"}
    manage = next((path for path, text in texts.items() if path.name == "manage.py" and "django" in text), None)
    table = _django(root, manage) if manage else _other(root, texts)
    if table and (celery := _made_in(texts, "Celery")) and not celery[2].endswith("()"):
        worker = f"python -m celery -A {celery[1].removesuffix('.celery')} worker --concurrency 1"
        table["workers"] = [*table.get("workers", ()), _within(root, celery[0], worker)]
    return {key: value for key, value in table.items() if value}


def write_app(project: Project, *, dry_run: bool) -> list[str]:
    """What it did, in words. The rest of the file stays as it is."""
    file = settings_file(project)
    try:
        settings, text = read_settings(project), file.read_bytes().decode() if file.exists() else ""
    except (ValueError, OSError, TypeError) as error:
        print(f"{file} cannot be read ({error}), so no `[app]` was added.", file=sys.stderr)
        return []
    if "app" in settings:
        return [f"{file.relative_to(project.root).as_posix()} has `[app]` already."]
    if not (table := app_table(project.root)):
        return []
    is_nested = "[tool.reticle" in text
    if file.name == "pyproject.toml" and not settings:
        file, text, is_nested = project.folder / "config.toml", "", False
    lines = [
        f"[{'tool.reticle.' * is_nested}app]",
        *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()),
    ]
    if not dry_run:
        project.prepare()
        ending = "\r\n" if "\r\n" in text else "\n"
        write_atomically(file, (text.rstrip() + ending * 2 * bool(text.strip()) + ending.join([*lines, ""])).encode())
    verb, name = "Would add" if dry_run else "Added", file.relative_to(project.root).as_posix()
    done = f"{verb} this to {name}, so that Reticle can start the app on a copy of its data:"
    return [done, *(f"    {line}" for line in lines)]
