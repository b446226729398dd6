"""How far a crawl reaches, what it finds, whether its flows hold, and which mutants they catch."""

import json
import shutil
import time
from urllib.parse import urljoin, urlsplit

from reticle._project import Project
from reticle.host.lines.not_yet_run import functions_in, run_by_flows
from tests.bench.outside.sites import SITES
from tests.bench.regressions import chosen_mutants, recorded
from tests.support.agent import agent_in, cli
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.kiosk import commit_all, edited

VIEWS = {
    "shop": ["shop/store.py", "shop/accounts.py"],
    "flaskr": ["flaskr/auth.py", "flaskr/blog.py"],
    "django-todo": ["todo/views/*.py"],
}
LOGINS = {"django-todo": "log-in"}
"""It has no sign-up."""
# Each is a file, a text that begins a line in it, and a statement to put before that line.
PLANTED = {
    "shop": [
        ("shop/store.py", "for _ in range(2 if", 'request.POST["text"].encode("ascii")'),
        ("shop/store.py", 'messages.success(request, "Line removed', "_lines(request).get(pk=number)"),
        (
            "shop/store.py",
            "Subscriber.objects.create",
            '{False: 0}[Subscriber.objects.filter(email=request.POST["email"]).exists()]',
        ),
        ("shop/accounts.py", "invitation.joined = True", "invitation.sender.profile"),
    ],
    "flaskr": [
        ("flaskr/blog.py", 'db.execute(\n                "INSERT', "db.execute(f\"select '{title}'\")"),
        ("flaskr/blog.py", 'db.execute(\n                "UPDATE', "body.split()[0]"),
        ("flaskr/blog.py", 'db.execute("DELETE', "db.execute('delete from comment')"),
    ],
    "django-todo": [
        ("todo/views/search.py", 'query_string = request.GET["q"]', 'bytes([len(request.GET["q"])])'),
        ("todo/views/toggle_done.py", "toggle_task_completed(task.id)", "task.finished_by"),
        (
            "todo/views/task_detail.py",
            "send_email_to_thread_participants(\n",
            'request.POST["comment-body"].encode("latin-1")',
        ),
    ],
}


def share(site, root, flows):
    """Of the statements in the functions of its view files, by what these flows ran."""
    ran = run_by_flows(Project(root), flows)
    files = [each.relative_to(root).as_posix() for pattern in VIEWS[site.name] for each in root.glob(pattern)]
    functions = [each for file in files for each in functions_in(root, file, ran.get(file, set()))]
    return sum(each.total - len(each.lines) for each in functions), sum(each.total for each in functions)


def prepared(site, root):
    with agent_in(site.set_up(root)) as agent:
        if login := LOGINS.get(site.name):
            record_on_stage(agent, login, site.journeys[login])
    commit_all(root)
    return ["--login", login] if login else []


def by_links_alone(site, root):
    """With the same login as the crawl is given."""
    needs = [LOGINS[site.name]] if site.name in LOGINS else []
    with agent_in(root, **SECRETS) as agent:
        agent.open("/")
        agent.record(action="start", recordingName="links", needs=needs)
        waiting = ["/"]
        for path in waiting:
            here = agent.open(path)["url"]
            links = (
                urljoin(here, each.get("attrs", {}).get("href", ""))
                for each in agent.find(role="link", attrs=["href"], limit=200)
            )
            waiting += dict.fromkeys(
                own
                for each in links
                if each.startswith("http://localhost")
                and (own := urlsplit(each).path) not in waiting
                and "logout" not in own
            )
        agent.assert_(predicate={"kind": "route", "contains": "/"})
        agent.flow_save(flowName="links", footprint=False)
        agent.flow_replay(flowName="links")
        reached = share(site, root, ["links", *needs])
        agent.flow(action="delete", flowName="links")
    return reached


def crawled(root, flags):
    began, run = time.monotonic(), cli(root, "verify", "--crawl", "--json", *flags, **SECRETS)
    cli(root, "stop")
    print(run.stderr[run.stderr.find("The crawl reached") :], flush=True)
    return json.loads(run.stdout)["crawl"], time.monotonic() - began


def reach(site, root, options):
    flags = prepared(site, root)
    linked, total = by_links_alone(site, root)
    result, seconds = crawled(root, flags)
    ran, _ = share(site, root, [*result["savedFlows"], *flags[1:]])
    print(
        f"{site.name}: in {seconds:.0f} s its {len(result['savedFlows'])} flows run {ran} of {total} ({ran / total:.0%}); links alone {linked} ({ran / linked:.2f} times)"
    )
    runs = [cli(root, "verify", **SECRETS) for _ in range(10 if options.runs is None else options.runs)]
    print(
        f"{site.name}: {sum(not each.returncode for each in runs)} of {len(runs)} runs pass",
        *(each.stdout for each in runs if each.returncode),
        flush=True,
    )
    cli(root, "stop")


def crashes(site, root, _options):
    flags = prepared(site, root)
    for file, before, statement in PLANTED[site.name]:
        text = (root / file).read_text()
        start = text.rindex("\n", 0, at := text.index(before)) + 1
        (root / file).write_text(f"{text[:at]}{statement}  # planted\n{text[start:]}")
    files = {file for file, _, _ in PLANTED[site.name]}
    planted = {
        f"{file}:{at}"
        for file in files
        for at, line in enumerate((root / file).read_text().splitlines(), 1)
        if "# planted" in line
    }
    found = [each.get("source") for each in crawled(root, flags)[0]["findings"]]
    print(
        f"{site.name}: found {len(planted & set(found))} of {len(planted)}; missed {planted - set(found)}; others, to be read: {[each for each in found if each not in planted]}",
        flush=True,
    )


def mutants(site, root, options):
    """Those of `bench regressions`, which lie on the lines that its written journeys run."""
    with recorded(site, root.with_name(f"{root.name}-written")) as agent:
        chosen, _ = chosen_mutants(site, agent.root, options.runs or 30)
    crawl_root = root.with_name(f"reach-{site.name}")
    if not crawl_root.exists():
        crawled(crawl_root, prepared(site, crawl_root))
    commit_all(crawl_root)
    shutil.copytree(crawl_root / ".reticle/lines", kept := root.with_name(f"{root.name}-lines"))
    caught = 0
    with agent_in(crawl_root, **SECRETS) as agent:
        for mutant in chosen:
            shutil.copytree(kept, crawl_root / ".reticle/lines", dirs_exist_ok=True)
            with edited(crawl_root, (mutant.file, None, mutant.text)):
                replays = (
                    agent.client.call("reticle_flow_replay", {"flowName": name})
                    for name in agent.verify(action="affected")["affected"]
                )
                caught += any(not each.is_good for each in replays)
    print(f"{site.name}: the crawl's flows catch {caught} of {len(chosen)} mutants", flush=True)


def run(root, options):
    for part in (reach, crashes, mutants):
        for site in (each for each in SITES if options.only in f"{part.__name__} {each.name}"):
            part(site, root / f"{part.__name__}-{site.name}", options)
