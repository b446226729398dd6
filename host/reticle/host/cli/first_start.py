"""Starts the app once on a stage, for `reticle init`, and says how that went."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import Json, ToolError

_HINTS = {
    r"ModuleNotFoundError|No module named|Couldn't import Django|python3?: (command )?not found": (
        "Install the app's packages in its own environment, such as .venv, or activate the one that has them."
    ),
    r"Cannot find (module|package) '[\w@]|npx canceled due to missing packages": (
        "Install the app's packages, as with `npm install`."
    ),
    r"PostgreSQL.*(is down|not answer|not running|refused)": (
        "If it runs in a container, start that first, as with `docker compose up -d`."
    ),
}


@dataclass(frozen=True)
class Outcome:
    works: bool
    words: str

    @property
    def lacks_database(self) -> bool:
        return not self.works and bool(re.search(r"""database \S+ does not exist""", self.words))


def _failed(problem: str) -> Outcome:
    hints = [hint for sign, hint in _HINTS.items() if re.search(sign, problem)]
    return Outcome(False, "\n".join([f"The app does not work yet. {problem.strip()}", *hints]))


def _by_answer(tried: Json) -> Outcome:
    status, path, workers = tried["status"], tried["path"], tried["workers"]
    answers = f"{'/' if path == '/' else f'/ leads to {path}, which'} answers {status}"
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        advice = "Turn that redirect off for development, such as one to HTTPS, with a variable in `app.env`."
        return _failed(f"It starts, but / leads on to {tried['location']}, and not to a page of the stage. {advice}")
    if status == HTTPStatus.BAD_REQUEST or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return _failed(f"It starts, but {answers}. {tried['output']}\nFix the app, or `[app]` in the settings.")
    if tried.get("secondOutput"):
        return _failed(f"The server on {{port2}} fails at /. {tried['secondOutput']}\nFix it, or `app.workers`.")
    others = (
        ""
        if not workers
        else ", and its other process stays up"
        if workers == 1
        else f", and its {workers} other processes stay up"
    )
    words = f"It works: on {'a sealed' if tried['stage'] == 'sealed' else 'an unfenced'} stage, {answers}{others}."
    if status == HTTPStatus.NOT_FOUND:
        words += " The app has no page there, so give a path, as in `reticle verify --crawl /app/`."
    return Outcome(True, words)


def outcome_of(tried: Json) -> Outcome:
    """Tools try things that the app does well without, such as a check for updates. So those fail nothing."""
    outcome, stopped = _by_answer(tried), tried.get("stopped")
    note = f"\nIn case the app needs it: the stage stopped {stopped}" if stopped else ""
    return Outcome(outcome.works, outcome.words + note)


def start_once(project: Project) -> Outcome:
    client = HostClient(project)
    try:
        was_running = client.connect(start=False)
        answer = client.call("_try_start", kind="private")
        if not was_running and client.is_connected and not client.call(kind="status").result.get("sessions"):
            client.call(kind="stop")
        return outcome_of(answer.value())
    except ToolError as error:
        return _failed(error.explained)
    finally:
        client.close()
