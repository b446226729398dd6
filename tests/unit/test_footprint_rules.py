"""What a footprint masks, what counts as a difference, and its text."""

import json
from datetime import date

import pytest

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.footprints.compare import compare
from reticle.host.footprints.data import address, row_lines, shape_of, values_of
from reticle.host.footprints.effects import effects_of
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.lines import line, listed_rows, shortened
from reticle.host.footprints.masks import Masks, masked
from reticle.host.footprints.merge import merge
from reticle.host.footprints.model import Footprint, Line, Section, as_text, parse
from reticle.host.footprints.pages import Pages
from reticle.host.footprints.store import FootprintStore
from reticle.host.footprints.words import diff_lines, grouped
from reticle.host.protocol.commands import Contents, Piece
from reticle.host.protocol.observed import FileChange
from reticle.host.protocol.readings import PageStatus
from reticle.host.protocol.rows import Change, TableChanges
from reticle.host.protocol.server import Mail
from reticle.host.redaction import Redactor
from reticle.host.timeline.story import Attributed, Changed, OnStage, Rows, Story
from tests.support.servers import ROOT

SAMPLE, SAMPLE_2 = ((ROOT / f"tests/unit/samples/footprint-v{each}.txt").read_text(encoding="utf-8") for each in (1, 2))
MONDAY, LATER = date(2026, 12, 28), date(2028, 7, 14)


def masks(today=MONDAY, typed=""):
    return Masks(today, Redactor(), {"uab12cd34e": "{{unique}}"}, typed)


def footprint(*texts):
    return Footprint(start=Section("start", lines=list(map(line, texts))))


def stock(changed=None):
    return [line(f"row stock id={at} {{qty: 5 -> {9 if at == changed else 4}}}") for at in range(14)]


def with_lines(lines):
    return Footprint(start=Section("start", lines=lines))


def test_one_of_many_rows_is_named():
    stored = parse(as_text(with_lines(listed_rows(stock(), "row stock"))))
    [found] = compare(stored, with_lines(listed_rows(stock(changed=12), "row stock")))
    assert (found.was.text, found.now.text) == ("row stock id=12 {qty: 5 -> 4}", "row stock id=12 {qty: 5 -> 9}")


@pytest.mark.parametrize(("changed", "differences"), [(None, 0), (12, 1)])
def test_rows_that_an_older_footprint_summed_up_are_still_compared(changed, differences):
    stored = parse(as_text(with_lines(shortened(stock(), "row stock", most=10))).replace("format 2", "format 1"))
    assert len(compare(stored, with_lines(listed_rows(stock(changed), "row stock")))) == differences


def differs(was, now, *, is_data=False):
    stored = parse(as_text(footprint(f"page gains text {masks().quoted(was, is_data=is_data)}")))
    return bool(compare(stored, footprint(f"page gains text {masks(LATER).quoted(now, is_data=is_data)}")))


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Made 2026-12-28T08:00:02.604148+00:00.", "Made 2028-07-14T23:10:00+14:00."),
        ("Dec. 28, 2026, 7:49 a.m.", "July 14, 2028, noon"),
        ("Dec. 28, 2026, 7:49 a.m.", "July 14, 2028, 3 p.m."),
        ("12/28/2026, 7:49:01\u202fAM", "7/14/2028, 11:00:00\u202fPM"),
        ("Mon, 28 Dec 2026 07:49:01 GMT", "Fri, 14 Jul 2028 01:00:00 GMT"),
        ("Mon Dec 28 2026", "Fri Jul 14 2028"),
        ("28. Dezember 2026", "14. Juli 2028"),
        ("28.12.2026 07:49", "14.07.2028 23:59"),
        ("Due January 11th", "Due July 28th"),
        ("Report for December 2026", "Report for July 2028"),
        ("Happy Monday, © 2026", "Happy Friday, © 2028"),
        ("Open Monday to Friday since 2026", "Open Monday to Friday since 2026"),
        ("0 minutes ago", "a few seconds ago"),
        ("1 year, 9 months ago", "3 years ago"),
        ("export-20261228.csv", "export-20280714.csv"),
        ("monthly_orders_export_2026-12-28.csv", "monthly_orders_export_2028-07-14.csv"),
        ("INV-2026-0001", "INV-2028-0001"),
        ("took 12 ms", "took 1043.5 ms"),
        ("at 1798444800", "at 1847145600"),
        ("http://localhost:41234/a", "http://localhost:5000/a"),
        ("3f2b8c1e-0a4d-4e55-9b1c-7d8e9f0a1b2c", "00000000-0000-4000-8000-000000000000"),
        ("/r/Zk3x_9QpL2mNvB7cYtR1sA", "/r/abcdefghijklmnopqrstuv"),
        ("/join/Im4x1.7k3x9QpL2mNvB7cYtR1sAq3xZ0w", "/join/Im4x1.Zk3xQQpL2mNvB7cYtR1sAq3xZ0w"),
        ("/join/Zk3x_9QpL2mNvB7cYtR1sA.2", "/join/Qk3x_9QpL2mNvB7cYtR1sB.2"),
        ("/join/Im4x.aG3x1A.7k3x9QpL2mNvB7cYtR1sAq3xZ0w", "/join/Im4x.aG3x2Q.Zk3xQQpL2mNvB7cYtR1sAq3xZ0w"),
        ("Hello UAB12CD34E", "Hello uab12cd34e"),
        ("x" * 300 + " Monday 2026-12-28", "x" * 300 + " Friday 2028-07-14"),
    ],
)
def test_another_day_machine_or_chance_is_no_difference(was, now):
    assert not differs(was, now)


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Total: 1999", "Total: 2000"),
        ("Total: 20.26", "Total: 20.27"),
        ("Made 2026-12-28 08:00", "Made None"),
        ("Made 2026-12-28 08:00", "Made"),
        ("3 apples for 2000", "4 apples for 2000"),
        ("3 of 2000", "4 of 2000"),
        ("Ratio 0.3333333333333333", "Ratio 0.6666666666666666"),
        ("Ratio 1.23456789012e5", "Ratio 1.23456789013e5"),
        ("Version 1.2.3", "Version 1.2.4"),
        ("a-rather-long-slug-of-a-post", "a-rather-long-slug-of-a-page"),
        ("<varies>", "anything"),
        ("Call 5551234567", "Call 5551234568"),
        ("x" * 300 + " one", "x" * 300 + " two"),
    ],
)
def test_another_value_is_a_difference(was, now):
    assert differs(was, now)


def test_an_older_footprint_of_a_timed_token_still_holds():
    stored = parse(as_text(footprint('mail link "/join/Im4x.<varies>.<token>"')).replace("format 2", "format 1"))
    older = Masks(MONDAY, Redactor(), format=1)
    assert not compare(stored, footprint(f"mail link {older.quoted('/join/Im4x.aG3x2Q.Zk3xQQpL2mNvB7cYtR1sAq3xZ0w')}"))


def test_an_old_date_in_data_and_a_typed_one_are_kept():
    assert differs("2020-03-04", "2020-03-05", is_data=True) and not differs("2008-12-28", "2010-07-14", is_data=True)
    assert masked(masks(typed="2027-01-05").quoted("Due 2027-01-05")) == '"Due 2027-01-05"'


@pytest.mark.parametrize("stored", ['"<time>"', '"<varies>"', "<varies>", "<secret>", '"<uuid>"', '"<token>"'])
@pytest.mark.parametrize("now", ["null", '""', "1, more: 2"])
def test_no_mask_stands_for_nothing(stored, now):
    assert compare(footprint(f"row a added {{b: {stored}}}"), footprint(f"row a added {{b: {now}}}"))


def test_json_and_addresses():
    data = {"b": [{"id": 1, "name": None}, {"id": 2, "name": "x"}], "a": True, "password": "hunter22"}
    assert (
        shape_of(data, masks())
        == "{a: boolean, b: [2 of {id: number, name: null} | {id: number, name: text}], password: text}"
    )
    assert (
        values_of(data, masks())
        == '{a: true, b[0].id: 1, b[0].name: null, b[1].id: 2, b[1].name: "x", password: <secret>}'
    )
    assert (
        address("http://localhost:9/a b?z=1&token=abcdef12#top", "http://localhost:9", masks())
        == "/a+b?token=<secret>&z=1"
    )


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        (
            ['row a added {n: 1, code: "A-17"}'],
            ['row a added {n: 1, code: "B-4"}'],
            ['  row a added {n: 1, code: "<varies>"}'],
        ),
        (
            ['page gains text "Tip: eat more fruit"'],
            ['page gains text "Tip: sleep"'],
            ['  page gains text "Tip: <varies>"'],
        ),
        (["request GET /a -> 200"], ["request GET /a -> 500"], ["? request GET /a -> 200", "? request GET /a -> 500"]),
        (["job a ok"], [], ["? job a ok"]),
        (
            ['page gains link "a"', 'page gains link "b"'],
            ['page gains link "b"', 'page gains link "a"'],
            ['  page gains link "a"', '  page gains link "b"', "  page in any order"],
        ),
    ],
)
def test_what_differs_between_two_recordings_is_masked(first, second, merged):
    both = merge(footprint(*first), footprint(*second))
    assert as_text(both).splitlines()[3:] == merged
    assert not compare(both, footprint(*first)) and not compare(both, footprint(*second))


def test_order_counts_where_it_was_stable():
    lines = [f'page gains listitem "{each}"' for each in "abc"]
    [moved] = compare(footprint(*lines), footprint(*lines[1:], lines[0]))
    assert moved.is_reordered and moved.was.text == lines[0]


def test_a_query_that_no_longer_repeats_is_no_difference():
    repeating = footprint("sql select a repeats for each row")
    assert compare(footprint(), repeating) and not compare(repeating, footprint())


def look(pages, *pieces, url="/", has_timer=False):
    contents = Contents(url=url, title="", pieces=list(pieces), cut=False, moving=False)
    return [each.text for each in pages.changes(contents, "http://localhost:9/", has_timer=has_timer)]


def test_a_notice_that_a_timer_takes_back_may_go_at_any_step():
    pages, notice = Pages(masks()), Piece(role="text", name="Saved", holder="status", group=1)
    look(pages)
    assert look(pages, notice, has_timer=True) == ['page gains status "Saved"']
    assert look(pages, notice) == look(pages) == []


def test_a_long_list_is_short_and_still_whole():
    def listed(names):
        return look(Pages(masks()), *(Piece(role="text", name=f"n{each}", holder="row", group=each) for each in names))

    whole = listed(range(1, 100))
    assert len(whole) < 10 and whole != listed(range(1, 99)) and whole != listed([*range(1, 50), 200, *range(51, 100)])


@pytest.mark.parametrize(
    ("entry", "text", "kept"),
    [
        ("audit", "row audit added {a: 1}", None),
        ("audit_*", "row audit_log added {a: 1}", None),
        ("Orders.Seen", 'row orders added {a: "x, seen: 1", seen: "y"}', 'row orders added {a: "x, seen: 1"}'),
        ("seen", "row orders id=1 {seen: 1 -> 2}", None),
        ("orders.data", "row orders added {data.a: 1, data.b[0]: 2, n: 3}", "row orders added {n: 3}"),
        ("users.seen", "row orders id=1 {seen: 1 -> 2}", "row orders id=1 {seen: 1 -> 2}"),
        ("/metrics", "request POST /api/metrics?a=1 -> 200", None),
        ("https://stats.test", "call POST https://stats.test/a -> 200", None),
        ("/metrics", "request POST /orders -> 200", "request POST /orders -> 200"),
    ],
)
def test_ignore(entry, text, kept):
    assert [each.text for each in Ignoring([entry]).apply([Line(text)])] == [kept] * bool(kept)


def test_a_columns_name_hides_nothing_of_the_page():
    entries = ["body", "title", "article.title", "header", "footer", ".clock", "div.ad", "/a"]
    assert Ignoring(entries).selectors({"article", "header"}) == ["footer", ".clock", "div.ad"]


def test_a_change_that_forty_flows_share_is_shown_once():
    def change(page):
        return {"step": "start", "was": f'page gains text "Shop {page}"', "now": f'page gains text "Store {page}"'}

    lines = diff_lines(grouped((f"f{each}", [change(each)]) for each in range(40)))
    assert len(lines) == 3 and lines[0] == "f0, f1, f2, f3 and 36 more flows"


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE,
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        "\n" + SAMPLE.replace("\n", " \n\n"),
        SAMPLE.replace("\n  ", "\n\t"),
    ],
)
def test_format_1_opens_whole(tmp_path, saved):
    store = FootprintStore(Project(tmp_path))
    store.save("a", Footprint())
    store.path("a").write_bytes(saved.encode())
    assert as_text(store.load("A")) == SAMPLE


def test_format_2_opens_whole():
    assert as_text(parse(SAMPLE_2)) == SAMPLE_2


def on_stage(*paths, mail=(), today=MONDAY, ignore=()):
    """The footprint of a step that created these files."""
    seen = OnStage(
        files=[Attributed(FileChange(op="create", path=each, size=1), "own") for each in paths],
        mail=[Attributed(Mail(to=["ada@example.test"], subject=each), "own") for each in mail],
    )
    story = Story([], PageStatus(url="http://localhost/"), on_stage=seen)
    return Footprint(start=Section("start", lines=effects_of(story, [], masks(today), Ignoring(list(ignore)))))


@pytest.mark.parametrize(
    ("version", "lines", "differences"),
    [
        (1, [], []),
        (1, ['mail to ada@example.test "Receipt"'], []),
        (1, ['mail to ada@example.test "Welcome"'], [('mail to ada@example.test "Welcome"', None)]),
        (2, ['mail to ada@example.test "Receipt"'], [(None, 'file create "notes.json"')]),
        (2, ['file create "notes.json"'], [(None, 'mail to ada@example.test "Receipt"')]),
        (2, ['file create "notes.json"', 'mail to ada@example.test "Receipt"'], []),
    ],
)
def test_format_1_is_silent_on_what_only_the_stage_saw(version, lines, differences):
    stored = parse("\n".join([f"# Reticle footprint, format {version}", "start", *lines]))
    found = compare(stored, on_stage("notes.json", mail=["Receipt"]))
    assert [(each.was and each.was.text, each.now and each.now.text) for each in found] == differences


def test_format_1_still_catches_a_new_row_and_can_be_upgraded():
    stored = parse("# Reticle footprint, format 1")
    assert compare(stored, footprint("row orders added {}")) and not compare(stored, on_stage("notes.json"))
    assert stored.upgrade() and compare(parse(as_text(stored)), on_stage("notes.json"))


@pytest.mark.parametrize(
    ("first", "second", "later", "is_same"),
    [
        ("media/a.png", "media/a_Xk3Pq9Z.png", "media/a_bcdefgh.png", True),
        ("up/2026/12/a.png", "up/2026/12/a.png", "up/2028/07/a.png", True),
        ("up/3f9a0c1b2d4e5f60.png", "up/0a9a0c1b2d4e5f61.png", "up/77aa0c1b2d4e5f62.png", True),
        ("logs/app.txt", "flask_session/a1", ".cache/pages/b2", True),
        ("exports/a.csv", "exports/b.csv", "exports/deep/c.csv", True),
        ("media/a_Xk3Pq9Z.png", "media/a_bcdefgh.png", "static/a_bcdefgh.png", False),
        ("notes.json", "notes.json", "logs/app.txt", False),
    ],
)
def test_a_files_random_name_is_no_difference(first, second, later, is_same):
    stored = parse(as_text(merge(*(on_stage(each, ignore=["file:exports"]) for each in (first, second)))))
    assert (not compare(stored, on_stage(later, today=LATER, ignore=["file:exports"]))) == is_same


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "does not begin"),
        (SAMPLE.replace("format 1", "format 3").encode(), "upgrade Reticle"),
        (SAMPLE.encode("utf-16"), "UTF-8"),
        (SAMPLE.replace("  job", "  jab").encode(), "neither a step"),
        (SAMPLE.encode() * 3000, "2,000,000 bytes"),
    ],
    ids=["empty", "newer", "utf-16", "typo", "huge"],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, data, said):
    store = FootprintStore(Project(tmp_path))
    store.save("a", Footprint())
    store.path("a").write_bytes(data)
    with pytest.raises(ToolError, match=said):
        store.load("a")


def on_the_clock(text):
    return footprint(f"page gains text {Masks(MONDAY, Redactor(), keeps_dates=True).quoted(text)}")


@pytest.mark.parametrize(
    ("was", "now", "is_difference"),
    [
        ("Made 2026-12-28T08:00:02.604148+00:00.", "Made 2026-12-28T08:01:00+00:00.", False),
        ("Dec. 28, 2026, 11:59 a.m.", "Dec. 28, 2026, noon", False),
        ("Today, 0 minutes ago", "Today, 1 minute ago", False),
        ("6 days, 23 hours from now", "6 days, 22 hours from now", False),
        ("at 1798444800", "at 1798444803", False),
        ("export-20261228-080002.csv", "export-20261228-080109.csv", False),
        ("Due 2027-01-04", "Due 2027-01-05", True),
        ("Due Jan. 4, 2027, 8 a.m.", "Due Jan. 5, 2027, 8 a.m.", True),
        ("Due Monday", "Due Tuesday", True),
        ("Today", "Yesterday", True),
        ("7 days left", "8 days left", True),
    ],
)
def test_on_the_suites_clock_only_the_time_of_day_is_masked(was, now, is_difference):
    assert bool(compare(parse(as_text(on_the_clock(was))), on_the_clock(now))) == is_difference


@pytest.mark.parametrize("text", ["5 Dec. 28, 2026", "Dec. 28, 2026 5", "10:00 -50", "10:00 CAT", "5 12/28/2026 10:00"])
def test_a_mask_leaves_the_value_beside_it(text):
    assert differs(text, text.replace("5", "6").replace("CAT", "BAT")) and not differs(text, text.replace("28", "29"))


def test_a_footprint_says_whether_it_has_dates():
    dated = (ROOT / "tests/unit/samples/footprint-v2-dates.txt").read_text(encoding="utf-8")
    assert parse(dated).has_dates and as_text(parse(dated)) == dated
    assert not parse(SAMPLE).has_dates and not parse(SAMPLE_2).has_dates


def test_what_format_1_masked_is_masked_the_same_for_it():
    assert masked(Masks(MONDAY, Redactor(), format=1).text("10:00 CAT")) == "<time>"


@pytest.mark.parametrize(
    ("title", "was", "now", "differences"),
    [
        ('fill textbox "Name"', 'page gains textbox "Name" = "ada"', 'page gains textbox "Name" = "ada"', 0),
        ('fill textbox "Name"', 'page gains textbox "Name" = "ada"', 'page gains textbox "Name" = "ad"', 2),
        ('fill textbox "Name"', 'page gains alert "Taken"', 'page gains alert "Taken"', 2),
        ('click button "Suggest"', 'page gains textbox "Name" = "ada"', 'page gains textbox "Name" = "ada"', 2),
    ],
)
def test_a_typed_value_may_be_listed_a_step_later(title, was, now, differences):
    def steps(first, second):
        sections = [
            Section("step 0", title, list(map(Line, first))),
            Section("step 1", "click", list(map(Line, second))),
        ]
        return Footprint({each.key: each for each in sections})

    assert len(compare(steps([was], []), steps([], [now]))) == differences
    assert len(compare(steps([], [now]), steps([was], []))) == differences


def with_list(old, new):
    change = Change(old={"id": 1, "names": json.dumps(old)}, new={"id": 1, "names": json.dumps(new)}, changed=["names"])
    group = Changed(TableChanges(table="thumbs", key=["id"]), "update", [change], [], None, 0, None, True, [])
    return with_lines(list(row_lines(Story([], PageStatus(url=""), rows=Rows([group])), masks(), Ignoring([]))))


def test_where_a_token_joins_a_list_is_no_difference():
    first, second = "5f1c09aa77b3e2d4", "0b7e44c1a9d2f683"
    ahead, behind = with_list([first], [second, first]), with_list([first], [first, second])
    assert not compare(behind, ahead) and not compare(ahead, behind)
    assert compare(with_list(["a"], ["a", "b"]), with_list(["a"], ["b", "a"]))
    older = footprint('row thumbs id=1 {names[0]: "<token>" -> "<token>", names[1]: null -> "<token>"}')
    assert not compare(older, ahead)
