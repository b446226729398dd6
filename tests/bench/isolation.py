"""What a stage's own folder, services and fence cost, in a large project that we did not write."""

import asyncio
import os
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from reticle.host.stage.files.slots import cache_of
from reticle.host.stage.files.tree import remove
from tests.bench.measuring import heading, medians, row, timed
from tests.bench.stage import TODO, todo_project
from tests.support.agent import agent_in
from tests.support.journeys import record_on_stage
from tests.support.postgres import postgres
from tests.support.servers import PYTHON, fetch, free_port, is_listening, serving

OWN_START = ["env/bin/python", "manage.py", "runserver", "--noreload"]
UPLOAD_BYTES, PACKAGE_BYTES = 250_000, 50_000


def _fill(folder, megabytes, size):
    data = os.urandom(size)
    for number in range(megabytes * 10**6 // size):
        (file := folder / f"{number // 20}" / f"{number}.jpg").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def _large(root, uploads_mb, packages_mb, port=None):
    project = todo_project(root, port)
    _fill(project / "media", uploads_mb, UPLOAD_BYTES)
    _fill(project / "node_modules" / "packages", packages_mb, PACKAGE_BYTES)
    return project


def _private(agent, name):
    return partial(asyncio.to_thread, lambda: agent.client.call(name, kind="private").value())


def _own_start(project):
    """Until it has answered its first page, as a stage's start does."""
    port, began = free_port(), time.perf_counter()
    with subprocess.Popen(
        [*OWN_START, str(port)], cwd=project, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as app:
        while not is_listening(port):
            time.sleep(0.01)
        fetch(f"http://localhost:{port}/")
        took = time.perf_counter() - began
        app.kill()
    return took * 1000


def _megabytes(folder):
    return sum(Path(top, name).lstat().st_blocks for top, _, names in os.walk(folder) for name in names) * 512 / 10**6


def _starts(project):
    """The first start, a later one, the app's own, and the disk that is used."""
    with agent_in(project) as agent:
        up = timed(_private(agent, "_up"), _private(agent, "_down"))
        first = asyncio.run(up())
        later, own = asyncio.run(medians(9, up, partial(asyncio.to_thread, _own_start, project)))
    used = _megabytes(cache := cache_of(project, os.environ))
    remove(str(cache))
    return first, later, own, used


def start(root, _port):
    first, later, own, used = _starts(_large(root / "large", 500, 1000))
    row("A second start, with 1 GB of dependencies and 500 MB of uploads, beside the app's own", later, own, 1.3)
    small = _starts(_large(root / "small", 50, 100))
    row("The first start, beside one with a tenth of the data", first, small[0], 10)
    row("A second start, beside one with a tenth of the data", later, small[1], 10)
    row("Disk, beside a tenth of the data", used, small[3], 10, "MB")


def reset(root, port):
    for name, own in (("SQLite", None), ("PostgreSQL", port)):
        project = _large(root / f"reset_{name.lower()}", 500, 0, own)
        (project / "site_urls.py").write_text((project / "site_urls.py").read_text() + WRITES)
        with agent_in(project) as agent:
            record_on_stage(agent, "log-in", TODO.journeys["log-in"])
            url = agent.client.call("_up", kind="private").value()["url"]

            async def log_in(agent=agent):
                return (await _private(agent, "_suite")())["flows"][0]["durationMs"]

            write = partial(asyncio.to_thread, fetch, f"{url}write/")
            times = asyncio.run(medians(7, timed(_private(agent, "_begin_test"), write), log_in))
        row(f"A reset of a row and an upload, among 500 MB, beside a replayed login ({name})", *times, 0.1)
        remove(str(cache_of(project, os.environ)))


WRITES = """
def write(request):
    import os, django.http, todo.models
    os.remove("media/0/0.jpg")
    todo.models.Comment.objects.all().delete()
    return django.http.HttpResponse()
urlpatterns.insert(0, path("write/", write))
"""
AS_ADA = """
def as_ada(respond):
    def middleware(request):
        from django.contrib.auth.models import User
        request.user = User.objects.get(username="ada")
        return respond(request)
    return middleware
MIDDLEWARE.append("site_settings.as_ada")
"""


def request(root, port):
    for name, own in (("SQLite", None), ("PostgreSQL", port)):
        project = todo_project(root / f"request_{name.lower()}", own)
        (project / "site_settings.py").write_text((project / "site_settings.py").read_text() + AS_ADA)
        watched = [PYTHON, "-m", "reticle.host", "run", "--", *OWN_START, "{port}"]
        with (
            agent_in(project) as agent,
            serving(*OWN_START, "{port}", cwd=project) as plain,
            serving(*watched, cwd=project) as with_agent,
        ):
            staged = agent.client.call("_up", kind="private").value()["url"][:-1]
            assert b"Clean the garden" in fetch(f"{staged}/1/garden/").body
            pages = (
                timed(partial(asyncio.to_thread, fetch, f"{each}/1/garden/")) for each in (staged, with_agent, plain)
            )
            ours, agents, bare = asyncio.run(medians(300, *pages))
        row(f"A request on the stage, beside one under `reticle run` ({name})", ours, agents, 1.1)
        row(f"A request on the stage, beside one with none of our code ({name})", ours, bare, 1.1)


UNRECORDED = """
import sys
sys.modules["reticle.inject._agent.caught"]._passes_through = lambda frame, error: None
sys.modules["reticle.inject._agent.lines"].on_exception = None
"""


def exceptions(root, _port):
    with ExitStack() as stack:
        pages = []
        for name, more in (("recorded", ""), ("unrecorded", UNRECORDED)):
            project = todo_project(root / name, None)
            (project / "site_settings.py").write_text((project / "site_settings.py").read_text() + AS_ADA + more)
            url = stack.enter_context(agent_in(project)).client.call("_up", kind="private").value()["url"]
            pages.append(timed(partial(asyncio.to_thread, fetch, f"{url}1/garden/")))
        times = asyncio.run(medians(300, *pages))
    row("A request on the stage, beside one whose caught exceptions are not recorded", *times, 1.05)


def run(root, options):
    heading()
    with postgres() as port:
        for part in [each for each in (start, reset, request, exceptions) if options.only in each.__name__]:
            part(root, port)
