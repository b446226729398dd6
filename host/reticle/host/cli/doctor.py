"""The command doctor: each link from page to host, in order, up to the first that is broken."""

import http.client
import json
import os
import re
import ssl
import subprocess
import time
import urllib.request
from argparse import Namespace
from collections.abc import Iterator
from email.message import Message
from html import unescape
from urllib.error import HTTPError
from urllib.parse import urljoin

from reticle._connecting import host_address
from reticle._origins import is_allowed, origin_of
from reticle._project import Project
from reticle._scripts import build_id
from reticle.host.browser.executable import browser_to_run
from reticle.host.cli.frameworks import set_up_lines
from reticle.host.client import HostClient
from reticle.host.errors import Json, ToolError
from reticle.host.native.installation import installations, read_paths
from reticle.host.settings import load_settings

_TAG = re.compile(r'<script[^>]* src="([^"]*/__reticle/bootstrap\.js[^"]*)"')
_CONNECT_SECONDS = 20
Findings = Iterator[tuple[str, str]]


def _get(url: str) -> tuple[int, Message, str, str]:
    """Status, headers, text and the final address."""
    unverified = ssl.create_default_context()
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE  # Dev certificates are self-signed.
    handlers = (
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=unverified),
        urllib.request.HTTPCookieProcessor(),
    )
    try:
        answer = urllib.request.build_opener(*handlers).open(
            urllib.request.Request(url, headers={"Accept": "text/html"}), timeout=30
        )
    except HTTPError as error:
        answer = error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ToolError(
            "server",
            f"{url} does not answer ({getattr(error, 'reason', error)}).",
            "Start the dev server, or check the address.",
        ) from error
    with answer:
        return answer.status, answer.headers, answer.read(1_000_000).decode(errors="replace"), answer.url


def _sessions(client: HostClient) -> list[Json]:
    return list(client.call(kind="status").value()["sessions"])


def _extension(project: Project) -> Findings:
    for each in installations(project):
        advice = "Run `reticle extension install` again."
        if not (each.manifest.exists() and each.launcher.exists() and str(project.root) in read_paths(each.bindings)):
            raise ToolError(
                "extension", f"The native host's files in {each.manifest.parent} are not all there.", advice
            )
        if subprocess.run([each.launcher], stdin=subprocess.DEVNULL, capture_output=True, timeout=60).returncode:
            raise ToolError("extension", f"{each.launcher} does not start.", advice)
        yield "extension", f"the native host starts for {each.profile}"


def _middleware(project: Project, url: str, tag: str, report: str) -> Findings:
    yield "injected", "the page has the bootstrap"
    yield "policy", report.partition("; ")[2] or "it needed no change"
    base = urljoin(url, tag)
    if "?v=" in tag and not tag.endswith(build_id()):
        raise ToolError(
            "version",
            "The dev server has another Reticle than this one.",
            "Install the same one there, and restart it.",
        )
    yield "version", "the dev server and the host agree"
    for name in ("bootstrap.js", "worker.js"):
        status, headers, _, _ = _get(urljoin(base, name))
        if status != 200 or "javascript" not in headers.get("Content-Type", ""):
            raise ToolError(
                "worker",
                f"The app answers for {name}, with {status}.",
                "Put Reticle's middleware first, before any login.",
            )
    yield "worker", "its script is served"
    if json.dumps(host_address(project).get("page", {}).get("token")) not in _get(urljoin(base, "config"))[2]:
        raise ToolError(
            "socket",
            "The dev server looks for the host of another project.",
            f"Start it in {project.root}, or set RETICLE_PROJECT to that.",
        )


def _page_connects(client: HostClient, url: str, executable: str) -> Findings:
    """In a browser that Reticle does not drive, as a person's own would."""
    from playwright.sync_api import Error, sync_playwright

    def new_tabs() -> list[Json]:
        return [
            each
            for each in _sessions(client)
            if each["sessionId"] not in known and origin_of(each["url"]) == origin_of(url)
        ]

    known, deadline, complaints = (
        {each["sessionId"] for each in _sessions(client)},
        time.monotonic() + _CONNECT_SECONDS,
        [],
    )
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=executable).new_page(ignore_https_errors=True)
            page.on(
                "console",
                lambda message: (
                    complaints.append(message.text)
                    if "/__reticle/" in message.text and "inline" not in message.text
                    else None
                ),
            )
            page.goto(url, wait_until="commit")
            while not (tabs := new_tabs()) and time.monotonic() < deadline:
                page.wait_for_timeout(100)
    except Error as error:
        raise ToolError(
            "browser", f"The browser failed: {error.message.splitlines()[0]}", "Set RETICLE_BROWSER to one that runs."
        ) from error
    if not tabs:
        why = next(
            iter(complaints + client.call(kind="status").value()["refusals"]), "Its worker never reached the host."
        )
        raise ToolError(
            "socket",
            f"The page did not connect. {why}",
            "Put Reticle's middleware outside the one that sets the content policy.",
        )
    client.call("reticle_session", {"action": "end", "sessionId": tabs[-1]["sessionId"]})
    yield "socket", "a page connected"


def _examine(project: Project, client: HostClient, url: str | None) -> Findings:
    settings = load_settings(project)
    yield "project", str(project.root)
    yield "host", f"port {client.call(kind='status').value()['port']}"
    yield "browser", (executable := browser_to_run(os.environ.get("RETICLE_BROWSER")))
    yield from _extension(project)
    if url is None:
        return
    if not is_allowed(url, settings.origins):
        raise ToolError(
            "server",
            f"{url} is not a local web address.",
            "Give one such as http://localhost:8000/, or add it to `origins`.",
        )
    status, headers, page, url = _get(url)
    yield "server", f"{url} answers {status}"
    report = headers.get("X-Reticle", "")
    if tag := _TAG.search(page):
        yield from _middleware(project, url, unescape(tag[1]), report)
        yield from _page_connects(client, url, executable)
    elif installations(project):
        if not any(each["via"] == "extension" for each in client.call("reticle_session").value()["sessions"]):
            raise ToolError(
                "socket",
                "No tab is connected through the extension.",
                f"Load the extension, and open {url} in that browser.",
            )
        yield "socket", "a tab is connected through the extension"
    else:
        fix = (
            ""
            if report
            else (
                f"{set_up_lines(project.root)[0]}\nIt works only for a loopback client, "
                f"and without RETICLE_DISABLE; the Django middleware also needs DEBUG."
            )
        )
        raise ToolError(
            "injected",
            f"The page has no bootstrap{f' ({report})' * bool(report)}. Only a driven browser can reach it.",
            fix,
        )


def doctor(project: Project, options: Namespace) -> int:
    client = HostClient(project)
    try:
        for link, words in _examine(project, client, options.url):
            print(f"ok    {link:<10}{words}", flush=True)
    except ToolError as error:
        print(f"FAIL  {error.code.removeprefix('no_').partition('_')[0]:<10}{error}\n{error.recovery}".strip())
        return 1
    finally:
        client.close()
    if not options.url:
        print("Give the app's URL to check its page too.")
    return 0
