"""What a diff reads from a change's code: what must run, which way leads there, and what it would doubt."""

from textwrap import dedent
from types import SimpleNamespace

import pytest

from reticle._project import Project
from reticle.host.diff.base_commit import changed_dependencies
from reticle.host.diff.goals import Goals
from reticle.host.diff.guesses import query_guesses, record_guesses, unfolders_of
from reticle.host.diff.input_hints import clues_for
from reticle.host.diff.suspicions import suspicions
from reticle.host.diff.unreached import why_unreached
from reticle.host.lines.code import Change
from reticle.host.lines.ran import Ran
from reticle.host.protocol.server import Handler, Route
from reticle.host.protocol.survey import Offer
from reticle.host.settings import Settings
from reticle.host.stage.rollbacks import rollbacks


def goals_of(root, edits, others=None):
    """Each edit is a file's old text and its new one."""
    files = {path: new for path, (_, new) in edits.items()} | (others or {})
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    before = {path: old if isinstance(old, bytes) else dedent(old).encode() for path, (old, _) in edits.items()}
    return Goals(Change(Project(root), sorted(edits), "base", before, tracked=list(files)), Settings())


def in_view(body):
    return "@route\ndef view(request, user, other):\n" + "".join(f"    {row}\n" for row in body.split("\n"))


@pytest.mark.parametrize(
    ("old", "new", "doubted"),
    [
        ("return rows[:20]", "return rows[:10]", "`20` became `10`"),
        ("return total >= 100", "return total > 100", "`total >= 100` became `total > 100`"),
        ("return mail(user)", "return mail(other)", "`user` became `other`"),
        ("return Note.objects.filter(owner=user)", "return Note.objects.all()", "drops `filter`, `owner`"),
        ("check(user)\nreturn 1", "return 1", "drops `check`"),
        ("return name.strip().lower()", "return name.strip()", "drops `lower`"),
        ("if due and due != old:\n    save()", "if due != old:\n    save()", "drops a condition with due"),
        ('return data.get("tags", [])', 'return data.get("tags")', "`get` is given 1"),
        ('return run("select 1 where a > b")', 'return run("select 1 where a >= b")', "became"),
        ('return "%s@%s" % (user, other)', 'return f"{user}@{other}"', None),
        ("rows = []\nfor each in user:\n    rows.append(each.name)\nreturn rows", "return [each.name for each in user]", None),
        ("if user.is_staff:\n    return a()\nelse:\n    return b()", "if not user.is_staff:\n    return b()\nreturn a()", None),
        ("return dict(size=5)", 'return {"size": 5}', None),
        ('return run("select 1 from a")', 'return run("SELECT 1  FROM a")', None),
        ("return price(user.cents * 2)", "cents = user.cents * 2\nreturn price(cents)", None),
        ('logger.info("a")\nreturn 1', 'logger.info("b")\nreturn 1', None),
    ],
)  # fmt: skip
def test_an_edit_is_doubted_only_if_it_reads_like_a_change_of_behaviour(tmp_path, old, new, doubted):
    told = [what for _, what in suspicions(goals_of(tmp_path, {"app.py": (in_view(old), in_view(new))}))]
    assert any(doubted in each for each in told) if doubted else told == []


@pytest.mark.parametrize(
    ("path", "old", "new", "is_doubted"),
    [
        ("app.py", "@login_required\n" + in_view("return 1"), in_view("return 1"), True),
        ("app.py", "from a import slug\n" + in_view("return slug()"), "from b import slug\n" + in_view("return slug()"), True),
        ("app.py", in_view("return user.cents * 2"), "def twice(n):\n    return n * 2\n" + in_view("return twice(user.cents)"), False),
        ("app.py", "def unused():\n    return a.b(7)\n" + in_view("return 1"), in_view("return 1"), False),
        ("templates/a.html", "<p>{{ note }}</p>", "<p>{{ note|safe }}</p>", True),
        ("templates/a.html", "{% if a.is_staff %}x{% endif %}", "{% if a.is_active %}x{% endif %}", True),
        ("templates/a.html", '<p>{% trans "Hi" %}</p>', '<div class="a">{% translate "Hi" %}</div>', False),
        ("app.js", "export const ok = (n) => n >= 5;", "export const ok = (n) => n > 5;", True),
        ("app.js", "export const hi = (n) => 'Hi ' + n.name;", "export const hi = (n) => `Hi ${n.name}`;", False),
    ],
)  # fmt: skip
def test_each_language_has_its_doubts(tmp_path, path, old, new, is_doubted):
    assert bool(list(suspicions(goals_of(tmp_path, {path: (old, new)})))) == is_doubted


BRANCH = in_view('if request.GET.get("size") == "{}":\n    return big({})\nreturn small()')


def after_running(goals, *moves):
    for lines in ((), *moves):
        for side in goals.sides:
            own = {"app.py": set(lines)} if lines else {}
            goals.take(side, Ran(own=own, checked=own, start_up={"app.py": {1, 2}}))
        goals.judge()
    return goals


@pytest.mark.parametrize("saved_as", [str.encode, lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()])
@pytest.mark.parametrize(
    ("moves", "unreached", "ways"),
    [([], [3, 4], []), ([{3, 5}], [4], [False]), ([{3, 4}], [], [True]), ([{3, 4}, {3, 5}], [], [])],
)
def test_each_line_must_run_and_each_changed_condition_go_both_ways(tmp_path, saved_as, moves, unreached, ways):
    edit = saved_as(BRANCH.format("L", 1)), saved_as(BRANCH.format("XL", 2))
    goals = after_running(goals_of(tmp_path, {"app.py": edit}), *moves)
    assert ([each.line for each in goals.unreached], list(goals.one_sided.values())) == (unreached, ways)
    assert goals.are_met == (len(moves) == 2)


def test_a_removed_line_must_run_on_the_base_and_says_what_kept_it_from_that(tmp_path):
    old = BRANCH.format("L", 1).replace("        return big", "        audit()\n        return big")
    goals = after_running(goals_of(tmp_path, {"app.py": (old, BRANCH.format("L", 1))}), {3})
    [line] = goals.unreached
    assert (line.side, line.code) == ("base", "audit()")
    assert why_unreached(line, goals) == """no input that was tried led into `if request.GET.get("size") == "L":`"""


def test_a_line_in_another_branch_is_not_said_to_lie_past_the_first(tmp_path):
    view = in_view("if user:\n    said = 1\nelse:\n    said = {}\nreturn said")
    goals = after_running(goals_of(tmp_path, {"app.py": (view.format(2), view.format(3))}), {3, 4, 7})
    assert [why_unreached(each, goals) for each in goals.unreached] == ["no input that was tried led into `else:`"]


def test_a_pragma_excuses_no_line(tmp_path):
    edit = [BRANCH.format("L", each).replace(":\n        ", ":  # pragma: no cover\n        ") for each in (1, 2)]
    assert [each.line for each in after_running(goals_of(tmp_path, {"app.py": edit}), {3, 5}).unreached] == [4]


@pytest.mark.parametrize(
    ("failures", "doubted"), [(["GET / -> 500"], True), (["GET / -> 500", ""], False), (["", "GET / -> 500"], False)]
)
def test_an_edit_that_ran_only_in_crashes_has_shown_nothing(tmp_path, failures, doubted):
    goals = goals_of(tmp_path, {"app.py": (in_view("return user"), in_view("return other"))})
    for failure in failures:
        goals.take("work", Ran(own={"app.py": {3}}), failure)
    assert list(goals.failing.values()) == ["GET / -> 500"] * doubted


def test_it_works_back_to_the_routes_and_guesses_from_the_conditions(tmp_path):
    helper = 'def label(request):\n    size = request.GET.get("size")\n    if size == "XL":\n        return {}\n'
    views = """
        def shown(request):
            return label(request)
        def redirects(request):
            return redirect("shown")
        def listed(request):
            return render("shop/list.html")
    """
    others = {"views.py": views, "templates/shop/list.html": "<a href='{% url \"shown\" %}'>"}
    goals = goals_of(tmp_path, {"labels.py": (helper.format(1), helper.format(2))}, others)
    code, names = goals.sides["work"].code, ("shown", "listed", "redirects")
    code.routes = [
        Route(path=f"/{each}/", handler=Handler(name=each, file="views.py"), takes_get=True) for each in names
    ]
    near = goals.definitions("work", goals.edits)
    shown, listed, redirects = map(code.distances(near).of_route, code.routes)
    assert shown < listed < redirects == float("inf")
    assert min(query_guesses("/shown/?page=2", clues_for(goals.edits, near, code)))[2] == "/shown/?page=2&size=XL"


@pytest.mark.parametrize(("code", "first"), [("abort(404)", "/a/3/b/999999?c=5"), ("abort(403)", "/a/2/b/1?c=5")])
def test_other_records_are_guessed_one_number_at_a_time(tmp_path, code, first):
    goals = goals_of(tmp_path, {"views.py": ("def show():\n    pass\n", f"def show():\n    {code}\n")})
    guesses = sorted(record_guesses("/a/3/b/1?c=5", clues_for(goals.edits, [], goals.sides["work"].code)))
    assert {url for _, _, url in guesses} >= {"/a/2/b/1?c=5", "/a/3/b/2?c=5", "/a/999999/b/1?c=5"}
    assert guesses[0][2] == first


def test_only_what_folds_within_a_form_is_opened():
    def offer(ref, **more):
        return Offer(**{"ref": ref, "tag": "a", "role": "button", "name": ref, "attrs": {}} | more)

    folded, unfolded = ({"aria-expanded": each} for each in ("false", "true"))
    title, save = offer("title", is_field=True), offer("save", submits=True)
    within = [offer("more", attrs=folded), offer("less", attrs=unfolded), offer("help")]
    page = SimpleNamespace(offers=[offer("menu", attrs=folded), title, *within, save])
    assert unfolders_of(SimpleNamespace(before=page, fields=(title,), control=save)) == within[:1]


@pytest.mark.parametrize(
    ("path", "old", "new", "differs"),
    [
        ("requirements.txt", "flask==3.0", "flask==3.1", True),
        ("pyproject.toml", 'dependencies = [\n"flask>=3.0",\n]', 'dependencies = [\n"flask>=3.1",\n]', True),
        ("package.json", '"vue": "^3.4.0"', '"vue": "^3.5.0"', True),
        ("package.json", '"dev": "vite"', '"dev": "vite --open"', False),
    ],
)
def test_other_dependencies_are_named(tmp_path, path, old, new, differs):
    assert changed_dependencies(goals_of(tmp_path, {path: (old, new)}).change) == [path] * differs


DJANGO, ALEMBIC = "python manage.py migrate --noinput", "python -m alembic upgrade head"
AFTER_0001 = {"shop/migrations/0002_note.py": b'dependencies = [("auth", "0012_x"), ("shop", "0001_initial")]'}
REVISIONS = {
    "versions/b.py": b"revision = 'b2'\ndown_revision = 'a1'",
    "versions/c.py": b'revision: str = "c3"\ndown_revision: str = "b2"',
}


@pytest.mark.parametrize(
    ("command", "later", "applied", "expected"),
    [
        (DJANGO, AFTER_0001, "(9, 'shop', '0002_note', '2027')", [f"{DJANGO} shop 0001_initial"]),
        (DJANGO, AFTER_0001, "(8, 'shop', '0001_initial', '2027')", []),
        (DJANGO, {"tags/migrations/0001_initial.py": b""}, "(1, 'auth', '0001_initial') (2, 'tags', '0001_initial')", [f"{DJANGO} tags zero"]),
        (ALEMBIC, REVISIONS, "('c3',)", ["python -m alembic downgrade a1"]),
        ("flask db upgrade -d shop/migrations", REVISIONS, "('c3',)", ["flask db downgrade a1 -d shop/migrations"]),
        (ALEMBIC, REVISIONS, "('a1',)", []),
    ],
)  # fmt: skip
def test_the_base_takes_back_only_the_new_migrations_that_the_data_has(command, later, applied, expected):
    assert rollbacks(command, later, applied) == expected
