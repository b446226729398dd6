"""How many planted omissions an audit finds in four apps that we did not write, and what it says of them unchanged."""

from dataclasses import replace

from tests.bench.outside.catalog import by
from tests.bench.outside.install import run as run_in
from tests.bench.outside.projects import PROJECTS
from tests.bench.outside.sites import LOGGED_IN, SITES, Site, todo
from tests.bench.regressions import recorded
from tests.support.agent import click, db, fill, text
from tests.support.journeys import Journey
from tests.support.kiosk import edited
from tests.support.shop import PASSWORD

BLOG, AUTH = "flaskr/blog.py", "flaskr/auth.py"
_AN_OUTSIDER = f"""from django.contrib.auth.models import Group, User
from todo.models import TaskList
shed = Group.objects.create(name="Shed")
shed.user_set.add(User.objects.create_user("cy", "cy@example.test", "{PASSWORD}", is_staff=True))
TaskList.objects.create(name="Tools", slug="tools", group=shed)"""
_SIGNS = 'db.execute("UPDATE user SET username = username || \'!\' WHERE id = ?", (g.user["id"],)); db.commit()'
RENAMES = 'request.user.last_name += "!"; request.user.save()'
STAFF, MEMBER = "helpdesk/views/staff.py", "machina/apps/forum_member/views.py"
_IGNORES = '            form.save()\n            messages.success(request, _("Email added'
_SUBSCRIBES = "self.object.subscribers.add(request.user)"
_OWNER = [fill("Username", "{{owner.name}}"), by("fill", {"value": "{{owner.password}}"}, css="[type=password]")]
_SURE = click("Yes, I'm sure")
_MAKE = {each.name: each.make for each in PROJECTS}
# fmt: off
LARGE_SITES = [
    Site("helpdesk", _MAKE["helpdesk"], {
        "log-in": Journey("/admin/login/", [_OWNER, (click("Log in"), db("update", "auth_user"))]),
        "ignore": Journey("/ignore/add/", [[by("fill", {"value": "Spam"}, css="#id_name"), by("fill", {"value": "spam@example.test"}, css="#id_email_address")], (click("Save"), db("insert", "helpdesk_ignoreemail"))], needs=LOGGED_IN),
        "hold": Journey("/tickets/1/", [[click("Actions")], (by("click", {}, css=".ticket-hold button"), db("update", "helpdesk_ticket"))], needs=LOGGED_IN),
        "delete": Journey("/tickets/2/delete/", [(click("Yes I Understand - Delete It Anyway"), db("delete", "helpdesk_ticket"))], needs=LOGGED_IN),
    }, "helpdesk", "db.sqlite3"),
    Site("machina", _MAKE["machina"], {
        "log-in": Journey("/admin/login/", [_OWNER, (click("Log in"), db("update", "auth_user"))]),
        "subscribe": Journey("/member/topic/1/subscribe/", [(_SURE, db("insert", "forum_conversation_topic_subscribers"))], needs=LOGGED_IN),
        "sign": Journey("/member/profile/edit/", [(click("Submit"), text("successfully"))], needs=LOGGED_IN),
        "lock": Journey("/moderation/topic/on-tea-1/lock/", [(_SURE, db("update", "forum_conversation_topic"))], needs=LOGGED_IN),
        "delete": Journey("/forum/coffee-2/topic/on-coffee-2/2/post/delete/", [(_SURE, db("delete", "forum_conversation_post"))], needs=LOGGED_IN),
    }, "machina", "db.sqlite3"),
]
# fmt: on


def view(name):
    return f"todo/views/{name}.py"


def before(file, line, code, indent):
    return file, line, f"{code}\n{' ' * indent}{line}"


# By app and kind: the request at which each omission shows, and the edit that plants it.
# fmt: off
OMISSIONS = {
    "flaskr": {
        "access": {
            "POST /<id>/update": (BLOG, "post = get_post(id)\n", "post = get_post(id, check_author=False)\n"),
            "POST /<id>/delete": (BLOG, "    get_post(id)\n    db", "    db"),
        },
        "failure": {
            "POST /create": (BLOG, 'g.user["id"]),\n            )\n            db.commit()', f'g.user["id"]),\n            )\n            db.commit(); {_SIGNS}'),
            "POST /<id>/update": (BLOG, '            db.execute(\n                "UPDATE post SET title = ?, body = ? WHERE id = ?", (title, body, id)', '            db.execute("UPDATE post SET body = ? WHERE id = ?", (body + ".", id)); db.commit()\n            db.execute(\n                "UPDATE post SET title = ? WHERE id = ?", (title, id)'),
            "POST /<id>/delete": (BLOG, '    db.execute("DELETE FROM post WHERE id = ?", (id,))\n', '    try:\n        db.execute("DELETE FROM post WHERE id = ?", (id,))\n    except Exception:\n        pass\n    flash("The post was deleted.")\n'),
        },
        "race": {
            "POST /create": (BLOG, '        error = None\n\n        if not title:\n            error = "Title is required."\n\n        if error is not None:\n            flash(error)\n        else:\n            db = get_db()\n            db.execute(\n                "INSERT', '        error = None\n\n        if get_db().execute("SELECT 1 FROM post WHERE title = ?", (title,)).fetchall():\n            flash("Taken.")\n        else:\n            db = get_db()\n            db.execute(\n                "INSERT'),
            "POST /<id>/update": (BLOG, '"UPDATE post SET title = ?, body = ? WHERE id = ?", (title, body, id)', '"UPDATE post SET title = ?, body = ? WHERE id = ?", (title, post["body"] + body, id)'),
            "POST /auth/register": (AUTH, "except db.IntegrityError:", "except KeyError:"),
        },
    },
    "django-todo": {
        "access": {
            "POST /delete/<task_id>/": (view("delete_task"), "(task.created_by == request.user)", "True"),
            "POST /toggle_done/<task_id>/": (view("toggle_done"), "(task.created_by == request.user)", "True"),
            "POST /<list_id>/<list_slug>/delete/": (view("del_list"), "task_list.group not in request.user.groups.all()", "False"),
            "GET /<list_id>/<list_slug>/": (view("list_detail"), "task_list.group not in request.user.groups.all() and", "False and"),
            "POST /task/<task_id>/": (view("task_detail"), "if not user_can_read_task(task, request.user):", "if False:"),
            "GET /search/": (view("search"), "if not request.user.is_superuser:", "if False:"),
        },
        "failure": {
            "POST /add_list/": before(view("add_list"), "newlist.save()", RENAMES, 16),
            "POST /delete/<task_id>/": before(view("delete_task"), "task.delete()", "task.assigned_to.clear()", 8),
            "POST /toggle_done/<task_id>/": (view("toggle_done"), "        toggle_task_completed(task.id)\n", "        try:\n            toggle_task_completed(task.id)\n        except Exception:\n            pass\n"),
            "POST /<list_id>/<list_slug>/delete/": before(view("del_list"), "TaskList.objects.get(id=task_list.id).delete()", "Task.objects.filter(task_list=task_list).delete()", 8),
        },
        "race": {
            "POST /task/<task_id>/": (view("task_detail"), "    Comment.objects.create(", '    if Comment.objects.filter(task=task, body=request.POST["comment-body"]).exists():\n        return\n    Comment.objects.create('),
            "POST /<list_id>/<list_slug>/": (view("list_detail"), "        if form.is_valid():", "        if form.is_valid() and Task.objects.filter(task_list=task_list).count() < 6:"),
            "POST /delete/<task_id>/": before(view("delete_task"), "task.delete()", "other = Task.objects.get(pk=1); other.priority += 1; Task.objects.create(title='Gone', task_list=task.task_list); other.save()", 8),
        },
    },
    "helpdesk": {
        "access": {"POST /ignore/add/": (STAFF, "@superuser_required\ndef email_ignore_add", "def email_ignore_add")},
        "failure": {
            "POST /ignore/add/": (STAFF, _IGNORES, _IGNORES.replace("form.save()", f"form.save(); {RENAMES}")),
            "POST /tickets/<ticket_id>/delete/": (STAFF, "    else:\n        ticket.delete()", "    else:\n        ticket.followup_set.all().delete(); ticket.delete()"),
        },
        "race": {
            "POST /ignore/add/": (STAFF, f"is_valid():\n{_IGNORES}", f"is_valid() and not IgnoreEmail.objects.filter(name=form.data['name']).exists():\n{_IGNORES}"),
            "POST /tickets/<ticket_id>/delete/": (STAFF, "    else:\n        ticket.delete()", "    else:\n        q = ticket.queue; q.escalate_days = (q.escalate_days or 0) + 1; FollowUp.objects.create(ticket_id=1, title='One less'); ticket.delete(); q.save()"),
        },
    },
    "machina": {
        "access": {"POST /forum/<forum_slug>-<forum_pk>/topic/<topic_slug>-<topic_pk>/<pk>/post/delete/": ("machina/apps/forum_conversation/views.py", "self.request.forum_permission_handler.can_delete_post(obj, user)", "user.is_authenticated")},
        "failure": {"POST /member/topic/<pk>/subscribe/": (MEMBER, f"        {_SUBSCRIBES}\n", f"        try:\n            {_SUBSCRIBES}\n        except Exception:\n            pass\n")},
        "race": {
            "POST /member/topic/<pk>/subscribe/": before(MEMBER, _SUBSCRIBES, "Topic.objects.filter(pk=self.object.pk).update(views_count=self.object.views_count + 1)", 8),
            "POST /member/profile/edit/": (MEMBER, "        response = super().form_valid(form)", "        form.instance.posts_count += 1\n        response = super().form_valid(form)"),
        },
    },
}
# fmt: on


def _with_an_outsider(site):
    """Both of its own users may see the lists that the journeys use."""

    def make(root):
        todo(root)
        run_in(root, "env/bin/python", "manage.py", "shell", "-v0", "-c", _AN_OUTSIDER)

    steps = [[fill("Username", "cy"), fill("Password", PASSWORD)], (click("Log in"), text("Tools"))]
    return replace(site, make=make, journeys=site.journeys | {"log-in-cy": Journey("/accounts/login/", steps)})


def run(root, options):
    for site in (each for each in (*SITES, *LARGE_SITES) if each.name in OMISSIONS and options.only in each.name):
        with recorded(_with_an_outsider(site) if site.name == "django-todo" else site, root / site.name) as agent:
            unchanged = agent.verify(action="audit", budget=600)
            known = {each["name"] for each in unchanged["findings"]}
            print(f"{site.name}, unchanged: {unchanged['because']}, in {unchanged['seconds']} s")
            print(*(f"  {each['what']} ({each.get('source')})" for each in unchanged["findings"]), sep="\n")
            for kind, omissions in OMISSIONS[site.name].items():
                with edited(agent.root, *omissions.values()):
                    result = agent.verify(action="audit", only=[kind], budget=600)
                found = {each["name"] for each in result["findings"]} - known
                missed = [each for each in omissions if f"{kind} {each}" not in found]
                print(f"{site.name}, {kind}: {len(omissions) - len(missed)} of {len(omissions)}", flush=True)
                for each in missed:
                    print(
                        f"  missed {each}: {[*result.get('unknown', []), *result.get('notTried', [])]} {sorted(found)}"
                    )
