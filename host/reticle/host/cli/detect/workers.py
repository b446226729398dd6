"""Finds the workers of a project's job queues. Each function gives the arguments of Python."""

import re
import shlex
from collections.abc import Mapping

from reticle.host.cli.detect.plan import Plan
from reticle.host.cli.detect.python_code import Found, PythonCode
from reticle.host.errors import Json

_NAME = r"""["']([\w.:-]+)["']"""
_OTHER_BROKER = (
    "No Celery worker was added, because its broker is not Redis, and a stage has no other. "
    "To run its jobs, give it a Redis URL in `env`, and add the worker to `workers`."
)


def _celery_object(code: PythonCode) -> Found | None:
    """One that a Flask factory sets up works only in a module that has called the factory."""
    classes = code.with_subclasses("Celery")
    of_apps = code.factories("Flask|FastAPI")
    makers = [rf"{each.name}\(" for each in code.factories(classes) if each not in of_apps]
    made = next(code.objects("|".join([r"""extensions\[["']celery""", *makers])), None)
    bare = next(code.objects(rf"(?:{classes})\("), None)
    if made or not bare:
        return made
    callers = [
        path
        for path, text in code.texts.items()
        if re.search(rf"^from \S+ import .*\b{bare.name}\b", text, re.MULTILINE)
        and re.search(r"^\S.*(?<!def )\b(create|make)_app\(", text, re.MULTILINE)
    ]
    callers.sort(key=lambda path: not re.search("celery|worker", path.stem))
    return Found(callers[0], bare.name) if callers else bare


def _celery(plan: Plan, code: PythonCode, variables: Mapping[str, str], django: Json) -> list[str]:
    if not code.has(r"\bCelery\(") or django.get("CELERY_AT_ONCE"):
        return []
    given = (value.partition(":")[0] for name, value in variables.items() if re.search("BROKER(_URL)?$", name))
    broker = django.get("BROKER") or next(given, "")
    if not broker and code.has("amqps?://") and not code.has("rediss?://"):
        broker = "amqp"
    if re.match("(py)?amqp|sqs", broker) or (django and not broker and not code.has(r"(?i)\bbroker(_url)? *=")):
        plan.notes.append(_OTHER_BROKER)
        return []
    queues = code.find_all(rf"""(?:\bqueue["']? *[:=]|(?i:default_queue)["']? *[:=]) *{_NAME}""")
    words = ["worker", "--concurrency", "1", *(["-Q", ",".join(dict.fromkeys(["celery", *queues]))] if queues else [])]
    if found := _celery_object(code):
        return [f"-m celery -A {code.module_of(found.file)[1]}:{found.name} {' '.join(words)}"]
    factory = next(iter(code.factories("Flask")), None)
    if factory and code.has(r"""extensions\[["']celery"""):
        module = code.module_of(factory.file)[1]
        return [f"""-c "import {module}; {module}.{factory.name}().extensions['celery'].worker_main({words})\""""]
    plan.notes.append("The app uses Celery, but no module holds its object. Add the worker's command to `workers`.")
    return []


def _rq(code: PythonCode, variables: Mapping[str, str]) -> list[str]:
    texts = {path: text for path, text in code.texts.items() if re.search(r"(?m)^\s*(from|import) rq\b", text)}
    users = PythonCode(code.root, texts)
    if not users.has(r"\bQueue\("):
        return []
    queues = dict.fromkeys([*users.find_all(rf"\bQueue\(\s*(?:name *= *)?{_NAME}"), "default"])
    named = next((name for name, value in variables.items() if re.match("rediss?://", value)), None)
    written = next(iter(code.find_all(r"""["'](redis://[\w.:/-]+)["']""")), None)
    url = variables[named] if named and "@" not in variables[named] else f'"${named}"' if named else written
    scheduler = ["--with-scheduler"] if code.has(r"\.enqueue_(in|at)\(") else []
    return [" ".join(["-m rq.cli worker", *(["--url", url] if url else []), *scheduler, *queues])]


def _dramatiq(code: PythonCode) -> list[str]:
    def modules(sign: str) -> list[str]:
        return [code.module_of(path)[1] for path, text in code.texts.items() if "dramatiq" in text and sign in text]

    actors = modules("@dramatiq.actor") + modules("@actor")
    names = " ".join(dict.fromkeys([*modules("set_broker("), *actors]))
    return [f"-m dramatiq {names} --processes 1"] if actors else []


def _huey(code: PythonCode) -> list[str]:
    """The consumer knows only the tasks that its module imports."""
    if not (found := next(code.objects(r"(?!Memory)\w*Huey\((?!.*immediate *= *True)"), None)):
        return []
    file = next((path for path, text in code.texts.items() if f"@{found.name}.task" in text), found.file)
    return [f"-m huey.bin.huey_consumer {code.module_of(file)[1]}.{found.name}"]


def _of_django(django: Json) -> list[str]:
    """The first two refuse to start where jobs run at once, which is usual in development."""
    commands = {
        "huey.contrib.djhuey": not django["HUEY_AT_ONCE"] and "run_huey",
        "django_tasks_db": "Database" in django["TASKS"] and "db_worker --no-reload",
        "django_rq": shlex.join(["rqworker", *django["RQ_QUEUES"]]),
        "django_dramatiq": "rundramatiq --processes 1",
    }
    installed = {each.partition(".apps.")[0] for each in django["APPS"]}
    return [f"manage.py {command}" for app, command in commands.items() if command and app in installed]


def find_workers(plan: Plan, code: PythonCode, variables: Mapping[str, str], django: Json) -> list[str]:
    others = _of_django(django) if django else [*_rq(code, variables), *_dramatiq(code), *_huey(code)]
    return [*others, *_celery(plan, code, variables, django)]
