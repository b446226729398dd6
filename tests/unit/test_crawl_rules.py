"""What the crawl types, learns, takes for one page, and keeps."""

import re
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import pytest

from reticle._project import Project
from reticle.host.crawl.controls import SWITCHES_LANGUAGE
from reticle.host.crawl.frontier import Frontier
from reticle.host.crawl.keeping import smallest_set
from reticle.host.crawl.lessons import lessons
from reticle.host.crawl.names import names_for
from reticle.host.crawl.parameters import Records
from reticle.host.crawl.permissions import CrawlPermissions
from reticle.host.crawl.places import Checkpoint, Journey, JourneyStep, Place, StartingPoint
from reticle.host.crawl.priorities import Priorities
from reticle.host.crawl.resuming import Progress, load_progress, save_progress
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.tasks import Rank, Task
from reticle.host.crawl.values import FUTURE, PAST, Rules, fitting_value
from reticle.host.crawl.view_lines import ViewLines
from reticle.host.explore.results import as_text, for_tools, within
from reticle.host.protocol.server import Handler, Parameter, Route
from reticle.host.protocol.survey import Offer
from reticle.host.redaction import Redactor
from reticle.host.settings import CrawlSettings


def route(pattern, /, file="views.py", name="view", **patterns):
    parameters = [Parameter(name=each, pattern=patterns.get(each, "[^/]+")) for each in re.findall(r"<(\w+)>", pattern)]
    return Route(path=pattern, handler=Handler(name=name, file=file), takes_get=True, parameters=parameters)


def field(name, tag="input", **attrs):
    return Offer(ref="e1", tag=tag, role="textbox", name=name, attrs=attrs, is_field=True)


@pytest.mark.parametrize(
    ("offer", "shape"),
    [
        (field("Work e-mail"), r"\{\{unique\}\}@example\.com"),
        (field("Guests", type="number", min="4", max="8"), "4"),
        (field("Price", type="number", min="0.5", max="3", step="0.5"), r"3"),
        (field("Code", pattern=r"[A-Z]{2}-\d{4}"), r"[A-Z]{2}-\d{4}"),
        (field("Code", pattern=r"\p{L}+"), "Sample code"),
        (field("Initials", maxlength="3"), ".{3}"),
        (field("Story", "textarea", minlength="50"), r".{49}\S"),
        (field("Date of birth", type="date"), PAST),
        (field("Arrival", type="date", max="2001-01-01"), "2001-01-01"),
        (field("Reference", placeholder="e.g. INV-2041"), "INV-2041"),
    ],
    ids=lambda each: each if isinstance(each, str) else each.name,
)
def test_a_value_fits_its_field(offer, shape):
    assert re.fullmatch(shape, fitting_value(offer, Rules.of(offer)))


@pytest.mark.parametrize(
    ("message", "shape"),
    [
        ("Ensure this value has at least 30 characters (it has 12).", ".{30}"),
        ("Must be no more than 4 characters", ".{1,4}"),
        ("Must be between 100 and 200.", "100"),
        ("Must be greater than 40", "41"),
        ("Ensure this value is less than or equal to 1.", "1"),
        ("Enter a whole number.", "2"),
        ("Enter a valid URL.", "https://.*"),
        ("The date must be in the future.", FUTURE),
        ("Must start with SKU-", "SKU-.+"),
        ("Must be exactly 6 digits", r"\d{6}"),
        ("Must be one of: red, green", "red"),
        ("That is already taken.", "Sample thing b"),
        ("Welcome back, 5 notes", "Sample thing"),
    ],
)
def test_a_refusal_teaches_the_next_value(message, shape):
    fields = [field("Other"), field("Thing")]
    other, thing = lessons(fields, list(map(Rules.of, fields)), [("Thing", message)])
    assert re.fullmatch(shape, fitting_value(fields[1], thing)) and other == Rules.of(fields[0])


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/orders/1", "/orders/2", True),
        ("/orders/1", "/orders/1/edit", False),
        ("/a/6f1c2a9e-77b1-4c55-9d3e-0a1b2c3d4e5f", "/a/7", True),
        ("/#/todo/1", "/#/todo/2", True),
        ("/#/active", "/#/done", False),
        ("/posts/tea", "/posts/rain", True),
        ("/posts/tea", "/posts/new", False),
        ("/about", "/help", False),
    ],
)
def test_records_share_a_page(one, other, is_same):
    shapes = Shapes([route("/posts/<slug>"), route("/posts/new"), route("/<rest>", rest=".+")])
    assert (shapes.page(one) == shapes.page(other)) == is_same


@pytest.mark.parametrize(
    ("url", "has_own_views", "is_outside"),
    [
        ("/admin/table3/", True, True),
        ("/admin/report/", True, False),
        ("/accounts/login/", True, False),
        ("/shop/page3/", True, True),
        ("/shop/page3/", False, False),
        ("/admin/table3/", False, True),
    ],
)
def test_what_a_library_has_mounted_is_outside_the_project(url, has_own_views, is_outside):
    mounted = [route(f"/{app}{number}/", file=None) for number in range(9) for app in ("admin/table", "shop/page")]
    own = [route("/notes/"), route("/admin/report/")] if has_own_views else []
    assert Shapes([*mounted, *own, route("/accounts/login/", file=None)]).is_outside(url) == is_outside


ROWS = {
    "desk_ticket": {"id": 9, "slug": "jam"},
    "desk_followup": {"id": 5, "ticket_id": 7},
    "desk_category": {"id": 2, "slug": "paper & ink"},
    "desk_invite": {"id": 3, "token": "k3y", "key": "9944b09199c62bcf"},
    "desk_queue": {},
    "desk_shopmodel": {"name": "Tea", "uuid": "01ad54a7fef949c7831ac3347578a260", "slug": "tea-house"},
    "auth_user": {"id": 1, "username": "ada"},
}


@pytest.mark.parametrize(
    ("known", "address"),
    [
        (route("/tickets/<ticket_id>/", ticket_id=r"\d+"), "/tickets/9/"),
        (route("/tickets/<pk>/edit", pk=r"\d+"), "/tickets/9/edit"),
        (route("/t/<ticket>/"), "/t/jam/"),
        (route("/t/<ticket>/", ticket=r"\d+"), "/t/9/"),
        (route("/t/<ticket_id>/f/<followup_id>/"), "/t/7/f/5/"),
        (route("/categories/<slug>/"), "/categories/paper%20%26%20ink/"),
        (route("/x/<slug>/").model_copy(update={"table": "desk_ticket"}), "/x/jam/"),
        (route("/people/<username>"), "/people/ada"),
        (route("/export.<kind>", kind="csv|json"), "/export.csv"),
        (route("/<path>_edit/", path=".+/|"), "/_edit/"),
        (route("/archive/<page>/", page=r"\d+"), "/archive/1/"),
        (route("/<shop_slug>/new/"), "/tea-house/new/"),
        (route("/s/<shop_pk>/", shop_pk=r"[0-9a-f-]{36}"), "/s/01ad54a7-fef9-49c7-831a-c3347578a260/"),
        (route("/x/<tk_pk>/").model_copy(update={"table": "desk_ticket"}), "/x/9/"),
        (route("/archive/<year>/", year=r"\d+"), f"/archive/{date.today().year}/"),
        (route("/queues/<pk>/", pk=r"\d+"), None),
        (route("/reports/<report>/"), None),
        (route("/invites/<token>/"), None),
        (route("/invites/<key>/"), None),
    ],
    ids=lambda each: getattr(each, "path", ""),
)
def test_a_routes_parameters_come_from_the_rows_and_are_never_secrets(known, address):
    assert Records(Redactor(), ROWS).address_of(known) == address


VIEWS = """def small(request):
    return 1


def large(request):
    a = 1
    b = 2
    c = 3
    return a + b + c
"""


def task(rank, words, role="admin", view="small", **more):
    place = Place.before(StartingPoint(role), "http://localhost/")
    served = route(f"/{view}", name=view)
    return Task(rank, (words,), place, words=words, route=served, families=(view,), **{"go": {"url": "/"}} | more)


@pytest.fixture
def priorities(tmp_path):
    (tmp_path / "views.py").write_text(VIEWS)
    return Priorities(ViewLines(tmp_path), roles={"admin", "guest"})


def order_of(priorities, *tasks):
    frontier = Frontier(priorities.of, tie_break=lambda: 0)
    for each in tasks:
        priorities.offered(each)
        frontier.add(each)
    return [f"{each.role} {each.words}" for each in iter(lambda: frontier.next(None, ""), None)]


def test_what_never_ran_comes_first_and_other_code_last(priorities):
    priorities.opened("admin", "/seen")
    priorities.earlier.add(("admin", "done before"))
    assert order_of(
        priorities,
        task(Rank.NEW_PAGE, "done before", view="large"),
        task(Rank.NEW_PAGE, "the admin", is_outside=True),
        task(Rank.NEW_PAGE, "a large view", role="guest", view="large"),
        task(Rank.NEW_PAGE, "another filter", page="/seen", view="large"),
        task(Rank.UNLINKED, "unlinked"),
        task(Rank.NEW_FORM, "a form", go=None),
        task(Rank.NEW_PAGE, "a large view", view="large"),
    ) == [
        "admin a large view", "admin a form", "admin unlinked", "admin another filter", "guest a large view",
        "admin the admin", "admin done before",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("ran", "misses", "is_tried"), [(set(), 0, True), (set(), 2, True), (set(), 3, False), ({6, 7, 8, 9}, 0, False)]
)
def test_query_strings_that_run_no_new_line_are_one_page(priorities, ran, misses, is_tried):
    priorities.opened("admin", "/large")
    priorities.lines.add({"views.py": ran})
    other = task(Rank.NEW_PAGE, "?sort=name", page="/large", view="large")
    for _ in range(misses):
        priorities.tried(other, found_new=False)
    assert bool(order_of(priorities, other)) == is_tried


@pytest.mark.parametrize(
    ("view", "path", "button", "write", "name"),
    [
        ("new", "/bookmarks/new", "Save", ("insert", "bookmarks_bookmark"), "add-bookmark"),
        ("create_ticket", "/submit", "Submit", ("insert", "desk_followup"), "create-ticket"),
        ("ticket_cc_del", "/cc/1", "Yes", ("delete", "desk_ticketcc"), "delete-ticket-cc"),
        ("CategoryView", "/c/1", "Save", ("update", "categories"), "edit-category"),
        ("details", "/checks/1", "Pause check", ("update", "api_check"), "pause-check"),
        ("add", "/projects/add", None, None, "open-add-projects"),
        ("BookmarkListView", "/", None, None, "open-bookmark-list"),
        ("index", "/", None, None, "open-home"),
    ],
)
def test_a_flow_is_named_for_what_it_does(view, path, button, write, name):
    own = replace(task(Rank.NEW_FORM, "", url=path), route=route(path, name=view))
    control = button and Offer(ref="e1", tag="button", role="button", name=button, attrs={}, submits=True)
    writes = [SimpleNamespace(op=write[0], table=write[1])] if write else []
    outcome = SimpleNamespace(writes=writes, sent=writes, downloads=False)
    assert names_for(own, own.place.page, control, outcome, "")[0] == name


def test_what_is_left_is_the_same_in_the_next_crawl(tmp_path):
    project, entry = Project(tmp_path), StartingPoint("admin")
    steps = (JourneyStep({"tool": "reticle_navigate", "args": {"url": "/new"}}), JourneyStep({"args": {"value": "é"}}))
    place = replace(
        Place.before(entry, "http://localhost:1/new?a=1"),
        journey=Journey(entry, steps), kept_journey=Journey(entry, steps), inner=steps[1:], now=Checkpoint(stage="s"),
    )  # fmt: skip
    left = replace(
        task(Rank.OTHER_CHOICE, "Save", go=None, control=("button", "save"), given_values={0: True, 2: "true"}),
        place=place, route=None, rules=(Rules.of(field("Seats", type="number", max="4")),),
    )  # fmt: skip
    progress = Progress(login="log-in")
    progress.leave([left])
    save_progress(project, progress)
    [again] = load_progress(project, "log-in").tasks_of(entry, "http://localhost:2/")
    assert replace(again, place=place) == left and again.place.stage not in ("", "s")
    assert (again.place.url, again.place.journey.steps, again.place.inner) == (
        "http://localhost:2/new?a=1",
        steps,
        steps[1:],
    )
    assert not load_progress(project, None).waiting
    (project.folder / "crawl.json").write_text('{"waiting": [')
    assert not load_progress(project, "log-in").waiting


@pytest.mark.parametrize("typed", ["/admin/", "admin/", " /Admin/* "])
def test_a_path_is_excluded_however_it_is_typed(typed):
    permissions = CrawlPermissions(True, True, True, True, excluded=tuple(CrawlSettings(exclude=typed).exclude))
    assert permissions.excludes("http://localhost/admin/x") and not permissions.excludes("http://localhost/administer")


def test_the_fewest_journeys_keep_all_that_was_reached():
    def reach(letters):
        return frozenset(("page", each) for each in letters)

    journeys = [Journey(None, reach=reach(each), names=(each,)) for each in ("bcde", "abc", "def", "a", "z")]
    assert [each.names[0] for each in smallest_set(journeys, reach("z"))] == ["abc", "def"]


@pytest.mark.parametrize(
    "bulk", ["é\ud83d" * 9000, [{"text": "x" * 90}] * 900, {str(key): "x" * 50 for key in range(900)}], ids=type
)
def test_a_long_result_stays_whole_json_for_the_model(bulk):
    shown = within({"verified": "no", "bulk": bulk}, 8000)
    assert len(as_text(shown).encode().decode()) <= 8000 and shown["verified"] == "no" and "cut" in shown


def test_the_model_gets_no_advice_that_it_cannot_follow():
    result = {"recovery": "Call reticle_look. Or mock it with reticle_network_mock."}
    assert for_tools(result, ["reticle_look"]) == {"recovery": "Call reticle_look."}


@pytest.mark.parametrize(("group", "is_clicked"), [(0, True), (1, False)])
def test_on_the_developers_data_a_menu_is_opened_only_if_no_field_is_filled_for_it(group, is_clicked):
    menu = Offer(ref="e2", tag="button", role="button", name="More", attrs={"aria-expanded": "false"}, group=group)
    own = task(Rank.NEW_CONTROL, "More", go=None)
    own.place.page.offers.extend([field("Title").model_copy(update={"group": 1}), menu])
    assert (CrawlPermissions(False, False, False, False).why_not(own, menu) is None) == is_clicked


@pytest.mark.parametrize(
    ("url", "is_lasting"),
    [
        ("/shops/7/bills/", True), ("/shops/sample-shop/bills/", True), ("/shops/tea-house-x81kq0zz/bills/", True),
        ("/shops/sample-shop-xobzyaqf/bills/", False), ("/shops/sample-shop-wn73k91l/bills/", False),
        ("/shops/7/bills/?key=0766ebca-227f-4973", False), ("/shops/7/bills/?sort=newest-first", True),
    ],
)  # fmt: skip
def test_which_address_the_next_run_has_too(url, is_lasting):
    parameter = Parameter(name="shop", pattern="[^/]+")
    shapes = Shapes(
        [Route(path="/shops/<shop>/bills/", parameters=[parameter], takes_get=True, handler=Handler(name="bills"))]
    )
    shapes.note_lasting("/shops/tea-house-x81kq0zz/bills/")
    assert shapes.is_lasting(url, ["Sample shop"]) == is_lasting


@pytest.mark.parametrize(
    ("url", "switches"),
    [
        ("/lang/az", True),
        ("/i18n/setlang/", True),
        ("/?page=2&locale=de", True),
        ("/languages/3/edit", False),
        ("/slang/", False),
    ],
)
def test_a_page_in_another_language_is_not_explored(url, switches):
    assert bool(SWITCHES_LANGUAGE.search(url)) == switches
