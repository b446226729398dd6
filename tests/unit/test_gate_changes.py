"""What a change must show, by what it removes, moves, or declares at start-up. The code in each case really runs."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest

from reticle._project import Project
from reticle.host.lines.code import Change
from reticle.host.lines.evidence import Evidence
from reticle.host.lines.ran import Ran
from reticle.host.lines.unrun import Unrun
from reticle.inject._agent.branches import mark
from tests.bench.harmless import HARMLESS
from tests.support.servers import ROOT
from tests.support.services import python_of

FRAMEWORK = """
class Base: ...
class LoginRequiredMixin: ...
class Anything:
    is_staff = True
    def __call__(self, *args, **kwargs): return args[0] if args and callable(args[0]) else self
    def __getattr__(self, name): return self
    def __setitem__(self, name, value): ...
    def __iter__(self): return iter(())
path = login_required = route = site = Note = user = log = app = check_owner = Anything()
"""
VIEWS = """import os
LIMIT = 3
RETRIES = 2
class NoteForm(Base):
    fields = ["title"]
class Archive(LoginRequiredMixin, Base):
    search_fields = ["title"]
    def get_queryset(self):
        return Note.objects.all()
def unused():
    return 1
def total(count):
    price = 2
    if count > 100:
        raise ValueError(os.name)
    return count * price
@login_required
def show(count=1):
    if not user.is_staff:
        raise PermissionError
    check_owner(user)
    notes = Note.objects.filter(owner=user, hidden=False)
    if count > LIMIT:
        log.info("many")
    if user.is_staff:
        log.info("staff")
    log.info("shown")
    return NoteForm, notes, total(count)
    log.info("never")
@route("/purge")
def purge():
    log.info("purged")
    return RETRIES
urlpatterns = [
    path("show/", show),
    path("archive/", login_required(Archive)),
]
"""
SHOW = "show()"


def traced(code, names, files):
    lines = {}

    def tracer(frame, event, _arg):
        if event == "line" and frame.f_code.co_filename in files:
            lines.setdefault(frame.f_code.co_filename, set()).add(frame.f_lineno)
        return tracer

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        with suppress(ValueError, PermissionError):
            for each in code:
                exec(each, names)
    finally:
        sys.settrace(before)
    return lines


def replay(files, request, **more):
    """The files share one namespace, so none needs to import another."""
    exec(FRAMEWORK, names := {})
    start_up = traced([compile(text, name, "exec") for name, text in files.items()], names, files)
    own = traced([request], names, files)
    return Ran(own=own, checked=own, ever=own, start_up=start_up, **more)


def judged(root, old, new, passed, before=()):
    for name, text in new.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    paths = sorted(name for name in old | new if old.get(name) != new.get(name))
    texts = {name: old[name].encode() for name in paths if name in old}
    change = Change(Project(root), paths, "HEAD", texts, tracked=list(new))
    return Unrun(change, Evidence(passed, before=lambda _text: list(before))).find()


def held(unrun):
    """All that blocks, as its code."""
    rows = {path: unrun.change.now(path).decode().split("\n") for path in unrun.missing}
    missing = [rows[path][line - 1].strip() for path, lines in unrun.missing.items() for line in sorted(lines)]
    return missing + [f"- {each.code}" for each in unrun.removed]


def edit(root, old, new, request=SHOW, request_before=None, **more):
    assert old in VIEWS
    files = {"views.py": VIEWS.replace(old, new)}
    before = [replay({"views.py": VIEWS}, request_before).own["views.py"]] if request_before else []
    return judged(root, {"views.py": VIEWS}, files, [replay(files, request, **more)], before)


STAFF_ONLY = "    if not user.is_staff:\n        raise PermissionError\n"
MANY = '    if count > LIMIT:\n        log.info("many")\n'
FOR_STAFF = '    if user.is_staff:\n        log.info("staff")\n'
PURGE = '@route("/purge")\ndef purge():\n    log.info("purged")\n    return RETRIES\n'
AS_GUEST = "user.is_staff = False; show()"


@pytest.mark.parametrize(
    ("old", "new", "request_before", "quoted"),
    [
        (STAFF_ONLY, "", SHOW, "if not user.is_staff: raise PermissionError"),
        (STAFF_ONLY, "", AS_GUEST, None),
        ("raise PermissionError", "pass", SHOW, "raise PermissionError"),
        ("not user.is_staff", "not user", SHOW, "if not user.is_staff:"),
        ("@login_required\n", "", SHOW, "@login_required def show(count=1):"),
        ("    check_owner(user)\n", "", SHOW, "check_owner(user)"),
        ("check_owner(user)", "check_owner(user, can_edit=True)", None, None),
        ("owner=user, ", "", SHOW, "notes = Note.objects.filter(owner=user, hidden=False)"),
        ("owner=user, hidden=False)", "owner_id=user.id).filter(hidden=False)", None, None),
        (FOR_STAFF, '    log.info("staff")\n', SHOW, 'if user.is_staff: log.info("staff")'),
        (MANY, "", SHOW, 'if count > LIMIT: log.info("many")'),
        (MANY, "", "show(9)", None),
        ('    log.info("shown")\n', "", None, None),
        ('    log.info("purged")\n', "", None, 'log.info("purged")'),
        (PURGE, "", SHOW, '@route("/purge") def purge():'),
        (PURGE, "", "purge()", None),
        ("    def get_queryset(self):\n        return Note.objects.all()\n", "", SHOW, "def get_queryset(self):"),
        ('    search_fields = ["title"]\n', "", SHOW, 'search_fields = ["title"]'),
        ('    path("archive/", login_required(Archive)),\n', "", SHOW, 'path("archive/", login_required(Archive)),'),
        ("def unused():\n    return 1\n", "", None, None),
        ('    log.info("never")\n', "", None, None),
    ],
)
def test_what_is_removed_must_have_run(tmp_path, old, new, request_before, quoted):
    assert held(edit(tmp_path, old, new, request_before=request_before)) == ([f"- {quoted}"] if quoted else [])


@pytest.mark.parametrize(
    ("old", "new", "used"),
    [
        ("login_required(Archive)", "Archive", {"views.py:36"}),
        ("LoginRequiredMixin, ", "", {"views.py:Archive"}),
    ],
)
def test_a_request_that_gets_in_says_nothing_of_a_lost_login(tmp_path, old, new, used):
    unrun = edit(tmp_path, old, new, used=used)
    assert not unrun.missing and ["tripped" in each.why for each in unrun.removed] == [True]


@pytest.mark.parametrize(
    ("old", "new"),
    [(STAFF_ONLY, ""), ("@login_required\n", ""), ("owner=user, ", ""), (FOR_STAFF, '    log.info("staff")\n')],
)
def test_a_removal_can_be_put_back_alone(tmp_path, old, new):
    other = VIEWS.replace("price = 2", "price = 3")
    [removal] = judged(tmp_path, {"views.py": VIEWS}, {"views.py": other.replace(old, new)}, []).removed
    assert removal.put_back() == {"views.py": HARMLESS["code formatted anew"][1](other).encode()}


def test_a_guard_may_be_an_argument(tmp_path):
    old = {"views.py": VIEWS.replace("@login_required", "@login_required(can_edit=True)")}
    new = {"views.py": VIEWS.replace("@login_required", "@login_required()")}
    [removal] = judged(tmp_path, old, new, [replay(new, SHOW)]).removed
    assert removal.why.endswith("can_edit")


@pytest.mark.parametrize(("name", "blocks"), [("signals", True), ("json", False)])
def test_an_import_may_be_there_for_its_effects(tmp_path, name, blocks):
    rest = {"signals.py": "x = 1"}
    unrun = judged(tmp_path, {"app.py": f"import {name}\ny = 1"} | rest, {"app.py": "y = 1"} | rest, [])
    assert held(unrun) == [f"- import {name}"] * blocks


def test_an_import_that_is_still_needed_cannot_go(tmp_path):
    assert held(edit(tmp_path, "import os\n", "")) == ["raise ValueError(os.name)"]


@pytest.mark.parametrize(
    ("old", "new", "proof"),
    [
        ('search_fields = ["title"]', 'search_fields = ["titel"]', {"used": {"views.py:Archive"}}),
        ('search_fields = ["title"]', 'search_fields = ["title"]\n    size: int', {"used": {"views.py:Archive"}}),
        ('"archive/"', '"old/"', {"used": {"views.py:36"}}),
        ("RETRIES = 2", "RETRIES = 0", {"request": "purge()"}),
        ('"/purge"', '"/clear"', {"request": "purge()"}),
        ("import os\n", 'import os\nLOGIN_URL = "/in"\n', {"settings": {"LOGIN_URL"}}),
        ("import os\n", 'import os\napp.config["SIZE"] = 1\n', {"settings": {"SIZE"}}),
        ("urlpatterns =", "site.register(Archive)\nurlpatterns =", {"used": {"views.py:Archive"}}),
    ],
)
def test_a_start_up_line_counts_once_a_request_has_used_it(tmp_path, old, new, proof):
    unrun = edit(tmp_path, old, new, used={"views.py:35"})
    [line] = unrun.missing["views.py"]
    assert "only at start-up" in unrun.why("views.py", line)
    assert held(edit(tmp_path, old, new, **proof)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('    fields = ["title"]', '    fields = ["title", "text"]'),
        ("LIMIT = 3", "BASE = 2\nLIMIT = BASE + 2"),
        ("import os", "import os, re\nlog.set_up()"),
        ("total(", "sum_of("),
        ("RETRIES", "ATTEMPTS"),
        ("price", "cost"),
        ("NoteForm", "EditForm"),
    ],
)
def test_what_a_request_reaches_by_name_and_what_is_only_renamed_pass(tmp_path, old, new):
    assert held(edit(tmp_path, old, new)) == []


def test_a_rename_that_leaves_a_caller_or_a_framework_behind_is_none(tmp_path):
    assert held(edit(tmp_path, "RETRIES = 2", "ATTEMPTS = 2"))
    assert held(edit(tmp_path, "get_queryset", "get_notes"))


@pytest.mark.parametrize("name", ["lines moved", "code formatted anew", "variables renamed"])
def test_a_harmless_edit_needs_no_flow(tmp_path, name):
    assert held(judged(tmp_path, {"views.py": VIEWS}, {"views.py": HARMLESS[name][1](VIEWS)}, [])) == []


def test_a_moved_file_needs_only_its_edits_run(tmp_path):
    new = {"notes/pages.py": VIEWS.replace("price = 2", "price = 3")}
    unrun = judged(tmp_path, {"views.py": VIEWS}, new, [replay(new, SHOW)])
    assert (held(unrun), unrun.needed) == ([], 1)


@pytest.mark.parametrize(("imports", "blocks"), [("import os\n", []), ("", ["raise ValueError(os.name)"])])
def test_a_moved_function_needs_its_names(tmp_path, imports, blocks):
    function = VIEWS[VIEWS.index("def total") : VIEWS.index("@login_required")]
    new = {"prices.py": imports + function, "views.py": VIEWS.replace(function, "if 0: from prices import total\n")}
    ran = replay(new, SHOW)
    assert [each for each in held(judged(tmp_path, {"views.py": VIEWS}, new, [ran])) if "prices" not in each] == blocks


@pytest.mark.parametrize("name", ["app/docs/views.py", "ab_test.py", "views/setup.py", "wsgi.py", "../common/tax.py"])
def test_a_file_is_the_apps_if_the_app_loads_it(tmp_path, name):
    (root := tmp_path / "web").mkdir()
    old, new = {name: "def f():\n    return 1\n"}, {name: "def f():\n    return 2\n"}
    assert held(judged(root, old, new, [replay(new, "")])) == ["return 2"]
    unloaded = judged(root, old, new, [replay({"app.py": "x = 1"}, "")])
    assert (held(unloaded), unloaded.passed_over) == ([], [name])
    lazy = {"app.py": f"def g():\n    import {name.rpartition('/')[2][:-3]}"}
    assert held(judged(root, old | lazy, new | lazy, [replay(lazy, "")])) == ["return 2"]


PAGE = """{% extends "base.html" %}
<input
  required
  name="title">
{% if staff %}
<a href="/purge">Purge</a>
{% endif %}
"""
SCRIPT = (
    "function unused() {\n  return 1;\n}\nfunction save() {\n  if (!ok) {\n    return;\n  }\n  send();\n}\nsave();\n"
)


@pytest.mark.parametrize(
    ("name", "old", "new", "ran", "before", "blocks"),
    [
        ("templates/a.html", "  required\n", "", [], [], "- required"),
        ("templates/a.html", "  required\n", "", [0, 2, 3], [], None),
        ("templates/a.html", '<a href="/purge">Purge</a>\n', "", [0, 2, 3, 4, 5], [], '- <a href="/purge">Purge</a>'),
        ("templates/a.html", '<a href="/purge">Purge</a>\n', "", [0, 2, 3, 4, 5], [5, 6], None),
        ("templates/a.html", "{% if staff %}\n", "", range(7), [5, 6], "- {% if staff %}"),
        ("templates/a.html", "{% if staff %}\n", "", range(7), [5], None),
        ("templates/a.html", "base.html", "plain.html", [], [], '{% extends "plain.html" %}'),
        ("templates/a.html", "base.html", "plain.html", [0], [], None),
        ("a.js", "  if (!ok) {\n    return;\n  }\n", "", range(9), [5, 8], "- if (!ok) { return;"),
        ("a.js", "  if (!ok) {\n    return;\n  }\n", "", range(9), [5, 6], None),
        ("a.js", "function unused() {\n  return 1;\n}\n", "", [], [], None),
    ],
)
def test_what_a_template_or_a_script_loses(tmp_path, name, old, new, ran, before, blocks):
    text = SCRIPT if name == "a.js" else PAGE
    unrun = judged(
        tmp_path, {name: text}, {name: text.replace(old, new)}, [Ran(checked={name: set(ran)})], [set(before)]
    )
    assert held(unrun) == ([blocks] if blocks else [])


SHOWN, SKIPPED = {2, mark(2, 0), mark(2, 1)}, {2, mark(2, 0)}


@pytest.mark.parametrize(
    ("left", "before", "blocks"),
    [("", [SKIPPED], True), ("", [SHOWN], False), ("Purge\n", [SHOWN], True), ("Purge\n", [SHOWN, SKIPPED], False)],
)
def test_a_branch_within_one_line_of_a_template(tmp_path, left, before, blocks):
    name, old = "templates/a.html", "<p>\n{% if staff %}Purge{% endif %}\n</p>"
    unrun = judged(tmp_path, {name: old}, {name: f"<p>\n{left}</p>"}, [Ran(checked={name: {1, 2, 3}})], before)
    assert [each.put_back() for each in unrun.removed] == [{name: old.encode()}] * blocks


@pytest.mark.parametrize(
    ("head", "added", "is_blocked"),
    [('"use server";', "  audit();", True), ("", "  await db.drop();", True), ("", "  size: number;", False)],
)
def test_a_line_that_the_bundler_left_out_is_unseen_unless_it_is_a_type(tmp_path, head, added, is_blocked):
    old = f"{head}\nexport async function save() {{\n}}\n"
    ran = Ran(checked={"a.ts": {2}}, runnable={"a.ts": {2}})
    unrun = judged(tmp_path, {"a.ts": old}, {"a.ts": old.replace("{\n", f"{{\n{added}\n")}, [ran])
    assert held(unrun) == [added.strip()] * is_blocked


PARTS = """def view(yes, rows):
    a = "same" if yes else "other"
    b = yes and len(rows)
    c = sorted(rows, key=lambda row: -row)
    d = [row for row in rows if row]
    e = (
        rows
        or "none"
    )
    return 1 if yes else None
"""
RECORD = """
import json, sys
from pathlib import Path
from reticle.inject._agent import lines
lines.start(Path.cwd(), Path.cwd(), lambda: own, lambda: None)
own, found = None, []
import views
for arguments in ((True, []), (False, [1]), (True, [])):
    own = set()
    views.view(*arguments)
    found.append(lines.by_file(own))
print(json.dumps([lines.by_file(lines.outside), *found]))
"""


@pytest.mark.parametrize("version", ["3.10", "ours", "3.13"])
def test_a_changed_line_needs_its_changed_part_to_run(tmp_path, version):
    (tmp_path / "views.py").write_text(PARTS)
    command = [sys.executable if version == "ours" else python_of(version), "-c", RECORD]
    output = subprocess.check_output(command, cwd=tmp_path, env={"PYTHONPATH": str(ROOT / "host")})
    start_up, *requests = ({"views.py": set(each["views.py"])} for each in json.loads(output))
    assert requests[0] == requests[2]
    parts = {'"same"': 0, '"other"': 1, "len(rows)": 0, "-row": 1, "row for": 1, '"none"': 0, "1 if": 0, "None": 1}
    for part, taken_by in parts.items():
        old = {"views.py": PARTS.replace(part, f"0 + {part}")}
        for nth, own in enumerate(requests[:2]):
            unrun = judged(tmp_path, old, {"views.py": PARTS}, [Ran(own=own, checked=own, start_up=start_up)])
            is_seen = version != "3.10" or part == '"none"'
            assert (not unrun.missing) is (is_seen and nth == taken_by), (part, nth)


HELPERS = """def mine(note):
    if note.owner != note.owner:
        raise PermissionError
def load(note):
    mine(note)
    return note
def fetch(note):
    return Note.objects.filter(owner=user)
def sane(note):
    if not note.title:
        raise ValueError
    return note
def touch(note):
    log.info("touched")
"""


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("mine(note)", "", "mine"),
        ("sane(note)", "", "sane"),
        ("note = load(note)", "", "load"),
        ("note = load(note)", "note = Note.objects.first()", "load"),
        ("note = fetch(note)", "note = Note.objects.all()", "fetch"),
        ("Note.first_or_404(owner=user)", "", "first_or_404"),
        ("touch(note)", "", None),
        ("note = sane(note)", "", None),
        ("mine(note)", "load(note)", None),
        ("mine(note)", "if note.owner != note.owner: raise PermissionError", None),
    ],
)
def test_a_call_is_a_guard_if_its_callee_turns_a_caller_away(tmp_path, old, new, lost):
    view = "def show(note=Note):\n    {}\n    return note\n"
    was, now = ({"helpers.py": HELPERS, "views.py": view.format(each)} for each in (old, new))
    unrun = judged(tmp_path, was, now, [replay(now, SHOW)], [replay(was, SHOW).own["views.py"]])
    assert [each.why.rpartition(": ")[2] for each in unrun.removed] == ([lost] if lost else [])


@pytest.mark.parametrize(("option", "blocks"), [("list_display", True), ("search_fields", False)])
def test_an_admins_option_counts_only_if_a_request_used_it(tmp_path, option, blocks):
    used = {"views.py:Archive", "views.py:Archive?search_fields", f"views.py:Archive.{option}"}
    unrun = edit(tmp_path, 'search_fields = ["title"]', 'search_fields = ["titel"]', used=used)
    assert held(unrun) == ['search_fields = ["titel"]'] * blocks


ADMIN = """
from pathlib import Path
from types import SimpleNamespace
import django, django.conf
from django.contrib.admin import AdminSite, options
from reticle.inject._agent import django_admin, lines, record
django.conf.settings.configure(INSTALLED_APPS=["django.contrib.contenttypes"])
django.setup()
from django.contrib.contenttypes.models import ContentType
lines.is_on, lines.name_of = True, lambda file: file == __file__ and "admin.py"
django_admin.install(options)
class Types(options.ModelAdmin):
    search_fields = ["model"]
for term in ("", "a"):
    record.CURRENT.set(SimpleNamespace(unit=(unit := SimpleNamespace(used=set()))))
    Types(ContentType, AdminSite()).get_search_results(None, ContentType.objects.all(), term)
    print(*sorted(each for each in unit.used if "search_fields" in each))
"""


def test_the_agent_notes_an_admins_search_only_with_a_term(tmp_path):
    (script := tmp_path / "admin.py").write_text(ADMIN)
    said = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    followed = "admin.py:Types?search_fields"
    assert said.stdout.splitlines() == [followed, f"admin.py:Types.search_fields {followed}"], said.stderr
