"""The users that a stage makes in its own data."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.agent import agent_in, click, fill, text
from tests.support.servers import PYTHON, copy_app
from tests.support.shop import Shop

IN_A_GROUP = """from django.contrib.auth.models import Group, User
Group.objects.create(name="Keepers").user_set.add(User.objects.filter(is_superuser=True).earliest("pk"))"""


def log_in(agent, user, until):
    agent.open("/admin/login/")
    agent.act(**fill("Username", f"{{{{{user}.name}}}}"))
    agent.act(**fill("Password", f"{{{{{user}.password}}}}"))
    return agent.prove(click("Log in"), until)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = Shop(tmp_path_factory.mktemp("shop").resolve()).staged().root
    subprocess.run([PYTHON, "manage.py", "shell", "-c", IN_A_GROUP], cwd=root, check=True)
    with agent_in(root) as agent:
        yield agent


def test_a_flow_logs_in_as_the_stages_admin_with_no_password_of_the_developers(shop):
    shop.open("/")
    shop.record(action="start", recordingName="log-in")
    assert log_in(shop, "admin", text("Site administration"))["verified"] == "yes"
    saved = shop.flow_save(flowName="log-in")
    assert saved["footprint"]["status"] == "new" and not saved.get("variables"), saved
    kept = "".join(each.read_text() for each in (shop.root / ".reticle").glob("f*s/log-in.*"))
    assert "{{admin.password}}" in kept and "Pw-" not in kept
    shop.open("/admin/auth/user/?groups__id__exact=1")
    assert shop.find(role="link", name="reticle-admin")
    shop.stop_host()  # The next host has another password.
    assert shop.verify(action="flows")["status"] == "pass"
    with closing(sqlite3.connect(shop.root / "db.sqlite3")) as own:
        assert not own.execute("select * from auth_user where username like 'reticle%'").fetchall()


def test_the_stages_owner_is_the_developers_own_account(shop):
    shop.lease(action="acquire", url="/")
    assert log_in(shop, "owner", text("Site administration"))["verified"] == "yes"
    shop.open("/admin/auth/user/1/change/")
    assert shop.find(role="heading", name="reticle-owner")


def test_the_stages_ordinary_user_is_no_admin(shop):
    shop.lease(action="acquire", url="/")
    verdict = log_in(shop, "user", text("Site administration"))
    assert verdict["verified"] == "no" and shop.find(text="staff account")


def test_an_app_that_is_not_djangos_is_told_what_to_do_instead(tmp_path):
    root = copy_app("guestbook", tmp_path.resolve())
    (root / ".reticle").mkdir(exist_ok=True)
    (root / ".reticle" / "config.toml").write_text(f'[app]\nstart = "{PYTHON} app.py {{port}}"')
    with agent_in(root) as agent:
        agent.open("/join")
        refusal = agent.refusal("reticle_act", **fill("Username", "{{admin.name}}"))
    assert refusal["code"] == "variable_refused" and "Sign up" in refusal["recovery"]
