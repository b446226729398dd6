"""What the relay to PostgreSQL adds to a query, a connection and a Django request, with the host idle and busy."""

import json
import subprocess
import sys
import time
from statistics import median

from tests.support import postgres, services
from tests.support.postgres_stage import database, staged
from tests.support.servers import ROOT

LOGINS = b"local all all trust\nhost all all 127.0.0.1/32 scram-sha-256"
LOGIN = {"host": "127.0.0.1", "user": "postgres", "password": "bench", "dbname": "shop"}
PAGE = "{% for user in users %}<li>{{ user.username }} {{ user.date_joined }} {{ user.groups.count }}{% endfor %}"


def django_with(ports):
    import django
    from django.conf import settings

    login = {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "HOST": "127.0.0.1"}
    login |= {"USER": "postgres", "PASSWORD": "bench"}
    settings.configure(
        DATABASES={"default": login | {"PORT": ports[0]}} | {str(port): login | {"PORT": port} for port in ports},
        INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
    )
    django.setup()


def migrate(port):
    django_with([port])
    from django.contrib.auth.models import User
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    User.objects.bulk_create(User(username=f"user{each}") for each in range(10))


def measure(runs, *ports):
    """In a process of its own, as an app is. The two ports take turns."""
    import psycopg

    django_with(ports)
    from django.contrib.auth.models import User
    from django.db import connections
    from django.template import Context, Engine

    kept, page = (
        {port: psycopg.connect(**LOGIN, port=port, autocommit=True) for port in ports},
        Engine().from_string(PAGE),
    )

    def render(port):
        page.render(Context({"users": User.objects.using(str(port))}))

    def render_and_close(port):
        render(port)
        connections[str(port)].close()

    works = {
        "One query by key": lambda port: kept[port].execute("select * from auth_user where id = %s", [3]).fetchall(),
        "A Django page of 11 queries, on a kept connection": render,
        "The same on a new connection, as is Django's default": render_and_close,
    }
    results = {}
    for name, work in works.items():
        times = {port: [] for port in ports}
        for port in ports * runs:
            began = time.perf_counter()
            work(port)
            times[port].append((time.perf_counter() - began) * 1000)
        results[name] = [median(times[port]) for port in ports]
    print(json.dumps(results))


def in_another_process(call):
    command = [sys.executable, "-c", f"from tests.bench.postgres import *; {call}"]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def run(root, options):
    services.require_postgres()
    with postgres.cluster({"pg_hba.conf": LOGINS}) as server:
        server.run("postgres", "alter role postgres password 'bench'", "create database shop")
        in_another_process(f"migrate({server.port})")
        with staged(root, server.port, database(server, "shop", password="bench")) as stage:
            print("| Work | Host | Relayed | Direct | Ratio |\n|---|---|---|---|---|")
            for state in ("idle", "busy"):
                spinning = [stage.loop] * (state == "busy")

                def spin(spinning=spinning):
                    sum(range(100_000))
                    for loop in spinning:
                        loop.call_soon(spin)

                stage.loop.call_soon_threadsafe(spin)
                results = json.loads(in_another_process(f"measure({options.runs or 200}, {stage.port}, {server.port})"))
                spinning.clear()
                for name, (relayed, direct) in results.items():
                    print(f"| {name} | {state} | {relayed:.3f} ms | {direct:.3f} ms | {relayed / direct:.2f} |")
