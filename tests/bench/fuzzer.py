"""The audit beside Schemathesis, for the same time, on django-helpdesk's REST API."""

import math
import os
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

from tests.bench.audit import LARGE_SITES, RENAMES
from tests.bench.outside.install import NO_TELEMETRY, installed, pip
from tests.bench.outside.install import run as run_in
from tests.bench.regressions import recorded
from tests.support.agent import net
from tests.support.kiosk import commit_all, edited
from tests.support.servers import serving

API, SERIALIZERS = "helpdesk/views/api.py", "helpdesk/serializers.py"
CALLS = {
    "list": ("GET", "/api/tickets/", None, 200),
    "open": ("POST", "/api/tickets/", {"queue": 1, "title": "No ink", "description": "None left", "priority": 3}, 201),
    "retitle": ("PATCH", "/api/tickets/1/", {"title": "No paper"}, 200),
    "comment": ("POST", "/api/followups/", {"ticket": 1, "title": "Ink", "comment": "It is ordered"}, 201),
    "take-back": ("DELETE", "/api/followups/2/", None, 204),
    "add-user": ("POST", "/api/users/", {"username": "cy", "password": "{{unique}}-Pw9!"}, 201),
}
_GUARD = "TicketSerializer\n    pagination_class = ConservativePagination\n    permission_classes: ClassVar[list] = "
_CREATES = "    def perform_create(self, serializer):\n"
_UPDATES = "        instance = super().update(instance, validated_data)\n"
# fmt: off
OMISSIONS = {
    "access": {
        "POST /api/users/": (API, "[IsAdminUser, DjangoModelPermissions]", "[]"),
        "PATCH /api/tickets/<pk>/": (API, f"{_GUARD}[IsAdminUser]", f"{_GUARD}[IsAuthenticated]"),
    },
    "failure": {
        "DELETE /api/followups/<pk>/": (API, _CREATES, f"    def perform_destroy(self, instance):\n        request = self.request; {RENAMES}; instance.delete()\n\n{_CREATES}"),
        "PATCH /api/tickets/<pk>/": (SERIALIZERS, _UPDATES, f"        try:\n    {_UPDATES}        except Exception:\n            pass\n"),
    },
    "race": {
        "POST /api/followups/": (API, _CREATES, f"{_CREATES}        serializer.instance = FollowUp.objects.filter(title=serializer.validated_data.get('title')).first()\n        if serializer.instance:\n            return\n"),
        "PATCH /api/tickets/<pk>/": (SERIALIZERS, _UPDATES, f"        instance.description = (instance.description or '') + '.'\n{_UPDATES}"),
    },
}
# fmt: on
# A fast hash, or Schemathesis would spend its time on the password of each request.
_FUZZED_SETTINGS = """from site_settings import *
INSTALLED_APPS += ["drf_spectacular"]
REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {"DISABLE_ERRORS_AND_WARNINGS": True}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", "django.contrib.auth.hashers.PBKDF2PasswordHasher"]
"""


def _fetch(folder):
    pip(folder, "django-helpdesk==2.6.1", "django==5.2.*", "drf-spectacular", "schemathesis")


def _record_calls(agent):
    for name, (method, url, body, status) in CALLS.items():
        agent.lease(action="acquire", url="/")
        agent.record(action="start", recordingName=name, needs=["log-in"])
        agent.open("/tickets/1/")
        sent = {"body": body, "encoding": "json"} if body else {}
        verdict = agent.request(method=method, url=url, **sent, until=net(url, method=method, status=status))
        assert verdict["verified"] == "yes", verdict
        agent.flow_save(flowName=name)
        agent.lease(action="release")
    commit_all(agent.root)


def _fuzzed(root, seconds):
    """Each operation with each check that failed on it. The server runs in a copy of the project."""
    tools = installed("schemathesis", _fetch) / "env" / "bin"
    copy = shutil.copytree(root, root.with_name("fuzzed"), symlinks=True, ignore=shutil.ignore_patterns(".*"))
    (copy / "fuzzed_settings.py").write_text(_FUZZED_SETTINGS)
    manage, settings = (tools / "python", "manage.py"), "--settings=fuzzed_settings"
    run_in(copy, *manage, "spectacular", settings, "--file", "schema.yml")
    with serving(*manage, "runserver", "{port}", "--noreload", settings, cwd=copy) as url:
        command = [tools / "schemathesis", "run", "schema.yml", "--url", url, "--auth", "ada:known-only-to-ada"]
        command += ["--max-time", str(math.ceil(seconds)), "--seed", "1", "--continue-on-failure"]
        command += ["--report-junit-path", "report.xml"]
        subprocess.run(command, cwd=copy, env=os.environ | NO_TELEMETRY, stdout=subprocess.DEVNULL, check=False)
    failures = {
        (re.sub(r"\{\w+\}", "<pk>", case.get("name")), check)
        for case in ElementTree.parse(copy / "report.xml").iter("testcase")
        for failure in case.iter("failure")
        for check in re.findall(r"^- (.+)", failure.text or failure.get("message"), re.MULTILINE)
    }
    shutil.rmtree(copy)
    return failures


def run(root, _options):
    helpdesk = LARGE_SITES[0]
    with recorded(replace(helpdesk, journeys={"log-in": helpdesk.journeys["log-in"]}), root / "helpdesk") as agent:
        _record_calls(agent)
        unchanged = agent.verify(action="audit", budget=600)
        known, failed = {each["name"] for each in unchanged["findings"]}, _fuzzed(agent.root, unchanged["seconds"])
        print(f"Unchanged, in {unchanged['seconds']} s each. The audit: {len(known)}. Schemathesis: {len(failed)}.")
        print(*(f"  audit: {each['what']}" for each in unchanged["findings"]), sep="\n")
        print(*(f"  Schemathesis: {operation}: {check}" for operation, check in sorted(failed)), sep="\n")
        for kind, omissions in OMISSIONS.items():
            with edited(agent.root, *omissions.values()):
                result = agent.verify(action="audit", budget=600)
                fuzzed = _fuzzed(agent.root, result["seconds"]) - failed
            found = {each["name"] for each in result["findings"]} - known
            for request in omissions:
                new = sorted(check for operation, check in fuzzed if operation == request)
                print(f"{kind} {request}: the audit {f'{kind} {request}' in found}, Schemathesis {new}", flush=True)
            print(f"  in {result['seconds']} s: {sorted(found)} {result.get('unknown')} {result.get('notTried')}")
